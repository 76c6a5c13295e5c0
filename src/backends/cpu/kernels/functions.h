/* Activation functions on vectors. The coefficients are minimax fits, good to about 1e-7. */
#ifndef ULNA_CPU_KERNELS_FUNCTIONS_H
#define ULNA_CPU_KERNELS_FUNCTIONS_H

#include <ulna/ops.h>

#include "backends/cpu/kernels/reals.h"

/* The highest power comes first. */
INLINE vfloat vpolynomial(vfloat x, const float *coefficients, int count) {
    vfloat sum = vsplat(coefficients[0]);
    UNROLLED
    for (int i = 1; i < count; i++)
        sum = sum * x + coefficients[i];
    return sum;
}

/* Adding this rounds a number, and leaves it with a float exponent's bias in the lowest bits. */
#define EXPONENT_ROUNDER (0x1.8p23F + 127)

/* e^x = 2^n * e^r, where |r| <= ln(2) / 2. */
typedef struct exponential {
    vfloat power;  /* 2^n */
    vfloat excess; /* e^r - 1 */
} exponential;

/* The power is multiplied by 2^lift, and must then lie from 2^-127, which becomes 0, to 2^127. */
INLINE exponential vsplit_exp(vfloat x, vfloat lift) {
    static const float series[] = {8.29032004e-3F, 0.041897998F, 0.166676366F, 0.49999149F,
                                   0.999999707F};
    vfloat rounder = lift + EXPONENT_ROUNDER, shifted = x * 0x1.715476p+0F + rounder;
    vfloat n = shifted - rounder;
    vfloat r = x - n * 0x1.63p-1F + n * 0x1.bd0106p-13F;
    return (exponential){(vfloat)((vuint)shifted << 23), vpolynomial(r, series, 5) * r};
}

/* e^x * 2^lift. */
INLINE vfloat vlifted_exp(vfloat x, vfloat lift) {
    exponential e = vsplit_exp(x, lift);
    return e.excess * e.power + e.power;
}

/* From this down, 2^n is 2^-127. */
#define LOWEST_NORMAL_EXP (-88.0F)

/* For x <= 0. What would be subnormal is 0, as it would be inside a GEMM. */
INLINE vfloat vexp_of_negative(vfloat x) {
    return vlifted_exp(vmax(vsplat(LOWEST_NORMAL_EXP), x), vsplat(0));
}

/* numerator / (1 + e^-x). Beside the 1, a power of two from a rounded exponent is good enough. An
 * exponent of 128 makes it infinite, so that no numerator is left over however large it is. */
INLINE vfloat vscaled_sigmoid(vfloat numerator, vfloat x) {
    static const float series[] = {0.00132647357F, 0.0096715285F, 0.0555073388F,
                                   0.240222418F,   0.693146977F,  1};
#if defined(HAS_EXPONENT_SCALING)
    const vfloat exponent = x * -0x1.715476p+0F, fraction = vfraction(exponent);
    return numerator /
           (vscale_by_exponent(vpolynomial(fraction, series, 6), exponent - fraction) + 1);
#else
    vfloat exponent = vclamp(x * -0x1.715476p+0F, vsplat(-127), vsplat(128));
    vfloat shifted = exponent + EXPONENT_ROUNDER;
    vfloat fraction = exponent - (shifted - EXPONENT_ROUNDER);
    return numerator / (vpolynomial(fraction, series, 6) * (vfloat)((vuint)shifted << 23) + 1);
#endif
}

INLINE vfloat vsigmoid(vfloat x) {
    return vscaled_sigmoid(vsplat(1), x);
}

INLINE vfloat vtanh(vfloat x) {
    static const float above[] = {1.42690492e-8F, 2.12509175e-5F, 3.5340192e-3F, 0.134132405F, 1};
    static const float below[] = {8.14505102e-7F, 3.34885225e-4F, 0.0260227222F, 0.467465632F, 1};
    const float reach = 9.5F; /* the fit is well past 1 by then, so that both ends are exact */
    x = vclamp(x, vsplat(-reach), vsplat(reach));
    vfloat ratio = x * vpolynomial(x * x, above, 5) / vpolynomial(x * x, below, 5);
    return vclamp(ratio, vsplat(-1), vsplat(1));
}

/* Beyond this, the normal distribution has less than 1e-7 left. */
#define NORMAL_REACH 5.3F

/* The share of the standard normal distribution that lies beyond `distance`. Its fourth root is
 * fitted, which keeps its digits where it is small. */
INLINE vfloat vnormal_tail(vfloat distance) {
    static const float above[] = {-6.11850584e-4F, 0.0115079992F, -0.0570049398F, -0.0729103535F,
                                  0.840896428F};
    static const float below[] = {4.97064379e-4F, -1.72595482e-3F, 0.0178957637F,
                                  0.0143643226F,  0.11276795F,     1};
    vfloat root = vpolynomial(distance, above, 5) / vpolynomial(distance, below, 6);
    root *= root;
    return root * root;
}

INLINE vfloat vgelu(vfloat x) {
    /* The mask also drops what the fit gives beyond its reach. */
    vfloat distance = vabs(x);
    vfloat tail = (vfloat)((vint)vnormal_tail(distance) & (distance < NORMAL_REACH));
    return x * vselect(x < 0, tail, 1 - tail);
}

INLINE vfloat vgelu_tanh(vfloat x) {
    return vscaled_sigmoid(x, x * (x * x * 0.0713548163F + 1.59576912F));
}

#if defined(ULNA_FOR_F16)
/* As vscaled_sigmoid(), with f16's exponents and a series that is about as coarse as its digits. */
INLINE vreal vscaled_sigmoid_real(vreal numerator, vreal x) {
    const vreal one = vsplat_real(1), rounder = vsplat_real(0x1.8p10F + 15);
    const vreal exponent =
        vclamp_real(x * vsplat_real(-0x1.714p+0F), vsplat_real(-15), vsplat_real(16));
    const vreal shifted = exponent + rounder, fraction = exponent - (shifted - rounder);
    const vreal series = (fraction * vsplat_real(0.2399F) + vsplat_real(0.7029F)) * fraction + one;
    const vreal divisor = series * (vreal)((uint16x8_t)shifted << 10) + one;
    /* One step from the estimate has all of f16's digits, and is quicker than dividing. */
    const vreal estimate = vrecpeq_f16(divisor);
    return numerator * estimate * vrecpsq_f16(divisor, estimate);
}
#else
#define vscaled_sigmoid_real vscaled_sigmoid
#endif

/* The function of UNARY for a constant `kind` that ULNA_FOR_EACH_ACTIVATION() lists. */
INLINE vreal vactivate(ulna_unary_kind kind, vreal x, vreal alpha, vreal beta) {
    const vreal zero = vsplat_real(0), one = vsplat_real(1);
    switch (kind) {
    case ULNA_UNARY_CLAMP:
        return vclamp_real(x, alpha, beta);
    case ULNA_UNARY_LEAKY_RELU:
        return vselect_real(x < zero, x * alpha, x);
    case ULNA_UNARY_HARD_SIGMOID:
        return vclamp_real(x * alpha + beta, zero, one);
    case ULNA_UNARY_HARD_SWISH:
        return x * vclamp_real(x * vsplat_real(1.0F / 6) + vsplat_real(0.5F), zero, one);
    case ULNA_UNARY_SIGMOID:
        return vscaled_sigmoid_real(one, x);
    case ULNA_UNARY_SILU:
        return vscaled_sigmoid_real(x, x);
    case ULNA_UNARY_TANH:
        return IN_F32(vtanh, x);
    case ULNA_UNARY_GELU:
        return IN_F32(vgelu, x);
    case ULNA_UNARY_GELU_TANH:
        return IN_F32(vgelu_tanh, x);
    default:
        return x * alpha + beta;
    }
}

#endif
