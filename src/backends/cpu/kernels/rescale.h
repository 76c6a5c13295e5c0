/* Scaling integers in fixed point, bit for bit as ULNA_OP_RESCALE does. */
#ifndef ULNA_CPU_KERNELS_RESCALE_H
#define ULNA_CPU_KERNELS_RESCALE_H

#include "backends/cpu/kernels/variant.h"

/* y = clamp((x + offset) * multiplier / 2 ^ shift) + zero_point, where a multiplier is not
 * negative, a shift is at most 62, and the quotient fits an int32. Arrays have an entry for each
 * column, and a vector's worth to spare. */
typedef struct ulna_rescaling {
    const int32_t *offsets, *multipliers, *shifts;
    bool double_rounding;
    int32_t low, high, zero_point;
} ulna_rescaling;

/* The types are int8, uint8, int16, int32, or float32 that holds whole numbers. x may be y. */
typedef struct ulna_rescale_job {
    const char *x;
    char *y;
    ulna_type from, to;
    int64_t x_stride, y_stride; /* in bytes */
    int64_t rows, columns, first_column;
} ulna_rescale_job;

typedef struct ulna_rescale_kernels {
    void (*rescale)(const ulna_rescaling *rescaling, const ulna_rescale_job *job);
} ulna_rescale_kernels;

#endif
