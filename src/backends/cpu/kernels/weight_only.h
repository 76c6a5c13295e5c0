/* Panels whose weights keep their 4, 8 or 16 bits. */
#ifndef ULNA_CPU_KERNELS_WEIGHT_ONLY_H
#define ULNA_CPU_KERNELS_WEIGHT_ONLY_H

#include "backends/cpu/kernels/variant.h"

/* Each array is a row of the panel's columns after another. */
typedef struct ulna_weight_only_panel {
    ulna_type type; /* uint4, uint8, float16 or bfloat16 */
    int64_t depth;
    /* Integers fill 32-bit words along the depth, lowest bits first. */
    char *weights;
    /* Integers have a row of each of these for each block, which is whole words deep. */
    int64_t block_depth;
    float *scales;
    uint8_t *zero_points;
} ulna_weight_only_panel;

typedef struct ulna_weight_only_kernels {
    int64_t panel_columns;
    /* Brings a row into the form that multiply_row() takes for any panel of this one's kind. That
     * needs room for twice the depth and two vectors. */
    void (*prepare_row)(const ulna_weight_only_panel *panel, const float *x, float *prepared);
    void (*multiply_row)(const ulna_weight_only_panel *panel, const float *prepared,
                         const float *start, float *sums);
    /* Writes the vectors that hold some columns as a panel of floats, in whole words of depth. */
    void (*expand)(const ulna_weight_only_panel *panel, int64_t first, int64_t count,
                   float *target);
} ulna_weight_only_kernels;

#endif
