/* Weight-only quantization: f32 activations times panels whose weights stay in 4, 8 or 16 bits. */
#ifndef ULNA_CPU_KERNELS_WEIGHT_ONLY_H
#define ULNA_CPU_KERNELS_WEIGHT_ONLY_H

#include "backends/cpu/kernels/variant.h"

/* Each array is row-major, with one entry in a row for each of the panel's columns. */
typedef struct ulna_weight_only_panel {
    ulna_type type; /* uint4, uint8, float16 or bfloat16 */
    int64_t depth;
    /* Integers are packed along the depth into K groups of 32 bits, lowest bits first. */
    char *weights;
    /* Integers have a row of scales and of zero points for each block. A block is whole K
     * groups. */
    int64_t block_depth;
    float *scales;
    uint8_t *zero_points;
} ulna_weight_only_panel;

typedef struct ulna_weight_only_kernels {
    int64_t panel_columns;
    /* Converts a row of activations to what multiply_row() takes, for any panel of the same matrix.
     * `prepared` needs room for twice the depth and two vectors. */
    void (*prepare_row)(const ulna_weight_only_panel *panel, const float *x, float *prepared);
    /* A GEMV: sums = start + prepared * panel. */
    void (*multiply_row)(const ulna_weight_only_panel *panel, const float *prepared,
                         const float *start, float *sums);
    /* Dequantizes the vectors that hold some columns into an f32 panel. The depth is rounded up to
     * whole K groups. */
    void (*expand)(const ulna_weight_only_panel *panel, int64_t first, int64_t count,
                   float *target);
} ulna_weight_only_kernels;

#endif
