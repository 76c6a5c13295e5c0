/* Operators that treat each element alone. Operands broadcast as in NumPy. */
#ifndef ULNA_OPS_ELEMENTWISE_H
#define ULNA_OPS_ELEMENTWISE_H

#include <stdint.h>

enum {
    /* UNARY(x) -> y */
    ULNA_OP_UNARY = 0x100,
    /* BINARY(a, b) -> y. Comparisons give bool. */
    ULNA_OP_BINARY = 0x101,
    /* SELECT(condition, if_true, if_false) -> y */
    ULNA_OP_SELECT = 0x102,
    /* CONVERT(x) -> y, which must be declared: the same real numbers in another type or
     * quantization. This quantizes, dequantizes and requantizes. */
    ULNA_OP_CONVERT = 0x103,
    /* CAST(x) -> y, which must be declared: C's conversion of the stored numbers, whatever their
     * quantization. Floats are truncated towards zero, and wrap around in a type of fewer than 64
     * bits. */
    ULNA_OP_CAST = 0x104,
    /* BITCAST(x) -> y, which must be declared: the same bytes. A narrower type adds a last axis,
     * and a wider one consumes it. It also attaches or drops a quantization. */
    ULNA_OP_BITCAST = 0x105,
    /* RESCALE(x, multiplier, shift) -> y = x * multiplier / 2 ^ shift, in integers: rounded to
     * nearest (ties upwards) and saturated. x and y are centred values (stored - zero point),
     * whatever their scales. A shift is from 0 to 63. */
    ULNA_OP_RESCALE = 0x106,
};

typedef enum ulna_unary_kind {
    ULNA_UNARY_CLAMP = 0,  /* min(max(x, alpha), beta): ReLU is 0 and INFINITY */
    ULNA_UNARY_LINEAR = 1, /* alpha * x + beta */
    ULNA_UNARY_ABS = 2,
    ULNA_UNARY_NEG = 3,
    ULNA_UNARY_SIGN = 4,
    ULNA_UNARY_SQUARE = 5,
    ULNA_UNARY_SQRT = 6,
    ULNA_UNARY_RSQRT = 7,
    ULNA_UNARY_RECIPROCAL = 8,
    ULNA_UNARY_EXP = 9,
    ULNA_UNARY_LOG = 10,
    ULNA_UNARY_ERF = 11,
    ULNA_UNARY_FLOOR = 12,
    ULNA_UNARY_CEIL = 13,
    ULNA_UNARY_ROUND = 14, /* ties to even */
    ULNA_UNARY_SIN = 15,
    ULNA_UNARY_COS = 16,
    ULNA_UNARY_TAN = 17,
    ULNA_UNARY_ASIN = 18,
    ULNA_UNARY_ACOS = 19,
    ULNA_UNARY_ATAN = 20,
    ULNA_UNARY_SINH = 21,
    ULNA_UNARY_COSH = 22,
    ULNA_UNARY_TANH = 23,
    ULNA_UNARY_ASINH = 24,
    ULNA_UNARY_ACOSH = 25,
    ULNA_UNARY_ATANH = 26,
    ULNA_UNARY_SIGMOID = 27,
    ULNA_UNARY_HARD_SIGMOID = 28, /* alpha * x + beta, clamped to [0, 1] */
    ULNA_UNARY_HARD_SWISH = 29,
    ULNA_UNARY_SILU = 30,
    ULNA_UNARY_GELU = 31,
    ULNA_UNARY_GELU_TANH = 32,
    ULNA_UNARY_LEAKY_RELU = 33, /* alpha * x below zero */
    ULNA_UNARY_ELU = 34,        /* alpha * (exp(x) - 1) below zero */
    ULNA_UNARY_SOFTPLUS = 35,
    ULNA_UNARY_SOFTSIGN = 36,
    ULNA_UNARY_NOT = 37,    /* logical on bool, bitwise on integers */
    ULNA_UNARY_IS_NAN = 38, /* gives bool */
} ulna_unary_kind;

typedef struct ulna_unary_attrs {
    ulna_unary_kind kind;
    float alpha;
    float beta;
} ulna_unary_attrs;

typedef enum ulna_binary_kind {
    ULNA_BINARY_ADD = 0,
    ULNA_BINARY_SUB = 1,
    ULNA_BINARY_MUL = 2,
    ULNA_BINARY_DIV = 3, /* integers truncate; dividing one by zero is an error */
    ULNA_BINARY_FLOOR_DIV = 4,
    ULNA_BINARY_MOD = 5, /* has the sign of b */
    ULNA_BINARY_REM = 6, /* has the sign of a */
    ULNA_BINARY_POW = 7, /* b may have another type than a */
    ULNA_BINARY_MIN = 8,
    ULNA_BINARY_MAX = 9,
    ULNA_BINARY_SQUARED_DIFFERENCE = 10,
    ULNA_BINARY_PRELU = 11, /* a * b where a is below zero, else a */
    ULNA_BINARY_ATAN2 = 12,
    ULNA_BINARY_AND = 13, /* logical on bool, bitwise on integers */
    ULNA_BINARY_OR = 14,
    ULNA_BINARY_XOR = 15,
    ULNA_BINARY_SHIFT_LEFT = 16,
    ULNA_BINARY_SHIFT_RIGHT = 17,
    ULNA_BINARY_EQUAL = 18,
    ULNA_BINARY_NOT_EQUAL = 19,
    ULNA_BINARY_LESS = 20,
    ULNA_BINARY_LESS_EQUAL = 21,
    ULNA_BINARY_GREATER = 22,
    ULNA_BINARY_GREATER_EQUAL = 23,
} ulna_binary_kind;

typedef struct ulna_binary_attrs {
    ulna_binary_kind kind;
} ulna_binary_attrs;

typedef struct ulna_rescale_attrs {
    /* Where the shift is above 31, first move the product 2 ^ 30 away from zero. */
    int32_t double_rounding;
} ulna_rescale_attrs;

#endif
