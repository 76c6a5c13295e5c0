/* Operators that treat each element alone. */
#include <math.h>

#include "formats/tosa/export/lowering.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/support/types.h"

/* Unary */

static tosa_value linear(tosa_program *p, tosa_value x, double alpha, double beta) {
    return ulna_tosa_with(p, TOSA_ADD, ulna_tosa_with(p, TOSA_MUL, x, alpha), beta);
}

static tosa_value times(tosa_program *p, tosa_value a, tosa_value b) {
    return ulna_tosa_binary(p, TOSA_MUL, a, b);
}

/* x where it is not negative. */
static tosa_value rectify(tosa_program *p, tosa_value x, tosa_value otherwise) {
    return ulna_tosa_select(p, ulna_tosa_with(p, TOSA_GREATER_EQUAL, x, 0), x, otherwise);
}

static tosa_value softplus(tosa_program *p, tosa_value x) {
    tosa_value tail =
        ulna_tosa_unary(p, TOSA_EXP, linear(p, ulna_tosa_unary(p, TOSA_ABS, x), -1, 0));
    return ulna_tosa_binary(p, TOSA_ADD, ulna_tosa_with(p, TOSA_MAXIMUM, x, 0),
                            ulna_tosa_unary(p, TOSA_LOG, linear(p, tail, 1, 1)));
}

static tosa_value gelu(tosa_program *p, tosa_value x, bool uses_tanh) {
    const double k = M_2_SQRTPI * M_SQRT1_2;
    tosa_value inner = uses_tanh ? times(p, x, linear(p, times(p, x, x), k * 0.044715, k))
                                 : linear(p, x, M_SQRT1_2, 0);
    return times(p, x,
                 linear(p, ulna_tosa_unary(p, uses_tanh ? TOSA_TANH : TOSA_ERF, inner), 0.5, 0.5));
}

static tosa_value sign(tosa_program *p, tosa_value x) {
    tosa_value zero = ulna_tosa_reshape(p, ulna_tosa_number(p, x.type, 0), (ulna_shape){0});
    tosa_value above = ulna_tosa_cast(p, ulna_tosa_binary(p, TOSA_GREATER, x, zero), x.type);
    return ulna_tosa_binary(p, TOSA_SUB, above,
                            ulna_tosa_cast(p, ulna_tosa_binary(p, TOSA_GREATER, zero, x), x.type));
}

static tosa_value apply_unary(tosa_program *p, const ulna_unary_attrs *attrs, tosa_value x) {
    static const ulna_tosa_op direct[ULNA_UNARY_IS_NAN + 1] = {
        [ULNA_UNARY_ABS] = TOSA_ABS,         [ULNA_UNARY_NEG] = TOSA_NEGATE,
        [ULNA_UNARY_RSQRT] = TOSA_RSQRT,     [ULNA_UNARY_RECIPROCAL] = TOSA_RECIPROCAL,
        [ULNA_UNARY_EXP] = TOSA_EXP,         [ULNA_UNARY_LOG] = TOSA_LOG,
        [ULNA_UNARY_ERF] = TOSA_ERF,         [ULNA_UNARY_FLOOR] = TOSA_FLOOR,
        [ULNA_UNARY_CEIL] = TOSA_CEIL,       [ULNA_UNARY_SIN] = TOSA_SIN,
        [ULNA_UNARY_COS] = TOSA_COS,         [ULNA_UNARY_TANH] = TOSA_TANH,
        [ULNA_UNARY_SIGMOID] = TOSA_SIGMOID, [ULNA_UNARY_NOT] = TOSA_BITWISE_NOT,
    };
    switch (attrs->kind) {
    case ULNA_UNARY_CLAMP:
        return ulna_tosa_clamp(p, x, attrs->alpha, attrs->beta);
    case ULNA_UNARY_LINEAR:
        return linear(p, x, attrs->alpha, attrs->beta);
    case ULNA_UNARY_SIGN:
        return sign(p, x);
    case ULNA_UNARY_SQUARE:
        return times(p, x, x);
    case ULNA_UNARY_SQRT:
        return ulna_tosa_unary(p, TOSA_RECIPROCAL, ulna_tosa_unary(p, TOSA_RSQRT, x));
    case ULNA_UNARY_ROUND: /* large floats are whole already */
        return ulna_tosa_select(
            p, ulna_tosa_with(p, TOSA_GREATER, ulna_tosa_unary(p, TOSA_ABS, x), 0x1p23), x,
            ulna_tosa_round(p, x));
    case ULNA_UNARY_HARD_SIGMOID:
        return ulna_tosa_clamp(p, linear(p, x, attrs->alpha, attrs->beta), 0, 1);
    case ULNA_UNARY_HARD_SWISH:
        return times(p, x, ulna_tosa_clamp(p, linear(p, x, 1.0 / 6, 0.5), 0, 1));
    case ULNA_UNARY_SILU:
        return times(p, x, ulna_tosa_unary(p, TOSA_SIGMOID, x));
    case ULNA_UNARY_GELU:
    case ULNA_UNARY_GELU_TANH:
        return gelu(p, x, attrs->kind == ULNA_UNARY_GELU_TANH);
    case ULNA_UNARY_LEAKY_RELU:
        return rectify(p, x, linear(p, x, attrs->alpha, 0));
    case ULNA_UNARY_ELU:
        return rectify(p, x,
                       linear(p, ulna_tosa_unary(p, TOSA_EXP, x), attrs->alpha, -attrs->alpha));
    case ULNA_UNARY_SOFTPLUS:
        return softplus(p, x);
    case ULNA_UNARY_SOFTSIGN:
        return times(
            p, x,
            ulna_tosa_unary(p, TOSA_RECIPROCAL, linear(p, ulna_tosa_unary(p, TOSA_ABS, x), 1, 1)));
    case ULNA_UNARY_IS_NAN:
        return ulna_tosa_unary(p, TOSA_LOGICAL_NOT, ulna_tosa_binary(p, TOSA_EQUAL, x, x));
    default:
        if (!direct[attrs->kind])
            return ulna_tosa_refuse(p, "TOSA has no '%s'", ulna_unary_kind_names[attrs->kind]);
        return ulna_tosa_unary(p, direct[attrs->kind], x);
    }
}

/* Any function of 8 bits is a table. */
static tosa_value tabulate(tosa_program *p, const ulna_node *node) {
    tosa_coding from = ulna_tosa_coding_of(p, node->inputs[0]),
                to = ulna_tosa_coding_of(p, node->outputs[0]);
    const ulna_unary_attrs *attrs = node->attrs;
    tosa_value x = ulna_tosa_stored(p, node->inputs[0]);
    if (attrs->kind == ULNA_UNARY_CLAMP && attrs->alpha <= attrs->beta && from.scale == to.scale &&
        from.zero == to.zero)
        return ulna_tosa_clamp(p, x, rint(attrs->alpha / to.scale) + to.zero,
                               rint(attrs->beta / to.scale) + to.zero);
    ulna_value view;
    tosa_value table = ulna_tosa_constant(p, TOSA_INT8, TOSA_DIMS(256), &view);
    float scale = (float)to.scale;
    view.quant = (ulna_quant){.count = 1, .scales = &scale, .zero_points = &to.zero};
    for (int i = 0; i < ulna_shape_count(&view.shape); i++)
        ulna_value_set(&view, i, ulna_unary_apply(attrs, from.scale * (i + INT8_MIN - from.zero)));
    return TOSA_EMIT(p, TOSA_TABLE, NULL, TOSA_INT8, x.shape, x, table);
}

/* Unquantized integers are computed in INT32, and then truncated to their type. */

static tosa_value widened(tosa_program *p, const ulna_tensor *tensor) {
    tosa_value x = ulna_tosa_cast(p, ulna_tosa_stored(p, tensor), TOSA_INT32);
    return ulna_tosa_with(p, TOSA_ADD, x, ulna_tosa_offset_of(tensor));
}

static tosa_value narrowed(tosa_program *p, tosa_value x, const ulna_tensor *tensor) {
    if (tensor->type == ULNA_UINT8)
        x = ulna_tosa_with(p, TOSA_BITWISE_XOR, ulna_tosa_cast(p, x, TOSA_INT32), 128);
    return ulna_tosa_cast(p, x, ulna_tosa_coding_of(p, tensor).type);
}

static bool is_exact_on_integers(const ulna_unary_attrs *attrs) {
    switch (attrs->kind) {
    case ULNA_UNARY_LINEAR:
        return attrs->alpha == truncf(attrs->alpha) && attrs->beta == truncf(attrs->beta);
    case ULNA_UNARY_CLAMP:
    case ULNA_UNARY_ABS:
    case ULNA_UNARY_NEG:
    case ULNA_UNARY_SIGN:
    case ULNA_UNARY_SQUARE:
    case ULNA_UNARY_NOT:
        return true;
    default:
        return false;
    }
}

static tosa_value lower_unary(tosa_program *p, const ulna_node *node) {
    const ulna_unary_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (ulna_tosa_runs_in_integers(node, 1))
        return tabulate(p, node);
    if (x->type == ULNA_BOOL && attrs->kind == ULNA_UNARY_NOT)
        return ulna_tosa_unary(p, TOSA_LOGICAL_NOT, ulna_tosa_stored(p, x));
    if (ulna_tensor_is_plain(x) && ulna_tensor_is_plain(y) && is_exact_on_integers(attrs))
        return narrowed(p, apply_unary(p, attrs, widened(p, x)), y);
    return ulna_tosa_store(p, apply_unary(p, attrs, ulna_tosa_real(p, x)), y);
}

/* Binary */

/* TOSA's POW is only for positive bases, so small whole powers are multiplied out, and large ones
 * get their sign afterwards. */
static tosa_value power(tosa_program *p, tosa_value base, tosa_value exponent) {
    enum {
        /* Each factor costs an operator, and a larger power is cheaper with POW. */
        MAX_FACTORS = 8
    };
    bool is_scalar = exponent.data && exponent.type == TOSA_FP32 &&
                     exponent.shape.rank <= base.shape.rank &&
                     ulna_shape_count(&exponent.shape) == 1;
    float whole = is_scalar ? *(const float *)exponent.data : 0;
    if (whole != truncf(whole) || whole == 0)
        return ulna_tosa_binary(p, TOSA_POW, base, exponent);
    if (fabsf(whole) > MAX_FACTORS) {
        tosa_value size =
            ulna_tosa_binary(p, TOSA_POW, ulna_tosa_unary(p, TOSA_ABS, base), exponent);
        return fmodf(whole, 2) == 0
                   ? size
                   : ulna_tosa_select(p, ulna_tosa_with(p, TOSA_GREATER_EQUAL, base, 0), size,
                                      ulna_tosa_unary(p, TOSA_NEGATE, size));
    }
    tosa_value y = base;
    for (int i = 1; i < (int)fabsf(whole); i++)
        y = times(p, y, base);
    return whole < 0 ? ulna_tosa_unary(p, TOSA_RECIPROCAL, y) : y;
}

static tosa_value apply_binary(tosa_program *p, ulna_binary_kind kind, tosa_value a, tosa_value b) {
    static const ulna_tosa_op direct[ULNA_BINARY_GREATER_EQUAL + 1] = {
        [ULNA_BINARY_ADD] = TOSA_ADD,
        [ULNA_BINARY_SUB] = TOSA_SUB,
        [ULNA_BINARY_MUL] = TOSA_MUL,
        [ULNA_BINARY_MIN] = TOSA_MINIMUM,
        [ULNA_BINARY_MAX] = TOSA_MAXIMUM,
        [ULNA_BINARY_AND] = TOSA_BITWISE_AND,
        [ULNA_BINARY_OR] = TOSA_BITWISE_OR,
        [ULNA_BINARY_XOR] = TOSA_BITWISE_XOR,
        [ULNA_BINARY_EQUAL] = TOSA_EQUAL,
        [ULNA_BINARY_GREATER] = TOSA_GREATER,
        [ULNA_BINARY_GREATER_EQUAL] = TOSA_GREATER_EQUAL,
    };
    bool is_real = a.type == TOSA_FP32;
    switch (kind) {
    case ULNA_BINARY_DIV:
        return is_real ? times(p, a, ulna_tosa_unary(p, TOSA_RECIPROCAL, b))
                       : ulna_tosa_binary(p, TOSA_INTDIV, a, b);
    case ULNA_BINARY_POW:
        return power(p, a, b);
    case ULNA_BINARY_SQUARED_DIFFERENCE:
        a = ulna_tosa_binary(p, TOSA_SUB, a, b);
        return times(p, a, a);
    case ULNA_BINARY_PRELU:
        return rectify(p, a, times(p, a, b));
    case ULNA_BINARY_NOT_EQUAL:
        return ulna_tosa_unary(p, TOSA_LOGICAL_NOT, ulna_tosa_binary(p, TOSA_EQUAL, a, b));
    case ULNA_BINARY_LESS:
        return ulna_tosa_binary(p, TOSA_GREATER, b, a);
    case ULNA_BINARY_LESS_EQUAL:
        return ulna_tosa_binary(p, TOSA_GREATER_EQUAL, b, a);
    default:
        if (!direct[kind])
            return ulna_tosa_refuse(p, "TOSA has no '%s'", ulna_binary_kind_names[kind]);
        return ulna_tosa_binary(p, direct[kind], a, b);
    }
}

static tosa_value quantized_prelu(tosa_program *p, const ulna_node *node, double lsb,
                                  double slope_lsb) {
    tosa_value x = ulna_tosa_multiples(p, node->inputs[0], lsb);
    tosa_value sloped = times(p, x, ulna_tosa_multiples(p, node->inputs[1], slope_lsb));
    return ulna_tosa_select(
        p, ulna_tosa_with(p, TOSA_GREATER_EQUAL, x, 0),
        ulna_tosa_recoded(p, node->inputs[0], ulna_tosa_coding_of(p, node->outputs[0])),
        ulna_tosa_from_multiples(p, sloped, lsb * slope_lsb, node));
}

/* Sums and the like first bring both operands to one scale, as fine as 32 bits allow. */
static tosa_value quantized_binary(tosa_program *p, const ulna_node *node, ulna_binary_kind kind) {
    double left = node->inputs[0]->quant.scales[0], right = node->inputs[1]->quant.scales[0];
    if (kind == ULNA_BINARY_PRELU)
        return quantized_prelu(p, node, left, right);
    bool squares = kind == ULNA_BINARY_SQUARED_DIFFERENCE;
    if (kind != ULNA_BINARY_MUL)
        left = right = fmax(left, right) / (squares ? 90 : 1 << 19); /* (510 * 90)^2 < 2^31 */
    tosa_value a = ulna_tosa_multiples(p, node->inputs[0], left);
    tosa_value y = apply_binary(p, kind, a, ulna_tosa_multiples(p, node->inputs[1], right));
    return ulna_tosa_from_multiples(p, y, squares || kind == ULNA_BINARY_MUL ? left * right : left,
                                    node);
}

static tosa_value lower_binary(tosa_program *p, const ulna_node *node) {
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    const ulna_tensor *a = node->inputs[0], *b = node->inputs[1], *y = node->outputs[0];
    bool has_integer_form =
        kind <= ULNA_BINARY_MUL || (kind >= ULNA_BINARY_MIN && kind <= ULNA_BINARY_PRELU);
    if (has_integer_form && ulna_tosa_runs_in_integers(node, 2))
        return quantized_binary(p, node, kind);
    if (!ulna_tensor_is_plain(a) || !ulna_tensor_is_plain(y)) {
        tosa_value left = ulna_tosa_real(p, a);
        return ulna_tosa_store(p, apply_binary(p, kind, left, ulna_tosa_real(p, b)), y);
    }
    if (y->type == ULNA_BOOL && a->type == ULNA_BOOL && kind >= ULNA_BINARY_AND &&
        kind <= ULNA_BINARY_XOR) {
        static const ulna_tosa_op logical[] = {TOSA_LOGICAL_AND, TOSA_LOGICAL_OR, TOSA_LOGICAL_XOR};
        return ulna_tosa_binary(p, logical[kind - ULNA_BINARY_AND], ulna_tosa_stored(p, a),
                                ulna_tosa_stored(p, b));
    }
    tosa_value left = widened(p, a);
    return narrowed(p, apply_binary(p, kind, left, widened(p, b)), y);
}

static tosa_value lower_select(tosa_program *p, const ulna_node *node) {
    tosa_coding coding = ulna_tosa_coding_of(p, node->outputs[0]);
    tosa_value if_true = ulna_tosa_recoded(p, node->inputs[1], coding);
    return ulna_tosa_select(p, ulna_tosa_stored(p, node->inputs[0]), if_true,
                            ulna_tosa_recoded(p, node->inputs[2], coding));
}

/* Conversions */

static tosa_value lower_convert(tosa_program *p, const ulna_node *node) {
    return ulna_tosa_recoded(p, node->inputs[0], ulna_tosa_coding_of(p, node->outputs[0]));
}

static tosa_value lower_cast(tosa_program *p, const ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    if (!ulna_type_is_float(node->inputs[0]->type))
        return narrowed(p, widened(p, node->inputs[0]), y);
    tosa_value x = ulna_tosa_real(p, node->inputs[0]);
    if (ulna_type_is_integer(y->type)) {
        tosa_value down = ulna_tosa_unary(p, TOSA_FLOOR, x), up = ulna_tosa_unary(p, TOSA_CEIL, x);
        x = ulna_tosa_cast(p, ulna_tosa_select(p, ulna_tosa_with(p, TOSA_GREATER, x, 0), down, up),
                           TOSA_INT32);
    }
    return narrowed(p, x, y);
}

static tosa_value lower_bitcast(tosa_program *p, const ulna_node *node) {
    ulna_type from = node->inputs[0]->type, to = node->outputs[0]->type;
    tosa_value x = ulna_tosa_stored(p, node->inputs[0]);
    if (from == to)
        return x;
    if ((from == ULNA_INT8 && to == ULNA_UINT8) || (from == ULNA_UINT8 && to == ULNA_INT8))
        return ulna_tosa_with(p, TOSA_BITWISE_XOR, x, INT8_MIN);
    return ulna_tosa_refuse(p, "TOSA cannot read %s as %s", ulna_type_name(from),
                            ulna_type_name(to));
}

/* Only a RESCALE that TOSA's own operator could have been imported as. */
static tosa_value lower_rescale(tosa_program *p, const ulna_node *node) {
    const ulna_tensor *x = node->inputs[0], *multiplier = node->inputs[1], *shift = node->inputs[2];
    int64_t count = ulna_shape_count(&multiplier->shape);
    if (!multiplier->data || !shift->data || multiplier->shape.rank > 1 ||
        !ulna_shape_equal(&multiplier->shape, &shift->shape) ||
        (count != 1 && count != ulna_shape_last(&x->shape)) || x->type == ULNA_INT64 ||
        node->outputs[0]->type == ULNA_INT64)
        return ulna_tosa_refuse(p, "TOSA rescales 32 bits at most, by a constant for each channel");
    ulna_value multipliers = ulna_tensor_value(multiplier), shifts = ulna_tensor_value(shift);
    for (int64_t i = 0; i < count; i++) {
        int64_t bits = ulna_value_get_integer(&shifts, i);
        int64_t factor = ulna_value_get_integer(&multipliers, i);
        if (factor < 0 || factor > INT32_MAX || bits < 2 || bits > 62)
            return ulna_tosa_refuse(p, "a multiplier or a shift is outside TOSA's range");
    }
    tosa_coding from = ulna_tosa_coding_of(p, x), to = ulna_tosa_coding_of(p, node->outputs[0]);
    if ((from.zero && from.type != TOSA_INT8) || (to.zero && to.type != TOSA_INT8))
        return ulna_tosa_refuse(p, "in TOSA only 8-bit integers have zero points");
    bool rounds_twice = ((const ulna_rescale_attrs *)node->attrs)->double_rounding;
    tosa_attrs attrs = {{
        [TOSA_RESCALE_SCALE32].scalar = true,
        [TOSA_RESCALE_ROUNDING].scalar = rounds_twice ? TOSA_DOUBLE_ROUND : TOSA_SINGLE_ROUND,
        [TOSA_RESCALE_PER_CHANNEL].scalar = count > 1,
    }};
    return TOSA_EMIT(
        p, TOSA_RESCALE, &attrs, to.type, x->shape, ulna_tosa_stored(p, x),
        ulna_tosa_reshape(p, ulna_tosa_multiples(p, multiplier, 1), TOSA_DIMS(count)),
        ulna_tosa_reshape(p, ulna_tosa_recoded(p, shift, (tosa_coding){TOSA_INT8, 1, 0}),
                          TOSA_DIMS(count)),
        ulna_tosa_number(p, from.type, from.zero), ulna_tosa_number(p, to.type, to.zero));
}

const tosa_row ulna_tosa_elementwise_exports[] = {
    {ULNA_OP_UNARY, lower_unary},     {ULNA_OP_BINARY, lower_binary},
    {ULNA_OP_SELECT, lower_select},   {ULNA_OP_CONVERT, lower_convert},
    {ULNA_OP_CAST, lower_cast},       {ULNA_OP_BITCAST, lower_bitcast},
    {ULNA_OP_RESCALE, lower_rescale}, {0},
};
