/* The element types that GEMM kernels multiply, and what all of those kernels share.
 *
 * Operands are laid out in K groups: the KR neighbours along the depth that share 32 bits, which is
 * one f32, two 16-bit or four 8-bit elements. One instruction multiplies a K group of the left
 * operand with a vector of K groups, one for each column, and adds the results to 32-bit sums. So
 * one source serves every type. Only f16 differs: its K group is one element, and its sums are f16
 * too, so that a vector has twice as many lanes. */
#ifndef ULNA_CPU_KERNELS_GEMM_TYPES_H
#define ULNA_CPU_KERNELS_GEMM_TYPES_H

#include "backends/cpu/kernels/variant.h"

typedef enum ulna_gemm_type {
    ULNA_GEMM_F32,
    ULNA_GEMM_INT16, /* centred values (stored - zero point); the sums are int32 */
    ULNA_GEMM_INT8,  /* ULNA_LEFT_8BIT_TYPE on the left and int8 on the right; the sums are int32 */
    ULNA_GEMM_BF16,  /* the sums are f32 */
    ULNA_GEMM_F16,   /* the sums are f16; long ones are made in parts, which are added in f32 */
    ULNA_GEMM_TYPE_COUNT
} ulna_gemm_type;

/* The 8-bit type that the architecture's dot products multiply with int8, and its lowest value. */
#if defined(__x86_64__)
#define ULNA_LEFT_8BIT_TYPE ULNA_UINT8
#define ULNA_LEFT_8BIT_MIN 0
#else
#define ULNA_LEFT_8BIT_TYPE ULNA_INT8
#define ULNA_LEFT_8BIT_MIN INT8_MIN
#endif

enum {
    /* For every type but f16. See ulna_lane_size(). */
    ULNA_K_GROUP_SIZE = 4,
    ULNA_SUM_SIZE = 4,
    /* In bytes, for the widest instruction set. A panel's size is that of one row of it. */
    ULNA_MAX_VECTOR_SIZE = 64,
    ULNA_MAX_PANEL_SIZE = 4 * ULNA_MAX_VECTOR_SIZE,
    ULNA_MAX_PANEL_COLUMNS = ULNA_MAX_PANEL_SIZE / ULNA_K_GROUP_SIZE,
};

static inline int64_t ulna_gemm_element_size(ulna_gemm_type gemm_type) {
    return gemm_type == ULNA_GEMM_F32 ? 4 : gemm_type == ULNA_GEMM_INT8 ? 1 : 2;
}

/* The bytes of a K group, and of a sum. */
static inline int64_t ulna_lane_size(ulna_gemm_type gemm_type) {
    return gemm_type == ULNA_GEMM_F16 ? 2 : 4;
}

/* KR, the elements in a K group. */
static inline int64_t ulna_k_group_length(ulna_gemm_type gemm_type) {
    return ulna_lane_size(gemm_type) / ulna_gemm_element_size(gemm_type);
}

/* The type of the sums, if they are floats. */
static inline ulna_type ulna_real_sum_type(ulna_gemm_type gemm_type) {
    return gemm_type == ULNA_GEMM_F16 ? ULNA_FLOAT16 : ULNA_FLOAT32;
}

static inline bool ulna_sums_are_integers(ulna_gemm_type gemm_type) {
    return gemm_type == ULNA_GEMM_INT16 || gemm_type == ULNA_GEMM_INT8;
}

/* A matrix whose rows are found through a table, as in an indirect GEMM. Its rows are pixels of an
 * image, which need not lie evenly apart. */
typedef struct ulna_rows {
    char *base;
    const int64_t *pixels; /* row i is pixels[i] strides from the base */
    int64_t stride;        /* in bytes */
} ulna_rows;

/* 0, 1, 2...: the `pixels` of rows that lie evenly apart. */
enum {
    ULNA_EVEN_PIXEL_COUNT = 128
};
extern const int64_t ulna_even_pixels[ULNA_EVEN_PIXEL_COUNT];

static inline char *ulna_row(const ulna_rows *rows, int64_t index) {
    return rows->base + rows->pixels[index] * rows->stride;
}

/* The same matrix from `row` on, and from `byte` bytes into each row. A NULL base stays NULL. */
static inline ulna_rows ulna_rows_from(const ulna_rows *rows, int64_t row, int64_t byte) {
    return rows->base ? (ulna_rows){rows->base + byte, rows->pixels + row, rows->stride} : *rows;
}

typedef struct ulna_bounds {
    float low, high;
} ulna_bounds;

/* Converting between integers and floats is slow on Arm, so its kernels requantize without. */
#if defined(__aarch64__)
#define ULNA_REQUANTIZES_IN_FIXED_POINT 1
#else
#define ULNA_REQUANTIZES_IN_FIXED_POINT 0
#endif

/* How int32 sums become 8-bit results: clamp(round(sum * scale + bias + offset), low, high) ^ flip.
 * An int8 is made as a uint8 whose top bit is then flipped. What is rounded must fit in an int32.
 * In fixed point, the scale is a multiplier over 2^32, and the sums must include the bias. */
typedef struct ulna_requantization {
    const float *scales, *biases; /* for each column */
    const int32_t *multipliers;
    float offset;
    uint8_t low, high, flip;
    /* For fixed point, which works in int8: the offset less 128, and whether the rest can be left
     * out. */
    int16_t signed_offset;
    bool only_saturates;
} ulna_requantization;

#endif
