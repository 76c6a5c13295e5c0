/* Sums, maxima and minima of many elements: the arithmetic of pooling and reductions. */
#ifndef ULNA_CPU_KERNELS_REDUCE_H
#define ULNA_CPU_KERNELS_REDUCE_H

#include <ulna/ops.h>

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/variant.h"

/* Each result is the float (reduction of the stored values + offset) * factor. */
typedef struct ulna_reduction {
    ulna_reduce_kind kind; /* sum, max or min */
    ulna_type type;        /* float32, float16, int8, uint8 or int16 */
    float offset, factor;
} ulna_reduction;

/* Windows of one shape, evenly spaced. Each channel is reduced over the taps. */
typedef struct ulna_windows {
    ulna_even_rows starts;
    int64_t count;
    const int64_t *taps; /* in bytes from the start */
    int64_t tap_count;
    int64_t channels;
} ulna_windows;

typedef struct ulna_extremes {
    float smallest, largest;
} ulna_extremes;

typedef struct ulna_reduce_kernels {
    /* These fill one row of `y` for each window. */
    void (*of_windows)(const ulna_reduction *total, ulna_even_rows y, const ulna_windows *windows);
    /* Here a result is the root of: the sum of (stored value + offset) squared, times the factor.
     */
    void (*rms_of_windows)(const ulna_reduction *total, ulna_even_rows y,
                           const ulna_windows *windows);
    /* Max pooling of int8, uint8 or float64, whose results keep that type. The variant for f16 has
     * only this. */
    void (*max_stored)(ulna_type type, ulna_even_rows y, const ulna_windows *windows);
    /* One result for each of `count` rows. A sum of bytes may have up to 65,536 terms. */
    void (*of_rows)(const ulna_reduction *total, float *y, ulna_even_rows x, int64_t count,
                    int64_t length);
    /* Both are NaN if any element is. */
    ulna_extremes (*extremes)(const float *x, int64_t length);
} ulna_reduce_kernels;

#endif
