/* Removes operators that change nothing, alone or in pairs. */
#include <math.h>

#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/slices.h"
#include "passes/support/values.h"

static bool resizes_nothing(const ulna_rewriter *r, const ulna_node *node) {
    const ulna_resize_attrs *attrs = node->attrs;
    if (attrs->coordinates == ULNA_COORDINATES_CROP ||
        attrs->coordinates == ULNA_COORDINATES_PIXEL_CENTER)
        return false;
    if (node->inputs[2] && !ulna_is_filled_with(node->inputs[2], 1))
        return false;
    return !node->inputs[1] || ulna_same_dimensions(r, node->inputs[0], node->outputs[0]);
}

/* Does the clamp let through everything that its type can hold? */
static bool clamps_nothing(const ulna_node *node) {
    const ulna_unary_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0];
    if (x->quant.count != 1 || x->quant.scales[0] < 0)
        return attrs->alpha == -INFINITY && attrs->beta == INFINITY;
    /* A bound that is within half an LSB of the type's limit rounds to that limit. */
    const double under_half_lsb = 0.49;
    double scale = x->quant.scales[0];
    double zero = x->quant.zero_points[0];
    return attrs->alpha / scale + zero < (double)ulna_type_min(x->type) + under_half_lsb &&
           attrs->beta / scale + zero > (double)ulna_type_max(x->type) - under_half_lsb;
}

/* Adding zero can only turn a -0 into +0, which the sum in a convolution or matmul may do too. */
static bool can_drop_added_zero(const ulna_node *node, const ulna_tensor *x) {
    return ulna_is_conv_or_matmul(x->producer) || ulna_zero_sign_is_unread(node->outputs[0]);
}

static bool is_identity(const ulna_rewriter *r, const ulna_node *node) {
    const ulna_unary_attrs *unary = node->attrs;
    switch (node->op) {
    case ULNA_OP_CONVERT:
    case ULNA_OP_CAST:
    case ULNA_OP_BITCAST:
    case ULNA_OP_SPLIT: /* into one part */
        return true;
    case ULNA_OP_RESHAPE:
    case ULNA_OP_SQUEEZE:
    case ULNA_OP_UNSQUEEZE:
    case ULNA_OP_BROADCAST:
        return ulna_same_dimensions(r, node->inputs[0], node->outputs[0]);
    case ULNA_OP_CONCAT:
        return node->input_count == 1;
    case ULNA_OP_SLICE:
        return ulna_sliced_axes(node) == 0;
    case ULNA_OP_PAD:
        return ulna_is_filled_with(node->inputs[1], 0);
    case ULNA_OP_TILE:
        return ulna_is_filled_with(node->inputs[1], 1);
    case ULNA_OP_RESIZE:
        return resizes_nothing(r, node);
    case ULNA_OP_UNARY:
        if (unary->kind == ULNA_UNARY_CLAMP)
            return clamps_nothing(node);
        return unary->kind == ULNA_UNARY_LINEAR && unary->alpha == 1 && unary->beta == 0 &&
               can_drop_added_zero(node, node->inputs[0]);
    default:
        return false;
    }
}

/* Is input `slot` a constant that leaves the other input as it is? */
static bool is_neutral(const ulna_node *node, size_t slot) {
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    const ulna_tensor *constant = node->inputs[slot];
    const ulna_tensor *x = node->inputs[1 - slot];
    bool adds = kind == ULNA_BINARY_ADD || (slot == 1 && kind == ULNA_BINARY_SUB);
    bool scales = kind == ULNA_BINARY_MUL ||
                  (slot == 1 && (kind == ULNA_BINARY_DIV || kind == ULNA_BINARY_POW));
    return (adds || scales) && ulna_same_encoding(x, node->outputs[0]) &&
           ulna_broadcasts_into(constant, x) && ulna_is_filled_with(constant, scales ? 1 : 0) &&
           (scales || can_drop_added_zero(node, x));
}

/* Is input `slot` made by a BROADCAST that the node's own broadcasting would do anyway? */
static bool is_broadcast_redundant(const ulna_rewriter *r, const ulna_node *node, size_t slot) {
    const ulna_tensor *expanded = node->inputs[slot];
    if (!ulna_made_by(expanded, ULNA_OP_BROADCAST))
        return false;
    const ulna_tensor *source = expanded->producer->inputs[0];
    const ulna_tensor *other = node->inputs[1 - slot];
    int rank = expanded->shape.rank;
    if (rank == ULNA_UNKNOWN || source->shape.rank == ULNA_UNKNOWN ||
        other->shape.rank == ULNA_UNKNOWN ||
        (source->shape.rank < rank && other->shape.rank < rank))
        return false;
    for (int axis = 1; axis <= rank; axis++) {
        ulna_extent size = ulna_dimension_from_end(r, expanded, axis);
        if (!ulna_extent_equal(size, ulna_dimension_from_end(r, source, axis)) &&
            !ulna_extent_equal(size, ulna_dimension_from_end(r, other, axis)))
            return false;
    }
    return true;
}

static bool simplify_binary(ulna_rewriter *r, ulna_node *node) {
    for (size_t slot = 0; slot < 2; slot++) {
        if (is_neutral(node, slot))
            return ulna_bypass(r, node, node->inputs[1 - slot]);
        if (is_broadcast_redundant(r, node, slot))
            return ulna_replace_input(r, node, slot, node->inputs[slot]->producer->inputs[0]);
    }
    return false;
}

/* A SELECT whose condition is the same everywhere. */
static bool simplify_select(ulna_rewriter *r, ulna_node *node) {
    for (size_t slot = 1; slot <= 2; slot++) {
        ulna_tensor *x = node->inputs[slot];
        if (ulna_same_encoding(x, node->outputs[0]) && ulna_broadcasts_into(node->inputs[0], x) &&
            ulna_broadcasts_into(node->inputs[3 - slot], x) &&
            ulna_is_filled_with(node->inputs[0], slot == 1))
            return ulna_bypass(r, node, x);
    }
    return false;
}

/* Does a CAST or CONVERT only widen unquantized numbers, so that the next one may read its input
 * instead? */
static bool is_lossless(const ulna_node *node) {
    const ulna_tensor *x = node->inputs[0];
    const ulna_tensor *y = node->outputs[0];
    if (x->quant.count > 0 || y->quant.count > 0)
        return false;
    if (ulna_is_float(x) && ulna_is_float(y))
        return ulna_type_bits(x->type) < ulna_type_bits(y->type);
    return x->type == ULNA_INT32 && y->type == ULNA_INT64;
}

static bool merge_casts(ulna_rewriter *r, ulna_node *node) {
    const ulna_node *first = ulna_made_by(node->inputs[0], node->op);
    if (!first)
        return false;
    bool merges = node->op == ULNA_OP_BITCAST ? ulna_type_bits(first->inputs[0]->type) ==
                                                    ulna_type_bits(first->outputs[0]->type)
                                              : is_lossless(first);
    return merges && ulna_replace_input(r, node, 0, first->inputs[0]);
}

bool ulna_remove_identity(ulna_rewriter *r, ulna_node *node) {
    if (node->input_count == 0 || node->output_count != 1 || !node->inputs[0])
        return false;
    if (is_identity(r, node) && ulna_same_encoding(node->inputs[0], node->outputs[0]))
        return ulna_bypass(r, node, node->inputs[0]);
    if (node->op == ULNA_OP_BITCAST || ulna_is_conversion(node))
        return merge_casts(r, node);
    if (node->op == ULNA_OP_SELECT)
        return simplify_select(r, node);
    return node->op == ULNA_OP_BINARY && simplify_binary(r, node);
}
