/* Einsum, as a chain of matmuls. */
#ifndef ULNA_FORMATS_EINSUM_H
#define ULNA_FORMATS_EINSUM_H

#include "graph/builder.h"

/* The equation is NumPy's. `arena` is for working memory. */
ulna_tensor *ulna_build_einsum(ulna_builder *b, ulna_arena *arena, const char *equation,
                               ulna_tensor *const *operands, size_t term_count);

#endif
