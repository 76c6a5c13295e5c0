/* Matchers: the questions that passes and back ends ask about tensors and nodes. A `node` may be
 * NULL, and then matches nothing, so that questions can be chained. */
#ifndef ULNA_GRAPH_MATCH_H
#define ULNA_GRAPH_MATCH_H

#include "graph/graph.h"

/* Producers. Each gives NULL if the tensor is made in another way. */

static inline ulna_node *ulna_made_by(const ulna_tensor *tensor, ulna_op op) {
    return tensor && tensor->producer && tensor->producer->op == op ? tensor->producer : NULL;
}

/* The producer of a tensor that has one use and is no output, so that replacing its reader leaves
 * the producer dead. */
ulna_node *ulna_single_use_producer(const ulna_tensor *tensor);
ulna_node *ulna_single_use_made_by(const ulna_tensor *tensor, ulna_op op);

/* Operators */

static inline bool ulna_is_unary(const ulna_node *node, ulna_unary_kind kind) {
    return node && node->op == ULNA_OP_UNARY &&
           ((const ulna_unary_attrs *)node->attrs)->kind == kind;
}

static inline bool ulna_is_binary(const ulna_node *node, ulna_binary_kind kind) {
    return node && node->op == ULNA_OP_BINARY &&
           ((const ulna_binary_attrs *)node->attrs)->kind == kind;
}

static inline bool ulna_is_unary_or_binary(const ulna_node *node) {
    return node && (node->op == ULNA_OP_UNARY || node->op == ULNA_OP_BINARY);
}

/* RESHAPE, SQUEEZE or UNSQUEEZE. */
static inline bool ulna_is_reshape(const ulna_node *node) {
    return node && (node->op == ULNA_OP_RESHAPE || node->op == ULNA_OP_SQUEEZE ||
                    node->op == ULNA_OP_UNSQUEEZE);
}

/* CAST or CONVERT. */
static inline bool ulna_is_conversion(const ulna_node *node) {
    return node && (node->op == ULNA_OP_CAST || node->op == ULNA_OP_CONVERT);
}

/* Is it FLOOR, CEIL, ROUND or a cast to an integer type? */
static inline bool ulna_rounds_to_integer(const ulna_node *node) {
    return ulna_is_unary(node, ULNA_UNARY_FLOOR) || ulna_is_unary(node, ULNA_UNARY_CEIL) ||
           ulna_is_unary(node, ULNA_UNARY_ROUND) ||
           (node && node->op == ULNA_OP_CAST && ulna_type_is_integer(node->outputs[0]->type));
}

/* CONV, CONV_TRANSPOSE or MATMUL. */
static inline bool ulna_is_conv_or_matmul(const ulna_node *node) {
    return node && (node->op == ULNA_OP_CONV || node->op == ULNA_OP_CONV_TRANSPOSE ||
                    node->op == ULNA_OP_MATMUL);
}

ulna_dynamic_range ulna_dynamic_range_of(const ulna_node *conv_or_matmul);
/* Does it only pick or rearrange elements of its first input, without making more of them? */
bool ulna_is_data_movement(const ulna_node *node);
/* Is it a constant TRANSPOSE from NCHW to NHWC, with one or more spatial axes? */
bool ulna_is_transpose_to_channels_last(const ulna_node *node);

/* Types and shapes */

static inline bool ulna_is_float(const ulna_tensor *tensor) {
    return ulna_type_is_float(tensor->type) && tensor->quant.count == 0;
}

/* Float16 or bfloat16. `tensor` may be NULL. */
static inline bool ulna_is_16_bit_float(const ulna_tensor *tensor) {
    return tensor && (tensor->type == ULNA_FLOAT16 || tensor->type == ULNA_BFLOAT16);
}

/* Is its shape static, with every axis but the last of size 1? It then broadcasts as one value for
 * each channel, or one for all. */
static inline bool ulna_is_per_channel(const ulna_tensor *tensor) {
    return ulna_shape_is_known(&tensor->shape) &&
           ulna_shape_count(&tensor->shape) == ulna_shape_last(&tensor->shape);
}

/* The same type and quantization. */
bool ulna_same_encoding(const ulna_tensor *a, const ulna_tensor *b);
/* Is it sure that broadcasting `operand` against `x` gives x's shape, going by known dimensions? */
bool ulna_broadcasts_into(const ulna_tensor *operand, const ulna_tensor *x);

/* Constants */

typedef struct ulna_constant_list {
    int count;
    int64_t at[2 * ULNA_MAX_RANK];
} ulna_constant_list;

/* False unless `tensor`, which may be NULL, is a short constant. */
bool ulna_read_constant_list(const ulna_tensor *tensor, ulna_constant_list *list);
/* The same for axes of a tensor of `rank`, which come as a set of bits. */
bool ulna_read_axes(const ulna_tensor *tensor, int rank, uint32_t *axes);
/* The axes of a REDUCE. */
bool ulna_reduced_axes(const ulna_node *node, uint32_t *axes);
/* Is it a constant whose every element has this real value? */
bool ulna_is_filled_with(const ulna_tensor *tensor, double value);
/* Is it a constant that holds neither NaN nor infinity? */
bool ulna_is_finite_constant(const ulna_tensor *tensor);

/* Arithmetic with scalars */

/* Matches a BINARY whose input `slot` is a constant of one element, and gives the other input,
 * which has the output's shape. */
ulna_tensor *ulna_match_scalar_operand(const ulna_node *node, size_t slot, double *scalar);

/* scale * x + shift */
typedef struct ulna_affine {
    ulna_tensor *x;
    double scale;
    double shift;
} ulna_affine;

/* Matches one node that scales or shifts floats by a finite scalar. */
bool ulna_match_affine(const ulna_node *node, ulna_affine *affine);
/* Are they equal, apart from f32's rounding of constants such as 1/6? */
bool ulna_is_close(double value, double wanted);

#endif
