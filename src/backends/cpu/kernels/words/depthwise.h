/* Depthwise convolution of one plane: a few vectors of channels, padded left and right. */
#ifndef ULNA_CPU_KERNELS_WORDS_DEPTHWISE_H
#define ULNA_CPU_KERNELS_WORDS_DEPTHWISE_H

#include "backends/cpu/kernels/words.h"

enum {
    /* The kernel may read as many windows past the end of a row. It drops their results. */
    ULNA_PLANE_OVERRUN = 7,
};

typedef struct ulna_plane_window {
    int64_t size, stride, dilation;
} ulna_plane_window;

typedef struct ulna_depthwise_job {
    const char *plane;
    int64_t plane_rows, pitch; /* in bytes */
    int64_t top;               /* the row of the first tap; rows outside the plane are skipped */
    ulna_plane_window down, across;

    const char *weights; /* [down.size][across.size][vectors] */
    int64_t vectors;
    const void *start; /* each channel's first sum */

    /* Whole vectors are stored, pixel after pixel. */
    int64_t rows, columns;
    char *output;
    int64_t output_stride;
    const ulna_bounds *bounds; /* may be NULL; only for floats */
} ulna_depthwise_job;

typedef struct ulna_depthwise_kernels {
    int64_t plane_vectors; /* in each pixel */
    void (*convolve)(const ulna_depthwise_job *job);
} ulna_depthwise_kernels;

#endif
