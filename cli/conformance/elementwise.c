/* Cases for the operators that treat each element alone. */
#include "conformance/cases.h"

#include <math.h>

static ulna_tensor *unary(sketch *s, ulna_tensor *x, ulna_unary_attrs attrs) {
    return COMPUTE(s, ULNA_OP_UNARY, INPUTS(x), .attrs = &attrs, .attrs_size = sizeof attrs);
}

static ulna_tensor *binary(sketch *s, ulna_binary_kind kind, ulna_tensor *a, ulna_tensor *b) {
    return COMPUTE(s, ULNA_OP_BINARY, INPUTS(a, b), ATTRS(binary, kind));
}

static void activations(sketch *s) {
    static const ulna_unary_attrs kinds[] = {
        {ULNA_UNARY_CLAMP, 0, INFINITY},        {ULNA_UNARY_CLAMP, -1, 1},
        {ULNA_UNARY_LINEAR, 0.7F, -0.2F},       {ULNA_UNARY_HARD_SIGMOID, 0.3F, 0.5F},
        {ULNA_UNARY_LEAKY_RELU, .alpha = 0.1F}, {ULNA_UNARY_ELU, .alpha = 1.2F},
    };
    static const ulna_unary_kind plain[] = {
        ULNA_UNARY_TANH, ULNA_UNARY_SIGMOID,   ULNA_UNARY_HARD_SWISH, ULNA_UNARY_SILU,
        ULNA_UNARY_GELU, ULNA_UNARY_GELU_TANH, ULNA_UNARY_SOFTPLUS,   ULNA_UNARY_SOFTSIGN,
        ULNA_UNARY_ABS,  ULNA_UNARY_NEG,       ULNA_UNARY_SQUARE,
    };
    ulna_tensor *x = add_image(s, some_channels(s));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        unary(s, x, kinds[i]);
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        unary(s, x, (ulna_unary_attrs){.kind = plain[i]});
}

/* The inputs lie outside the domains of some of these, which must then give NaN. */
static void functions(sketch *s) {
    ulna_tensor *x = add_input(s, SHAPE(2, 67), 1);
    for (ulna_unary_kind kind = ULNA_UNARY_SIGN; kind <= ULNA_UNARY_ATANH; kind++)
        unary(s, x, (ulna_unary_attrs){.kind = kind});
}

static void arithmetic(sketch *s) {
    static const ulna_binary_kind kinds[] = {ULNA_BINARY_ADD, ULNA_BINARY_SUB,
                                             ULNA_BINARY_MUL, ULNA_BINARY_MIN,
                                             ULNA_BINARY_MAX, ULNA_BINARY_SQUARED_DIFFERENCE};
    ulna_tensor *a = add_image(s, some_channels(s));
    ulna_tensor *b = add_input_like(s, a);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        binary(s, kinds[i], a, b);
    binary(s, ULNA_BINARY_MUL, a, a);
    binary(s, ULNA_BINARY_DIV, a, add_operand(s, SHAPE(a->shape.dims[3]), 1, 2));
}

static void broadcasts(sketch *s) {
    int channels = some_channels(s);
    ulna_tensor *x = add_input(s, SHAPE(2, 3, 5, channels), 1);
    const ulna_shape shapes[] = {{0}, SHAPE(channels), SHAPE(5, 1), SHAPE(1, 3, 1, channels)};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        ulna_tensor *constant = add_operand(s, shapes[i], -1, 1);
        binary(s, ULNA_BINARY_SUB, constant, x);
        binary(s, ULNA_BINARY_MUL, x, constant);
    }
    binary(s, ULNA_BINARY_PRELU, x, add_operand(s, SHAPE(channels), 0, 1));
    binary(s, ULNA_BINARY_MUL, x, add_input(s, SHAPE(2, 1, 1, channels), 1));
    ulna_tensor *column = add_input(s, SHAPE(2, 7, 1), 1);
    binary(s, ULNA_BINARY_ADD, column, add_input(s, SHAPE(2, 1, 9), 1));
}

static void comparisons(sketch *s) {
    ulna_tensor *a = add_input(s, SHAPE(3, 41), 1);
    ulna_tensor *b = add_input_like(s, a);
    ulna_tensor *mask = NULL;
    for (ulna_binary_kind kind = ULNA_BINARY_EQUAL; kind <= ULNA_BINARY_GREATER_EQUAL; kind++)
        mask = NODE(s, ULNA_OP_BINARY, INPUTS(a, b), ATTRS(binary, kind));
    COMPUTE(s, ULNA_OP_SELECT, INPUTS(mask, a, b));
}

static void conversions(sketch *s) {
    static const ulna_type types[] = {ULNA_FLOAT32, ULNA_FLOAT16, ULNA_INT8, ULNA_UINT8,
                                      ULNA_INT16};
    ulna_tensor *x = add_image(s, some_channels(s));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        NODE(s, ULNA_OP_CONVERT, INPUTS(x), OUTPUTS(declare(s, types[i])));
    NODE(s, ULNA_OP_CAST, INPUTS(x), OUTPUTS(declare(s, ULNA_INT32)));
}

/* Each node could work in place, except the one whose input is needed again. */
static void chain(sketch *s) {
    ulna_tensor *x = add_image(s, some_channels(s));
    ulna_tensor *kept = unary(s, x, (ulna_unary_attrs){ULNA_UNARY_LINEAR, 0.5F, 0.1F});
    ulna_tensor *y = unary(s, kept, (ulna_unary_attrs){.kind = ULNA_UNARY_SIGMOID});
    y = binary(s, ULNA_BINARY_MUL, y, y);
    binary(s, ULNA_BINARY_SUB, y, kept);
    s->roundings = 4;
}

const conformance_case elementwise_cases[] = {
    {"activations", activations, REALS},
    {"functions", functions, 1 << ULNA_FLOAT32},
    {"arithmetic", arithmetic, NUMBERS_OF_ALL_KINDS},
    {"broadcasts", broadcasts, REALS},
    {"comparisons", comparisons, NUMBERS_OF_ALL_KINDS},
    {"conversions", conversions, REALS},
    {"chain", chain, REALS},
    {0},
};
