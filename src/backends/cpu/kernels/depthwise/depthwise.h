/* Depthwise convolution of one plane: the packed input of a few vectors of channels, with its
 * padding on the left and right. */
#ifndef ULNA_CPU_KERNELS_DEPTHWISE_DEPTHWISE_H
#define ULNA_CPU_KERNELS_DEPTHWISE_DEPTHWISE_H

#include "backends/cpu/kernels/gemm/types.h"

enum {
    /* The kernel may read this many windows past the end of a row. It drops their results. */
    ULNA_PLANE_OVERRUN = 7,
};

typedef struct ulna_plane_window {
    int64_t size, stride, dilation;
} ulna_plane_window;

typedef struct ulna_depthwise_job {
    const char *plane;
    int64_t plane_rows, pitch; /* in bytes */
    int64_t top;               /* the row of the first tap */
    int padding; /* the byte that stands for the rows outside the plane; for floats it is 0 */
    ulna_plane_window down, across;

    /* For floats they are [down.size][across.size][vectors]. For int8 they are [across.size][K
     * groups][vectors], where the K groups go up a column of the window. */
    const char *weights;
    int64_t vectors;
    const void *start; /* the initial sum of each channel */

    /* Whole vectors are stored, pixel after pixel. */
    int64_t rows, columns;
    char *output;
    int64_t output_stride;
    int64_t spare_lanes;                       /* as in a GEMM's job */
    const ulna_bounds *bounds;                 /* may be NULL; only for floats */
    const ulna_requantization *requantization; /* may be NULL; only for int8 */
} ulna_depthwise_job;

/* The kernels for floats take any window, and the int8 one only some square ones without dilation.
 */
static inline bool ulna_int8_depthwise_takes_window(int64_t size, int64_t stride) {
    return size == 7 ? stride == 1 : (size == 3 || size == 5) && stride <= 2;
}

typedef struct ulna_depthwise_kernels {
    int64_t plane_vectors; /* in each pixel */
    int64_t row_grain;     /* it is quickest on multiples of so many rows */
    void (*convolve)(const ulna_depthwise_job *job);
} ulna_depthwise_kernels;

#endif
