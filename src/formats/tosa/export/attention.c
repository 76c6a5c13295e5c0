/* ATTENTION, spelled out. TOSA has no operator for it, so the masks are computed in full. */
#include "ops/matrix/attention.h"

#include <math.h>

#include "formats/tosa/export/lowering.h"

static const int32_t swap_heads[] = {0, 2, 1, 3};

static tosa_value heads_of(tosa_program *p, const ulna_node *node, int operand) {
    const ulna_attention_attrs *attrs = node->attrs;
    tosa_value x = ulna_tosa_real(p, node->inputs[operand]);
    return attrs->tokens_first[operand] ? ulna_tosa_transpose(p, x, swap_heads) : x;
}

/* The heads of `x` that share one of `shared` get an axis of their own, across which that
 * broadcasts. */
static tosa_value multiply_heads(tosa_program *p, tosa_value x, tosa_value shared) {
    ulna_shape wide = x.shape;
    wide.dims[1] = ulna_max(wide.dims[1], shared.shape.dims[1]);
    x = ulna_tosa_tile(p, x, wide);
    const int64_t *a = x.shape.dims, *b = shared.shape.dims;
    tosa_value y =
        ulna_tosa_matmul(p, ulna_tosa_reshape(p, x, TOSA_DIMS(a[0], b[1], a[1] / b[1], a[2], a[3])),
                         ulna_tosa_reshape(p, shared, TOSA_DIMS(b[0], b[1], 1, b[2], b[3])), 0, 0);
    return ulna_tosa_reshape(p, y, TOSA_DIMS(ulna_max(a[0], b[0]), a[1], a[2], b[3]));
}

static tosa_value real_number(tosa_program *p, double number) {
    return ulna_tosa_number(p, TOSA_FP32, number);
}

/* Which keys are seen */

/* 0, 1, 2... along the one long axis of a shape. */
static tosa_value indices(tosa_program *p, ulna_shape shape) {
    ulna_value view;
    tosa_value y = ulna_tosa_constant(p, TOSA_INT32, shape, &view);
    for (int64_t i = 0; i < ulna_shape_count(&view.shape); i++)
        ulna_value_set_integer(&view, i, i);
    return y;
}

/* `so_far` may be empty. */
static tosa_value both(tosa_program *p, tosa_value so_far, tosa_value condition) {
    return so_far.type ? ulna_tosa_binary(p, TOSA_LOGICAL_AND, so_far, condition) : condition;
}

/* Empty if all keys are seen. */
static tosa_value visibility(tosa_program *p, const ulna_node *node, const ulna_shape *scores) {
    const ulna_attention_attrs *attrs = node->attrs;
    const int64_t queries = scores->dims[ULNA_SCORE_QUERIES], keys = scores->dims[ULNA_SCORE_KEYS];
    tosa_value in[ULNA_ATTENTION_INPUTS] = {0};
    for (int i = ULNA_ATTENTION_MASK; i < ULNA_ATTENTION_INPUTS; i++)
        if (node->inputs[i])
            in[i] = ulna_tosa_stored(p, node->inputs[i]);
    const tosa_value key = indices(p, TOSA_DIMS(keys)), count = in[ULNA_ATTENTION_KEY_COUNT];
    tosa_value is_seen = in[ULNA_ATTENTION_MASK];
    if (count.type)
        is_seen = both(p, is_seen, ulna_tosa_binary(p, TOSA_GREATER, count, key));
    if (in[ULNA_ATTENTION_FIRST_KEY].type)
        is_seen = both(p, is_seen,
                       ulna_tosa_binary(p, TOSA_GREATER_EQUAL, key, in[ULNA_ATTENTION_FIRST_KEY]));
    if (!attrs->window && !ulna_window_ahead(attrs))
        return is_seen;

    tosa_value position = indices(p, TOSA_DIMS(queries, 1));
    if (in[ULNA_ATTENTION_OFFSET].type)
        position = ulna_tosa_binary(p, TOSA_ADD, position, in[ULNA_ATTENTION_OFFSET]);
    if (attrs->bottom_right)
        position =
            ulna_tosa_binary(p, TOSA_ADD, ulna_tosa_with(p, TOSA_SUB, position, (double)queries),
                             count.type ? count : ulna_tosa_number(p, TOSA_INT32, (double)keys));
    const tosa_value behind = ulna_tosa_binary(p, TOSA_SUB, position, key);
    if (attrs->window) {
        const tosa_value window = ulna_tosa_number(p, TOSA_INT32, attrs->window);
        is_seen = both(p, is_seen, ulna_tosa_binary(p, TOSA_GREATER, window, behind));
    }
    if (ulna_window_ahead(attrs))
        is_seen =
            both(p, is_seen, ulna_tosa_with(p, TOSA_GREATER, behind, -ulna_window_ahead(attrs)));
    return is_seen;
}

/* Scores and weights. `bias` and `is_seen` may be empty. */

static tosa_value biased(tosa_program *p, tosa_value x, tosa_value bias) {
    return bias.type ? ulna_tosa_binary(p, TOSA_ADD, x, bias) : x;
}

static tosa_value hidden_scores(tosa_program *p, const ulna_attention_attrs *attrs,
                                tosa_value scores, tosa_value bias) {
    const tosa_value fill =
        real_number(p, attrs->masking == ULNA_MASKING_OMIT ? -INFINITY : attrs->fill);
    if (attrs->masking == ULNA_MASKING_ADD)
        return ulna_tosa_binary(p, TOSA_ADD, scores, biased(p, fill, bias));
    return attrs->masking == ULNA_MASKING_REPLACE ? biased(p, fill, bias) : fill;
}

static tosa_value final_scores(tosa_program *p, const ulna_attention_attrs *attrs,
                               tosa_value scores, tosa_value bias, tosa_value is_seen) {
    scores = ulna_tosa_with(p, TOSA_MUL, scores, attrs->scale);
    if (attrs->softcap != 0) {
        scores = ulna_tosa_with(p, TOSA_MUL, scores, 1.0 / attrs->softcap);
        scores = ulna_tosa_with(p, TOSA_MUL, ulna_tosa_unary(p, TOSA_TANH, scores), attrs->softcap);
    }
    if (!is_seen.type)
        return biased(p, scores, bias);
    return ulna_tosa_select(p, is_seen, biased(p, scores, bias),
                            hidden_scores(p, attrs, scores, bias));
}

static tosa_value is_row_hidden(tosa_program *p, tosa_value x) {
    tosa_value best = ulna_tosa_reduce(p, TOSA_REDUCE_MAX, x, 1U << (x.shape.rank - 1));
    return ulna_tosa_with(p, TOSA_EQUAL, best, -INFINITY);
}

/* The queries that give zeros when hidden keys are omitted. */
static tosa_value has_no_key(tosa_program *p, tosa_value scores, tosa_value bias,
                             tosa_value is_seen) {
    if (!bias.type)
        return is_row_hidden(p, scores);
    bias = is_seen.type ? ulna_tosa_select(p, is_seen, bias, real_number(p, -INFINITY))
                        : ulna_tosa_tile(p, bias, scores.shape);
    return ulna_tosa_binary(p, TOSA_LOGICAL_OR, is_row_hidden(p, scores), is_row_hidden(p, bias));
}

/* A weight of 0 would not keep a hidden NaN or infinity out. So only finite values are multiplied,
 * and an infinity is added for each sign that a query sees. A NaN counts as both. */
static tosa_value mix_seen_values(tosa_program *p, tosa_value weights, tosa_value v,
                                  tosa_value is_seen) {
    const tosa_value zero = real_number(p, 0), one = real_number(p, 1);
    const tosa_value seen =
        ulna_tosa_tile(p, ulna_tosa_select(p, is_seen, one, zero), weights.shape);
    const tosa_value is_within[] = {
        ulna_tosa_binary(p, TOSA_GREATER, real_number(p, INFINITY), v),
        ulna_tosa_with(p, TOSA_GREATER, v, -INFINITY),
    };
    tosa_value y = multiply_heads(
        p, weights, ulna_tosa_select(p, both(p, is_within[0], is_within[1]), v, zero));
    for (int side = 0; side < 2; side++) {
        tosa_value count = multiply_heads(p, seen, ulna_tosa_select(p, is_within[side], zero, one));
        tosa_value infinity = ulna_tosa_select(p, ulna_tosa_with(p, TOSA_GREATER, count, 0),
                                               real_number(p, side ? -INFINITY : INFINITY), zero);
        y = ulna_tosa_binary(p, TOSA_ADD, y, infinity);
    }
    return y;
}

tosa_value ulna_tosa_lower_attention(tosa_program *p, const ulna_node *node) {
    const ulna_attention_attrs *attrs = node->attrs;
    const tosa_value v = heads_of(p, node, ULNA_ATTENTION_VALUE), zero = real_number(p, 0);
    ulna_shape shape = ulna_heads_first(attrs, ULNA_ATTENTION_RESULT, &node->outputs[0]->shape);
    shape.dims[ULNA_SCORE_KEYS] = v.shape.dims[2];
    const tosa_value is_seen = visibility(p, node, &shape);
    const ulna_tensor *bias_input = node->inputs[ULNA_ATTENTION_BIAS];
    const tosa_value bias = bias_input ? ulna_tosa_real(p, bias_input) : (tosa_value){0};
    const tosa_value products =
        multiply_heads(p, heads_of(p, node, ULNA_ATTENTION_QUERY),
                       ulna_tosa_flip(p, heads_of(p, node, ULNA_ATTENTION_KEY)));
    const tosa_value scores =
        final_scores(p, attrs, ulna_tosa_tile(p, products, shape), bias, is_seen);

    tosa_value weights = ulna_tosa_softmax(p, scores, ULNA_SCORE_KEYS, false);
    if (attrs->clearing == ULNA_CLEARING_NAN)
        weights =
            ulna_tosa_select(p, ulna_tosa_binary(p, TOSA_EQUAL, weights, weights), weights, zero);
    if (attrs->clearing == ULNA_CLEARING_HIDDEN && is_seen.type)
        weights = ulna_tosa_select(p, is_seen, weights, zero);
    const bool omits = attrs->masking == ULNA_MASKING_OMIT;
    tosa_value y = omits && is_seen.type ? mix_seen_values(p, weights, v, is_seen)
                                         : multiply_heads(p, weights, v);
    if (omits)
        y = ulna_tosa_select(p, has_no_key(p, scores, bias, is_seen), zero, y);
    if (attrs->tokens_first[ULNA_ATTENTION_RESULT])
        y = ulna_tosa_transpose(p, y, swap_heads);
    return ulna_tosa_store(p, y, node->outputs[0]);
}
