#include "backends/cpu/kernels/arithmetic.h"

#include "backends/cpu/kernels/elementary.h"
#include "backends/cpu/kernels/float64.h"
#include "backends/cpu/kernels/operations.h"
#include "backends/cpu/kernels/quantize.h"
#include "backends/cpu/kernels/transcendental.h"

/* The low 32 bits of the int64 that is nearest to x towards zero. */
INLINE vint vtruncate(vfloat x) {
    vfloat rest = x - vround(x * 0x1p-32F) * 0x1p32F;
    vfloat in_range = (vfloat)((vint)rest & (vabs(rest) < 0x1p31F));
    return __builtin_convertvector(in_range, vint) | ((vabs(rest) == 0x1p31F) & INT32_MIN) |
           (x >= 0x1p63F);
}

#define COMPARISONS(vector)                                                                        \
    CASE(ULNA_BINARY_EQUAL, vector, vtruth(a == b));                                               \
    CASE(ULNA_BINARY_NOT_EQUAL, vector, vtruth(a != b));                                           \
    CASE(ULNA_BINARY_LESS, vector, vtruth(a < b));                                                 \
    CASE(ULNA_BINARY_LESS_EQUAL, vector, vtruth(a <= b));                                          \
    CASE(ULNA_BINARY_GREATER, vector, vtruth(a > b));                                              \
    CASE(ULNA_BINARY_GREATER_EQUAL, vector, vtruth(a >= b))

INLINE bool apply_unary(const ulna_unary_attrs *attrs, operands o) {
    vfloat alpha = vsplat(attrs->alpha), beta = vsplat(attrs->beta);
    switch (attrs->kind) {
        ULNA_FOR_EACH_ACTIVATION(ACTIVATION)
        CASE(ULNA_UNARY_ABS, vfloat, vabs(a));
        CASE(ULNA_UNARY_NEG, vfloat, -a);
        CASE(ULNA_UNARY_SIGN, vfloat, (vint)(vtruth(a > 0) - vtruth(a < 0)) | vis_nan(a));
        CASE(ULNA_UNARY_SQUARE, vfloat, a * a);
        CASE(ULNA_UNARY_SQRT, vfloat, vsqrt(a));
        CASE(ULNA_UNARY_RSQRT, vfloat, 1 / vsqrt(a));
        CASE(ULNA_UNARY_RECIPROCAL, vfloat, 1 / a);
        CASE(ULNA_UNARY_EXP, vfloat, vexp(a));
        CASE(ULNA_UNARY_LOG, vfloat, vlog(a));
        CASE(ULNA_UNARY_ERF, vfloat, verf(a));
        CASE(ULNA_UNARY_SIN, vfloat, vsine(a, 0));
        CASE(ULNA_UNARY_COS, vfloat, vsine(a, 0.5F));
        CASE(ULNA_UNARY_TAN, vfloat, vsine(a, 0) / vsine(a, 0.5F));
        CASE(ULNA_UNARY_ASIN, vfloat, vatan2(a, vother_leg(a)));
        CASE(ULNA_UNARY_ACOS, vfloat, vatan2(vother_leg(a), a));
        CASE(ULNA_UNARY_ATAN, vfloat, vatan2(a, vsplat(1)));
        CASE(ULNA_UNARY_SINH, vfloat, vsinh(a));
        CASE(ULNA_UNARY_COSH, vfloat, vcosh(a));
        CASE(ULNA_UNARY_ASINH, vfloat, vasinh(a));
        CASE(ULNA_UNARY_ACOSH, vfloat, vacosh(a));
        CASE(ULNA_UNARY_ATANH, vfloat, vatanh(a));
        CASE(ULNA_UNARY_FLOOR, vfloat, vfloor(a));
        CASE(ULNA_UNARY_CEIL, vfloat, -vfloor(-a));
        CASE(ULNA_UNARY_ROUND, vfloat, vround(a));
        CASE(ULNA_UNARY_ELU, vfloat, velu(a, alpha));
        CASE(ULNA_UNARY_SOFTPLUS, vfloat, vsoftplus(a));
        CASE(ULNA_UNARY_SOFTSIGN, vfloat, vsoftsign(a));
        CASE(ULNA_UNARY_NOT, vfloat, vtruth(a == 0));
        CASE(ULNA_UNARY_IS_NAN, vfloat, vtruth(vis_nan(a)));
    default:
        return false;
    }
}

INLINE bool apply_binary(ulna_binary_kind kind, operands o) {
    switch (kind) {
        BASIC_BINARY_CASES;
        CASE(ULNA_BINARY_MIN, vfloat, vmin_or_nan(b, a));
        CASE(ULNA_BINARY_MAX, vfloat, vmax_or_nan(b, a));
        CASE(ULNA_BINARY_SQUARED_DIFFERENCE, vfloat, (a - b) * (a - b));
        CASE(ULNA_BINARY_POW, vfloat, vpow(a, b));
        CASE(ULNA_BINARY_ATAN2, vfloat, vatan2(a, b));
        CASE(ULNA_BINARY_AND, vfloat, vtruth((a != 0) & (b != 0)));
        CASE(ULNA_BINARY_OR, vfloat, vtruth((a != 0) | (b != 0)));
        CASE(ULNA_BINARY_XOR, vfloat, vtruth((a != 0) ^ (b != 0)));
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

/* Adding 0 turns -0 into 0, as storing an integer would. */
INLINE vfloat quantized(const ulna_coding *coding, vfloat x) {
    return vround(vcentred(coding, x)) * coding->scale + 0.0F;
}

INLINE vfloat nearest_f16(vfloat x) {
    uint16_t bits[LANES];
    vstore_f16(bits, x, LANES);
    return vload_f16(bits, LANES);
}

__attribute__((noinline)) static bool apply_to_vectors(const ulna_operation *operation,
                                                       const operands *whole) {
    const operands o = *whole; /* which no store can change */
    const ulna_coding coding = operation->coding;
    switch (operation->code) {
        CASE(ULNA_DO_SELECT, vfloat, vselect(a != 0, b, c));
        CASE(ULNA_DO_POWER, vfloat, vpower(a, operation->exponent));
        CASE(ULNA_DO_FROM_INTEGER, vint, vto_float(a));
        CASE(ULNA_DO_TO_INTEGER, vfloat, vtruncate(a));
        CASE(ULNA_DO_WRAP, vuint, wrap(&coding, a));
        CASE(ULNA_DO_QUANTIZE, vfloat, quantized(&coding, a));
        CASE(ULNA_DO_ROUND_TO_F16, vfloat, nearest_f16(a));
    case ULNA_DO_UNARY:
        return apply_unary(&operation->unary, o);
    case ULNA_DO_BINARY:
        return apply_binary(operation->binary, o);
    default:
        return apply_to_integers(operation->binary, o);
    }
}

static bool is_beyond_reach(const ulna_operation *operation, const float *x, int64_t count) {
    if (operation->code != ULNA_DO_UNARY || operation->unary.kind < ULNA_UNARY_SIN ||
        operation->unary.kind > ULNA_UNARY_TAN)
        return false;
    vfloat largest = {0};
    FOR_EACH_VECTOR(i, lanes, count, largest = vmax(vabs(vload(x + i, lanes)), largest));
    return vlargest(largest) > SINE_REACH;
}

static bool apply(const ulna_operation *operation, void *y, const void *a, const void *b,
                  const void *c, int64_t count) {
    return !is_beyond_reach(operation, a, count) && apply_to_any(operation, y, a, b, c, count);
}

/* Fused loops. Positions count 32-bit lanes, of which a float64 takes two. */

INLINE vfloat load_parameter(const ulna_fused_rows *r, int index, int64_t row, int64_t lane,
                             int lanes) {
    const void *parameters = ulna_even_row(r->parameters[index], row);
    if (r->has_parameters_per_column)
        return vload((const float *)parameters + lane, lanes);
    double wide;
    float narrow;
    if (r->type == ULNA_FLOAT64) {
        memcpy(&wide, parameters, sizeof wide);
        return (vfloat)(wide - (vf64){0});
    }
    memcpy(&narrow, parameters, sizeof narrow);
    return vsplat(narrow);
}

INLINE void fuse_vector(const ulna_fused_rows *r, int64_t row, int64_t lane, int lanes) {
    const vfloat x = vload((float *)ulna_even_row(r->x, row) + lane, lanes);
    const vfloat a = load_parameter(r, 0, row, lane, lanes);
    const vfloat b = load_parameter(r, 1, row, lane, lanes);
    char *y = (char *)ulna_even_row(r->y, row) + lane * size_of(r->type);
    if (size_of(r->type) == 1) {
        const float low = r->type == ULNA_INT8 ? INT8_MIN : 0;
        const vfloat stored = vclamp(vround(x / a) + b, vsplat(low), vsplat(low + UINT8_MAX));
        vstore_narrowed(y, __builtin_convertvector(vnan_to_zero(stored), vint), r->type, lanes);
        return;
    }
    const vfloat c = load_parameter(r, 2, row, lane, lanes);
    vstore(y,
           r->type == ULNA_FLOAT64 ? (vfloat)(((vf64)x - (vf64)a) * (vf64)b + (vf64)c)
                                   : (x - a) * b + c,
           lanes);
}

/* The rows are copied, as the compiler must assume that any store changes the original. */
INLINE void fuse_rows(ulna_fused_rows r, ulna_type type) {
    r.type = type;
    for (int64_t row = 0; row < r.count; row++)
        FOR_EACH_VECTOR(lane, lanes, r.length * (type == ULNA_FLOAT64 ? 2 : 1),
                        fuse_vector(&r, row, lane, lanes));
}

static void quantize(const ulna_fused_rows *rows) {
    if (rows->type == ULNA_INT8)
        fuse_rows(*rows, ULNA_INT8);
    else
        fuse_rows(*rows, ULNA_UINT8);
}

static void standardize(const ulna_fused_rows *rows) {
    if (rows->type == ULNA_FLOAT64)
        fuse_rows(*rows, ULNA_FLOAT64);
    else
        fuse_rows(*rows, ULNA_FLOAT32);
}

const ulna_arithmetic_kernels ULNA_KERNELS(arithmetic) = {apply, quantize, standardize};
