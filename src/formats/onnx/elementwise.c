/* Arithmetic, logic and casts. */
#include <float.h>

#include "formats/onnx/quantization.h"

static ulna_tensor *lower_unary(ulna_onnx_node *n) {
    return unary(n->b, (ulna_unary_kind)n->row->variant, n->inputs[0]);
}

static ulna_tensor *lower_binary(ulna_onnx_node *n) {
    ulna_tensor *y = n->inputs[0];
    for (size_t i = 1; i < n->input_count; i++)
        y = binary(n->b, (ulna_binary_kind)n->row->variant, y, n->inputs[i]);
    return y;
}

static ulna_tensor *lower_mul(ulna_onnx_node *n) {
    ulna_tensor *fused = ulna_onnx_fuse_dynamic_quantization(n);
    return fused ? fused : lower_binary(n);
}

/* Sum, and Mean if the row's variant is set. */
static ulna_tensor *lower_sum(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *y = widen_16_bit_float(b, n->inputs[0]);
    for (size_t i = 1; i < n->input_count; i++)
        y = add(b, y, widen_16_bit_float(b, n->inputs[i]));
    if (n->row->variant)
        y = with_number(b, ULNA_BINARY_DIV, y, (double)n->input_count);
    return cast_like(b, y, n->inputs[0]);
}

static ulna_tensor *lower_mod(ulna_onnx_node *n) {
    ulna_binary_kind kind = ulna_onnx_flag(n, "fmod", false) ? ULNA_BINARY_REM : ULNA_BINARY_MOD;
    return binary(n->b, kind, n->inputs[0], n->inputs[1]);
}

static ulna_tensor *lower_bit_shift(ulna_onnx_node *n) {
    ulna_onnx_require(n, "direction");
    bool is_right = ULNA_ONNX_CHOICE(n, "direction", "LEFT", "RIGHT");
    return binary(n->b, is_right ? ULNA_BINARY_SHIFT_RIGHT : ULNA_BINARY_SHIFT_LEFT, n->inputs[0],
                  n->inputs[1]);
}

/* PyTorch's older exporter ends atan2(y, x) with Where(x < 0, ..., Atan(y / x)). Gives that Div. */
static const ulna_onnx_node *slope_of_atan2(const ulna_onnx_node *where) {
    const ulna_onnx_node *less = ulna_onnx_made_by(where->arguments[0], "Less", 0);
    const ulna_onnx_node *atan = ulna_onnx_made_by(where->arguments[2], "Atan", 0);
    const ulna_onnx_node *slope = atan ? ulna_onnx_made_by(atan->arguments[0], "Div", 0) : NULL;
    double bound;
    bool matches = less && slope && less->arguments[0] == slope->arguments[1] &&
                   ulna_tensor_scalar(less->inputs[1], &bound) && bound == 0;
    return matches && slope->scope == where->scope ? slope : NULL;
}

/* Are its elements picked from the result of a Fourier transform? */
static bool is_spectrum(const ulna_onnx_value *value) {
    static const char *const movers[] = {"Gather",  "Identity",  "Reshape",  "Slice",
                                         "Squeeze", "Transpose", "Unsqueeze"};
    enum {
        MAX_MOVES = 8 /* exports have two or three nodes that only move data */
    };
    for (int depth = 0; depth < MAX_MOVES; depth++) {
        const ulna_onnx_node *mover = NULL;
        for (size_t i = 0; !mover && i < ULNA_COUNT_OF(movers); i++)
            mover = ulna_onnx_made_by(value, movers[i], 0);
        if (mover)
            value = mover->arguments[0];
    }
    return ulna_onnx_made_by(value, "STFT", 0) || ulna_onnx_made_by(value, "DFT", 0);
}

static ulna_tensor *lower_where(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *y = choose(b, n->inputs[0], n->inputs[1], n->inputs[2]);
    const ulna_onnx_node *slope = slope_of_atan2(n);
    if (!slope || !is_spectrum(slope->arguments[1]))
        return y;
    /* Vocoders take the phase of a constant signal's spectrum. ONNX Runtime's transform leaves
     * rounding noise there, which has some phase. Ulna's leaves exact zeros, which must not turn
     * into NaN. */
    ulna_tensor *is_off_origin =
        binary(b, ULNA_BINARY_OR, with_number(b, ULNA_BINARY_NOT_EQUAL, slope->inputs[0], 0),
               with_number(b, ULNA_BINARY_NOT_EQUAL, slope->inputs[1], 0));
    return zero_unless(b, is_off_origin, y);
}

static ulna_tensor *lower_is_inf(ulna_onnx_node *n) {
    /* Nothing equals NaN. */
    double low = ulna_onnx_flag(n, "detect_negative", true) ? -INFINITY : NAN;
    double high = ulna_onnx_flag(n, "detect_positive", true) ? INFINITY : NAN;
    ulna_tensor *x = as_working_float(n->b, n->inputs[0]);
    return binary(n->b, ULNA_BINARY_OR, with_number(n->b, ULNA_BINARY_EQUAL, x, low),
                  with_number(n->b, ULNA_BINARY_EQUAL, x, high));
}

/* Log1p and Expm1, in float64. Near zero, where that would still lose digits, by their series. */
static ulna_tensor *lower_near_one(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    bool is_log = n->row->variant == ULNA_UNARY_LOG;
    ulna_tensor *x = cast(b, n->inputs[0], ULNA_FLOAT64);
    ulna_tensor *far =
        is_log ? unary(b, ULNA_UNARY_LOG, plus(b, x, 1)) : plus(b, unary(b, ULNA_UNARY_EXP, x), -1);
    ulna_tensor *near = number_like(b, x, 0);
    for (int k = 7; k >= 1; k--) {
        double coefficient = is_log ? (k % 2 ? 1.0 : -1.0) / k : 1 / tgamma(k + 1);
        near = multiply(b, x, plus(b, near, coefficient));
    }
    ulna_tensor *is_near = with_number(b, ULNA_BINARY_LESS, unary(b, ULNA_UNARY_ABS, x), 0.01);
    return cast_like(b, choose(b, is_near, near, far), n->inputs[0]);
}

/* Stores a bound that is absent, or a constant that a float holds exactly. */
static bool is_float_bound(const ulna_tensor *bound, float *value) {
    double real;
    if (!bound)
        return true;
    if (!ulna_tensor_scalar(bound, &real) || !ulna_type_is_float(bound->type))
        return false;
    *value = (float)real;
    return *value == real;
}

static ulna_tensor *lower_clip(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    if (n->opset < 11 && !n->inputs[1] && !n->inputs[2])
        return clamp(n->b, x, ulna_onnx_float(n, "min", -FLT_MAX),
                     ulna_onnx_float(n, "max", FLT_MAX));
    float low = -INFINITY, high = INFINITY;
    if (ulna_type_is_float(x->type) && is_float_bound(n->inputs[1], &low) &&
        is_float_bound(n->inputs[2], &high))
        return clamp(n->b, x, low, high);
    if (n->inputs[1])
        x = maximum(n->b, x, as_scalar(n->b, n->inputs[1]));
    if (n->inputs[2])
        x = minimum(n->b, x, as_scalar(n->b, n->inputs[2]));
    return x;
}

static ulna_tensor *lower_cast(ulna_onnx_node *n) {
    /* These are for the 8-bit floats. */
    ulna_onnx_skip(n, "saturate");
    ulna_onnx_skip(n, "round_mode");
    bool is_like = n->row->max_inputs == 2;
    ulna_type type = is_like ? n->inputs[1]->type : ulna_onnx_type(n, "to", ULNA_TYPE_UNKNOWN);
    return cast(n->b, n->inputs[0], type);
}

static ulna_tensor *lower_bit_cast(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    ulna_type type = ulna_onnx_type(n, "to", ULNA_TYPE_UNKNOWN);
    if (ulna_type_bits(type) != ulna_type_bits(x->type))
        return ulna_onnx_invalid(n, "%s and %s differ in width", ulna_type_name(x->type),
                                 ulna_type_name(type));
    return bitcast(n->b, x, type, NULL);
}

const ulna_onnx_row ulna_onnx_elementwise_rows[] = {
    {"Abs", lower_unary, 1, 1, ULNA_UNARY_ABS},
    {"Acos", lower_unary, 1, 1, ULNA_UNARY_ACOS},
    {"Acosh", lower_unary, 1, 1, ULNA_UNARY_ACOSH},
    {"Add", lower_binary, 2, 2, ULNA_BINARY_ADD},
    {"And", lower_binary, 2, 2, ULNA_BINARY_AND},
    {"Asin", lower_unary, 1, 1, ULNA_UNARY_ASIN},
    {"Asinh", lower_unary, 1, 1, ULNA_UNARY_ASINH},
    {"Atan", lower_unary, 1, 1, ULNA_UNARY_ATAN},
    {"Atanh", lower_unary, 1, 1, ULNA_UNARY_ATANH},
    {"BitCast", lower_bit_cast, 1, 1, 0},
    {"BitShift", lower_bit_shift, 2, 2, 0},
    {"BitwiseAnd", lower_binary, 2, 2, ULNA_BINARY_AND},
    {"BitwiseNot", lower_unary, 1, 1, ULNA_UNARY_NOT},
    {"BitwiseOr", lower_binary, 2, 2, ULNA_BINARY_OR},
    {"BitwiseXor", lower_binary, 2, 2, ULNA_BINARY_XOR},
    {"Cast", lower_cast, 1, 1, 0},
    {"CastLike", lower_cast, 2, 2, 0},
    {"Ceil", lower_unary, 1, 1, ULNA_UNARY_CEIL},
    {"Clip", lower_clip, 1, 3, 0},
    {"Cos", lower_unary, 1, 1, ULNA_UNARY_COS},
    {"Cosh", lower_unary, 1, 1, ULNA_UNARY_COSH},
    {"Div", lower_binary, 2, 2, ULNA_BINARY_DIV},
    {"Equal", lower_binary, 2, 2, ULNA_BINARY_EQUAL},
    {"Erf", lower_unary, 1, 1, ULNA_UNARY_ERF},
    {"Exp", lower_unary, 1, 1, ULNA_UNARY_EXP},
    {"Expm1", lower_near_one, 1, 1, ULNA_UNARY_EXP},
    {"Floor", lower_unary, 1, 1, ULNA_UNARY_FLOOR},
    {"Greater", lower_binary, 2, 2, ULNA_BINARY_GREATER},
    {"GreaterOrEqual", lower_binary, 2, 2, ULNA_BINARY_GREATER_EQUAL},
    {"IsInf", lower_is_inf, 1, 1, 0},
    {"IsNaN", lower_unary, 1, 1, ULNA_UNARY_IS_NAN},
    {"Less", lower_binary, 2, 2, ULNA_BINARY_LESS},
    {"LessOrEqual", lower_binary, 2, 2, ULNA_BINARY_LESS_EQUAL},
    {"Log", lower_unary, 1, 1, ULNA_UNARY_LOG},
    {"Log1p", lower_near_one, 1, 1, ULNA_UNARY_LOG},
    {"Max", lower_binary, 1, ULNA_VARIADIC, ULNA_BINARY_MAX},
    {"Mean", lower_sum, 1, ULNA_VARIADIC, true},
    {"Min", lower_binary, 1, ULNA_VARIADIC, ULNA_BINARY_MIN},
    {"Mod", lower_mod, 2, 2, 0},
    {"Mul", lower_mul, 2, 2, ULNA_BINARY_MUL},
    {"Neg", lower_unary, 1, 1, ULNA_UNARY_NEG},
    {"Not", lower_unary, 1, 1, ULNA_UNARY_NOT},
    {"Or", lower_binary, 2, 2, ULNA_BINARY_OR},
    {"Pow", lower_binary, 2, 2, ULNA_BINARY_POW},
    {"Reciprocal", lower_unary, 1, 1, ULNA_UNARY_RECIPROCAL},
    {"Round", lower_unary, 1, 1, ULNA_UNARY_ROUND},
    {"Sign", lower_unary, 1, 1, ULNA_UNARY_SIGN},
    {"Sin", lower_unary, 1, 1, ULNA_UNARY_SIN},
    {"Sinh", lower_unary, 1, 1, ULNA_UNARY_SINH},
    {"Sqrt", lower_unary, 1, 1, ULNA_UNARY_SQRT},
    {"Sub", lower_binary, 2, 2, ULNA_BINARY_SUB},
    {"Sum", lower_sum, 1, ULNA_VARIADIC, false},
    {"Tan", lower_unary, 1, 1, ULNA_UNARY_TAN},
    {"Where", lower_where, 3, 3, 0},
    {"Xor", lower_binary, 2, 2, ULNA_BINARY_XOR},
    {0},
};
