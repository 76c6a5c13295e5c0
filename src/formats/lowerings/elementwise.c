/* Elementwise operators. */
#include <math.h>

#include "formats/lowerings/lowering.h"

static void build_unary(ulna_source_op *op, ulna_unary_attrs attrs) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_UNARY, &attrs, op->inputs[0]);
}

static void lower_unary(ulna_source_op *op) {
    build_unary(op, (ulna_unary_attrs){.kind = (ulna_unary_kind)op->lowering->kind});
}

enum {
    FROM_ZERO,
    ZERO_TO_ONE,
    ZERO_TO_SIX,
    MINUS_ONE_TO_ONE
};

static void lower_relu(ulna_source_op *op) {
    static const float ranges[][2] = {
        [FROM_ZERO] = {0, INFINITY},
        [ZERO_TO_ONE] = {0, 1},
        [ZERO_TO_SIX] = {0, 6},
        [MINUS_ONE_TO_ONE] = {-1, 1},
    };
    const float *range = ranges[op->lowering->kind];
    build_unary(op, (ulna_unary_attrs){ULNA_UNARY_CLAMP, range[0], range[1]});
}

static void lower_leaky_relu(ulna_source_op *op) {
    build_unary(op,
                (ulna_unary_attrs){ULNA_UNARY_LEAKY_RELU, ulna_option_float(op, "alpha", 0), 0});
}

static void lower_elu(ulna_source_op *op) {
    build_unary(op, (ulna_unary_attrs){ULNA_UNARY_ELU, ulna_option_float(op, "alpha", 1), 0});
}

static void lower_gelu(ulna_source_op *op) {
    bool is_approximate = ulna_option_bool(op, "approximate", false);
    build_unary(
        op, (ulna_unary_attrs){.kind = is_approximate ? ULNA_UNARY_GELU_TANH : ULNA_UNARY_GELU});
}

static void lower_cube_root(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *root = binary(b, ULNA_BINARY_POW, unary(b, ULNA_UNARY_ABS, x),
                               ulna_build_scalar(b, x->type, 1.0 / 3));
    ulna_lowering_set_output(op, 0, multiply(b, root, unary(b, ULNA_UNARY_SIGN, x)));
}

/* The range is shifted so that zero is exactly one of its quantization levels. */
static void lower_fake_quant(ulna_source_op *op) {
    ulna_builder *b = op->b;
    int32_t bits = ulna_option_int(op, "num_bits", 0);
    float low = ulna_option_float(op, "min", 0);
    float high = ulna_option_float(op, "max", 0);
    if (bits < 2 || bits > 16 || !(low < high)) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "[%g, %g] cannot be spread over %d bits",
                        (double)low, (double)high, bits);
        return;
    }
    float last_level = (float)((1 << bits) - 1 - ulna_option_bool(op, "narrow_range", false));
    float scale = (high - low) / last_level;
    float zero = roundf(fminf(fmaxf(-low / scale, 0), last_level));
    low = -zero * scale;
    ulna_tensor *x = clamp(b, op->inputs[0], low, (last_level - zero) * scale);
    ulna_tensor *levels =
        unary(b, ULNA_UNARY_FLOOR, linear(b, linear(b, x, 1, -low), 1 / scale, 0.5F));
    ulna_lowering_set_output(op, 0, linear(b, levels, scale, low));
}

static void lower_binary(ulna_source_op *op) {
    ulna_binary_attrs attrs = {(ulna_binary_kind)op->lowering->kind};
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_BINARY, &attrs, op->inputs[0], op->inputs[1]);
}

static void lower_add_or_sub(ulna_source_op *op) {
    /* This only chooses between two of TFLite's int16 kernels. */
    ULNA_DISMISS_OPTIONS(op, "pot_scale_int16");
    lower_binary(op);
}

/* Views complex64 as f32, with a last axis for the real and the imaginary part. */
static ulna_tensor *complex_parts(ulna_builder *b, ulna_tensor *x) {
    return bitcast(b, x, ULNA_FLOAT32, NULL);
}

static void lower_mul(ulna_source_op *op) {
    ulna_builder *b = op->b;
    if (op->inputs[0]->type != ULNA_COMPLEX64 || op->inputs[1]->type != ULNA_COMPLEX64) {
        lower_binary(op);
        return;
    }
    ulna_tensor *x = complex_parts(b, op->inputs[0]);
    ulna_tensor *y = complex_parts(b, op->inputs[1]);
    ulna_tensor *i_times_y =
        CONCAT(b, -1, unary(b, ULNA_UNARY_NEG, slice(b, y, -1, 1, 2)), slice(b, y, -1, 0, 1));
    ulna_tensor *product = add(b, multiply(b, slice(b, x, -1, 0, 1), y),
                               multiply(b, slice(b, x, -1, 1, 2), i_times_y));
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_BITCAST, NULL, product);
}

static void lower_compare(ulna_source_op *op) {
    enum {
        TOTAL_ORDER = 2
    };
    static const ulna_binary_kind kinds[] = {ULNA_BINARY_EQUAL,         ULNA_BINARY_NOT_EQUAL,
                                             ULNA_BINARY_GREATER_EQUAL, ULNA_BINARY_GREATER,
                                             ULNA_BINARY_LESS_EQUAL,    ULNA_BINARY_LESS};
    int32_t direction = ulna_option_int(op, "comparison_direction", 0);
    if (ulna_option_int(op, "compare_type", 0) == TOTAL_ORDER)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "the total order of floats is not supported");
    if ((size_t)direction >= ULNA_COUNT_OF(kinds))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "there is no comparison %d", direction);
    else
        ulna_lowering_set_output(op, 0,
                                 binary(op->b, kinds[direction], op->inputs[0], op->inputs[1]));
}

static void lower_clamp(ulna_source_op *op) {
    ulna_lowering_set_output(
        op, 0, minimum(op->b, maximum(op->b, op->inputs[1], op->inputs[0]), op->inputs[2]));
}

static void lower_add_n(ulna_source_op *op) {
    ulna_tensor *sum = op->inputs[0];
    for (size_t i = 1; i < op->input_count; i++)
        sum = add(op->b, sum, op->inputs[i]);
    ulna_lowering_set_output(op, 0, sum);
}

static void build_select(ulna_source_op *op, ulna_tensor *condition) {
    ulna_tensor *x = op->inputs[1];
    ulna_tensor *y = ulna_lowering_relabel(op, op->inputs[2], x->type, &x->quant);
    ulna_lowering_set_moved_output(op, 0, choose(op->b, condition, x, y));
}

/* In SELECT, unlike SELECT_V2, a vector of conditions picks whole rows. */
static void lower_select(ulna_source_op *op) {
    ulna_tensor *condition = op->inputs[0];
    if (ulna_lowering_rank(op, condition) == 1)
        condition = append_axes(op->b, condition, ulna_lowering_rank(op, op->inputs[1]) - 1);
    build_select(op, condition);
}

static void lower_select_v2(ulna_source_op *op) {
    build_select(op, op->inputs[0]);
}

/* Sparse constants are dense by the time that a lowering sees them. */
static void lower_densify(ulna_source_op *op) {
    const ulna_tensor_desc *y = &op->output_descs[0];
    op->outputs[0] = ulna_lowering_relabel(op, op->inputs[0], y->type, &y->quant);
}

/* A float that an integer type cannot hold becomes the nearest that it can, and a NaN the largest.
 */
static ulna_tensor *cast_saturating(ulna_builder *b, ulna_tensor *x, ulna_type type) {
    /* These bounds are powers of two, which 16-bit floats cannot all reach. */
    double lowest = (double)ulna_type_min(type);
    double beyond = ldexp(1, (int)ulna_type_bits(type) - (lowest < 0));
    ulna_type wide = x && x->type == ULNA_FLOAT64 ? ULNA_FLOAT64 : ULNA_FLOAT32;
    x = cast(b, x, wide);
    ulna_tensor *raised = maximum(b, x, ulna_build_scalar(b, wide, lowest));
    return choose(b, less(b, x, ulna_build_scalar(b, wide, beyond)), cast(b, raised, type),
                  ulna_build_scalar(b, type, INFINITY));
}

/* A complex number is cast by its real part. */
static void build_cast(ulna_source_op *op, bool saturates) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    ulna_type type = op->output_descs[0].type;
    bool is_complex = type == ULNA_COMPLEX64;
    if (x->type == ULNA_COMPLEX64 && !is_complex) {
        x = gather(b, complex_parts(b, x), -1, integer(b, 0));
    } else if (x->type != ULNA_COMPLEX64 && is_complex) {
        ulna_tensor *real = unsqueeze(b, cast(b, x, ULNA_FLOAT32), -1);
        x = CONCAT(b, -1, real, broadcast(b, ulna_lowering_zero(op, real), shape_of(b, real)));
    }
    if (saturates && x && ulna_type_is_float(x->type) && ulna_type_is_integer(type))
        x = cast_saturating(b, x, type);
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), is_complex ? ULNA_OP_BITCAST : ULNA_OP_CAST,
                    NULL, x);
}

static void lower_cast(ulna_source_op *op) {
    /* The tensors have these types. */
    ULNA_DISMISS_OPTIONS(op, "in_data_type", "out_data_type");
    build_cast(op, true);
}

void ulna_lower_wrapping_cast(ulna_source_op *op) {
    build_cast(op, false);
}

/* The lowering's kind is ULNA_OP_CONVERT or ULNA_OP_BITCAST. */
static void lower_conversion(ulna_source_op *op) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), op->lowering->kind, NULL, op->inputs[0]);
}

/* clang-format off */
const ulna_lowering ulna_elementwise_lowerings[] = {
    ULNA_LOWERING(ABS, 1, 1, lower_unary, ULNA_UNARY_ABS),
    ULNA_LOWERING(ADD, 2, 1, lower_add_or_sub, ULNA_BINARY_ADD),
    ULNA_LOWERING(ADD_N, 1, 1, lower_add_n, 0),
    ULNA_LOWERING(ATAN2, 2, 1, lower_binary, ULNA_BINARY_ATAN2),
    ULNA_LOWERING(BITCAST, 1, 1, lower_conversion, ULNA_OP_BITCAST),
    ULNA_LOWERING(BITWISE_XOR, 2, 1, lower_binary, ULNA_BINARY_XOR),
    ULNA_LOWERING(CAST, 1, 1, lower_cast, 0),
    ULNA_LOWERING(CEIL, 1, 1, lower_unary, ULNA_UNARY_CEIL),
    ULNA_LOWERING(COS, 1, 1, lower_unary, ULNA_UNARY_COS),
    ULNA_LOWERING(DENSIFY, 1, 1, lower_densify, 0),
    ULNA_LOWERING(DEQUANTIZE, 1, 1, lower_conversion, ULNA_OP_CONVERT),
    ULNA_LOWERING(DIV, 2, 1, lower_binary, ULNA_BINARY_DIV),
    ULNA_LOWERING(ELU, 1, 1, lower_elu, 0),
    ULNA_LOWERING(EQUAL, 2, 1, lower_binary, ULNA_BINARY_EQUAL),
    ULNA_LOWERING(EXP, 1, 1, lower_unary, ULNA_UNARY_EXP),
    ULNA_LOWERING(FAKE_QUANT, 1, 1, lower_fake_quant, 0),
    ULNA_LOWERING(FLOOR, 1, 1, lower_unary, ULNA_UNARY_FLOOR),
    ULNA_LOWERING(FLOOR_DIV, 2, 1, lower_binary, ULNA_BINARY_FLOOR_DIV),
    ULNA_LOWERING(FLOOR_MOD, 2, 1, lower_binary, ULNA_BINARY_MOD),
    ULNA_LOWERING(GELU, 1, 1, lower_gelu, 0),
    ULNA_LOWERING(GREATER, 2, 1, lower_binary, ULNA_BINARY_GREATER),
    ULNA_LOWERING(GREATER_EQUAL, 2, 1, lower_binary, ULNA_BINARY_GREATER_EQUAL),
    ULNA_LOWERING(HARD_SWISH, 1, 1, lower_unary, ULNA_UNARY_HARD_SWISH),
    ULNA_LOWERING(LEAKY_RELU, 1, 1, lower_leaky_relu, 0),
    ULNA_LOWERING(LESS, 2, 1, lower_binary, ULNA_BINARY_LESS),
    ULNA_LOWERING(LESS_EQUAL, 2, 1, lower_binary, ULNA_BINARY_LESS_EQUAL),
    ULNA_LOWERING(LOG, 1, 1, lower_unary, ULNA_UNARY_LOG),
    ULNA_LOWERING(LOGICAL_AND, 2, 1, lower_binary, ULNA_BINARY_AND),
    ULNA_LOWERING(LOGICAL_NOT, 1, 1, lower_unary, ULNA_UNARY_NOT),
    ULNA_LOWERING(LOGICAL_OR, 2, 1, lower_binary, ULNA_BINARY_OR),
    ULNA_LOWERING(LOGISTIC, 1, 1, lower_unary, ULNA_UNARY_SIGMOID),
    ULNA_LOWERING(MAXIMUM, 2, 1, lower_binary, ULNA_BINARY_MAX),
    ULNA_LOWERING(MINIMUM, 2, 1, lower_binary, ULNA_BINARY_MIN),
    ULNA_LOWERING(MUL, 2, 1, lower_mul, ULNA_BINARY_MUL),
    ULNA_LOWERING(NEG, 1, 1, lower_unary, ULNA_UNARY_NEG),
    ULNA_LOWERING(NOT_EQUAL, 2, 1, lower_binary, ULNA_BINARY_NOT_EQUAL),
    ULNA_LOWERING(POW, 2, 1, lower_binary, ULNA_BINARY_POW),
    ULNA_LOWERING(PRELU, 2, 1, lower_binary, ULNA_BINARY_PRELU),
    ULNA_LOWERING(QUANTIZE, 1, 1, lower_conversion, ULNA_OP_CONVERT),
    ULNA_LOWERING(RELU, 1, 1, lower_relu, FROM_ZERO),
    ULNA_LOWERING(RELU6, 1, 1, lower_relu, ZERO_TO_SIX),
    ULNA_LOWERING(RELU_0_TO_1, 1, 1, lower_relu, ZERO_TO_ONE),
    ULNA_LOWERING(RELU_N1_TO_1, 1, 1, lower_relu, MINUS_ONE_TO_ONE),
    ULNA_LOWERING(RIGHT_SHIFT, 2, 1, lower_binary, ULNA_BINARY_SHIFT_RIGHT),
    ULNA_LOWERING(ROUND, 1, 1, lower_unary, ULNA_UNARY_ROUND),
    ULNA_LOWERING(RSQRT, 1, 1, lower_unary, ULNA_UNARY_RSQRT),
    ULNA_LOWERING(SELECT, 3, 1, lower_select, 0),
    ULNA_LOWERING(SELECT_V2, 3, 1, lower_select_v2, 0),
    ULNA_LOWERING(SIGN, 1, 1, lower_unary, ULNA_UNARY_SIGN),
    ULNA_LOWERING(SIN, 1, 1, lower_unary, ULNA_UNARY_SIN),
    ULNA_LOWERING(SQRT, 1, 1, lower_unary, ULNA_UNARY_SQRT),
    ULNA_LOWERING(SQUARE, 1, 1, lower_unary, ULNA_UNARY_SQUARE),
    ULNA_LOWERING(SQUARED_DIFFERENCE, 2, 1, lower_binary, ULNA_BINARY_SQUARED_DIFFERENCE),
    ULNA_LOWERING(STABLEHLO_ABS, 1, 1, lower_unary, ULNA_UNARY_ABS),
    ULNA_LOWERING(STABLEHLO_ADD, 2, 1, lower_binary, ULNA_BINARY_ADD),
    ULNA_LOWERING(STABLEHLO_AND, 2, 1, lower_binary, ULNA_BINARY_AND),
    ULNA_LOWERING(STABLEHLO_CBRT, 1, 1, lower_cube_root, 0),
    ULNA_LOWERING(STABLEHLO_CLAMP, 3, 1, lower_clamp, 0),
    ULNA_LOWERING(STABLEHLO_COMPARE, 2, 1, lower_compare, 0),
    ULNA_LOWERING(STABLEHLO_CONVERT, 1, 1, lower_cast, 0),
    ULNA_LOWERING(STABLEHLO_COSINE, 1, 1, lower_unary, ULNA_UNARY_COS),
    ULNA_LOWERING(STABLEHLO_DIVIDE, 2, 1, lower_binary, ULNA_BINARY_DIV),
    ULNA_LOWERING(STABLEHLO_EXPONENTIAL, 1, 1, lower_unary, ULNA_UNARY_EXP),
    ULNA_LOWERING(STABLEHLO_FLOOR, 1, 1, lower_unary, ULNA_UNARY_FLOOR),
    ULNA_LOWERING(STABLEHLO_LOG, 1, 1, lower_unary, ULNA_UNARY_LOG),
    ULNA_LOWERING(STABLEHLO_LOGISTIC, 1, 1, lower_unary, ULNA_UNARY_SIGMOID),
    ULNA_LOWERING(STABLEHLO_MAXIMUM, 2, 1, lower_binary, ULNA_BINARY_MAX),
    ULNA_LOWERING(STABLEHLO_MINIMUM, 2, 1, lower_binary, ULNA_BINARY_MIN),
    ULNA_LOWERING(STABLEHLO_MULTIPLY, 2, 1, lower_binary, ULNA_BINARY_MUL),
    ULNA_LOWERING(STABLEHLO_NEGATE, 1, 1, lower_unary, ULNA_UNARY_NEG),
    ULNA_LOWERING(STABLEHLO_OR, 2, 1, lower_binary, ULNA_BINARY_OR),
    ULNA_LOWERING(STABLEHLO_POWER, 2, 1, lower_binary, ULNA_BINARY_POW),
    ULNA_LOWERING(STABLEHLO_REMAINDER, 2, 1, lower_binary, ULNA_BINARY_REM),
    ULNA_LOWERING(STABLEHLO_RSQRT, 1, 1, lower_unary, ULNA_UNARY_RSQRT),
    ULNA_LOWERING(STABLEHLO_SELECT, 3, 1, lower_select_v2, 0),
    ULNA_LOWERING(STABLEHLO_SHIFT_LEFT, 2, 1, lower_binary, ULNA_BINARY_SHIFT_LEFT),
    ULNA_LOWERING(STABLEHLO_SUBTRACT, 2, 1, lower_binary, ULNA_BINARY_SUB),
    ULNA_LOWERING(STABLEHLO_TANH, 1, 1, lower_unary, ULNA_UNARY_TANH),
    ULNA_LOWERING(SUB, 2, 1, lower_add_or_sub, ULNA_BINARY_SUB),
    ULNA_LOWERING(TANH, 1, 1, lower_unary, ULNA_UNARY_TANH),
    {0},
};
/* clang-format on */
