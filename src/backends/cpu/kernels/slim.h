/* Convolving floats with a lane for each pixel. Lengths and strides count floats. */
#ifndef ULNA_CPU_KERNELS_SLIM_H
#define ULNA_CPU_KERNELS_SLIM_H

#include "backends/cpu/kernels/finish.h"

enum {
    ULNA_MAX_SLIM_COLUMNS = 32
};

typedef struct ulna_slim_job {
    /* Each pixel finds its taps at these offsets, and its neighbour finds them one float on. */
    const float *planes;
    int64_t row_step;
    const int64_t *offsets;
    int64_t taps;

    const float *weights; /* [taps][columns] */
    int64_t columns;
    const ulna_epilogue *epilogue; /* of real results, without scales or a residual */

    int64_t rows, pixels; /* in each row */
    float *output;
    int64_t output_row_step, output_pixel_step;
    /* A pixel's columns are stored in runs, at these offsets. */
    const int64_t *runs;
    int64_t run_length;
} ulna_slim_job;

typedef struct ulna_slim_kernels {
    int64_t lanes;
    /* Turns `count` pixels of `width` floats into `width` lines. `count` is whole vectors, and one
     * vector more is read. */
    void (*separate)(float *lines, int64_t line_step, const float *pixels, int64_t count,
                     int64_t width);
    /* Reads whole vectors of pixels. */
    void (*convolve)(const ulna_slim_job *job);
} ulna_slim_kernels;

ULNA_DECLARE_KERNELS(slim);

#endif
