/* Operators on matrices. */
#ifndef ULNA_OPS_MATRIX_H
#define ULNA_OPS_MATRIX_H

#include <stdint.h>

enum {
    /* MATMUL(a, b, bias?) -> y, as numpy.matmul: leading axes broadcast, and an operand may be a
     * vector. `bias` has one element for each column. `b` and `bias` may have any float or
     * quantised type, whatever `a` has. A fully connected layer sets `transpose_b`. */
    ULNA_OP_MATMUL = 0x200,
    /* ATTENTION(q, k, v, mask?) -> y = softmax(scale * q k' + mask) v
     * The operands are [batch, heads, tokens, depth], or as `tokens_first` says. `k` and `v` may
     * have fewer heads, each serving that many neighbouring heads of `q`. `mask` has q's type and
     * broadcasts to [batch, heads, q's tokens, k's tokens]. */
    ULNA_OP_ATTENTION = 0x201,

    /* DETERMINANT(x) -> y, of each square matrix in the last two axes. */
    ULNA_OP_DETERMINANT = 0x202,
};

/* How a float input is rounded to 8 bits, over its own range, before it meets 8-bit weights. */
typedef enum ulna_dynamic_range {
    ULNA_DYNAMIC_NONE = 0,
    /* Each row (for a convolution, each image) spans [min(x, 0), max(x, 0)] in 255 steps. */
    ULNA_DYNAMIC_ROWS = 1,
    /* Each row spans [-max|x|, max|x|] in 254 steps. */
    ULNA_DYNAMIC_ROWS_SYMMETRIC = 2,
    /* As ULNA_DYNAMIC_ROWS, with one range for the whole tensor. */
    ULNA_DYNAMIC_TENSOR = 3,
} ulna_dynamic_range;

typedef struct ulna_matmul_attrs {
    int32_t transpose_a;
    int32_t transpose_b;
    ulna_dynamic_range dynamic_range;
} ulna_matmul_attrs;

typedef struct ulna_attention_attrs {
    float scale;
    /* For q, k, v and y: the tensor is [batch, tokens, heads, depth]. */
    int32_t tokens_first[4];
} ulna_attention_attrs;

#endif
