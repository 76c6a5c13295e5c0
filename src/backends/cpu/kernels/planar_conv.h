/* Convolution of f32 with a SIMD lane for each pixel, for layers with too few output channels to
 * fill a panel. The input is first separated into one plane for each channel. Lengths and strides
 * count floats. */
#ifndef ULNA_CPU_KERNELS_PLANAR_CONV_H
#define ULNA_CPU_KERNELS_PLANAR_CONV_H

#include "backends/cpu/kernels/epilogue.h"

enum {
    ULNA_MAX_PLANAR_CONV_COLUMNS = 32 /* sums of each pixel that a tile has room for */
};

typedef struct ulna_planar_conv_job {
    /* The first pixel's taps lie at `offsets`, and each next pixel's lie one float further on. */
    const float *planes;
    int64_t row_stride;
    const int64_t *offsets;
    int64_t taps;

    const float *weights; /* [taps][columns] */
    int64_t columns;
    const ulna_epilogue *epilogue; /* of real results, without scales or a residual */

    int64_t rows, pixels; /* in each row */
    float *output;
    int64_t output_row_stride, output_pixel_stride;
    /* A pixel's columns are stored in runs, at these offsets. */
    const int64_t *runs;
    int64_t run_length;
} ulna_planar_conv_job;

typedef struct ulna_planar_conv_kernels {
    int64_t lanes;
    /* Turns `count` pixels of `width` floats into `width` lines. `count` is whole vectors, and one
     * vector more is read. */
    void (*separate)(float *lines, int64_t line_stride, const float *pixels, int64_t count,
                     int64_t width);
    /* Reads whole vectors of pixels. */
    void (*convolve)(const ulna_planar_conv_job *job);
} ulna_planar_conv_kernels;

#endif
