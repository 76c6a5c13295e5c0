/* The transforms of Winograd's convolution F(m, r), which makes m outputs of r taps from
 * n = m + r - 1 inputs with n multiplications, one for each point. In two dimensions, a tile has
 * m by m outputs and n by n points.
 *
 * They work on f32, and those of three taps on f16. Those of two dimensions also work exactly on
 * int16. For that all factors are whole numbers, sums may wrap around, and the output's transform
 * divides the scale out again. */
#ifndef ULNA_CPU_KERNELS_WINOGRAD_H
#define ULNA_CPU_KERNELS_WINOGRAD_H

#include "backends/cpu/kernels/gemm/types.h"

typedef enum ulna_winograd_scheme {
    ULNA_NO_WINOGRAD,
    ULNA_WINOGRAD_2X2_OF_3X3,
    ULNA_WINOGRAD_4X4_OF_3X3,
    ULNA_WINOGRAD_4_OF_3,
    ULNA_WINOGRAD_4_OF_4,
    ULNA_WINOGRAD_4_OF_5,
} ulna_winograd_scheme;

enum {
    ULNA_MAX_WINOGRAD_POINTS = 6 * 6
};

typedef struct ulna_winograd_form {
    ulna_winograd_scheme scheme;
    ulna_gemm_type gemm_type;
    /* The input's type and zero point: int8 or uint8 if the GEMM is int16, and else a float. */
    ulna_type type;
    int32_t zero_point;
} ulna_winograd_form;

/* One array of whole vectors for each point or tap, `spacing` bytes apart. */
typedef struct ulna_matrices {
    char *first;
    int64_t spacing;
} ulna_matrices;

typedef struct ulna_winograd_kernels {
    /* For `size` bytes of each matrix. In one dimension, taps from `tap_count` on are zeros. */
    void (*transform_filters)(const ulna_winograd_form *form, ulna_matrices taps, int64_t tap_count,
                              int64_t size, ulna_matrices points);
    /* Writes one row of each matrix, from a pixel for each point of a tile. */
    void (*transform_input)(const ulna_winograd_form *form, const char *const *pixels,
                            int64_t channels, ulna_matrices points);
    /* Reads `size` bytes of each matrix, and writes as many for each output. `start` is added.
     * Gives false if the floats are extreme, since one such input then spoils the whole tile. */
    bool (*transform_output)(const ulna_winograd_form *form, ulna_matrices points, int64_t size,
                             const void *start, char *const *pixels);
} ulna_winograd_kernels;

#endif
