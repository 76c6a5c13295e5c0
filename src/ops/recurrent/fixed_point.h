/* TFLite's fixed-point arithmetic, bit for bit. An LSTM feeds its rounding errors back, so only
 * identical arithmetic stays within 1 LSB of TFLite over a long sequence. Qm.n has m integer bits,
 * n fractional bits and a sign. */
#ifndef ULNA_OPS_RECURRENT_FIXED_POINT_H
#define ULNA_OPS_RECURRENT_FIXED_POINT_H

#include "base/numbers.h"

/* mantissa * 2^(exponent - 31) */
typedef struct ulna_multiplier {
    int32_t mantissa;
    int32_t exponent;
} ulna_multiplier;

/* For a factor that is not negative. One beyond 2^30 is saturated. */
ulna_multiplier ulna_multiplier_of(double factor);
ulna_multiplier ulna_inverse_sqrt(int32_t x);

/* x / 2^bits, with ties away from zero. */
static inline int64_t ulna_shift_rounding(int64_t x, int bits) {
    return bits == 0 ? x : (x + ((int64_t)1 << (bits - 1)) - (x < 0)) >> bits;
}

/* The product of two Q0.31 numbers, with ties upwards. */
static inline int64_t ulna_multiply_q31(int64_t a, int64_t b) {
    return (a * b + (1 << 30)) >> 31;
}

static inline int64_t ulna_scale(int32_t x, ulna_multiplier by) {
    if (by.exponent <= 0)
        return ulna_shift_rounding(ulna_multiply_q31(x, by.mantissa), -by.exponent);
    return ulna_multiply_q31(ulna_clamp(x * ((int64_t)1 << by.exponent), INT32_MIN, INT32_MAX),
                             by.mantissa);
}

static inline int16_t ulna_saturate_16(int64_t x) {
    return (int16_t)ulna_clamp(x, INT16_MIN, INT16_MAX);
}

#endif
