/* The elementwise operators, by their names in Ulna. The host defines EPILOGUE as a list of calls
 * to them. */

#define UNARY(name, result)                                                                        \
    INLINE floatn op_##name(floatn x, float alpha, float beta) {                                   \
        return result;                                                                             \
    }
#define BINARY(name, result)                                                                       \
    INLINE floatn op_##name(floatn a, floatn b) {                                                  \
        return result;                                                                             \
    }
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
        0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    const floatn tail = 0.5f * t * series * native_exp(-0.5f * x * x);
    return x < 0 ? tail : 1 - tail;
}
#else
#define LOGISTIC(numerator, x) (numerator / (1 + exp(-(x))))
#define normal_distribution(x) (0.5f * erfc(-x * M_SQRT1_2_F))
#endif

UNARY(clamp, bounded(x, alpha, beta))
UNARY(linear, (alpha * x + beta))
UNARY(abs, fabs(x))
UNARY(neg, -x)
UNARY(sign, x != x ? x : TRUTH(x > 0) - TRUTH(x < 0))
UNARY(square, (x * x))
UNARY(sqrt, sqrt(x))
UNARY(rsqrt, rsqrt(x))
UNARY(reciprocal, 1 / x)
UNARY(exp, exp(x))
UNARY(log, log(x))
UNARY(erf, SATURATED(erf, x))
UNARY(floor, floor(x))
UNARY(ceil, ceil(x))
UNARY(round, rint(x))
UNARY(sin, sin(x))
UNARY(cos, cos(x))
UNARY(tan, tan(x))
UNARY(asin, asin(x))
UNARY(acos, acos(x))
UNARY(atan, atan(x))
UNARY(sinh, sinh(x))
UNARY(cosh, cosh(x))
UNARY(tanh, SATURATED(tanh, x))
UNARY(asinh, asinh(x))
UNARY(acosh, acosh(x))
UNARY(atanh, atanh(x))
UNARY(sigmoid, LOGISTIC(1, x))
UNARY(hard_sigmoid, bounded((alpha * x + beta), 0, 1))
UNARY(hard_swish, (x * (bounded(x + 3, 0, 6) * (1.0f / 6))))
UNARY(silu, LOGISTIC(x, x))
UNARY(gelu, (x * normal_distribution(x)))
UNARY(gelu_tanh, LOGISTIC(x, (M_2_SQRTPI_F * M_SQRT2_F * (x + 0.044715f * x * x * x))))
UNARY(leaky_relu, x < 0 ? alpha * x : x)
UNARY(elu, x < 0 ? alpha * expm1(x) : x)
UNARY(softplus, bounded(x, 0, INFINITY) + log1p(exp(-fabs(x))))
UNARY(softsign, x / (1 + fabs(x)))
UNARY(not, TRUTH(x == 0))
UNARY(is_nan, TRUTH(x != x))

INLINE floatn floored_remainder(floatn a, floatn b) {
    floatn rest = fmod(a, b);
    return rest == 0 ? copysign((floatn)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

BINARY(add, a + b)
BINARY(sub, a - b)
BINARY(mul, (a * b))
BINARY(div, a / b)
BINARY(mod, floored_remainder(a, b))
BINARY(rem, fmod(a, b))
BINARY(pow, pow(a, b))
BINARY(min, a < b || a != a ? a : b)
BINARY(max, a > b || a != a ? a : b)
BINARY(squared_difference, (a - b) * (a - b))
BINARY(prelu, a < 0 ? a * b : a)
BINARY(atan2, atan2(a, b))
BINARY(and, TRUTH(a != 0 && b != 0))
BINARY(or, TRUTH(a != 0 || b != 0))
BINARY(xor, TRUTH((a != 0) != (b != 0)))
BINARY(equal, TRUTH(a == b))
BINARY(not_equal, TRUTH(a != b))
BINARY(less, TRUTH(a < b))
BINARY(less_equal, TRUTH(a <= b))
BINARY(greater, TRUTH(a > b))
BINARY(greater_equal, TRUTH(a >= b))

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
