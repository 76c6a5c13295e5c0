/* The transforms of Winograd's convolution F(m, 3), which makes m by m outputs from n by n inputs,
 * n = m + 2, with n * n multiplications for each pair of channels. m is 2 or 4.
 *
 * They work on f32, or exactly on int16. For that the filters' transform is scaled to whole
 * numbers, sums may wrap around, and the output's transform divides the scale out again. */
#ifndef ULNA_CPU_KERNELS_WINOGRAD_H
#define ULNA_CPU_KERNELS_WINOGRAD_H

#include "backends/cpu/kernels/gemm/types.h"

enum {
    ULNA_MAX_WINOGRAD_INPUTS = 6 * 6
};

typedef struct ulna_winograd_form {
    int64_t tile; /* m */
    ulna_gemm_type gemm_type;
    /* The input's type and zero point, if the GEMM is int16. The type is int8 or uint8. */
    ulna_type type;
    int32_t zero_point;
} ulna_winograd_form;

/* Each of the n * n points has a matrix, and those lie `spacing` bytes apart. */
typedef struct ulna_winograd_kernels {
    /* In place: the last nine matrices hold the taps, in `spacing` bytes of whole vectors each.
     * If a float among them is extreme they stay there, and the other matrices become NaNs. */
    void (*transform_filters)(const ulna_winograd_form *form, char *matrices, int64_t spacing);
    /* Writes one row of each matrix, in whole vectors, from the n * n pixels of a tile. */
    void (*transform_input)(const ulna_winograd_form *form, const char *const *pixels,
                            int64_t channels, char *matrices, int64_t spacing);
    /* Reads `size` bytes of each matrix, and writes m * m rows of as many. `start` is added.
     * Gives false if the floats are extreme, since one such input then spoils the whole tile. */
    bool (*transform_output)(const ulna_winograd_form *form, const char *matrices, int64_t spacing,
                             int64_t size, const void *start, char *const *pixels);
    /* Writes the same rows of floats window by window, from the n * n pixels and the matrices that
     * transform_filters() left, which have a row of `size` bytes for each channel. */
    void (*convolve_directly)(const ulna_winograd_form *form, const char *const *inputs,
                              int64_t channels, const char *filters, int64_t size,
                              const float *start, char *const *outputs);
} ulna_winograd_kernels;

#endif
