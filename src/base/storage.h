/* Reference-counted bytes behind constants: a mapped file, or memory of Ulna's own. */
#ifndef ULNA_BASE_STORAGE_H
#define ULNA_BASE_STORAGE_H

#include "base/runtime.h"

typedef struct ulna_storage {
    atomic_size_t references;
    ulna_runtime *runtime;
    uint8_t *bytes;
    size_t size;
    bool is_mapped;
    uint64_t identity; /* of a mapped file: a hash of which it is, its size and its times */
} ulna_storage;

/* The bytes are not zeroed. */
ulna_status ulna_storage_allocate(ulna_runtime *runtime, size_t size, ulna_storage **storage,
                                  ulna_error *error);
/* Maps a regular file for reading. */
ulna_status ulna_storage_map(ulna_runtime *runtime, const char *path, ulna_storage **storage,
                             ulna_error *error);

/* Both accept NULL. */
ulna_storage *ulna_storage_retain(ulna_storage *storage);
void ulna_storage_release(ulna_storage *storage);

/* Below this size a range shares too many pages with its neighbours. */
#define ULNA_WORTH_EVICTING ((size_t)64 << 10)
/* Drops a range of a mapped file from memory; it is read again if touched. */
void ulna_storage_evict(const ulna_storage *storage, const void *start, size_t size);

#endif
