/* The operations that chains of elementwise operators are made of. They work on 32-bit elements,
 * which are f32 unless an operation says otherwise. True is 1.0, and false is 0. */
#ifndef ULNA_CPU_KERNELS_ARITHMETIC_H
#define ULNA_CPU_KERNELS_ARITHMETIC_H

#include <ulna/ops.h>

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/coding.h"

typedef enum ulna_opcode {
    ULNA_DO_UNARY,
    ULNA_DO_BINARY,
    ULNA_DO_INTEGERS, /* a binary operation on int32, whose comparisons also give floats */
    ULNA_DO_SELECT,
    ULNA_DO_POWER,        /* to a small, positive integer */
    ULNA_DO_FROM_INTEGER, /* from int32 */
    ULNA_DO_TO_INTEGER,   /* to int32, truncating and wrapping around */
    ULNA_DO_WRAP,         /* from int32 to what the coding's plain type would hold */
    ULNA_DO_QUANTIZE,     /* to the nearest real that the coding has */
    ULNA_DO_ROUND_TO_F16,
} ulna_opcode;

typedef struct ulna_operation {
    ulna_opcode code;
    union {
        ulna_unary_attrs unary;
        ulna_binary_kind binary;
        ulna_coding coding;
        int exponent;
    };
} ulna_operation;

static inline bool ulna_is_integer_operation(ulna_binary_kind kind) {
    return kind <= ULNA_BINARY_MUL || kind == ULNA_BINARY_MIN || kind == ULNA_BINARY_MAX ||
           (kind >= ULNA_BINARY_EQUAL && kind <= ULNA_BINARY_GREATER_EQUAL);
}

enum {
    ULNA_FUSED_PARAMETERS = 3
};

/* The operands of several operations in one loop. The parameters a, b and c have the type of `x`,
 * and an element for each row, or else for each of its columns. `y` may be `x`. */
typedef struct ulna_fused_rows {
    ulna_type type; /* of `y` */
    ulna_even_rows y, x, parameters[ULNA_FUSED_PARAMETERS];
    int64_t count, length;
    bool has_parameters_per_column;
} ulna_fused_rows;

typedef void ulna_fused_fn(const ulna_fused_rows *rows);

/* The variant for f16 has only apply(), on elements of f16, for the operations that this lists. */
static inline bool ulna_is_f16_operation(const ulna_operation *operation) {
    if (operation->code == ULNA_DO_UNARY)
        return ulna_is_activation(operation->unary.kind);
    return operation->code == ULNA_DO_BINARY &&
           (operation->binary <= ULNA_BINARY_DIV || operation->binary == ULNA_BINARY_PRELU);
}

typedef struct ulna_arithmetic_kernels {
    /* All three operands must be readable, and `y` may be any of them. Gives false, having done
     * nothing, for a unary or binary function of floats that has no vector form for these numbers.
     */
    bool (*apply)(const ulna_operation *operation, void *y, const void *a, const void *b,
                  const void *c, int64_t count);
    /* round(x / a) + b, from float32 to int8 or uint8. It saturates, and a NaN gives 0. */
    ulna_fused_fn *quantize;
    /* (x - a) * b + c, in float32 or float64. */
    ulna_fused_fn *standardize;
} ulna_arithmetic_kernels;

#endif
