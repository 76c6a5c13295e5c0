/* Tensor memory that a user holds: owned, imported, or a view into another buffer. */
#ifndef ULNA_RUNTIME_MEMORY_BUFFER_H
#define ULNA_RUNTIME_MEMORY_BUFFER_H

#include "base/os/shared_file.h"
#include "runtime/memory/device.h"

struct ulna_buffer {
    atomic_size_t references;
    ulna_buffer_info info;
    /* Memory that the host and a domain share belongs to the host between runs. */
    ulna_place place;
    size_t extent;               /* in bytes, from its first element to the end of its last */
    ulna_file_position position; /* of its first element, if it was imported from a file */
    ulna_buffer *root; /* itself, unless it is a view; a view only borrows the fields below */
    ulna_runtime *runtime;
    ulna_model *model; /* that `device` belongs to */
    ulna_device *device;
    ulna_shared_file file;
    bool is_dma_buf; /* `place.bytes` is a mapping of one */
    bool owns_bytes;

    atomic_int mapped_for; /* a ulna_access, or 0 */
    uint8_t *staging;      /* a mapped copy of memory in a domain */
};

ulna_buffer *ulna_buffer_retain(ulna_buffer *buffer);
/* The size of one element, or 1 if elements are narrower than a byte or the buffer is raw. */
size_t ulna_buffer_element_size(const ulna_buffer *buffer);

#endif
