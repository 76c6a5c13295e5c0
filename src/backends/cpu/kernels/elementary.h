/* Elementary functions on vectors, beyond the activations. */
#ifndef ULNA_CPU_KERNELS_ELEMENTARY_H
#define ULNA_CPU_KERNELS_ELEMENTARY_H

#include "backends/cpu/kernels/functions.h"

/* 1 where a comparison holds, else 0. */
INLINE vfloat vtruth(vint mask) {
    return (vfloat)(mask & (vint)vsplat(1));
}

INLINE vfloat vfloor(vfloat x) {
    vfloat nearest = vround(x);
    return nearest - vtruth(nearest > x);
}

/* The last finite results lie a little beyond the reach of vexp_in_range(). */
INLINE vfloat vexp(vfloat x) {
    vint is_large = x > 87;
    vfloat power = vexp_in_range(vclamp(x - vtruth(is_large), vsplat(-88), vsplat(88)));
    return vselect(is_large, power * (float)M_E, power);
}

/* x = 2^n * m, with m about 1, and log(m) = 2 * artanh((m - 1) / (m + 1)). */
INLINE vfloat vlog(vfloat x) {
    static const float series[] = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2};
    vint n = (vint)((vuint)x - (vuint)vsplat((float)M_SQRT1_2)) >> 23;
    vfloat m = (vfloat)((vuint)x - ((vuint)n << 23));
    vfloat s = (m - 1) / (m + 1);
    vfloat log = s * vpolynomial(s * s, series, 5) + vto_float(n) * (float)M_LN2;
    vfloat special = vselect(x == 0, vsplat(-INFINITY), (vfloat)((vint)x | (x < 0)));
    return vselect((x > 0) & (x < INFINITY), log, special);
}

INLINE vfloat vsoftplus(vfloat x) {
    vfloat small = vexp_of_negative(-vabs(x));
    vfloat sum = 1 + small;
    /* The last term puts back what rounding took from the sum. */
    return vmax(vsplat(0), x) + vlog(sum) + (small - (sum - 1)) / sum;
}

/* Beyond this, the multiples of pi below are no longer exact. */
#define SINE_REACH 8192

/* sin(x + pi * half_turns), for a shift of 0 or 1/2. It is +-sin(r), with |r| <= pi / 2. */
INLINE vfloat vsine(vfloat x, float half_turns) {
    static const float series[] = {-1.0F / 39916800, 1.0F / 362880, -1.0F / 5040,
                                   1.0F / 120,       -1.0F / 6,     1};
    vfloat n = vround(x * (float)M_1_PI + half_turns), turned = n - half_turns;
    vfloat r = x - turned * 0x1.92p+1F - turned * 0x1.fb4p-11F - turned * 0x1.4442d2p-23F;
    return (vfloat)((vuint)(r * vpolynomial(r * r, series, 6)) ^ (vuint)vto_int(n) << 31);
}

/* For an exponent of at least 1. */
INLINE vfloat vpower(vfloat x, int exponent) {
    vfloat power = x;
    for (int i = 1; i < exponent; i++)
        power *= x;
    return power;
}

#endif
