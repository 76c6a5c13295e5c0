/* Softmax and the normalizations. Each measures a line of floats along its axis, and then rescales
 * it. */
#ifndef ULNA_CPU_KERNELS_NORMALIZE_H
#define ULNA_CPU_KERNELS_NORMALIZE_H

#include <ulna/ops.h>

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/variant.h"

enum {
    ULNA_MAX_COLUMNS = 256 /* whose sums are kept on the stack */
};

/* `count` rows of `length` floats. `y` may be `x`. */
typedef struct ulna_line_block {
    ulna_even_rows y, x;
    int64_t count, length;
    const float *scale, *bias; /* one for each column, or NULL; not for a softmax */
} ulna_line_block;

/* `attrs` are those of the operator. */
typedef void ulna_line_fn(const void *attrs, const ulna_line_block *block);

/* The lines are either the rows of a block, or its columns, of which there are at most
 * ULNA_MAX_COLUMNS. */
typedef struct ulna_normalize_kernels {
    ulna_line_fn *softmax_rows, *softmax_columns;
    ulna_line_fn *normalize_rows, *normalize_columns;
    /* Across the channels of one pixel. `squares` has room for them and a window more. */
    void (*local_response)(const ulna_local_response_norm_attrs *attrs, float *y, const float *x,
                           int64_t channels, float *squares);
} ulna_normalize_kernels;

#endif
