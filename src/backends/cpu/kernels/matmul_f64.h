/* The micro-kernel for matmuls of f64. */
#ifndef ULNA_CPU_KERNELS_MATMUL_F64_H
#define ULNA_CPU_KERNELS_MATMUL_F64_H

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/variant.h"

/* Some rows of the left operand times one panel. Strides are in bytes, and nothing need be aligned.
 */
typedef struct ulna_f64_job {
    const char *left;
    int64_t row_stride, depth_stride;
    ulna_even_rows panel; /* a row of `panel_columns` for each index of the depth */
    const double *start;  /* the initial sums: `panel_columns` of them */
    ulna_even_rows output;
    int64_t rows, depth, columns;
} ulna_f64_job;

typedef struct ulna_matmul_f64_kernels {
    int panel_columns;
    void (*multiply)(const ulna_f64_job *job);
} ulna_matmul_f64_kernels;

#endif
