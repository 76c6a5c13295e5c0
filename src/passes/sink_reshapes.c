/* Moves the reshapes around a convolution or matmul to after its bias, activation and residual.
 * There they tend to cancel, and the back end finds the nodes of the epilogue next to each
 * other. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"

/* The most elementwise nodes that are looked through for the convolution or matmul: a bias, a
 * scale, a residual and an activation. */
#define MAX_EPILOGUE_NODES 4

static bool follows_conv_or_matmul(const ulna_tensor *tensor, int depth_left) {
    const ulna_node *node = ulna_single_use_producer(tensor);
    for (size_t i = 0; depth_left > 0 && ulna_is_unary_or_binary(node) && i < node->input_count;
         i++)
        if (follows_conv_or_matmul(node->inputs[i], depth_left - 1))
            return true;
    return ulna_is_conv_or_matmul(node);
}

/* What a tensor was reshaped from, or NULL. */
static ulna_tensor *before_reshape(const ulna_tensor *tensor) {
    ulna_tensor *x = ulna_is_reshape(tensor->producer) ? tensor->producer->inputs[0] : NULL;
    return x && x->shape.rank > 0 && tensor->shape.rank > 0 ? x : NULL;
}

static bool have_same_rows(const ulna_tensor *a, const ulna_tensor *b) {
    int64_t length = ulna_shape_last(&a->shape);
    return length > 0 && length == ulna_shape_last(&b->shape);
}

/* Replaces a node by the same operator on `inputs`, whose result has the dimensions `made`, and
 * then a reshape. */
static bool reshape_afterwards(ulna_rewriter *r, ulna_node *node, ulna_tensor *const *inputs,
                               const ulna_extents *made) {
    ulna_tensor *y = node->outputs[0];
    ulna_extents wanted = ulna_dimensions(r, y);
    ulna_tensor *target = ulna_build_target(r, made, &wanted);
    if (!target)
        return false;
    ulna_tensor *early = ulna_declare_like(r, y);
    ulna_build_node(&r->b, node->op, node->attrs, inputs, node->input_count, &early, 1);
    return ULNA_REPLACE(r, node, ULNA_OP_RESHAPE, &(ulna_reshape_attrs){true}, early, target);
}

/* With a single matrix of weights, it does not matter how the rows are grouped. */
static bool works_by_rows(const ulna_node *node) {
    return node && node->op == ULNA_OP_MATMUL && node->inputs[0]->shape.rank > 0 &&
           node->inputs[1]->shape.rank == 2 &&
           !((const ulna_matmul_attrs *)node->attrs)->transpose_a;
}

static bool sink_past_matmul(ulna_rewriter *r, ulna_node *node) {
    ulna_tensor *x = before_reshape(node->inputs[0]);
    if (!x || x->shape.rank < 2 || !have_same_rows(x, node->inputs[0]))
        return false;
    ulna_extents made = ulna_dimensions(r, x);
    made.at[made.count - 1] = ulna_dimension_from_end(r, node->outputs[0], 1);
    return reshape_afterwards(r, node, (ulna_tensor *[]){x, node->inputs[1], node->inputs[2]},
                              &made);
}

/* A reshape that splits dynamic dimensions needs its computed operand, and cannot sink. It moves
 * ahead of the matmul instead, where it usually cancels the reshape that merged them. */
static bool hoist_above_matmul(ulna_rewriter *r, ulna_node *node) {
    const ulna_node *matmul = ulna_single_use_producer(node->inputs[0]);
    ulna_tensor *target = node->inputs[1];
    ulna_extents sizes;
    if (target->is_constant || !works_by_rows(matmul) || matmul->inputs[0]->quant.count > 1 ||
        !have_same_rows(node->inputs[0], node->outputs[0]) || !ulna_elements(r, target, &sizes))
        return false;
    int64_t depth = ulna_shape_last(&matmul->inputs[0]->shape);
    for (int i = 0; i < sizes.count; i++)
        if (depth <= 0 || !sizes.at[i].is_traced || sizes.at[i].factor == 0)
            return false;
    /* A computed 0 could copy the one axis that the matmul changes. */
    const ulna_tensor *x = node->inputs[0];
    int last = x->shape.rank - 1;
    if (((const ulna_reshape_attrs *)node->attrs)->zero_copies && last < sizes.count - 1 &&
        !ulna_extent_zero_implies(sizes.at[last], ulna_dimension_span(r, x, 0, last)))
        return false;
    ulna_builder *b = &r->b;
    ulna_tensor *leading = slice_axes(b, cast(b, target, ULNA_INT64), NULL, ULNA_INTEGERS(b, 0),
                                      ULNA_INTEGERS(b, -1), NULL);
    target = CONCAT(b, 0, leading, ULNA_INTEGERS(b, depth));
    ulna_tensor *rows = ULNA_BUILD(b, ULNA_OP_RESHAPE, node->attrs, matmul->inputs[0], target);
    b->name = matmul->name;
    return ULNA_REPLACE(r, node, ULNA_OP_MATMUL, matmul->attrs, rows, matmul->inputs[1],
                        matmul->inputs[2]);
}

/* The operand that does to `x` what `operand` does to its reshaped form, or NULL. */
static ulna_tensor *operand_for(ulna_rewriter *r, const ulna_tensor *x, const ulna_tensor *reshaped,
                                ulna_tensor *operand) {
    int64_t count = ulna_shape_count(&operand->shape);
    bool is_row = have_same_rows(x, reshaped) && count == ulna_shape_last(&operand->shape);
    if (ulna_broadcasts_into(operand, reshaped) && (count == 1 || is_row))
        return operand->shape.rank <= x->shape.rank
                   ? operand
                   : reshape(&r->b, operand, ULNA_INTEGERS(&r->b, -1));
    if (!ulna_same_dimensions(r, operand, reshaped) ||
        follows_conv_or_matmul(operand, MAX_EPILOGUE_NODES))
        return NULL;
    ulna_extents wanted = ulna_dimensions(r, x);
    return ulna_build_reshape(r, operand, &wanted);
}

static bool sink_past_elementwise(ulna_rewriter *r, ulna_node *node, size_t slot) {
    ulna_tensor *x = before_reshape(node->inputs[slot]);
    if (!x || !ulna_single_use_producer(node->inputs[slot]) ||
        !follows_conv_or_matmul(x, MAX_EPILOGUE_NODES))
        return false;
    /* Asked first, since nothing may be built for a rewrite that is then given up. */
    ulna_extents made = ulna_dimensions(r, x);
    ulna_extents wanted = ulna_dimensions(r, node->outputs[0]);
    if (!ulna_can_reshape(&made, &wanted))
        return false;
    if (node->op == ULNA_OP_UNARY)
        return reshape_afterwards(r, node, &x, &made);
    ulna_tensor *other = node->inputs[slot == 0 ? 1 : 0];
    other = other->quant.count > 1 ? NULL : operand_for(r, x, node->inputs[slot], other);
    ulna_tensor *inputs[] = {slot == 0 ? x : other, slot == 0 ? other : x};
    return other && reshape_afterwards(r, node, inputs, &made);
}

bool ulna_sink_reshape(ulna_rewriter *r, ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    if (y->shape.rank < 1 || y->quant.count > 1)
        return false;
    if (works_by_rows(node))
        return sink_past_matmul(r, node);
    if (node->op == ULNA_OP_RESHAPE)
        return hoist_above_matmul(r, node);
    for (size_t slot = 0; ulna_is_unary_or_binary(node) && slot < node->input_count; slot++)
        if (sink_past_elementwise(r, node, slot))
            return true;
    return false;
}
