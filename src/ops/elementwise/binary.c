#include "ops/elementwise/binary.h"

#include "ops/support/broadcast.h"
#include "ops/support/types.h"

const char *const ulna_binary_kind_names[] = {
    "add",
    "sub",
    "mul",
    "div",
    "floor_div",
    "mod",
    "rem",
    "pow",
    "min",
    "max",
    "squared_difference",
    "prelu",
    "atan2",
    "and",
    "or",
    "xor",
    "shift_left",
    "shift_right",
    "equal",
    "not_equal",
    "less",
    "less_equal",
    "greater",
    "greater_equal",
    NULL,
};
_Static_assert(ULNA_COUNT_OF(ulna_binary_kind_names) == ULNA_BINARY_GREATER_EQUAL + 2,
               "a name per kind");

static double floored_remainder(double a, double b) {
    double rest = fmod(a, b);
    if (rest == 0)
        return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

double ulna_binary_apply(ulna_binary_kind kind, double a, double b) {
    switch (kind) {
    case ULNA_BINARY_ADD:
        return a + b;
    case ULNA_BINARY_SUB:
        return a - b;
    case ULNA_BINARY_MUL:
        return a * b;
    case ULNA_BINARY_DIV:
        return a / b;
    case ULNA_BINARY_FLOOR_DIV:
        return floor(a / b);
    case ULNA_BINARY_MOD:
        return floored_remainder(a, b);
    case ULNA_BINARY_REM:
        return fmod(a, b);
    case ULNA_BINARY_POW:
        return pow(a, b);
    case ULNA_BINARY_MIN:
        return ulna_real_min(a, b);
    case ULNA_BINARY_MAX:
        return ulna_real_max(a, b);
    case ULNA_BINARY_SQUARED_DIFFERENCE:
        return (a - b) * (a - b);
    case ULNA_BINARY_PRELU:
        return a < 0 ? a * b : a;
    case ULNA_BINARY_ATAN2:
        return atan2(a, b);
    case ULNA_BINARY_AND:
        return a != 0 && b != 0;
    case ULNA_BINARY_OR:
        return a != 0 || b != 0;
    case ULNA_BINARY_XOR:
        return (a != 0) != (b != 0);
    case ULNA_BINARY_SHIFT_LEFT:
        return a * exp2(b);
    case ULNA_BINARY_SHIFT_RIGHT:
        return floor(a / exp2(b));
    case ULNA_BINARY_EQUAL:
        return a == b;
    case ULNA_BINARY_NOT_EQUAL:
        return a != b;
    case ULNA_BINARY_LESS:
        return a < b;
    case ULNA_BINARY_LESS_EQUAL:
        return a <= b;
    case ULNA_BINARY_GREATER:
        return a > b;
    case ULNA_BINARY_GREATER_EQUAL:
        return a >= b;
    }
    return NAN;
}

static bool is_negative(ulna_domain domain, ulna_number number) {
    return domain == ULNA_DOMAIN_SIGNED && number.integer < 0;
}

/* Divides magnitudes, so that the lowest integer over -1 wraps around like all else. */
static uint64_t divide(ulna_binary_kind kind, ulna_domain domain, ulna_number a, ulna_number b) {
    uint64_t dividend = is_negative(domain, a) ? -a.bits : a.bits;
    uint64_t divisor = is_negative(domain, b) ? -b.bits : b.bits;
    if (divisor == 0)
        return 0;
    bool signs_differ = is_negative(domain, a) != is_negative(domain, b);
    uint64_t quotient = signs_differ ? -(dividend / divisor) : dividend / divisor;
    bool floors = kind == ULNA_BINARY_FLOOR_DIV || kind == ULNA_BINARY_MOD;
    if (floors && signs_differ && dividend % divisor != 0)
        quotient--;
    bool wants_quotient = kind == ULNA_BINARY_DIV || kind == ULNA_BINARY_FLOOR_DIV;
    return wants_quotient ? quotient : a.bits - quotient * b.bits;
}

static uint64_t power(ulna_domain domain, ulna_number base, ulna_number exponent) {
    if (is_negative(domain, exponent) && base.integer != 1 && base.integer != -1)
        return 0;
    uint64_t result = 1;
    for (; exponent.bits != 0; exponent.bits >>= 1, base.bits *= base.bits)
        if (exponent.bits & 1U)
            result *= base.bits;
    return result;
}

/* A count that is negative or too large shifts every bit out. */
static uint64_t shift_right(ulna_domain domain, ulna_number a, uint64_t count) {
    uint64_t sign = is_negative(domain, a) ? UINT64_MAX : 0;
    return count < 64 ? ((a.bits ^ sign) >> count) ^ sign : sign;
}

static uint64_t apply_exactly(ulna_binary_kind kind, ulna_domain domain, ulna_number a,
                              ulna_number b) {
    switch (kind) {
    case ULNA_BINARY_ADD:
        return a.bits + b.bits;
    case ULNA_BINARY_SUB:
        return a.bits - b.bits;
    case ULNA_BINARY_MUL:
        return a.bits * b.bits;
    case ULNA_BINARY_DIV:
    case ULNA_BINARY_FLOOR_DIV:
    case ULNA_BINARY_MOD:
    case ULNA_BINARY_REM:
        return divide(kind, domain, a, b);
    case ULNA_BINARY_POW:
        return power(domain, a, b);
    case ULNA_BINARY_MIN:
        return ulna_number_compare(domain, a, b) < 0 ? a.bits : b.bits;
    case ULNA_BINARY_MAX:
        return ulna_number_compare(domain, a, b) > 0 ? a.bits : b.bits;
    case ULNA_BINARY_SQUARED_DIFFERENCE:
        return (a.bits - b.bits) * (a.bits - b.bits);
    case ULNA_BINARY_PRELU:
        return is_negative(domain, a) ? a.bits * b.bits : a.bits;
    case ULNA_BINARY_AND:
        return a.bits & b.bits;
    case ULNA_BINARY_OR:
        return a.bits | b.bits;
    case ULNA_BINARY_XOR:
        return a.bits ^ b.bits;
    case ULNA_BINARY_SHIFT_LEFT:
        return b.bits < 64 ? a.bits << b.bits : 0;
    case ULNA_BINARY_SHIFT_RIGHT:
        return shift_right(domain, a, b.bits);
    default: /* a comparison: the operands relate as their order does to zero */
        return ulna_binary_apply(kind, ulna_number_compare(domain, a, b), 0) != 0;
    }
}

ulna_number ulna_binary_combine(ulna_binary_kind kind, ulna_domain domain, ulna_number a,
                                ulna_number b) {
    if (domain == ULNA_DOMAIN_REAL)
        return (ulna_number){.real = ulna_binary_apply(kind, a.real, b.real)};
    return (ulna_number){.bits = apply_exactly(kind, domain, a, b)};
}

static ulna_status check_binary(const ulna_node *node, ulna_error *error) {
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    const ulna_tensor *a = node->inputs[0];
    const ulna_tensor *b = node->inputs[1];
    ulna_tensor *y = node->outputs[0];
    if (kind != ULNA_BINARY_POW)
        ULNA_TRY(ulna_check_same_type(a, b, error));
    if (kind >= ULNA_BINARY_AND && kind <= ULNA_BINARY_SHIFT_RIGHT) {
        if (!ulna_tensor_is_plain(a) || !ulna_tensor_is_plain(b) ||
            (ulna_is_declared(y) && !ulna_tensor_is_plain(y)))
            return ulna_refuse(error, "'%s' needs bool or plain integers",
                               ulna_binary_kind_names[kind]);
    }
    if (kind == ULNA_BINARY_ATAN2 && ulna_tensor_is_plain(a))
        return ulna_refuse(error, "'atan2' needs real numbers, not %s", ulna_type_name(a->type));
    if (ulna_binary_is_comparison(kind) && !ulna_is_declared(y))
        y->type = ULNA_BOOL;
    return ulna_check_arithmetic(node, error);
}

static ulna_status infer_binary(ulna_call *call) {
    return ulna_broadcast_shapes(&call->inputs[0]->shape, &call->inputs[1]->shape,
                                 &call->outputs[0]->shape, call->error);
}

bool ulna_binary_divides_by_zero(ulna_binary_kind kind, ulna_domain domain, ulna_number a,
                                 ulna_number b) {
    if (kind == ULNA_BINARY_POW)
        return a.bits == 0 && is_negative(domain, b);
    return ulna_binary_is_division(kind) && b.bits == 0;
}

ulna_status ulna_refuse_zero_divisor(ulna_error *error) {
    return ulna_refuse(error, "an integer is divided by zero");
}

static ulna_status run_binary(ulna_call *call) {
    ulna_binary_kind kind = ((const ulna_binary_attrs *)call->attrs)->kind;
    const ulna_value *a = call->inputs[0];
    const ulna_value *b = call->inputs[1];
    const ulna_value *y = call->outputs[0];
    ulna_domain integers = ulna_domain_with(ulna_domain_of(a), y);
    ulna_domain domain = ulna_domain_with(integers, b);
    /* An integer to a real power is an integer, as in C. */
    bool truncates = kind == ULNA_BINARY_POW && domain != integers;

    ulna_walk walk = ulna_broadcast_walk(&y->shape, call->inputs, 2);
    ULNA_FOR_EACH_POSITION (i, &walk) {
        ulna_number left = ulna_number_get(domain, a, walk.offsets[0]);
        ulna_number right = ulna_number_get(domain, b, walk.offsets[1]);
        if (domain != ULNA_DOMAIN_REAL && ulna_binary_divides_by_zero(kind, domain, left, right))
            return ulna_refuse_zero_divisor(call->error);
        ulna_number result = ulna_binary_combine(kind, domain, left, right);
        if (truncates)
            result.real = trunc(result.real);
        ulna_number_set(domain, y, i, result);
    }
    return ULNA_OK;
}

static const ulna_attr_info binary_attrs[] = {
    ULNA_ENUM_ATTR(ulna_binary_attrs, kind, ulna_binary_kind_names),
    {0},
};

const ulna_op_def ulna_binary_op = {
    .op = ULNA_OP_BINARY,
    .name = "binary",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = binary_attrs,
    .attrs_size = sizeof(ulna_binary_attrs),
    .check = check_binary,
    .infer = infer_binary,
    .run = run_binary,
};
