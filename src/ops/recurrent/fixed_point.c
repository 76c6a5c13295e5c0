#include "ops/recurrent/fixed_point.h"

#include <math.h>

ulna_multiplier ulna_multiplier_of(double factor) {
    if (!(factor < 0x1p30))
        return (ulna_multiplier){INT32_MAX, 30};
    int exponent;
    int64_t mantissa = llround(frexp(factor, &exponent) * 0x1p31);
    if (mantissa > INT32_MAX) {
        mantissa /= 2;
        exponent++;
    }
    return exponent < -31 ? (ulna_multiplier){0} : (ulna_multiplier){(int32_t)mantissa, exponent};
}

ulna_multiplier ulna_inverse_sqrt(int32_t x) {
    if (x <= 1)
        return (ulna_multiplier){INT32_MAX, 0};
    /* Powers of four move into the exponent, which leaves [1/4, 1) in Q3.28. */
    int64_t square = x;
    int shift = 11;
    for (; square >= 1 << 29; shift++)
        square /= 4;
    for (; square < 1 << 27; shift--)
        square *= 4;
    int64_t half_square = ulna_shift_rounding(square / 2, 1), root = 1 << 28;
    for (int newton_step = 0; newton_step < 5; newton_step++) {
        int64_t cube = ulna_multiply_q31(ulna_multiply_q31(root, root), root) * 64;
        cube = ulna_min(cube, INT32_MAX);
        root = (ulna_multiply_q31(3 << 27, root) - ulna_multiply_q31(half_square, cube)) * 8;
    }
    root = ulna_multiply_q31(root, 1518500250); /* the square root of one half */
    return shift < 0 ? (ulna_multiplier){(int32_t)(root << -shift), 0}
                     : (ulna_multiplier){(int32_t)root, -shift};
}
