#include "ops/recurrent/fixed_point.h"

#include <math.h>
#include <string.h>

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

/* The two curves take some twenty products each, so they work on a block of numbers at a time. A
 * comparison gives all ones where it holds. */
typedef int16_t block __attribute__((vector_size(2 * ULNA_FIXED_BLOCK)));
typedef uint16_t bits_block __attribute__((vector_size(2 * ULNA_FIXED_BLOCK)));

enum {
    ONE = INT16_MAX, /* the nearest that Q0.15 has */
    ONE_Q2 = 1 << 13,
};

static inline block repeat(int16_t value) {
    return (block){0} + value;
}

static inline block choose(block mask, block if_true, block if_false) {
    return (mask & if_true) | (~mask & if_false);
}

/* Integer bits add up. Ties go upwards. */
static inline block multiply(block a, block b) {
    block high;
    for (int i = 0; i < ULNA_FIXED_BLOCK; i++)
        high[i] = (int16_t)((a[i] * b[i]) >> 16);
    bits_block low = (bits_block)a * (bits_block)b;
    return (block)((bits_block)high * 2 + (((low >> 14) + 1) >> 1));
}

/* For x >= 0. */
static inline block halve(block x, int times) {
    return (x + (int16_t)(1 << (times - 1))) >> times;
}

static inline block times_power_of_two(block x, int exponent) {
    int16_t limit = (int16_t)(INT16_MAX >> exponent);
    block shifted = (block)((bits_block)x << exponent);
    return choose(x > limit, repeat(INT16_MAX),
                  choose(x < (int16_t)-limit, repeat(INT16_MIN), shifted));
}

/* exp(x) for x in [-1/4, 0): four terms of the series around -1/8. */
static inline block exp_near_zero(block x) {
    const block exp_of_centre = repeat(28918), third = repeat(10923);
    block d = x + (1 << 12), d2 = multiply(d, d), d3 = multiply(d2, d), d4 = multiply(d2, d2);
    block tail = halve(multiply(halve(d4, 2) + d3, third) + d2, 1);
    block rise = multiply(exp_of_centre, d + tail), room = ONE - exp_of_centre;
    return exp_of_centre + choose(rise > room, room, rise);
}

/* exp(x) for x <= 0. Each bit of its whole quarters contributes a factor. */
static inline block exp_of_negative(block x, int integer_bits) {
    static const int16_t exp_of_bit[] = {25520, 19875, 12055, 4435, 600, 11, 0, 0, 0};
    int16_t quarter = (int16_t)(1 << (13 - integer_bits));
    block rest = (x & (int16_t)(quarter - 1)) - quarter, quarters = rest - x;
    block result = exp_near_zero((block)((bits_block)rest << integer_bits));
    for (int bit = 0; bit < integer_bits + 2; bit++)
        result = choose((quarters & (int16_t)(quarter << bit)) == 0, result,
                        multiply(result, repeat(exp_of_bit[bit])));
    return choose(x == 0, repeat(ONE), result);
}

/* 2 / (1 + x) in Q2.13 for x in [0, 1], by Newton's method from the best straight line. */
static inline block two_over_one_plus(block x) {
    block divisor = (x >> 1) + (1 << 14);
    block quotient = 23130 + multiply(divisor, repeat(-15420));
    for (int newton_step = 0; newton_step < 3; newton_step++)
        quotient += multiply(quotient, ONE_Q2 - multiply(divisor, quotient)) * 4;
    return quotient;
}

static inline block negative_magnitude(block x) {
    return choose(x < 0, x, (block) - (bits_block)x);
}

void ulna_fixed_sigmoid(int16_t *values, int64_t count) {
    for (int64_t i = 0; i < count; i += ULNA_FIXED_BLOCK) {
        block x;
        memcpy(&x, values + i, sizeof x);
        block y = two_over_one_plus(exp_of_negative(negative_magnitude(x), 3));
        y = times_power_of_two(y, 1);
        y = choose(x == 0, repeat(1 << 14), choose(x > 0, y, ONE - y));
        memcpy(values + i, &y, sizeof y);
    }
}

void ulna_fixed_tanh(int16_t *values, int64_t count, int integer_bits) {
    for (int64_t i = 0; i < count; i += ULNA_FIXED_BLOCK) {
        block x;
        memcpy(&x, values + i, sizeof x);
        /* tanh |x| = 2 / (1 + exp(-2 |x|)) - 1, and one more integer bit doubles x. */
        block y = two_over_one_plus(exp_of_negative(negative_magnitude(x), integer_bits + 1));
        y = times_power_of_two(y - ONE_Q2, 2);
        y = choose(x == 0, x, choose(x > 0, y, -y));
        memcpy(values + i, &y, sizeof y);
    }
}
