/* Memory that ends where it is said to end: the byte before or after it faults. */
#ifndef ULNA_CLI_CONFORMANCE_FENCE_H
#define ULNA_CLI_CONFORMANCE_FENCE_H

#include <ulna/memory.h>

typedef struct fenced_buffer {
    ulna_buffer *buffer;
    void *mapping;
    size_t mapping_size;
} fenced_buffer;

/* For a tensor like `value`. An input gets its contents, and cannot be written. */
fenced_buffer fence(const ulna_value *value, bool is_input, bool guards_start);
/* No session may have it bound any longer. */
void fence_remove(fenced_buffer *fenced);

#endif
