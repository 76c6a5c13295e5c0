/* Elementwise layers. */
#include <math.h>

#include "formats/armnn/layer.h"

static void build_unary(ulna_source_op *op, ulna_unary_attrs attrs, ulna_tensor *x) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_UNARY, &attrs, x);
}

static void lower_activation(ulna_source_op *op) {
    float a = ulna_option_float(op, "a", 0), b = ulna_option_float(op, "b", 0);
    const ulna_unary_attrs functions[] = {
        {.kind = ULNA_UNARY_SIGMOID},    {.kind = ULNA_UNARY_TANH}, {ULNA_UNARY_LINEAR, a, b},
        {ULNA_UNARY_CLAMP, 0, INFINITY}, {ULNA_UNARY_CLAMP, b, a},  {.kind = ULNA_UNARY_SOFTPLUS},
        {ULNA_UNARY_LEAKY_RELU, a, 0},   {.kind = ULNA_UNARY_ABS},  {.kind = ULNA_UNARY_SQRT},
        {.kind = ULNA_UNARY_SQUARE},     {ULNA_UNARY_ELU, a, 0},    {.kind = ULNA_UNARY_HARD_SWISH},
        {.kind = ULNA_UNARY_GELU},
    };
    ulna_unary_attrs attrs = ULNA_ARMNN_CHOOSE(op, "activationFunction", functions);
    ulna_tensor *x = op->inputs[0];
    if (attrs.kind == ULNA_UNARY_TANH && (a != 1 || b != 1)) {
        /* a * tanh(b * x) */
        ulna_unary_attrs inner = {ULNA_UNARY_LINEAR, b, 0};
        x = ULNA_BUILD(op->b, ULNA_OP_UNARY, &inner, convert(op->b, x, ULNA_FLOAT32));
        x = unary(op->b, ULNA_UNARY_TANH, x);
        attrs = (ulna_unary_attrs){ULNA_UNARY_LINEAR, a, 0};
    }
    build_unary(op, attrs, x);
}

static void lower_unary(ulna_source_op *op) {
    build_unary(op, (ulna_unary_attrs){.kind = (ulna_unary_kind)op->lowering->kind}, op->inputs[0]);
}

static void lower_elementwise_unary(ulna_source_op *op) {
    static const ulna_unary_kind kinds[] = {ULNA_UNARY_ABS, ULNA_UNARY_RSQRT, ULNA_UNARY_SQRT,
                                            ULNA_UNARY_EXP, ULNA_UNARY_NEG,   ULNA_UNARY_NOT,
                                            ULNA_UNARY_LOG, ULNA_UNARY_SIN,   ULNA_UNARY_CEIL};
    build_unary(op, (ulna_unary_attrs){.kind = ULNA_ARMNN_CHOOSE(op, "operation", kinds)},
                op->inputs[0]);
}

static void build_binary(ulna_source_op *op, ulna_binary_kind kind) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_BINARY, &(ulna_binary_attrs){kind},
                    op->inputs[0], op->inputs[1]);
}

static void lower_binary(ulna_source_op *op) {
    build_binary(op, (ulna_binary_kind)op->lowering->kind);
}

static void lower_elementwise_binary(ulna_source_op *op) {
    static const ulna_binary_kind kinds[] = {ULNA_BINARY_ADD,
                                             ULNA_BINARY_DIV,
                                             ULNA_BINARY_MAX,
                                             ULNA_BINARY_MIN,
                                             ULNA_BINARY_MUL,
                                             ULNA_BINARY_SUB,
                                             ULNA_BINARY_SQUARED_DIFFERENCE,
                                             ULNA_BINARY_POW};
    build_binary(op, ULNA_ARMNN_CHOOSE(op, "operation", kinds));
}

static void lower_comparison(ulna_source_op *op) {
    static const ulna_binary_kind kinds[] = {ULNA_BINARY_EQUAL,         ULNA_BINARY_GREATER,
                                             ULNA_BINARY_GREATER_EQUAL, ULNA_BINARY_LESS,
                                             ULNA_BINARY_LESS_EQUAL,    ULNA_BINARY_NOT_EQUAL};
    build_binary(op, ULNA_ARMNN_CHOOSE(op, "operation", kinds));
}

static void lower_logical_binary(ulna_source_op *op) {
    static const ulna_binary_kind kinds[] = {ULNA_BINARY_AND, ULNA_BINARY_OR};
    build_binary(op, ULNA_ARMNN_CHOOSE(op, "operation", kinds));
}

static void lower_convert(ulna_source_op *op) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_CONVERT, NULL, op->inputs[0]);
}

/* A cast works on stored values. To a quantized type, it rounds and saturates. */
static void lower_cast(ulna_source_op *op) {
    const ulna_quant unit = {.count = 1, .scales = (const float[]){1}};
    ulna_builder *b = op->b;
    ulna_type type = op->output_descs->type;
    ulna_tensor *x = ulna_lowering_stored(op, op->inputs[0]);
    if (ulna_type_is_integer(type) && ulna_type_bits(type) < 32)
        x = ULNA_BUILD_INTO(b, ulna_build_declare(b, type, &unit), ULNA_OP_CONVERT, NULL, x);
    else
        x = cast(b, x, type);
    ulna_lowering_set_moved_output(op, 0, x);
}

/* clang-format off */
const ulna_lowering ulna_armnn_elementwise_lowerings[] = {
    ULNA_LOWERING(Abs, 1, 1, lower_unary, ULNA_UNARY_ABS),
    ULNA_LOWERING(Activation, 1, 1, lower_activation, 0),
    ULNA_LOWERING(Addition, 2, 1, lower_binary, ULNA_BINARY_ADD),
    ULNA_LOWERING(Cast, 1, 1, lower_cast, 0),
    ULNA_LOWERING(Comparison, 2, 1, lower_comparison, 0),
    ULNA_LOWERING(Dequantize, 1, 1, lower_convert, 0),
    ULNA_LOWERING(Division, 2, 1, lower_binary, ULNA_BINARY_DIV),
    ULNA_LOWERING(ElementwiseBinary, 2, 1, lower_elementwise_binary, 0),
    ULNA_LOWERING(ElementwiseUnary, 1, 1, lower_elementwise_unary, 0),
    ULNA_LOWERING(Equal, 2, 1, lower_binary, ULNA_BINARY_EQUAL),
    ULNA_LOWERING(Floor, 1, 1, lower_unary, ULNA_UNARY_FLOOR),
    ULNA_LOWERING(Greater, 2, 1, lower_binary, ULNA_BINARY_GREATER),
    ULNA_LOWERING(LogicalBinary, 2, 1, lower_logical_binary, 0),
    ULNA_LOWERING(Maximum, 2, 1, lower_binary, ULNA_BINARY_MAX),
    ULNA_LOWERING(Minimum, 2, 1, lower_binary, ULNA_BINARY_MIN),
    ULNA_LOWERING(Multiplication, 2, 1, lower_binary, ULNA_BINARY_MUL),
    ULNA_LOWERING(Prelu, 2, 1, lower_binary, ULNA_BINARY_PRELU),
    ULNA_LOWERING(Quantize, 1, 1, lower_convert, 0),
    ULNA_LOWERING(Rsqrt, 1, 1, lower_unary, ULNA_UNARY_RSQRT),
    ULNA_LOWERING(Subtraction, 2, 1, lower_binary, ULNA_BINARY_SUB),
    {0},
};
/* clang-format on */
