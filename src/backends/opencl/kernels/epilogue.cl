/* The elementwise operators, by their names in Ulna. The host defines EPILOGUE as a list of calls
 * to them, on variables. They are macros, so that those which a program does not use cost no time
 * to build. */

#define TRUTH(condition) ((condition) ? (floatn)1 : (floatn)0)

/* Unlike clamp(), this keeps a NaN. */
INLINE floatn bounded(floatn x, float low, float high) {
    x = x < low ? (floatn)low : x;
    return x > high ? (floatn)high : x;
}

/* Some drivers' curves stop just short of 1, and a spelled-out GELU multiplies the rest by x. By
 * 10, both tanh() and erf() are nearer to 1 than to any other float. */
#define SATURATED(curve, x) (fabs(x) > 10 ? sign(x) : curve(x))

/* Under fast math, where results are rounded to f16 anyway. */
#if USES_NATIVE_MATH
#define LOGISTIC(numerator, x) (numerator * native_recip(1 + native_exp(-(x))))

/* Abramowitz and Stegun's 7.1.26, which is within 1e-7. */
INLINE floatn normal_distribution(floatn x) {
    const floatn t = native_recip(1 + 0.3275911f * M_SQRT1_2_F * fabs(x));
    const floatn series =
        0.254829592f +
        t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    const floatn tail = 0.5f * t * series * native_exp(-0.5f * x * x);
    return x < 0 ? tail : 1 - tail;
}
#else
#define LOGISTIC(numerator, x) (numerator / (1 + exp(-(x))))
#define normal_distribution(x) (0.5f * erfc(-x * M_SQRT1_2_F))
#endif

#define op_clamp(x, alpha, beta) bounded(x, alpha, beta)
#define op_linear(x, alpha, beta) (alpha * x + beta)
#define op_abs(x, alpha, beta) fabs(x)
#define op_neg(x, alpha, beta) (-x)
#define op_sign(x, alpha, beta) (x != x ? x : TRUTH(x > 0) - TRUTH(x < 0))
#define op_square(x, alpha, beta) (x * x)
#define op_sqrt(x, alpha, beta) sqrt(x)
#define op_rsqrt(x, alpha, beta) rsqrt(x)
#define op_reciprocal(x, alpha, beta) (1 / x)
#define op_exp(x, alpha, beta) exp(x)
#define op_log(x, alpha, beta) log(x)
#define op_erf(x, alpha, beta) SATURATED(erf, x)
#define op_floor(x, alpha, beta) floor(x)
#define op_ceil(x, alpha, beta) ceil(x)
#define op_round(x, alpha, beta) rint(x)
#define op_sin(x, alpha, beta) sin(x)
#define op_cos(x, alpha, beta) cos(x)
#define op_tan(x, alpha, beta) tan(x)
#define op_asin(x, alpha, beta) asin(x)
#define op_acos(x, alpha, beta) acos(x)
#define op_atan(x, alpha, beta) atan(x)
#define op_sinh(x, alpha, beta) sinh(x)
#define op_cosh(x, alpha, beta) cosh(x)
#define op_tanh(x, alpha, beta) SATURATED(tanh, x)
#define op_asinh(x, alpha, beta) asinh(x)
#define op_acosh(x, alpha, beta) acosh(x)
#define op_atanh(x, alpha, beta) atanh(x)
#define op_sigmoid(x, alpha, beta) LOGISTIC(1, x)
#define op_hard_sigmoid(x, alpha, beta) bounded((alpha * x + beta), 0, 1)
#define op_hard_swish(x, alpha, beta) (x * (bounded(x + 3, 0, 6) * (1.0f / 6)))
#define op_silu(x, alpha, beta) LOGISTIC(x, x)
#define op_gelu(x, alpha, beta) (x * normal_distribution(x))
#define op_gelu_tanh(x, alpha, beta)                                                               \
    LOGISTIC(x, (M_2_SQRTPI_F * M_SQRT2_F * (x + 0.044715f * x * x * x)))
#define op_leaky_relu(x, alpha, beta) (x < 0 ? alpha * x : x)
#define op_elu(x, alpha, beta) (x < 0 ? alpha * expm1(x) : x)
#define op_softplus(x, alpha, beta) (bounded(x, 0, INFINITY) + log1p(exp(-fabs(x))))
#define op_softsign(x, alpha, beta) (x / (1 + fabs(x)))
#define op_not(x, alpha, beta) TRUTH(x == 0)
#define op_is_nan(x, alpha, beta) TRUTH(x != x)

INLINE floatn floored_remainder(floatn a, floatn b) {
    floatn rest = fmod(a, b);
    return rest == 0 ? copysign((floatn)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

#define op_add(a, b) (a + b)
#define op_sub(a, b) (a - b)
#define op_mul(a, b) (a * b)
#define op_div(a, b) (a / b)
#define op_mod(a, b) floored_remainder(a, b)
#define op_rem(a, b) fmod(a, b)
#define op_pow(a, b) pow(a, b)
#define op_min(a, b) (a < b || a != a ? a : b)
#define op_max(a, b) (a > b || a != a ? a : b)
#define op_squared_difference(a, b) ((a - b) * (a - b))
#define op_prelu(a, b) (a < 0 ? a * b : a)
#define op_atan2(a, b) atan2(a, b)
#define op_and(a, b) TRUTH(a != 0 && b != 0)
#define op_or(a, b) TRUTH(a != 0 || b != 0)
#define op_xor(a, b) TRUTH((a != 0) != (b != 0))
#define op_equal(a, b) TRUTH(a == b)
#define op_not_equal(a, b) TRUTH(a != b)
#define op_less(a, b) TRUTH(a < b)
#define op_less_equal(a, b) TRUTH(a <= b)
#define op_greater(a, b) TRUTH(a > b)
#define op_greater_equal(a, b) TRUTH(a >= b)

INLINE floatn op_select(floatn condition, floatn if_true, floatn if_false) {
    return condition != 0 ? if_true : if_false;
}

INLINE floatn op_batch_norm(floatn x, floatn scale, floatn bias, floatn mean, floatn variance,
                            float epsilon) {
    return (x - mean) / sqrt(variance + epsilon) * scale + bias;
}

/* Gives what a quantized tensor between two fused nodes would have held. The bounds are centred
 * values. Integers have no minus zero, and adding 0 removes it. */
INLINE floatn rounded(floatn x, float scale, float inverse_scale, float low, float high) {
    return (clamp(nan_to_zero(rint(x * inverse_scale)), low, high) + 0.0f) * scale;
}

/* Runs the epilogue on `v`, which is the kernel's result for element `i`. */
INLINE floatn apply_epilogue(job j, int i, floatn v) {
    EPILOGUE
    return v;
}

INLINE void store_result(job j, int i, floatn v) {
    store(j.y, i, apply_epilogue(j, i, v));
}

/* A step of sibling matmuls has an output for each. In any other, `sibling` does not matter. */
INLINE void store_in_output(job j, int sibling, int i, floatn v) {
#ifdef HAS_y1
    if (sibling == 1)
        store(j.y1, i, v);
    else
#endif
#ifdef HAS_y2
        if (sibling == 2)
        store(j.y2, i, v);
    else
#endif
        store(j.y, i, v);
}
