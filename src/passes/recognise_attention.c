/* Recognises softmax(q k' + mask) v, with its scalings and transposes. */
#include <math.h>

#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/match.h"
#include "passes/support/order.h"

#define RANK 4
#define LONGEST_CHAIN 6
/* Adding this to a score gives the same as putting it in the score's place. */
#define SWAMPING_VALUE (-1e18)

/* Scores */

/* `scale` times a tensor, which a SELECT may give for the scores that it replaces. */
typedef struct mask_term {
    const ulna_node *node;
    size_t scores_slot;
    double scale;
} mask_term;

typedef struct scores {
    const ulna_node *product;
    double scale;
    mask_term terms[LONGEST_CHAIN];
    int term_count;
} scores;

static bool is_plain_matmul(const ulna_node *node) {
    return node && node->op == ULNA_OP_MATMUL && !node->inputs[2] &&
           ulna_dynamic_range_of(node) == ULNA_DYNAMIC_NONE && ulna_is_float(node->outputs[0]) &&
           ulna_same_encoding(node->inputs[0], node->outputs[0]) &&
           ulna_same_encoding(node->inputs[1], node->outputs[0]) && !node->inputs[1]->is_constant;
}

static bool is_masking_select(const ulna_node *node, size_t scores_slot, double scale) {
    double fill = 0;
    return node->op == ULNA_OP_SELECT && ulna_tensor_scalar(node->inputs[3 - scores_slot], &fill) &&
           scale > 0 && fill * scale <= SWAMPING_VALUE;
}

/* Follows the tensor that a softmax reads back to the product of queries and keys. */
static bool trace_scores(const ulna_tensor *tensor, scores *s, int depth) {
    const ulna_node *node = ulna_private_producer(tensor);
    if (is_plain_matmul(node)) {
        s->product = node;
        return true;
    }
    if (!node || depth == LONGEST_CHAIN || !ulna_is_float(tensor))
        return false;
    ulna_affine step;
    if (ulna_match_affine(node, &step) && step.shift == 0) {
        s->scale *= step.scale;
        return trace_scores(step.x, s, depth + 1);
    }
    bool selects = node->op == ULNA_OP_SELECT;
    if (!selects && !ulna_is_binary(node, ULNA_BINARY_ADD))
        return false;
    for (size_t slot = selects ? 1 : 0; slot < node->input_count; slot++) {
        scores inner = *s;
        inner.terms[inner.term_count++] = (mask_term){node, slot, s->scale};
        /* A SELECT would also replace any mask that was added before it. */
        if ((!selects || is_masking_select(node, slot, s->scale)) &&
            trace_scores(node->inputs[slot], &inner, depth + 1) &&
            (!selects || inner.term_count == s->term_count + 1)) {
            *s = inner;
            return true;
        }
    }
    return false;
}

/* An open dimension of a mask is taken to be 1 or that of the scores, if that is open too. A run
 * in which it is neither fails with a message. */
static bool masks_fit(const scores *s) {
    const ulna_tensor *product = s->product->outputs[0];
    for (int i = 0; i < s->term_count; i++) {
        const ulna_node *node = s->terms[i].node;
        for (size_t slot = 0; slot < node->input_count; slot++) {
            const ulna_tensor *mask = node->inputs[slot];
            bool is_condition = node->op == ULNA_OP_SELECT && slot == 0;
            int missing = product->shape.rank - mask->shape.rank;
            if (mask->shape.rank == ULNA_UNKNOWN || missing < 0 ||
                (!is_condition && !ulna_same_encoding(mask, product)))
                return false;
            for (int axis = 0; axis < mask->shape.rank; axis++)
                if (mask->shape.dims[axis] != 1 && product->shape.dims[axis + missing] == 1)
                    return false;
        }
    }
    return true;
}

static ulna_tensor *build_term(ulna_builder *b, const mask_term *term) {
    const ulna_node *node = term->node;
    ulna_type type = node->outputs[0]->type;
    ulna_tensor *mask = NULL;
    if (node->op == ULNA_OP_SELECT) {
        ulna_tensor *inputs[] = {node->inputs[0], node->inputs[1], node->inputs[2]};
        inputs[term->scores_slot] = ulna_build_scalar(b, type, 0);
        mask = ULNA_BUILD(b, ULNA_OP_SELECT, NULL, inputs[0], inputs[1], inputs[2]);
    } else {
        mask = node->inputs[1 - term->scores_slot];
    }
    if (term->scale == 1)
        return mask;
    return ulna_build_binary(b, ULNA_BINARY_MUL, mask, ulna_build_scalar(b, type, term->scale));
}

static ulna_tensor *build_mask(ulna_builder *b, const scores *s) {
    ulna_tensor *mask = NULL;
    for (int i = s->term_count - 1; i >= 0; i--) {
        ulna_tensor *term = build_term(b, &s->terms[i]);
        mask = mask ? ulna_build_binary(b, ULNA_BINARY_ADD, mask, term) : term;
    }
    return mask;
}

/* The softmax behind a tensor, which may have passed a guard that turns its NaNs into zeros.
 * Those come from rows that are all masked, for which ATTENTION gives zeros by itself. */
static const ulna_node *softmax_behind(const ulna_tensor *tensor) {
    const ulna_node *guard = ulna_privately_made_by(tensor, ULNA_OP_SELECT);
    if (!guard)
        return ulna_privately_made_by(tensor, ULNA_OP_SOFTMAX);
    const ulna_node *test = ulna_private_producer(guard->inputs[0]);
    const ulna_tensor *weights = guard->inputs[2];
    bool is_guard = ulna_is_unary(test, ULNA_UNARY_IS_NAN) && test->inputs[0] == weights &&
                    weights->use_count == 2 && weights->output_count == 0 &&
                    ulna_fits_within(guard->inputs[1], weights) &&
                    ulna_is_filled_with(guard->inputs[1], 0);
    return is_guard ? ulna_made_by(weights, ULNA_OP_SOFTMAX) : NULL;
}

/* Queries, keys and values */

/* An operand, as [..., tokens, depth], is `source` transposed by `order`. */
typedef struct operand {
    ulna_tensor *source;
    ulna_order order;
} operand;

/* Takes in the transposes that made an operand, and its scalings too if `scale` is given. */
static operand trace_operand(ulna_tensor *tensor, bool is_transposed, double *scale) {
    int rank = tensor->shape.rank;
    operand o = {tensor,
                 is_transposed ? ulna_order_swap(rank, rank - 2) : ulna_order_identity(rank)};
    for (int depth = 0; depth < LONGEST_CHAIN; depth++) {
        const ulna_node *node = o.source->producer;
        ulna_order order;
        ulna_affine step;
        if (ulna_match_transpose(node, &order)) {
            o = (operand){node->inputs[0], ulna_order_compose(order, o.order)};
        } else if (scale && ulna_match_affine(node, &step) && step.shift == 0) {
            *scale *= step.scale;
            o.source = step.x;
        } else {
            break;
        }
    }
    return o;
}

/* Matches a tensor that is one index of the first axis of another, and gives that other. */
static const ulna_tensor *picked_from(const ulna_tensor *tensor, int64_t *index) {
    const ulna_node *node = tensor->producer;
    ulna_list list;
    if (ulna_made_by(tensor, ULNA_OP_GATHER)) {
        bool picks = ((const ulna_gather_attrs *)node->attrs)->axis == 0 &&
                     ulna_is_movement(node) && node->inputs[1]->shape.rank == 0 &&
                     ulna_read_list(node->inputs[1], &list);
        *index = picks ? list.at[0] : 0;
        return picks ? node->inputs[0] : NULL;
    }
    uint32_t axes = 0;
    if (!ulna_made_by(tensor, ULNA_OP_SQUEEZE) ||
        !ulna_read_axes(node->inputs[1], node->inputs[0]->shape.rank, &axes) || axes != 1)
        return NULL;
    const ulna_tensor *part = node->inputs[0];
    node = part->producer;
    if (ulna_made_by(part, ULNA_OP_SLICE)) {
        bool picks = node->inputs[3] && ulna_is_filled_with(node->inputs[3], 0) &&
                     (!node->inputs[4] || ulna_is_filled_with(node->inputs[4], 1)) &&
                     ulna_read_list(node->inputs[1], &list) && list.count == 1 && list.at[0] >= 0;
        *index = picks ? list.at[0] : 0;
        return picks ? node->inputs[0] : NULL;
    }
    if (!ulna_made_by(part, ULNA_OP_SPLIT) || !ulna_is_filled_with(node->inputs[1], 0) ||
        node->output_count > 3)
        return NULL;
    for (*index = 0; node->outputs[*index] != part; ++*index)
        if (node->outputs[*index]->shape.dims[0] != 1)
            return NULL;
    return node->inputs[0];
}

/* One projection often makes all three operands, which are transposed together and then picked
 * apart. Picking them from the projection itself saves that transpose. */
static operand unpack(ulna_rewriter *r, operand o) {
    int64_t index = 0;
    const ulna_tensor *packed = picked_from(o.source, &index);
    ulna_order order;
    if (!packed || !ulna_match_transpose(packed->producer, &order))
        return o;
    ulna_tensor *source = ULNA_BUILD(
        &r->b, ULNA_OP_GATHER, &(ulna_gather_attrs){.axis = order.axes[0]},
        packed->producer->inputs[0], ulna_build_scalar(&r->b, ULNA_INT64, (double)index));
    return (operand){source, ulna_order_compose(ulna_order_without(order, 1), o.order)};
}

static bool swaps_heads_and_tokens(ulna_order order) {
    return order.rank >= 3 && ulna_order_equal(order, ulna_order_swap(order.rank, order.rank - 3));
}

/* The axes that a tensor of lower rank lacks. */
static ulna_tensor *leading_axes(ulna_rewriter *r, int rank) {
    return ulna_build_order(r, ulna_order_identity(RANK - rank));
}

static ulna_tensor *build_operand(ulna_rewriter *r, operand o, int32_t *tokens_first) {
    o = unpack(r, o);
    *tokens_first = swaps_heads_and_tokens(o.order);
    ulna_tensor *tensor = *tokens_first ? o.source : ulna_build_transpose(r, o.source, o.order);
    if (o.order.rank == RANK)
        return tensor;
    return ULNA_BUILD(&r->b, ULNA_OP_UNSQUEEZE, NULL, tensor, leading_axes(r, o.order.rank));
}

/* Products broadcast their leading axes, which ATTENTION does only from a single head. */
static bool heads_agree(const ulna_rewriter *r, const ulna_tensor *q, const ulna_tensor *k,
                        const ulna_tensor *v) {
    int rank = q->shape.rank;
    if (rank < 2 || rank > RANK || k->shape.rank != rank || v->shape.rank != rank)
        return false;
    for (int axis = 0; axis < rank - 2; axis++) {
        ulna_extent size = ulna_dimension(r, k, axis);
        bool is_shared = axis == rank - 3 && ulna_extent_is(size, 1);
        if (!ulna_extent_equal(size, ulna_dimension(r, v, axis)) ||
            !(is_shared || ulna_extent_equal(size, ulna_dimension(r, q, axis))))
            return false;
    }
    return true;
}

static bool build_attention(ulna_rewriter *r, ulna_node *node, scores *s) {
    const ulna_matmul_attrs *first = s->product->attrs;
    const ulna_matmul_attrs *second = node->attrs;
    operand operands[] = {
        trace_operand(s->product->inputs[0], first->transpose_a, &s->scale),
        trace_operand(s->product->inputs[1], !first->transpose_b, &s->scale),
        trace_operand(node->inputs[1], second->transpose_b, NULL),
    };
    ulna_attention_attrs attrs = {.scale = (float)s->scale};
    if (!isnormal(attrs.scale))
        return false;
    ulna_tensor *inputs[4];
    for (int i = 0; i < 3; i++)
        inputs[i] = build_operand(r, operands[i], &attrs.tokens_first[i]);
    inputs[3] = build_mask(&r->b, s);

    int rank = node->outputs[0]->shape.rank;
    ulna_node *reader = ulna_tensor_sole_user(node->outputs[0]);
    ulna_order order;
    attrs.tokens_first[3] = ulna_match_transpose(reader, &order) && swaps_heads_and_tokens(order);
    ulna_node *last = attrs.tokens_first[3] ? reader : node;
    if (rank == RANK)
        return ulna_replace_node(r, last, ULNA_OP_ATTENTION, &attrs, inputs, ULNA_COUNT_OF(inputs));
    ulna_tensor *y =
        ULNA_BUILD(&r->b, ULNA_OP_ATTENTION, &attrs, inputs[0], inputs[1], inputs[2], inputs[3]);
    return ULNA_REPLACE(r, last, ULNA_OP_SQUEEZE, NULL, y, leading_axes(r, rank));
}

bool ulna_recognise_attention(ulna_rewriter *r, ulna_node *node) {
    if (!is_plain_matmul(node) || ((const ulna_matmul_attrs *)node->attrs)->transpose_a)
        return false;
    const ulna_node *softmax = softmax_behind(node->inputs[0]);
    if (!softmax || !ulna_same_encoding(softmax->inputs[0], node->outputs[0]))
        return false;
    const ulna_softmax_attrs *attrs = softmax->attrs;
    int rank = node->inputs[0]->shape.rank;
    scores s = {.scale = attrs->beta};
    return !attrs->log && ulna_axis_index(attrs->axis, rank) == rank - 1 &&
           trace_scores(softmax->inputs[0], &s, 0) &&
           ulna_same_encoding(s.product->outputs[0], node->outputs[0]) &&
           heads_agree(r, s.product->inputs[0], s.product->inputs[1], node->inputs[1]) &&
           masks_fit(&s) && build_attention(r, node, &s);
}
