/* Linear interpolation between two runs of floats. */
#ifndef ULNA_CPU_KERNELS_BLEND_H
#define ULNA_CPU_KERNELS_BLEND_H

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/variant.h"

typedef struct ulna_blend {
    int64_t first, second; /* in bytes */
    float share;           /* the weight of the second */
} ulna_blend;

typedef struct ulna_blend_kernels {
    /* Row i of `y` interpolates between the floats at `a + blends[i].first` and those at `b +
     * blends[i].second`. It may overwrite the former. */
    void (*blend)(ulna_even_rows y, const void *a, const void *b, const ulna_blend *blends,
                  int64_t count, int64_t length);
} ulna_blend_kernels;

#endif
