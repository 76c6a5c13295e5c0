/* The tail of a token graph is the nodes that lead only to its logits, and compute each token's row
 * from that token's rows alone. It reaches back to the last attention. */
#include "passes/decoder/stages.h"
#include "passes/support/extents.h"

/* The axis of the tokens, if that is the first to be longer than 1, and the only dynamic one. */
static int row_axis(const ulna_rewriter *r, const ulna_tensor *x) {
    const ulna_tensor *tokens = r->b.graph->inputs[ULNA_DECODER_TOKENS].tensor;
    int axis = 0;
    while (axis < x->shape.rank && x->shape.dims[axis] == 1)
        axis++;
    if (axis >= x->shape.rank || x->shape.dims[axis] != ULNA_UNKNOWN || x->quant.count > 1 ||
        ulna_shape_span(&x->shape, axis + 1, x->shape.rank) <= 0)
        return ULNA_UNKNOWN;
    return ulna_extent_equal(ulna_dimension(r, x, axis), ulna_dimension(r, tokens, 0))
               ? axis
               : ULNA_UNKNOWN;
}

/* `axis` is the row axis of its first output. */
static bool keeps_rows_apart(const ulna_node *node, int axis) {
    const int rank = node->outputs[0]->shape.rank;
    switch (node->op) {
    case ULNA_OP_MATMUL:
        return node->inputs[1]->is_constant && ulna_dynamic_range_of(node) != ULNA_DYNAMIC_TENSOR;
    case ULNA_OP_NORMALIZE:
        return ulna_axis_index(((const ulna_normalize_attrs *)node->attrs)->first_axis, rank) >
               axis;
    case ULNA_OP_SOFTMAX:
        return ulna_axis_index(((const ulna_softmax_attrs *)node->attrs)->axis, rank) > axis;
    case ULNA_OP_UNARY:
    case ULNA_OP_BINARY:
    case ULNA_OP_SELECT:
    case ULNA_OP_CAST:
    case ULNA_OP_CONVERT:
    case ULNA_OP_SPLIT:
    case ULNA_OP_SLICE:
        return true;
    default:
        return ulna_is_reshape(node);
    }
}

static bool belongs_to_tail(const ulna_rewriter *r, const ulna_node *node, const bool *is_in_tail) {
    for (size_t i = 0; i < node->output_count; i++) {
        if (row_axis(r, node->outputs[i]) == ULNA_UNKNOWN)
            return false;
        ULNA_FOR_EACH_USE (use, node->outputs[i])
            if (!is_in_tail[use->node->id])
                return false;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *x = node->inputs[i];
        if (x && !x->is_constant && row_axis(r, x) == ULNA_UNKNOWN)
            return false;
    }
    return node->output_count > 0 && keeps_rows_apart(node, row_axis(r, node->outputs[0]));
}

static ulna_tensor *wanted_rows_of(ulna_rewriter *r, ulna_tensor *x, ulna_tensor *first_row) {
    return slice_between(&r->b, x, row_axis(r, x), first_row, ULNA_INTEGERS(&r->b, INT64_MAX));
}

/* The target must fit any number of rows, also none. */
static void open_target(ulna_rewriter *r, ulna_node *node) {
    const ulna_shape *shape = &node->outputs[0]->shape;
    ulna_tensor *target = ulna_build_integers(&r->b, shape->dims, (size_t)shape->rank);
    if (target)
        ulna_node_set_input(node, 1, target);
}

void ulna_keep_wanted_rows(ulna_rewriter *r) {
    ulna_builder *b = &r->b;
    const ulna_graph *graph = b->graph;
    bool *is_in_tail = ulna_scratch(r, graph->next_node_id, sizeof(bool));
    ulna_tensor **cut = ulna_scratch(r, graph->tensor_count, sizeof(ulna_tensor *));
    if (b->status != ULNA_OK || graph->output_count == 0)
        return;
    const size_t node_count = graph->next_node_id;
    for (const ulna_node *node = graph->last_node; node; node = node->previous)
        is_in_tail[node->id] = belongs_to_tail(r, node, is_in_tail);

    b->name = "wanted_rows";
    ulna_tensor *first_row = ulna_token_input(b, ULNA_DECODER_FIRST_WANTED_ROW);
    for (ulna_node *node = graph->first_node; node; node = node->next) {
        if (node->id >= node_count || !is_in_tail[node->id])
            continue;
        b->before = node;
        for (size_t i = 0; i < node->input_count; i++) {
            ulna_tensor *x = node->inputs[i];
            if (!x || x->is_constant || (x->producer && is_in_tail[x->producer->id]))
                continue;
            cut[x->id] = cut[x->id] ? cut[x->id] : wanted_rows_of(r, x, first_row);
            if (b->status != ULNA_OK)
                return;
            ulna_node_set_input(node, i, cut[x->id]);
        }
        if (node->op == ULNA_OP_RESHAPE)
            open_target(r, node);
    }
}
