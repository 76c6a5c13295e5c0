#include "ops/elementwise/unary.h"

#include "ops/support/number.h"
#include "ops/support/types.h"

const char *const ulna_unary_kind_names[] = {
    "clamp",        "linear",     "abs",  "neg",    "sign",      "square",     "sqrt",
    "rsqrt",        "reciprocal", "exp",  "log",    "erf",       "floor",      "ceil",
    "round",        "sin",        "cos",  "tan",    "asin",      "acos",       "atan",
    "sinh",         "cosh",       "tanh", "asinh",  "acosh",     "atanh",      "sigmoid",
    "hard_sigmoid", "hard_swish", "silu", "gelu",   "gelu_tanh", "leaky_relu", "elu",
    "softplus",     "softsign",   "not",  "is_nan", NULL,
};
_Static_assert(ULNA_COUNT_OF(ulna_unary_kind_names) == ULNA_UNARY_IS_NAN + 2, "a name per kind");

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

double ulna_unary_apply(const ulna_unary_attrs *attrs, double x) {
    double alpha = attrs->alpha;
    double beta = attrs->beta;
    switch (attrs->kind) {
    case ULNA_UNARY_CLAMP:
        return ulna_real_clamp(x, alpha, beta);
    case ULNA_UNARY_LINEAR:
        return alpha * x + beta;
    case ULNA_UNARY_ABS:
        return fabs(x);
    case ULNA_UNARY_NEG:
        return -x;
    case ULNA_UNARY_SIGN:
        return isnan(x) ? x : (x > 0) - (x < 0);
    case ULNA_UNARY_SQUARE:
        return x * x;
    case ULNA_UNARY_SQRT:
        return sqrt(x);
    case ULNA_UNARY_RSQRT:
        return 1 / sqrt(x);
    case ULNA_UNARY_RECIPROCAL:
        return 1 / x;
    case ULNA_UNARY_EXP:
        return exp(x);
    case ULNA_UNARY_LOG:
        return log(x);
    case ULNA_UNARY_ERF:
        return erf(x);
    case ULNA_UNARY_FLOOR:
        return floor(x);
    case ULNA_UNARY_CEIL:
        return ceil(x);
    case ULNA_UNARY_ROUND:
        return rint(x);
    case ULNA_UNARY_SIN:
        return sin(x);
    case ULNA_UNARY_COS:
        return cos(x);
    case ULNA_UNARY_TAN:
        return tan(x);
    case ULNA_UNARY_ASIN:
        return asin(x);
    case ULNA_UNARY_ACOS:
        return acos(x);
    case ULNA_UNARY_ATAN:
        return atan(x);
    case ULNA_UNARY_SINH:
        return sinh(x);
    case ULNA_UNARY_COSH:
        return cosh(x);
    case ULNA_UNARY_TANH:
        return tanh(x);
    case ULNA_UNARY_ASINH:
        return asinh(x);
    case ULNA_UNARY_ACOSH:
        return acosh(x);
    case ULNA_UNARY_ATANH:
        return atanh(x);
    case ULNA_UNARY_SIGMOID:
        return sigmoid(x);
    case ULNA_UNARY_HARD_SIGMOID:
        return ulna_real_clamp(alpha * x + beta, 0, 1);
    case ULNA_UNARY_HARD_SWISH:
        return x * ulna_real_clamp(x + 3, 0, 6) / 6;
    case ULNA_UNARY_SILU:
        return x * sigmoid(x);
    case ULNA_UNARY_GELU:
        return x / 2 * erfc(-x * M_SQRT1_2);
    case ULNA_UNARY_GELU_TANH:
        return x / 2 * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x)));
    case ULNA_UNARY_LEAKY_RELU:
        return x < 0 ? alpha * x : x;
    case ULNA_UNARY_ELU:
        return x < 0 ? alpha * expm1(x) : x;
    case ULNA_UNARY_SOFTPLUS:
        return ulna_real_max(x, 0) + log1p(exp(-fabs(x)));
    case ULNA_UNARY_SOFTSIGN:
        return x / (1 + fabs(x));
    case ULNA_UNARY_NOT:
        return x == 0;
    case ULNA_UNARY_IS_NAN:
        return isnan(x) != 0;
    }
    return NAN;
}

static bool is_int64(float real) {
    return real == truncf(real) && fabsf(real) < 0x1p63F;
}

/* Gives false if the function is not one of integers, or the result is a clamp's bound. */
static bool apply_exactly(const ulna_unary_attrs *attrs, ulna_domain domain, ulna_number x,
                          ulna_number *y) {
    int sign = ulna_number_compare(domain, x, (ulna_number){0});
    switch (attrs->kind) {
    case ULNA_UNARY_CLAMP: {
        double real = domain == ULNA_DOMAIN_SIGNED ? (double)x.integer : (double)x.bits;
        *y = x;
        return real >= attrs->alpha && real <= attrs->beta;
    }
    case ULNA_UNARY_LINEAR:
        if (!is_int64(attrs->alpha) || !is_int64(attrs->beta))
            return false;
        y->bits = (uint64_t)(int64_t)attrs->alpha * x.bits + (uint64_t)(int64_t)attrs->beta;
        return true;
    case ULNA_UNARY_ABS:
        y->bits = sign < 0 ? -x.bits : x.bits;
        return true;
    case ULNA_UNARY_NEG:
        y->bits = -x.bits;
        return true;
    case ULNA_UNARY_SIGN:
        y->integer = sign;
        return true;
    case ULNA_UNARY_SQUARE:
        y->bits = x.bits * x.bits;
        return true;
    case ULNA_UNARY_FLOOR:
    case ULNA_UNARY_CEIL:
    case ULNA_UNARY_ROUND:
        *y = x;
        return true;
    case ULNA_UNARY_NOT:
        y->bits = ~x.bits;
        return true;
    default:
        return false;
    }
}

static ulna_status check_unary(const ulna_node *node, ulna_error *error) {
    const ulna_unary_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0];
    if (isnan(attrs->alpha) || isnan(attrs->beta))
        return ulna_refuse(error, "alpha and beta cannot be NaN");
    if (attrs->kind == ULNA_UNARY_NOT) {
        if (!ulna_tensor_is_plain(x))
            return ulna_refuse(error, "'not' needs bool or plain integers");
        return ulna_settle_moved(node->outputs[0], x, error);
    }
    if (attrs->kind == ULNA_UNARY_IS_NAN && !ulna_is_declared(node->outputs[0]))
        node->outputs[0]->type = ULNA_BOOL;
    return ulna_check_arithmetic(node, error);
}

static ulna_status run_unary(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    ulna_domain domain = ulna_domain_with(ulna_domain_of(x), y);
    bool is_exact = domain != ULNA_DOMAIN_REAL && x->type != ULNA_BOOL;
    int64_t count = ulna_shape_count(&y->shape);
    for (int64_t i = 0; i < count; i++) {
        ulna_number result;
        if (is_exact && apply_exactly(call->attrs, domain, ulna_number_get(domain, x, i), &result))
            ulna_number_set(domain, y, i, result);
        else
            ulna_value_set(y, i, ulna_unary_apply(call->attrs, ulna_value_get(x, i)));
    }
    return ULNA_OK;
}

static const ulna_attr_info unary_attrs[] = {
    ULNA_ENUM_ATTR(ulna_unary_attrs, kind, ulna_unary_kind_names),
    ULNA_FLOAT_ATTR(ulna_unary_attrs, alpha),
    ULNA_FLOAT_ATTR(ulna_unary_attrs, beta),
    {0},
};

const ulna_op_def ulna_unary_op = {
    .op = ULNA_OP_UNARY,
    .name = "unary",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = unary_attrs,
    .attrs_size = sizeof(ulna_unary_attrs),
    .check = check_unary,
    .infer = ulna_infer_same_shape,
    .run = run_unary,
};
