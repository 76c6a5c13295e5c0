/* Powers, and the inverse trigonometric and hyperbolic functions, on vectors. */
#ifndef ULNA_CPU_KERNELS_TRANSCENDENTAL_H
#define ULNA_CPU_KERNELS_TRANSCENDENTAL_H

#include "backends/cpu/kernels/elementary.h"
#include "backends/cpu/kernels/loops.h"

/* `x`, negated in the lanes where the sign bit of `sign` is set. */
INLINE vfloat vtimes_sign(vfloat x, vfloat sign) {
    return (vfloat)((vint)x ^ ((vint)sign & INT32_MIN));
}

/* The angle is found in the first octant, by Taylor's series about 0 or pi / 4, and reflected. */
INLINE vfloat vatan2(vfloat y, vfloat x) {
    static const float series[] = {-1.0F / 15, 1.0F / 13, -1.0F / 11, 1.0F / 9,
                                   -1.0F / 7,  1.0F / 5,  -1.0F / 3,  1};
    const vfloat height = vabs(y), width = vabs(x);
    const vint is_steep = height > width;
    vfloat slope = vselect(is_steep, width, height) / vselect(is_steep, height, width);
    slope = vselect(height == width, vtruth(width != 0), slope); /* two zeros or infinities */
    const vint is_far = slope > (float)(M_SQRT2 - 1);
    const vfloat r = vselect(is_far, (slope - 1) / (slope + 1), slope);
    vfloat angle = r * vpolynomial(r * r, series, 8) + vtruth(is_far) * (float)M_PI_4;
    angle = vselect(is_steep, (float)M_PI_2 - angle, angle);
    return vtimes_sign(vselect((vint)x < 0, (float)M_PI - angle, angle), y);
}

/* The cosine of the angle whose sine is x. */
INLINE vfloat vother_leg(vfloat x) {
    return vsqrt((1 - x) * (1 + x));
}

/* e^|x| is applied in two halves, since it overflows before the result does. */
INLINE vfloat vsinh(vfloat x) {
    const vfloat root = vexp(vabs(x) * 0.5F);
    return vtimes_sign(root * vabs(vexpm1_of_negative(-2 * vabs(x))) * 0.5F * root, x);
}

INLINE vfloat vcosh(vfloat x) {
    const vfloat root = vexp(vabs(x) * 0.5F);
    return root * 0.5F * root + 0.5F / (root * root);
}

/* log(1 + x). The second term puts back what rounding took from the sum. */
INLINE vfloat vlog1p(vfloat x) {
    const vfloat sum = 1 + x;
    return vlog(sum) + (vfloat)((vint)((x - (sum - 1)) / sum) & (sum < INFINITY));
}

/* log(1 + excess), where that sum is x + sqrt(x^2 +- 1). For a large x, whose square may have
 * overflowed, it is 2x. */
INLINE vfloat varea(vfloat x, vfloat excess) {
    const vint is_large = x > 0x1p24F;
    return vlog1p(vselect(is_large, x, excess)) + vtruth(is_large) * (float)M_LN2;
}

INLINE vfloat vasinh(vfloat x) {
    return vtimes_sign(varea(vabs(x), vabs(x) + x * x / (1 + vsqrt(1 + x * x))), x);
}

INLINE vfloat vacosh(vfloat x) {
    return (vfloat)((vint)varea(x, x - 1 + vsqrt((x - 1) * (x + 1))) | (x < 1));
}

INLINE vfloat vatanh(vfloat x) {
    return vtimes_sign(0.5F * vlog1p(2 * vabs(x) / (1 - vabs(x))), x);
}

typedef double vdouble __attribute__((vector_size(2 * VECTOR_SIZE)));
#define WIDE(x) __builtin_convertvector(x, vdouble)
#define NARROW(x) __builtin_convertvector(x, vfloat)

/* x * 2^n, in two halves, since 2^n alone may be beyond a float's range. */
INLINE vfloat vscale_by_power_of_two(vfloat x, vint n) {
    const vint half = n >> 1;
    return x * (vfloat)((vuint)(half + 127) << 23) * (vfloat)((vuint)(n - half + 127) << 23);
}

/* e^(y * log(x)), for x >= 0. The leading terms of both series are worked out in float64, so that a
 * power such as 3^4 is exact, and survives a cast to an integer. */
INLINE vfloat vpow_of_magnitude(vfloat x, vfloat y) {
    static const float log_series[] = {2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3};
    static const float exp_series[] = {1.0F / 40320, 1.0F / 5040, 1.0F / 720,
                                       1.0F / 120,   1.0F / 24,   1.0F / 6};
    const binary_parts parts = vsplit_near_one(x);
    const vfloat m = parts.mantissa, reciprocal = 1 / (m + 1), s = (m - 1) * reciprocal;
    const vfloat shortfall = NARROW(WIDE(m - 1) - WIDE(s) * (WIDE(m) + 1));
    const vfloat tail =
        2 * reciprocal * shortfall * (1 + s * s) + s * s * s * vpolynomial(s * s, log_series, 5);
    const vdouble exponent =
        WIDE(y) * (WIDE(vto_float(parts.exponent)) * M_LN2 + WIDE(2 * s) + WIDE(tail));
    const vfloat rough = vselect((x > 0) & (x < INFINITY), NARROW(exponent),
                                 y * vselect(x == 0, vsplat(-INFINITY), x));

    const vint is_in_range = vabs(rough) < -LOWEST_EXP;
    const vfloat n = vround((vfloat)((vint)rough & is_in_range) * (float)M_LOG2E);
    const vdouble r = exponent - WIDE(n) * M_LN2;
    const vdouble power = 1 + r * (1 + r * (0.5 + r * WIDE(vpolynomial(NARROW(r), exp_series, 6))));
    return vselect(is_in_range, vscale_by_power_of_two(NARROW(power), vto_int(n)),
                   vselect(rough < 0, vsplat(0), rough * INFINITY));
}

/* With the special cases of C's pow(). */
INLINE vfloat vpow(vfloat x, vfloat y) {
    const vint is_whole = vround(y) == y, is_odd = is_whole & (vround(y * 0.5F) != y * 0.5F);
    vfloat power = vselect((vabs(x) == 1) & ~vis_nan(y), vsplat(1), vpow_of_magnitude(vabs(x), y));
    power = vtimes_sign(power, (vfloat)((vint)x & is_odd));
    power = (vfloat)((vint)power | ((x < 0) & (x > -INFINITY) & ~is_whole));
    return vselect((y == 0) | (x == 1), vsplat(1), power);
}

#endif
