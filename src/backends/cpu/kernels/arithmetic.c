#include "backends/cpu/kernels/arithmetic.h"

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/functions.h"
#include "backends/cpu/kernels/quantise.h"

INLINE vfloat truth(vint mask) {
    return (vfloat)(mask & (vint)vsplat(1));
}

INLINE vfloat vfloor(vfloat x) {
    vfloat nearest = vround(x);
    return nearest - truth(nearest > x);
}

/* The last finite results lie a little beyond the reach of vexp_in_range(). */
INLINE vfloat vexp(vfloat x) {
    vint is_large = x > 87;
    vfloat power = vexp_in_range(vclamp(x - truth(is_large), vsplat(-88), vsplat(88)));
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

/* The low 32 bits of the int64 that is nearest to x towards zero. */
INLINE vint vtruncate(vfloat x) {
    vfloat rest = x - vround(x * 0x1p-32F) * 0x1p32F;
    vfloat in_range = (vfloat)((vint)rest & (vabs(rest) < 0x1p31F));
    return __builtin_convertvector(in_range, vint) | ((vabs(rest) == 0x1p31F) & INT32_MIN) |
           (x >= 0x1p63F);
}

typedef struct operands {
    float *y;
    const float *a, *b, *c;
    int64_t count; /* of whole vectors' lanes */
} operands;

/* A case of a switch that computes `result` from the vectors a, b and c of operands `o`. */
#define CASE(label, vector, result)                                                                \
    case label:                                                                                    \
        for (int64_t i = 0; i < o.count; i += LANES) {                                             \
            __attribute__((unused)) vector a = (vector)vload(o.a + i, LANES),                      \
                                           b = (vector)vload(o.b + i, LANES),                      \
                                           c = (vector)vload(o.c + i, LANES);                      \
            vstore(o.y + i, (vfloat)(result), LANES);                                              \
        }                                                                                          \
        return true

#define COMPARISONS(vector)                                                                        \
    CASE(ULNA_BINARY_EQUAL, vector, truth(a == b));                                                \
    CASE(ULNA_BINARY_NOT_EQUAL, vector, truth(a != b));                                            \
    CASE(ULNA_BINARY_LESS, vector, truth(a < b));                                                  \
    CASE(ULNA_BINARY_LESS_EQUAL, vector, truth(a <= b));                                           \
    CASE(ULNA_BINARY_GREATER, vector, truth(a > b));                                               \
    CASE(ULNA_BINARY_GREATER_EQUAL, vector, truth(a >= b))

#define ACTIVATION(kind) CASE(kind, vfloat, vactivate(kind, a, alpha, beta));

INLINE bool apply_unary(const ulna_unary_attrs *attrs, operands o) {
    vfloat alpha = vsplat(attrs->alpha), beta = vsplat(attrs->beta);
    switch (attrs->kind) {
        ULNA_FOR_EACH_ACTIVATION(ACTIVATION)
        CASE(ULNA_UNARY_ABS, vfloat, vabs(a));
        CASE(ULNA_UNARY_NEG, vfloat, -a);
        CASE(ULNA_UNARY_SIGN, vfloat, (vint)(truth(a > 0) - truth(a < 0)) | vis_nan(a));
        CASE(ULNA_UNARY_SQUARE, vfloat, a * a);
        CASE(ULNA_UNARY_SQRT, vfloat, vsqrt(a));
        CASE(ULNA_UNARY_RSQRT, vfloat, 1 / vsqrt(a));
        CASE(ULNA_UNARY_RECIPROCAL, vfloat, 1 / a);
        CASE(ULNA_UNARY_EXP, vfloat, vexp(a));
        CASE(ULNA_UNARY_LOG, vfloat, vlog(a));
        CASE(ULNA_UNARY_ERF, vfloat, 2 * vnormal_share(a * (float)M_SQRT2));
        CASE(ULNA_UNARY_FLOOR, vfloat, vfloor(a));
        CASE(ULNA_UNARY_CEIL, vfloat, -vfloor(-a));
        CASE(ULNA_UNARY_ROUND, vfloat, vround(a));
        CASE(ULNA_UNARY_ELU, vfloat, vselect(a < 0, alpha * (vexp_of_negative(a) - 1), a));
        CASE(ULNA_UNARY_SOFTPLUS, vfloat, vsoftplus(a));
        CASE(ULNA_UNARY_SOFTSIGN, vfloat, a / (1 + vabs(a)));
        CASE(ULNA_UNARY_NOT, vfloat, truth(a == 0));
        CASE(ULNA_UNARY_IS_NAN, vfloat, truth(vis_nan(a)));
    default:
        return false;
    }
}

INLINE bool apply_binary(ulna_binary_kind kind, operands o) {
    switch (kind) {
        CASE(ULNA_BINARY_ADD, vfloat, a + b);
        CASE(ULNA_BINARY_SUB, vfloat, a - b);
        CASE(ULNA_BINARY_MUL, vfloat, a * b);
        CASE(ULNA_BINARY_DIV, vfloat, a / b);
        CASE(ULNA_BINARY_MIN, vfloat, vmin_or_nan(a, b));
        CASE(ULNA_BINARY_MAX, vfloat, vmax_or_nan(a, b));
        CASE(ULNA_BINARY_SQUARED_DIFFERENCE, vfloat, (a - b) * (a - b));
        CASE(ULNA_BINARY_PRELU, vfloat, vselect(a < 0, a * b, a));
        CASE(ULNA_BINARY_AND, vfloat, truth((a != 0) & (b != 0)));
        CASE(ULNA_BINARY_OR, vfloat, truth((a != 0) | (b != 0)));
        CASE(ULNA_BINARY_XOR, vfloat, truth((a != 0) ^ (b != 0)));
        COMPARISONS(vfloat);
    default:
        return false;
    }
}

INLINE bool apply_to_integers(ulna_binary_kind kind, operands o) {
    switch (kind) {
        CASE(ULNA_BINARY_ADD, vuint, a + b);
        CASE(ULNA_BINARY_SUB, vuint, a - b);
        CASE(ULNA_BINARY_MUL, vuint, a * b);
        CASE(ULNA_BINARY_MIN, vint, vselect(a < b, (vfloat)a, (vfloat)b));
        CASE(ULNA_BINARY_MAX, vint, vselect(a > b, (vfloat)a, (vfloat)b));
        COMPARISONS(vint);
    default:
        return false;
    }
}

INLINE vfloat wrap(const ulna_coding *coding, vuint x) {
    int32_t low = (int32_t)coding->low, mask = (int32_t)coding->high - low;
    return vto_float(((vint)(x - (uint32_t)low) & mask) + low);
}

__attribute__((noinline)) static bool apply_to_vectors(const ulna_operation *operation, float *y,
                                                       const float *first, const float *second,
                                                       const float *third, int64_t count) {
    operands o = {y, first, second, third, count};
    const ulna_coding coding = operation->coding;
    switch (operation->code) {
        CASE(ULNA_DO_SELECT, vfloat, vselect(a != 0, b, c));
        CASE(ULNA_DO_FROM_INTEGER, vint, vto_float(a));
        CASE(ULNA_DO_TO_INTEGER, vfloat, vtruncate(a));
        CASE(ULNA_DO_WRAP, vuint, wrap(&coding, a));
        CASE(ULNA_DO_QUANTISE, vfloat, vround(vsteps_to(&coding, a)) * coding.scale);
    case ULNA_DO_UNARY:
        return apply_unary(&operation->unary, o);
    case ULNA_DO_BINARY:
        return apply_binary(operation->binary, o);
    default:
        return apply_to_integers(operation->binary, o);
    }
}

/* A ragged end is widened to a vector, which spares each operation a second body. */
static bool apply(const ulna_operation *operation, float *y, const float *a, const float *b,
                  const float *c, int64_t count) {
    int rest = (int)(count & (LANES - 1));
    int64_t whole = count - rest;
    if (!apply_to_vectors(operation, y, a, b, c, whole))
        return false;
    if (rest > 0) {
        float ends[3][LANES];
        vstore(ends[0], vload(a + whole, rest), LANES);
        vstore(ends[1], vload(b + whole, rest), LANES);
        vstore(ends[2], vload(c + whole, rest), LANES);
        apply_to_vectors(operation, ends[0], ends[0], ends[1], ends[2], LANES);
        vstore(y + whole, vload(ends[0], LANES), rest);
    }
    return true;
}

const ulna_arithmetic_kernels ULNA_KERNELS(arithmetic) = {apply};
