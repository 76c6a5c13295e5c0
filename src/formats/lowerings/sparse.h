/* Sparse constants. They are stored as a tree with a level for each axis, and one more for each
 * axis that is cut into blocks. A level is either dense or compressed as the rows of CSR are. */
#ifndef ULNA_FORMATS_LOWERINGS_SPARSE_H
#define ULNA_FORMATS_LOWERINGS_SPARSE_H

#include "formats/wire/flatbuffer.h"
#include "graph/graph.h"

#define ULNA_MAX_SPARSE_LEVELS (2 * ULNA_MAX_RANK)

typedef struct ulna_sparse_level {
    uint64_t format;
    int64_t dense_size;
    ulna_fb_vector segments;
    ulna_fb_vector indices;
} ulna_sparse_level;

typedef struct ulna_sparsity {
    ulna_fb_vector order;
    ulna_fb_vector block_map;
    size_t level_count; /* as the model states it, so it may be too large */
    ulna_sparse_level levels[ULNA_MAX_SPARSE_LEVELS];
} ulna_sparsity;

/* Adds the dense constant that `size` bytes of stored values stand for. */
ulna_status ulna_add_sparse_constant(ulna_graph *graph, const ulna_tensor_desc *desc,
                                     const ulna_sparsity *sparsity, const uint8_t *values,
                                     size_t size, ulna_tensor **tensor, ulna_error *error);

#endif
