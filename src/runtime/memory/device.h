/* A back end's memory domain, as one model uses it. */
#ifndef ULNA_RUNTIME_MEMORY_DEVICE_H
#define ULNA_RUNTIME_MEMORY_DEVICE_H

#include "base/runtime.h"
#include "base/threads/guard.h"

typedef struct ulna_device {
    ulna_memory_domain domain;
    void *instance;
    const char *backend;
    size_t index; /* among the model's domains, of which 0 is the host's */
    /* A released handle's value may be reused, so equal handles mean the same memory only while
     * this count is unchanged. */
    atomic_size_t release_count;
    ulna_guard guard;
    void *stream; /* for constants and buffers; under the guard */
} ulna_device;

static inline size_t ulna_domain_index(const ulna_device *device) {
    return device ? device->index : 0;
}

/* Where something lies: on the host, in a domain, or in memory that the two share. */
typedef struct ulna_place {
    uint8_t *bytes;
    void *memory;
    size_t offset; /* into `memory` */
} ulna_place;

static inline ulna_place ulna_place_plus(ulna_place place, size_t distance) {
    return (ulna_place){place.bytes ? place.bytes + distance : NULL, place.memory,
                        place.memory ? place.offset + distance : 0};
}

static inline bool ulna_place_equal(ulna_place a, ulna_place b) {
    return a.bytes == b.bytes && a.memory == b.memory && a.offset == b.offset;
}

static inline ulna_place ulna_place_of(const ulna_value *value) {
    return (ulna_place){value->data, value->memory, value->offset};
}

static inline void ulna_put_at(ulna_value *value, ulna_place place) {
    value->data = place.bytes;
    value->memory = place.memory;
    value->offset = place.offset;
}

/* Fills in the rest of a device that has its instance, name and index. */
ulna_status ulna_device_init(ulna_device *device, const ulna_memory_domain *domain,
                             ulna_error *error);
void ulna_device_destroy(ulna_device *device);

/* `error` is never NULL in these. */
ulna_status ulna_device_allocate(ulna_device *device, size_t size, void **memory,
                                 ulna_error *error);
ulna_status ulna_device_import(ulna_device *device, const ulna_external *external, size_t size,
                               void **memory, ulna_error *error);
/* Accepts NULL memory. */
void ulna_device_release(ulna_device *device, void *memory);
/* Transfers at once, outside any session. */
ulna_status ulna_device_transfer(ulna_device *device, ulna_transfer transfer, ulna_error *error);

#endif
