/* Interpolation: between two runs of floats, or as a weighted sum of any number of runs. */
#ifndef ULNA_CPU_KERNELS_BLEND_H
#define ULNA_CPU_KERNELS_BLEND_H

#include "backends/cpu/kernels/coding.h"

typedef struct ulna_blend {
    int64_t first, second; /* in bytes */
    float share;           /* the weight of the second */
} ulna_blend;

/* One run's part in a weighted sum. */
typedef struct ulna_tap {
    int64_t offset; /* in bytes */
    union {
        float weight;
        double wide_weight; /* in a sum that is made in float64 */
    };
} ulna_tap;

/* Float32 could not hold the sums of these types. */
static inline bool ulna_has_wide_sums(ulna_type type) {
    return type == ULNA_FLOAT64 || type == ULNA_INT32;
}

/* Row i of `y` is the weighted sum of the runs of `x` at the taps from starts[i] to starts[i + 1].
 */
typedef struct ulna_tap_job {
    const ulna_coding *coding; /* of `x`: any but bool, or float64 */
    const void *x;
    void *y; /* float32 or float64, in rows that have no gaps */
    const ulna_tap *taps;
    const int64_t *starts;
    int64_t count, length;
    bool continues;     /* `y` holds the result of earlier taps */
    bool takes_largest; /* of the weighted runs, and not their sum */
} ulna_tap_job;

struct ulna_pixel_row;

typedef struct ulna_blend_kernels {
    /* Row i of `y` interpolates between the floats at `a + blends[i].first` and those at `b +
     * blends[i].second`. It may overwrite the former. */
    void (*blend)(ulna_even_rows y, const void *a, const void *b, const ulna_blend *blends,
                  int64_t count, int64_t length);
    void (*apply_taps)(const ulna_tap_job *job);
    void (*read_pixels)(float *to, const struct ulna_pixel_row *row);
} ulna_blend_kernels;

#endif
