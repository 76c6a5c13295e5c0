#include "passes/support/values.h"

#include <math.h>

#include "graph/match.h"

/* A question looks at no more nodes than this, so that the passes stay near-linear. */
#define MAX_NODES 16

static bool is_never_negative(const ulna_tensor *x, int *budget) {
    const ulna_node *node = x->producer;
    const ulna_unary_attrs *unary = node ? node->attrs : NULL;
    ulna_affine affine;
    if (!node || --*budget < 0)
        return false;
    if (ulna_match_affine(node, &affine))
        return affine.scale > 0 && affine.shift >= 0 && is_never_negative(affine.x, budget);
    if (node->op == ULNA_OP_REDUCE || ulna_is_data_movement(node) || ulna_is_conversion(node))
        return ulna_is_float(node->inputs[0]) && is_never_negative(node->inputs[0], budget);
    if (ulna_is_binary(node, ULNA_BINARY_ADD))
        return is_never_negative(node->inputs[0], budget) &&
               is_never_negative(node->inputs[1], budget);
    if (ulna_is_unary(node, ULNA_UNARY_CLAMP))
        return unary->alpha > 0 && unary->beta > 0;
    return ulna_is_unary(node, ULNA_UNARY_SQUARE) || ulna_is_unary(node, ULNA_UNARY_ABS) ||
           ulna_is_unary(node, ULNA_UNARY_EXP) ||
           ulna_is_binary(node, ULNA_BINARY_SQUARED_DIFFERENCE);
}

bool ulna_lacks_negative_extremes(const ulna_tensor *x) {
    if (ulna_is_conversion(x->producer) && ulna_type_is_integer(x->producer->inputs[0]->type))
        return true;
    return is_never_negative(x, &(int){MAX_NODES});
}

typedef enum sign_use {
    SIGN_LOST,
    SIGN_PASSED_ON,
    SIGN_READ,
} sign_use;

/* What a reader does with the sign of a zero. In a sum of many terms that sign is a matter of their
 * order, like rounding. */
static sign_use use_of_sign(const ulna_use *use) {
    const ulna_node *node = use->node;
    switch (node->op) {
    case ULNA_OP_CONV:
    case ULNA_OP_CONV_TRANSPOSE:
    case ULNA_OP_MATMUL:
    case ULNA_OP_ATTENTION:
    case ULNA_OP_SOFTMAX:
    case ULNA_OP_ARG_REDUCE:
    case ULNA_OP_SHAPE:
        return SIGN_LOST;
    case ULNA_OP_UNARY:
        return ulna_is_unary(node, ULNA_UNARY_RECIPROCAL) || ulna_is_unary(node, ULNA_UNARY_RSQRT)
                   ? SIGN_READ
                   : SIGN_PASSED_ON;
    case ULNA_OP_BINARY: {
        bool divides =
            ulna_is_binary(node, ULNA_BINARY_DIV) || ulna_is_binary(node, ULNA_BINARY_FLOOR_DIV);
        bool reads = ulna_is_binary(node, ULNA_BINARY_ATAN2) ||
                     (use->slot == 0 ? ulna_is_binary(node, ULNA_BINARY_POW) : divides);
        return reads ? SIGN_READ : SIGN_PASSED_ON;
    }
    default:
        return node->op == ULNA_OP_BITCAST || node->custom || ulna_node_has_effects(node)
                   ? SIGN_READ
                   : SIGN_PASSED_ON;
    }
}

static bool sign_is_unread(const ulna_tensor *x, int *budget) {
    if (!ulna_is_float(x))
        return true;
    /* The two zeros are equal as results, but a subgraph's caller may divide by one. */
    if (x->output_count > 0 && x->graph->index != 0)
        return false;
    ULNA_FOR_EACH_USE (use, x) {
        sign_use kind = use_of_sign(use);
        if (kind == SIGN_READ || --*budget < 0)
            return false;
        for (size_t i = 0; kind == SIGN_PASSED_ON && i < use->node->output_count; i++)
            if (!sign_is_unread(use->node->outputs[i], budget))
                return false;
    }
    return true;
}

bool ulna_zero_sign_is_unread(const ulna_tensor *x) {
    return sign_is_unread(x, &(int){MAX_NODES});
}

static bool is_rounded(const ulna_tensor *x, int *budget) {
    ULNA_FOR_EACH_USE (use, x) {
        const ulna_node *node = use->node;
        ulna_affine affine;
        if (--*budget < 0 || ulna_rounds_to_integer(node))
            return true;
        bool keeps_ties = ulna_is_data_movement(node) || ulna_is_unary(node, ULNA_UNARY_CLAMP) ||
                          ulna_is_binary(node, ULNA_BINARY_MIN) ||
                          ulna_is_binary(node, ULNA_BINARY_MAX) || node->op == ULNA_OP_SELECT ||
                          ulna_match_affine(node, &affine);
        if (keeps_ties && is_rounded(node->outputs[0], budget))
            return true;
    }
    return false;
}

bool ulna_is_rounded_to_integer(const ulna_tensor *x) {
    return is_rounded(x, &(int){MAX_NODES});
}

static bool feeds_conv_or_matmul(const ulna_tensor *x, int *budget) {
    ULNA_FOR_EACH_USE (use, x) {
        const ulna_node *node = use->node;
        if (--*budget < 0 || ulna_is_conv_or_matmul(node) || node->op == ULNA_OP_ATTENTION)
            return true;
        for (size_t i = 0; node->op != ULNA_OP_SHAPE && i < node->output_count; i++)
            if (feeds_conv_or_matmul(node->outputs[i], budget))
                return true;
    }
    return false;
}

bool ulna_feeds_conv_or_matmul(const ulna_tensor *x) {
    return feeds_conv_or_matmul(x, &(int){MAX_NODES});
}
