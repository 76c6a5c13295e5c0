/* The fast paths of a GEMM's epilogue. They turn sums into results while those are still in the
 * first-level cache. */
#ifndef ULNA_CPU_KERNELS_EPILOGUE_H
#define ULNA_CPU_KERNELS_EPILOGUE_H

#include <math.h>

#include <ulna/ops.h>

#include "backends/cpu/kernels/gemm/types.h"
#include "ops/support/dynamic_range.h"

typedef enum ulna_residual_place {
    ULNA_NO_RESIDUAL,
    ULNA_RESIDUAL_BEFORE, /* the activation */
    ULNA_RESIDUAL_AFTER,
} ulna_residual_place;

/* Arrays have an entry for each column, and a panel's worth to spare. */
typedef struct ulna_epilogue {
    const void *start; /* the initial sums, such as the bias */
    bool sums_are_integers;
    const float *scales, *biases; /* both or neither: x = sum * scale + bias */
    const int32_t *weight_sums;   /* for int8 rows, whose zero points are known only in a run */

    ulna_residual_place residual;
    ulna_bounds bounds; /* applied last */
    ulna_type type;

    /* For real results. */
    ulna_unary_attrs activation;
    const float *slopes; /* replace a leaky ReLU's alpha, unless NULL */
    /* GEMMs flush subnormals. With this the epilogue does not, and the bias is among `biases`. */
    bool keeps_subnormals;

    /* For quantized results, x and `bounds` are centred values (stored - zero point). They are
     * rounded and stored as `type`, even if that is float32. */
    bool is_quantized;
    float zero_point;
    /* Unless NULL, x is real through the activation, and is then multiplied by these. */
    const float *lsbs_per_unit;
    bool quantizes_reals; /* so it will have those */
    bool is_tame;         /* the kernels' own requantization suits these scales and biases */
    bool may_meet_nan;
    /* If that is in fixed point: the scales, and initial sums that include the biases. */
    const int32_t *multipliers, *biased_start;
    /* With a residual, x is rounded and clamped as if it had been stored before the addition. */
    struct {
        ulna_bounds bounds;
        float scale, residual_scale, residual_zero_point;
    } addition;
} ulna_epilogue;

static inline bool ulna_activates(const ulna_epilogue *e) {
    return e->activation.kind != ULNA_UNARY_LINEAR || e->activation.alpha != 1 ||
           e->activation.beta != 0;
}

static inline bool ulna_clamps(const ulna_epilogue *e) {
    return e->bounds.low > -INFINITY || e->bounds.high < INFINITY;
}

/* For an epilogue whose results have 8 bits. */
static inline ulna_requantization ulna_requantization_at(const ulna_epilogue *e, int64_t column) {
    const uint8_t flip = e->type == ULNA_INT8 ? 128 : 0;
    const float offset = e->zero_point + (float)flip;
    const uint8_t low = (uint8_t)(e->bounds.low + offset),
                  high = (uint8_t)(e->bounds.high + offset);
    return (ulna_requantization){
        .scales = e->scales ? e->scales + column : NULL,
        .biases = e->biases ? e->biases + column : NULL,
        .multipliers = e->multipliers ? e->multipliers + column : NULL,
        .offset = offset,
        .low = low,
        .high = high,
        .flip = flip,
        .signed_offset = (int16_t)(offset - 128),
        .only_saturates = flip && low == 0 && high == UINT8_MAX,
    };
}

/* A strip: a few tiles of sums that wait for the epilogue. Its rows are whole vectors, and may be
 * overwritten. */
typedef struct ulna_strip {
    char *sums;
    int64_t stride; /* in bytes */
    int64_t rows, columns;
    int64_t first_column; /* in the epilogue's arrays */
    ulna_rows output, residual;
    /* If the left operand was quantized during the run: how, for rows `range_stride` apart. */
    const ulna_dynamic_quant *ranges;
    int64_t range_stride;
} ulna_strip;

typedef struct ulna_epilogue_kernels {
    void (*apply)(const ulna_epilogue *epilogue, const ulna_strip *strip);
} ulna_epilogue_kernels;

#endif
