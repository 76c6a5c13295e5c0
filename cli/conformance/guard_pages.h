/* Buffers between inaccessible pages, so that touching the byte before or after one faults. */
#ifndef ULNA_CLI_CONFORMANCE_GUARD_PAGES_H
#define ULNA_CLI_CONFORMANCE_GUARD_PAGES_H

#include <ulna/memory.h>

typedef struct guarded_buffer {
    ulna_buffer *buffer;
    void *mapping;
    size_t mapping_size;
} guarded_buffer;

/* A buffer for a tensor like `value`, whose start or end touches a guard page. An input gets the
 * value's contents, and cannot be written. */
guarded_buffer guarded_buffer_create(const ulna_value *value, bool is_input, bool guards_start);
/* No session may have it bound any longer. */
void guarded_buffer_release(guarded_buffer *guarded);

#endif
