/* Packing: copying a GEMM's operands into working memory, in the type and order that its kernel
 * reads. */
#ifndef ULNA_CPU_KERNELS_PACK_H
#define ULNA_CPU_KERNELS_PACK_H

#include "backends/cpu/kernels/gemm/types.h"
#include "ops/support/dynamic_range.h"

/* How each element is converted on its way. */
typedef struct ulna_conversion {
    ulna_type type; /* of the source: float32, float16, int8, uint8 or int16 */
    ulna_gemm_type gemm_type;
    /* Subtracted from integers. For an int8 GEMM it is added instead: 128 or -128 switches between
     * int8 and uint8. */
    int32_t zero_point;
    const char *gates; /* for floats, and optional: a factor of their type for each channel */
    /* For float32, and optional: */
    /* Quantizes: to centred values or, for an int8 GEMM, to ULNA_LEFT_8BIT_TYPE. */
    const ulna_dynamic_quant *range;
    /* With gates, and unless 0: quantizes by this factor instead, to centred values within
     * `bounds`, and adds `zero_point`. */
    float lsbs_per_unit;
    ulna_bounds bounds;
} ulna_conversion;

/* Strides are in bytes. */
typedef struct ulna_pixel_copy {
    const char *source;
    int64_t source_stride;
    char *target;
    int64_t target_stride;
    int64_t pixels, channels;
} ulna_pixel_copy;

typedef struct ulna_pack_kernels {
    /* Each pixel's last vector is stored whole, so it may spill into what follows. */
    void (*convert)(const ulna_conversion *conversion, const ulna_pixel_copy *copy);
    /* Transposes as many rows as a vector has lanes, `stride` bytes apart and of `count` K groups
     * each, into `count` vectors. The rows are read in whole vectors. `narrows` stores int16 as
     * int8. */
    void (*transpose)(const char *rows, int64_t stride, int64_t count, char *target,
                      int64_t target_stride, bool narrows);
    /* Widens `bounds` to take in some floats. */
    void (*measure_range)(const float *numbers, int64_t count, ulna_bounds *bounds);
    /* Adds the negative floats to `sums->low`, and the positive ones to `sums->high`. */
    void (*sum_by_sign)(const float *numbers, int64_t count, ulna_bounds *sums);
    /* Is any of some floats infinite, a NaN or so large that its square overflows? */
    bool (*holds_extremes)(const float *numbers, int64_t count);
    /* Adds up each column of a panel of int8, which is `k_groups` deep and `vectors` wide. */
    void (*sum_columns)(const char *panel, int64_t k_groups, int64_t vectors, int32_t *sums);
} ulna_pack_kernels;

#endif
