/* Sparse constants. They are stored as a tree with a level for each axis, and one more for each
 * axis that is cut into blocks. A level is either dense or compressed as the rows of CSR are. */
#ifndef ULNA_FORMATS_TFLITE_SPARSE_H
#define ULNA_FORMATS_TFLITE_SPARSE_H

#include "formats/wire/flatbuffer.h"
#include "graph/graph.h"

#define ULNA_TFLITE_MAX_LEVELS (2 * ULNA_MAX_RANK)

typedef struct ulna_tflite_level {
    uint64_t format;
    int64_t dense_size;
    ulna_fb_vector segments;
    ulna_fb_vector indices;
} ulna_tflite_level;

typedef struct ulna_tflite_sparsity {
    ulna_fb_vector order;
    ulna_fb_vector block_map;
    size_t level_count; /* as the model claims */
    ulna_tflite_level levels[ULNA_TFLITE_MAX_LEVELS];
} ulna_tflite_sparsity;

/* Adds the dense constant that `size` bytes of stored values stand for. */
ulna_status ulna_tflite_add_sparse(ulna_graph *graph, const ulna_tensor_desc *desc,
                                   const ulna_tflite_sparsity *sparsity, const uint8_t *values,
                                   size_t size, ulna_tensor **tensor, ulna_error *error);

#endif
