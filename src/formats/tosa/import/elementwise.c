/* Operators that treat each element alone. */
#include <math.h>
#include <string.h>

#include "formats/tosa/import/lowering.h"

static ulna_tensor *lower_unary(ulna_tosa_node *n) {
    return unary(n->b, (ulna_unary_kind)n->kind, n->inputs[0]);
}

/* TOSA bounds the error relative to the result, which the float32 kernels do not meet. */
static ulna_tensor *lower_precisely(ulna_tosa_node *n) {
    ulna_tensor *wide = ulna_build_declare(n->b, ULNA_FLOAT64, NULL);
    ulna_unary_attrs attrs = {.kind = (ulna_unary_kind)n->kind};
    ULNA_BUILD_INTO(n->b, wide, ULNA_OP_UNARY, &attrs, n->inputs[0]);
    return convert(n->b, wide, n->inputs[0]->type);
}

static ulna_tensor *lower_binary(ulna_tosa_node *n) {
    return binary(n->b, (ulna_binary_kind)n->kind, n->inputs[0], n->inputs[1]);
}

static ulna_tensor *lower_extreme(ulna_tosa_node *n) {
    ulna_tensor *x = n->inputs[0], *y = n->inputs[1];
    if (!ulna_tosa_ignores_nan(n, 0))
        return lower_binary(n);
    x = ulna_tosa_replace_nan(n->b, x, y);
    y = ulna_tosa_replace_nan(n->b, y, x);
    return binary(n->b, (ulna_binary_kind)n->kind, x, y);
}

static ulna_tensor *lower_select(ulna_tosa_node *n) {
    return choose(n->b, n->inputs[0], n->inputs[1], n->inputs[2]);
}

/* A CLAMP's bound, which is stored as the bytes of one element. */
static float bound(const ulna_tosa_node *n, size_t slot) {
    _Alignas(8) uint8_t bytes[8] = {0};
    ulna_value value = {.type = n->inputs[0]->type, .quant = n->inputs[0]->quant, .data = bytes};
    ulna_fb_vector stored = ulna_fb_scalars(n->attrs, slot, 1);
    size_t size = ulna_type_bytes(value.type, 1);
    if (stored.count < size)
        ulna_tosa_invalid(n, "a bound is missing");
    else
        memcpy(bytes, stored.data, size);
    return (float)ulna_value_get(&value, 0);
}

static ulna_tensor *lower_clamp(ulna_tosa_node *n) {
    float low = bound(n, 0), high = bound(n, 1);
    if (!(low <= high))
        return ulna_tosa_invalid(n, "its bounds are not in order");
    ulna_tensor *x = n->inputs[0];
    if (ulna_tosa_ignores_nan(n, 2))
        x = ulna_tosa_replace_nan(n->b, x, ulna_build_scalar(n->b, x->type, low));
    return clamp(n->b, x, low, high);
}

static ulna_tensor *lower_cast(ulna_tosa_node *n) {
    ulna_tensor *x = n->inputs[0];
    ulna_type type = ulna_tosa_result_type(n);
    if (ulna_tosa_flag(n, 0) && ulna_type_is_integer(x->type))
        x = ulna_tosa_plain(n->b, x, ulna_tosa_unsigned(x->type));
    if (type == ULNA_BOOL)
        return with_number(n->b, ULNA_BINARY_NOT_EQUAL, x, 0);
    /* Floats are rounded and saturated, and integers truncated. */
    return ulna_type_is_float(n->inputs[0]->type) ? convert(n->b, x, type) : cast(n->b, x, type);
}

/* Integer arithmetic */

static ulna_tensor *int32_scalar(ulna_builder *b, int32_t value) {
    return ulna_build_scalar(b, ULNA_INT32, value);
}

static ulna_tensor *lower_negate(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    ulna_type type = n->inputs[0]->type;
    ulna_tensor *x = ulna_tosa_centred(b, n->inputs[0], type, ulna_tosa_zero_point(n, 1));
    ulna_tensor *y = ulna_tosa_declare(b, type, ulna_tosa_zero_point(n, 2));
    if (ulna_type_is_float(type))
        return ULNA_BUILD_INTO(b, y, ULNA_OP_UNARY, &(ulna_unary_attrs){.kind = ULNA_UNARY_NEG}, x);
    return ULNA_BUILD_INTO(b, y, ULNA_OP_RESCALE, NULL, x, int32_scalar(b, -1), int32_scalar(b, 0));
}

static ulna_tensor *lower_mul(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    int64_t shift;
    ulna_tosa_constants(n, 2, "the shift", 1, &shift);
    if (shift < 0 || shift > (n->inputs[0]->type == ULNA_INT32 ? 63 : 0))
        return ulna_tosa_invalid(n, "the shift cannot be %" PRId64, shift);
    ulna_tensor *x = cast(b, n->inputs[0], ulna_tosa_result_type(n));
    ulna_tensor *y = cast(b, n->inputs[1], ulna_tosa_result_type(n));
    if (shift == 0)
        return multiply(b, x, y);
    return ULNA_BUILD(b, ULNA_OP_RESCALE, NULL, x, y, int32_scalar(b, (int32_t)shift));
}

static ulna_tensor *lower_arithmetic_shift(ulna_tosa_node *n) {
    if (!ulna_tosa_flag(n, 0))
        return lower_binary(n);
    return ULNA_BUILD(n->b, ULNA_OP_RESCALE, NULL, n->inputs[0], int32_scalar(n->b, 1),
                      n->inputs[1]);
}

static ulna_tensor *lower_logical_shift(ulna_tosa_node *n) {
    ulna_type type = n->inputs[0]->type;
    for (int i = 0; i < 2; i++)
        n->inputs[i] = ulna_tosa_plain(n->b, n->inputs[i], ulna_tosa_unsigned(type));
    return ulna_tosa_plain(n->b, lower_binary(n), type);
}

/* A binary search for the highest bit that is set. */
static ulna_tensor *lower_clz(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = ulna_tosa_plain(b, n->inputs[0], ULNA_UINT32);
    ulna_tensor *zeros = ulna_build_scalar(b, ULNA_UINT32, 32);
    for (int width = 16; width > 0; width /= 2) {
        ulna_tensor *is_high = with_number(b, ULNA_BINARY_GREATER_EQUAL, x, 1 << width);
        ulna_tensor *shift = with_number(b, ULNA_BINARY_MUL, cast(b, is_high, ULNA_UINT32), width);
        x = binary(b, ULNA_BINARY_SHIFT_RIGHT, x, shift);
        zeros = subtract(b, zeros, shift);
    }
    return ulna_tosa_plain(b, subtract(b, zeros, x), ULNA_INT32);
}

static ulna_tensor *look_up(ulna_builder *b, ulna_tensor *table, ulna_tensor *index, int offset) {
    return gather(b, table, 0, with_number(b, ULNA_BINARY_ADD, index, offset));
}

/* 16-bit inputs interpolate between entries with their 7 lowest bits. */
static ulna_tensor *lower_table(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    bool is_wide = n->inputs[0]->type == ULNA_INT16;
    ulna_shape wanted = {1, {is_wide ? 513 : 256}};
    if (!ulna_shape_equal(&n->inputs[1]->shape, &wanted))
        return ulna_tosa_invalid(n, "the table must have %" PRId64 " entries", wanted.dims[0]);
    ulna_tensor *x = cast(b, n->inputs[0], ULNA_INT32);
    if (!is_wide)
        return look_up(b, n->inputs[1], x, 128);
    ulna_tensor *table = cast(b, n->inputs[1], ULNA_INT32);
    ulna_tensor *index = with_number(b, ULNA_BINARY_SHIFT_RIGHT, x, 7);
    ulna_tensor *base = look_up(b, table, index, 256);
    ulna_tensor *slope = subtract(b, look_up(b, table, index, 257), base);
    ulna_tensor *rise = multiply(b, slope, with_number(b, ULNA_BINARY_AND, x, 127));
    return add(b, with_number(b, ULNA_BINARY_MUL, base, 128), rise);
}

/* The zero point of a RESCALE's input or output. */
static int32_t rescale_zero_point(const ulna_tosa_node *n, size_t input, bool is_unsigned) {
    if (!is_unsigned)
        return ulna_tosa_zero_point(n, input);
    if (n->inputs[input]->type == ULNA_INT8)
        return (uint8_t)ulna_tosa_zero_point(n, input);
    int64_t zero_point;
    ulna_tosa_constants(n, input, "a zero point", 1, &zero_point);
    if (zero_point != 0 && zero_point != INT16_MIN)
        ulna_tosa_invalid(n, "the zero point of unsigned INT16 must be 0 or 32768");
    return (uint16_t)zero_point;
}

static ulna_tensor *lower_rescale(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    bool is_wide = ulna_tosa_flag(n, TOSA_RESCALE_SCALE32);
    bool per_channel = ulna_tosa_flag(n, TOSA_RESCALE_PER_CHANNEL);
    bool from_unsigned = ulna_tosa_flag(n, TOSA_RESCALE_INPUT_UNSIGNED);
    bool to_unsigned = ulna_tosa_flag(n, TOSA_RESCALE_OUTPUT_UNSIGNED);
    int rounding = ulna_tosa_choice(n, TOSA_RESCALE_ROUNDING, "rounding_mode", TOSA_DOUBLE_ROUND);
    ulna_rescale_attrs attrs = {.double_rounding = rounding == TOSA_DOUBLE_ROUND};
    ulna_type from = x->type, to = ulna_tosa_result_type(n);
    if (is_wide != (n->inputs[1]->type == ULNA_INT32) || (is_wide && from == ULNA_INT64) ||
        (!is_wide && attrs.double_rounding))
        return ulna_tosa_invalid(n, "scale32 contradicts the operands' types or the rounding");
    if ((from_unsigned && to_unsigned) ||
        ((from_unsigned || to_unsigned) && (ulna_type_bits(from) > 16 || ulna_type_bits(to) > 16)))
        return ulna_tosa_invalid(n,
                                 "only one end may be unsigned, and both then have 8 or 16 bits");
    if (per_channel && x->shape.rank == 0)
        return ulna_tosa_invalid(n, "a scalar has no channels");

    ulna_shape channels = {1, {per_channel ? ulna_shape_last(&x->shape) : 1}};
    for (int i = 1; i <= 2; i++) {
        if (!ulna_shape_equal(&n->inputs[i]->shape, &channels))
            return ulna_tosa_invalid(n, "it needs %" PRId64 " multipliers and shifts",
                                     channels.dims[0]);
        if (!per_channel)
            n->inputs[i] = ulna_tosa_reshaped(b, n->inputs[i], (ulna_shape){0});
    }
    x = ulna_tosa_centred(b, x, from_unsigned ? ulna_tosa_unsigned(from) : from,
                          rescale_zero_point(n, 3, from_unsigned));
    ulna_tensor *y = ulna_tosa_declare(b, to_unsigned ? ulna_tosa_unsigned(to) : to,
                                       rescale_zero_point(n, 4, to_unsigned));
    return ULNA_BUILD_INTO(b, y, ULNA_OP_RESCALE, &attrs, x, n->inputs[1], n->inputs[2]);
}

#define UNARY(op, kind)                                                                            \
    { TOSA_##op, lower_unary, ULNA_UNARY_##kind, 0 }
#define BINARY(op, lower, kind)                                                                    \
    { TOSA_##op, lower, ULNA_BINARY_##kind, ULNA_TOSA_BROADCASTS }

const ulna_tosa_row ulna_tosa_elementwise_rows[] = {
    UNARY(ABS, ABS),
    UNARY(BITWISE_NOT, NOT),
    UNARY(CEIL, CEIL),
    UNARY(COS, COS),
    UNARY(EXP, EXP),
    UNARY(FLOOR, FLOOR),
    UNARY(LOG, LOG),
    UNARY(LOGICAL_NOT, NOT),
    UNARY(RECIPROCAL, RECIPROCAL),
    UNARY(RSQRT, RSQRT),
    UNARY(SIGMOID, SIGMOID),
    UNARY(SIN, SIN),
    UNARY(TANH, TANH),
    BINARY(ADD, lower_binary, ADD),
    BINARY(ARITHMETIC_RIGHT_SHIFT, lower_arithmetic_shift, SHIFT_RIGHT),
    BINARY(BITWISE_AND, lower_binary, AND),
    BINARY(BITWISE_OR, lower_binary, OR),
    BINARY(BITWISE_XOR, lower_binary, XOR),
    BINARY(EQUAL, lower_binary, EQUAL),
    BINARY(GREATER, lower_binary, GREATER),
    BINARY(GREATER_EQUAL, lower_binary, GREATER_EQUAL),
    BINARY(INTDIV, lower_binary, DIV),
    BINARY(LOGICAL_AND, lower_binary, AND),
    BINARY(LOGICAL_LEFT_SHIFT, lower_binary, SHIFT_LEFT),
    BINARY(LOGICAL_OR, lower_binary, OR),
    BINARY(LOGICAL_RIGHT_SHIFT, lower_logical_shift, SHIFT_RIGHT),
    BINARY(LOGICAL_XOR, lower_binary, XOR),
    BINARY(MAXIMUM, lower_extreme, MAX),
    BINARY(MINIMUM, lower_extreme, MIN),
    BINARY(MUL, lower_mul, MUL),
    BINARY(POW, lower_binary, POW),
    BINARY(SUB, lower_binary, SUB),
    BINARY(ADD_SHAPE, lower_binary, ADD),
    BINARY(DIV_FLOOR_SHAPE, lower_binary, FLOOR_DIV),
    BINARY(MAX_SHAPE, lower_binary, MAX),
    BINARY(MIN_SHAPE, lower_binary, MIN),
    BINARY(MOD_SHAPE, lower_binary, MOD),
    BINARY(MUL_SHAPE, lower_binary, MUL),
    BINARY(SUB_SHAPE, lower_binary, SUB),
    {TOSA_CAST, lower_cast, 0, 0},
    {TOSA_CLAMP, lower_clamp, 0, ULNA_TOSA_CENTRED},
    {TOSA_CLZ, lower_clz, 0, 0},
    {TOSA_ERF, lower_precisely, ULNA_UNARY_ERF, 0},
    {TOSA_NEGATE, lower_negate, 0, ULNA_TOSA_CENTRED},
    {TOSA_RESCALE, lower_rescale, 0, ULNA_TOSA_CENTRED},
    {TOSA_SELECT, lower_select, 0, ULNA_TOSA_BROADCASTS},
    {TOSA_TABLE, lower_table, 0, 0},
    {0},
};
