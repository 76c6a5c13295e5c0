/* TFLite's fixed-point sigmoid and tanh, bit for bit. They take some twenty multiplications each,
 * so they work on vectors of CURVE_LANES numbers, which the including file may define to suit its
 * instruction set. */
#ifndef ULNA_OPS_RECURRENT_CURVES_H
#define ULNA_OPS_RECURRENT_CURVES_H

#include <stdint.h>
#include <string.h>

#ifndef CURVE_LANES
#define CURVE_LANES 8
#endif
#define CURVE_INLINE static inline __attribute__((always_inline))

/* A comparison gives all ones where it holds. */
typedef int16_t block __attribute__((vector_size(2 * CURVE_LANES)));
typedef uint16_t bits_block __attribute__((vector_size(2 * CURVE_LANES)));

enum {
    ONE = INT16_MAX, /* the nearest that Q0.15 has */
    ONE_Q2 = 1 << 13,
};

CURVE_INLINE block repeat(int16_t value) {
    return (block){0} + value;
}

CURVE_INLINE block choose(block mask, block if_true, block if_false) {
    return (mask & if_true) | (~mask & if_false);
}

/* The result has the integer bits of both operands together. Ties round upwards. */
CURVE_INLINE block multiply(block a, block b) {
    block product = {0};
    for (int i = 0; i < CURVE_LANES; i++)
        product[i] = (int16_t)((((a[i] * b[i]) >> 14) + 1) >> 1);
    return product;
}

/* Divides x, which is not negative, by 2 ^ times. */
CURVE_INLINE block halve(block x, int times) {
    return (x + (int16_t)(1 << (times - 1))) >> times;
}

CURVE_INLINE block times_power_of_two(block x, int exponent) {
    int16_t limit = (int16_t)(INT16_MAX >> exponent);
    block shifted = (block)((bits_block)x << exponent);
    return choose(x > limit, repeat(INT16_MAX),
                  choose(x < (int16_t)-limit, repeat(INT16_MIN), shifted));
}

/* exp(x) for x in [-1/4, 0): four terms of the series around -1/8. */
CURVE_INLINE block exp_near_zero(block x) {
    /* exp(-1/8) and 1/3, in Q0.15. */
    const block exp_of_centre = repeat(28918), third = repeat(10923);
    block d = x + (1 << 12), d2 = multiply(d, d), d3 = multiply(d2, d), d4 = multiply(d2, d2);
    block tail = halve(multiply(halve(d4, 2) + d3, third) + d2, 1);
    block rise = multiply(exp_of_centre, d + tail), room = ONE - exp_of_centre;
    return exp_of_centre + choose(rise > room, room, rise);
}

/* exp(x) for x <= 0. Each bit of its whole quarters contributes a factor. */
CURVE_INLINE block exp_of_negative(block x, int integer_bits) {
    /* exp(-1/4), exp(-1/2), exp(-1) and so on, in Q0.15. */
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
CURVE_INLINE block two_over_one_plus(block x) {
    block divisor = (x >> 1) + (1 << 14);
    /* 48/17 - 32/17 * divisor, in Q2.13. */
    block quotient = 23130 + multiply(divisor, repeat(-15420));
    for (int iteration = 0; iteration < 3; iteration++)
        quotient += multiply(quotient, ONE_Q2 - multiply(divisor, quotient)) * 4;
    return quotient;
}

CURVE_INLINE block negative_magnitude(block x) {
    return choose(x < 0, x, (block) - (bits_block)x);
}

/* These give Q0.15, and work on whole blocks. `results` may be `values`. */

/* The input is Q3.12. */
static void fixed_sigmoid(int16_t *results, const int16_t *values, int64_t count) {
    for (int64_t i = 0; i < count; i += CURVE_LANES) {
        block x;
        memcpy(&x, values + i, sizeof x);
        block y = two_over_one_plus(exp_of_negative(negative_magnitude(x), 3));
        y = times_power_of_two(y, 1);
        y = choose(x == 0, repeat(1 << 14), choose(x > 0, y, ONE - y));
        memcpy(results + i, &y, sizeof y);
    }
}

/* The input has up to 6 integer bits. */
static void fixed_tanh(int16_t *results, const int16_t *values, int64_t count, int integer_bits) {
    for (int64_t i = 0; i < count; i += CURVE_LANES) {
        block x;
        memcpy(&x, values + i, sizeof x);
        /* tanh |x| = 2 / (1 + exp(-2 |x|)) - 1, and one more integer bit doubles x. */
        block y = two_over_one_plus(exp_of_negative(negative_magnitude(x), integer_bits + 1));
        y = times_power_of_two(y - ONE_Q2, 2);
        y = choose(x == 0, x, choose(x > 0, y, -y));
        memcpy(results + i, &y, sizeof y);
    }
}

#endif
