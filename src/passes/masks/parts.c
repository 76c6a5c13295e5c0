/* A key is seen where the mask has one of certain values. That requirement, called a demand, is
 * passed back through the nodes that compute the mask, for as long as it is equivalent to a demand
 * on each of their inputs. A tensor that it cannot be passed through is kept whole, as a leaf, so a
 * failure only loses the optimization. */
#include "passes/masks/parts.h"

#include "graph/match.h"
#include "ops/support/number.h"

enum {
    /* The search's budget, which is several times what Hugging Face's masks take. */
    MAX_VISITS = 1024,
    MAX_DEPTH = 32,
    /* The most nodes between a leaf and its BROADCAST, and the most additions that make up a
     * bias. */
    MAX_CHAIN = 5,
    ALL_AXES = (1U << ULNA_SCORE_RANK) - 1,
};

/* Sums of such constants neither wrap around nor leave an int32. */
#define LARGEST_CONSTANT (1 << 24)

/* The state that is restored when an attempt fails. */
typedef struct progress {
    int bound_count, leaf_count, repeat_count;
    bool has_gained;
} progress;

typedef struct search {
    const ulna_rewriter *r;
    const ulna_node *attention;
    ulna_mask_parts *parts;
    progress done;
    ulna_search_budget budget;
    bool has_fill;
} search;

/* Placements */

int ulna_axis_along(uint32_t axes, int score_axis) {
    return axes >> score_axis & 1 ? __builtin_popcount(axes & ((1U << score_axis) - 1)) : -1;
}

/* Narrows a placement to a tensor that is broadcast to it. False if the tensor has too many
 * axes. */
static bool align(const ulna_tensor *tensor, ulna_mask_placement *place) {
    while (place->axes && __builtin_popcount(place->axes) > tensor->shape.rank)
        place->axes &= place->axes - 1;
    return __builtin_popcount(place->axes) == tensor->shape.rank;
}

static bool runs_along(const ulna_tensor *tensor, uint32_t axes, int score_axis) {
    int axis = ulna_axis_along(axes, score_axis);
    return axis >= 0 && tensor->shape.dims[axis] != 1;
}

/* Moves to the input of a reshape that only adds axes of size 1. */
static bool pass_reshape(const search *s, const ulna_node *node, ulna_mask_placement *place) {
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    int left = x->shape.rank;
    uint32_t kept = 0;
    for (int score_axis = ULNA_SCORE_KEYS; score_axis >= 0; score_axis--) {
        int axis = ulna_axis_along(place->axes, score_axis);
        if (axis < 0)
            continue;
        ulna_extent size = ulna_dimension(s->r, y, axis);
        if (left > 0 && ulna_extent_equal(size, ulna_dimension(s->r, x, left - 1))) {
            kept |= 1U << score_axis;
            left--;
        } else if (!ulna_extent_is(size, 1)) {
            return false;
        }
    }
    place->axes = kept;
    return left == 0;
}

/* Repeated axes */

static ulna_length length_of(const search *s, ulna_tensor *tensor, int axis) {
    return (ulna_length){tensor, false, axis, ulna_dimension(s->r, tensor, axis)};
}

/* `axis` is one of [batch, heads, tokens]. */
static bool is_as_long(const ulna_rewriter *r, const ulna_node *attention, int operand, int axis,
                       const ulna_repeated_axis *repeat) {
    const ulna_tensor *tensor = attention->inputs[operand];
    if (tensor->shape.rank != ULNA_SCORE_RANK)
        return false;
    if (axis > 0 && ((const ulna_attention_attrs *)attention->attrs)->tokens_first[operand])
        axis = 3 - axis;
    const ulna_extent own = ulna_dimension(r, tensor, axis);
    return !repeat->prefix.source && ulna_extent_equal(repeat->length.extent, own) &&
           (!repeat->key_limit.source || ulna_extent_equal(repeat->key_limit.extent, own));
}

bool ulna_repeat_fits(const ulna_rewriter *r, const ulna_node *attention,
                      const ulna_repeated_axis *repeat) {
    if (repeat->axis != ULNA_SCORE_KEYS)
        return is_as_long(r, attention, ULNA_ATTENTION_QUERY, repeat->axis, repeat);
    /* Where masks broadcast, one key can serve many values. */
    return is_as_long(r, attention, ULNA_ATTENTION_KEY, 2, repeat) &&
           (!((const ulna_attention_attrs *)attention->attrs)->broadcasts ||
            is_as_long(r, attention, ULNA_ATTENTION_VALUE, 2, repeat));
}

static ulna_repeated_axis repeat_at(ulna_mask_placement place, int score_axis, ulna_length length) {
    return (ulna_repeated_axis){score_axis, .length = length,
                                .key_limit = score_axis == ULNA_SCORE_KEYS ? place.key_limit
                                                                           : (ulna_length){0}};
}

static bool note_repeat(search *s, ulna_repeated_axis repeat) {
    if (ulna_extent_is(repeat.length.extent, 1) || ulna_repeat_fits(s->r, s->attention, &repeat))
        return true;
    for (int i = 0; i < s->done.repeat_count && !repeat.key_limit.source; i++) {
        const ulna_repeated_axis *known = &s->parts->repeats[i];
        if (known->axis == repeat.axis && !known->key_limit.source &&
            ulna_extent_equal(known->length.extent, repeat.length.extent))
            return true;
    }
    if (s->done.repeat_count == ULNA_MAX_MASK_REPEATS)
        return false;
    s->parts->repeats[s->done.repeat_count++] = repeat;
    return true;
}

/* Records the axes of a tensor that hides no key, since its shape may still enlarge the scores. */
static bool note_shape(search *s, ulna_tensor *tensor, ulna_mask_placement place) {
    for (int score_axis = 0; score_axis < ULNA_SCORE_RANK; score_axis++) {
        int axis = ulna_axis_along(place.axes, score_axis);
        if (axis >= 0 && !note_repeat(s, repeat_at(place, score_axis, length_of(s, tensor, axis))))
            return false;
    }
    return true;
}

/* Moves to the input of a BROADCAST. */
static bool pass_broadcast(search *s, const ulna_node *node, ulna_mask_placement *place) {
    const ulna_tensor *y = node->outputs[0];
    const uint32_t axes = place->axes;
    ulna_extents target;
    if (!ulna_elements(s->r, node->inputs[1], &target) || !align(node->inputs[0], place))
        return false;
    for (int score_axis = 0; score_axis < ULNA_SCORE_RANK; score_axis++) {
        const int axis = ulna_axis_along(axes, score_axis);
        const int entry = axis - (y->shape.rank - target.count);
        if (axis >= 0 && entry >= 0 &&
            !note_repeat(s,
                         repeat_at(*place, score_axis,
                                   (ulna_length){node->inputs[1], true, entry, target.at[entry]})))
            return false;
    }
    s->done.has_gained |= runs_along(y, axes, ULNA_SCORE_QUERIES) &&
                          !runs_along(node->inputs[0], place->axes, ULNA_SCORE_QUERIES);
    return true;
}

/* Moves to the input of a SLICE that keeps the first keys, or picks rows of a constant. */
static bool pass_slice(const search *s, const ulna_node *node, ulna_mask_placement *place) {
    const ulna_tensor *x = node->inputs[0];
    ulna_extents starts, ends;
    ulna_constant_list axes;
    if (!ulna_elements(s->r, node->inputs[1], &starts) ||
        !ulna_elements(s->r, node->inputs[2], &ends) ||
        !ulna_read_constant_list(node->inputs[3], &axes) ||
        (node->inputs[4] && !ulna_is_filled_with(node->inputs[4], 1)) || !align(x, place))
        return false;
    for (int i = 0; i < axes.count; i++) {
        const int axis = ulna_axis_index(axes.at[i], x->shape.rank);
        const bool is_prefix =
            ulna_extent_is(starts.at[i], 0) && ends.at[i].is_traced && ends.at[i].factor >= 0;
        if (is_prefix && (ulna_extent_is(ends.at[i], INT64_MAX) ||
                          ulna_extent_equal(ends.at[i], ulna_dimension(s->r, x, axis))))
            continue;
        if (axis == ulna_axis_along(place->axes, ULNA_SCORE_KEYS) && is_prefix &&
            !place->key_limit.source) {
            place->key_limit = (ulna_length){node->inputs[2], true, i, ends.at[i]};
        } else if (axis == ulna_axis_along(place->axes, ULNA_SCORE_QUERIES) && !place->row_slice) {
            place->row_slice = node;
            place->row_entry = i;
        } else {
            return false;
        }
    }
    return true;
}

/* Bounds from comparing indices */

bool ulna_match_indices(const ulna_tensor *tensor, int axis, ulna_tensor **start, int64_t *first) {
    const ulna_node *range = ulna_made_by(tensor, ULNA_OP_RANGE);
    *start = range ? range->inputs[0] : NULL;
    *first = 0;
    if (range)
        return ulna_is_filled_with(range->inputs[2], 1);
    const int64_t count = tensor->shape.dims[axis];
    if (!tensor->is_constant || count == 0 || count != ulna_shape_count(&tensor->shape))
        return false;
    const ulna_value value = ulna_tensor_value(tensor);
    *first = ulna_value_get_integer(&value, 0);
    if (*first < -LARGEST_CONSTANT || *first > LARGEST_CONSTANT)
        return false;
    for (int64_t i = 1; i < count; i++)
        if (ulna_value_get_integer(&value, i) != *first + i)
            return false;
    return true;
}

/* The expression key_sign * (the key's index) + rest. */
typedef struct linear_form {
    ulna_key_bound rest;
    int key_sign;
} linear_form;

static bool add_term(linear_form *form, ulna_tensor *tensor, uint32_t axes, int sign) {
    double constant = 0;
    if (ulna_tensor_scalar(tensor, &constant)) {
        if (fabs(constant) > LARGEST_CONSTANT)
            return false;
        form->rest.constant += sign * (int64_t)constant;
        return true;
    }
    if (form->rest.term_count == ULNA_MAX_BOUND_TERMS)
        return false;
    form->rest.terms[form->rest.term_count++] = (ulna_bound_term){tensor, axes, sign < 0};
    return true;
}

static bool add_key_index(const search *s, linear_form *form, ulna_tensor *tensor,
                          ulna_mask_placement place, int sign) {
    const int axis = ulna_axis_along(place.axes, ULNA_SCORE_KEYS);
    ulna_tensor *start;
    int64_t first;
    if (form->key_sign != 0 || !ulna_match_indices(tensor, axis, &start, &first))
        return false;
    form->key_sign = sign;
    form->rest.keys = repeat_at(place, ULNA_SCORE_KEYS, length_of(s, tensor, axis));
    form->rest.constant += sign * first;
    return !start || add_term(form, start, 0, sign);
}

static bool add_to_form(search *s, linear_form *form, ulna_tensor *tensor,
                        ulna_mask_placement place, int sign);

static bool add_parts_to_form(search *s, linear_form *form, ulna_tensor *tensor,
                              ulna_mask_placement place, int sign) {
    const bool has_keys = runs_along(tensor, place.axes, ULNA_SCORE_KEYS);
    const ulna_node *node =
        has_keys || runs_along(tensor, place.axes, ULNA_SCORE_QUERIES) ? tensor->producer : NULL;
    const bool subtracts = ulna_is_binary(node, ULNA_BINARY_SUB);
    if (node && (subtracts || ulna_is_binary(node, ULNA_BINARY_ADD)))
        return add_to_form(s, form, node->inputs[0], place, sign) &&
               add_to_form(s, form, node->inputs[1], place, subtracts ? -sign : sign);
    if (node && node->op == ULNA_OP_BROADCAST)
        return pass_broadcast(s, node, &place) &&
               add_to_form(s, form, node->inputs[0], place, sign);
    ulna_mask_placement inner = place;
    if (node && ulna_is_reshape(node) && pass_reshape(s, node, &inner))
        return add_to_form(s, form, node->inputs[0], inner, sign);
    return has_keys ? add_key_index(s, form, tensor, place, sign)
                    : add_term(form, tensor, place.axes, sign);
}

static bool add_to_form(search *s, linear_form *form, ulna_tensor *tensor,
                        ulna_mask_placement place, int sign) {
    if ((tensor->type != ULNA_INT64 && tensor->type != ULNA_INT32) || tensor->quant.count > 0 ||
        !align(tensor, &place) || !ulna_descend(&s->budget))
        return false;
    const bool is_added = add_parts_to_form(s, form, tensor, place, sign);
    s->budget.depth++;
    return is_added;
}

static bool add_bound(search *s, const ulna_key_bound *bound) {
    if (s->done.bound_count == ULNA_MAX_MASK_BOUNDS)
        return false;
    s->parts->bounds[s->done.bound_count++] = *bound;
    s->done.has_gained = true;
    return true;
}

static bool bound_by_comparison(search *s, const ulna_node *node, ulna_mask_placement place,
                                bool holds) {
    const ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    linear_form form = {0};
    if (kind < ULNA_BINARY_LESS || !add_to_form(s, &form, node->inputs[0], place, 1) ||
        !add_to_form(s, &form, node->inputs[1], place, -1) || form.key_sign == 0)
        return false;
    /* The comparison holds either where the form is below the threshold, or where it is not. */
    const bool is_below = (kind == ULNA_BINARY_LESS || kind == ULNA_BINARY_LESS_EQUAL) == holds;
    const int threshold = kind == ULNA_BINARY_LESS_EQUAL || kind == ULNA_BINARY_GREATER;
    ulna_key_bound *bound = &form.rest;
    bound->is_end = is_below == (form.key_sign > 0);
    bound->constant =
        form.key_sign > 0 ? threshold - bound->constant : bound->constant - threshold + 1;
    for (int i = 0; i < bound->term_count; i++)
        bound->terms[i].is_subtracted ^= form.key_sign > 0;
    return add_bound(s, bound);
}

/* Bounds from constants */

bool ulna_span_in_table(const ulna_key_bound *bound, int64_t row, ulna_key_span *span) {
    const ulna_value value = ulna_tensor_value(bound->table);
    const int64_t keys = ulna_shape_last(&value.shape), start = row * keys;
    *span = (ulna_key_span){0};
    for (int64_t key = 0, end = 0; key < keys; key = end) {
        end = ulna_end_of_run(bound->table, start + key, start + keys) - start;
        if (!ulna_is_among(ulna_value_get(&value, start + key), &bound->seen))
            continue;
        if (span->end != 0 && span->end != key)
            return false;
        *span = (ulna_key_span){span->end != 0 ? span->first : key, end};
    }
    return true;
}

static bool bound_by_table(search *s, ulna_tensor *table, ulna_mask_placement place,
                           const ulna_outcomes *seen) {
    if (!runs_along(table, place.axes, ULNA_SCORE_KEYS))
        return false;
    const int last = table->shape.rank - 1;
    const ulna_key_bound bound = {repeat_at(place, ULNA_SCORE_KEYS, length_of(s, table, last)),
                                  .table = table, .seen = *seen, .place = place};
    ulna_key_span span;
    for (int64_t row = 0; row < ulna_shape_span(&table->shape, 0, last); row++)
        if (!ulna_span_in_table(&bound, row, &span))
            return false;
    return add_bound(s, &bound);
}

/* Leaves */

/* The BROADCAST whose result a tensor is computed from, element by element, with scalars alone. */
static const ulna_node *sole_broadcast(const ulna_tensor *tensor, int depth) {
    const ulna_node *node = tensor->producer, *found = NULL;
    if (!node || !ulna_is_elementwise(node) || depth == MAX_CHAIN)
        return ulna_made_by(tensor, ULNA_OP_BROADCAST);
    for (size_t slot = 0; slot < node->input_count; slot++) {
        if (node->inputs[slot]->shape.rank == 0)
            continue;
        const ulna_node *own = sole_broadcast(node->inputs[slot], depth + 1);
        if (!own || (found && own != found))
            return NULL;
        found = own;
    }
    return found;
}

static bool add_leaf(search *s, ulna_mask_leaf leaf) {
    if (s->done.leaf_count == ULNA_MAX_MASK_LEAVES || leaf.place.row_slice)
        return false;
    const progress before = s->done;
    const ulna_node *broadcast = sole_broadcast(leaf.tensor, 0);
    ulna_mask_placement inner = leaf.place;
    if (broadcast && pass_broadcast(s, broadcast, &inner)) {
        leaf.broadcast = broadcast;
        leaf.place = inner;
    } else {
        s->done = before;
    }
    s->parts->leaves[s->done.leaf_count++] = leaf;
    return true;
}

/* Demands */

static bool demand(search *s, ulna_tensor *tensor, ulna_mask_placement place,
                   const ulna_outcomes *seen);

/* Decoders put a block that hides none of the past keys before the triangle for the new ones. */
static bool demand_of_concat(search *s, const ulna_node *node, ulna_mask_placement place,
                             const ulna_outcomes *seen) {
    const int last = node->outputs[0]->shape.rank - 1;
    const ulna_node *past = ulna_made_by(node->inputs[0], ULNA_OP_BROADCAST);
    const int axis = ulna_axis_index(((const ulna_concat_attrs *)node->attrs)->axis, last + 1);
    ulna_extents shape;
    double value = 0;
    if (node->input_count != 2 || axis != ulna_axis_along(place.axes, ULNA_SCORE_KEYS) || !past ||
        !ulna_tensor_scalar(past->inputs[0], &value) || !ulna_is_among(value, seen) ||
        !ulna_elements(s->r, past->inputs[1], &shape) || shape.count != last + 1)
        return false;

    const progress before = s->done;
    if (!demand(s, node->inputs[1], (ulna_mask_placement){.axes = place.axes}, seen) ||
        s->done.leaf_count != before.leaf_count || s->done.bound_count != before.bound_count + 1)
        return false;
    ulna_key_bound *bound = &s->parts->bounds[before.bound_count];
    if (!bound->is_end || bound->keys.prefix.source || bound->keys.key_limit.source ||
        !ulna_extent_equal(bound->keys.length.extent, ulna_dimension(s->r, node->inputs[1], last)))
        return false;
    bound->keys.prefix = (ulna_length){past->inputs[1], true, last, shape.at[last]};
    bound->keys.key_limit = place.key_limit;
    /* The triangle's own width is in the bound, and is not that of the scores. */
    int count = before.repeat_count;
    for (int i = count; i < s->done.repeat_count; i++)
        if (s->parts->repeats[i].axis != ULNA_SCORE_KEYS)
            s->parts->repeats[count++] = s->parts->repeats[i];
    s->done.repeat_count = count;
    return true;
}

static bool demand_of_inputs(search *s, const ulna_node *node, ulna_mask_placement place,
                             const ulna_outcomes *seen) {
    ulna_outcomes inputs[ULNA_MAX_ELEMENTWISE_INPUTS];
    if (!ulna_factor_outcomes(node, seen, &s->budget, inputs))
        return node->op == ULNA_OP_BINARY && node->outputs[0]->type == ULNA_BOOL &&
               seen->count == 1 && bound_by_comparison(s, node, place, seen->at[0] != 0);
    for (size_t slot = 0; slot < node->input_count; slot++)
        if (inputs[slot].count > 0 && !demand(s, node->inputs[slot], place, &inputs[slot]))
            return false;
    return true;
}

static bool demand_of_node(search *s, const ulna_node *node, ulna_mask_placement place,
                           const ulna_outcomes *seen) {
    if (node->op == ULNA_OP_SLICE)
        return pass_slice(s, node, &place) && demand(s, node->inputs[0], place, seen);
    if (place.row_slice)
        return false;
    if (node->op == ULNA_OP_CONCAT)
        return demand_of_concat(s, node, place, seen);
    if (ulna_is_elementwise(node))
        return demand_of_inputs(s, node, place, seen);
    const bool has_passed = node->op == ULNA_OP_BROADCAST
                                ? pass_broadcast(s, node, &place)
                                : ulna_is_reshape(node) && pass_reshape(s, node, &place);
    return has_passed && demand(s, node->inputs[0], place, seen);
}

/* Adds the parts that let a key through exactly where the tensor has one of the `seen` values. */
static bool demand(search *s, ulna_tensor *tensor, ulna_mask_placement place,
                   const ulna_outcomes *seen) {
    ulna_outcomes outcomes;
    if (!align(tensor, &place) || !ulna_find_outcomes(tensor, &s->budget, &outcomes))
        return false;
    const bool hides_nothing = ulna_are_among(&outcomes, seen);
    const progress before = s->done;
    if (tensor->is_constant && !hides_nothing && bound_by_table(s, tensor, place, seen))
        return true;
    if (tensor->producer && ulna_descend(&s->budget)) {
        const bool is_met = demand_of_node(s, tensor->producer, place, seen);
        s->budget.depth++;
        if (is_met)
            return true;
    }
    s->done = before;
    if (hides_nothing)
        return !place.row_slice && note_shape(s, tensor, place);
    return tensor->type == ULNA_BOOL &&
           add_leaf(s, (ulna_mask_leaf){tensor, place, .is_negated = ulna_is_among(0, seen)});
}

/* The bias */

/* A term of the bias that is either 0 or one fill value is a mask. It can be taken only if the node
 * adds a fill to hidden keys, and has none yet. */
static bool take_as_mask(search *s, ulna_tensor *term, bool needs_bound) {
    const ulna_attention_attrs *attrs = s->attention->attrs;
    const ulna_outcomes zero = {1, {0}};
    ulna_outcomes outcomes;
    if (!ulna_find_outcomes(term, &s->budget, &outcomes) || outcomes.count > 2 ||
        !ulna_is_among(0, &outcomes))
        return false;
    const double fill = outcomes.at[0] + outcomes.at[1];
    const bool hides = fill != 0;
    if (hides && (attrs->masking != ULNA_MASKING_ADD || attrs->clearing == ULNA_CLEARING_HIDDEN ||
                  s->has_fill || fill > 0 || (float)fill != fill))
        return false;
    const progress before = s->done;
    if (!demand(s, term, (ulna_mask_placement){.axes = ALL_AXES}, &zero) ||
        (hides && needs_bound && s->done.bound_count == before.bound_count)) {
        s->done = before;
        return false;
    }
    if (hides) {
        s->has_fill = true;
        s->parts->fill = (float)fill;
    }
    s->done.has_gained = true;
    return true;
}

/* Only one term of a sum can become the mask, so only one that yields a bound, such as a causal
 * triangle, is taken. */
static bool take_bias_apart(search *s, ulna_tensor *bias, int depth) {
    const ulna_node *sum = bias->producer;
    if (take_as_mask(s, bias, depth > 0))
        return true;
    const progress before = s->done;
    if (depth < MAX_CHAIN && ulna_is_binary(sum, ULNA_BINARY_ADD) &&
        ulna_same_encoding(sum->inputs[0], bias) && ulna_same_encoding(sum->inputs[1], bias)) {
        s->done.has_gained = false;
        if (!take_bias_apart(s, sum->inputs[0], depth + 1) ||
            !take_bias_apart(s, sum->inputs[1], depth + 1))
            return false;
        if (s->done.has_gained)
            return true;
        s->done = before;
    }
    ulna_mask_placement place = {.axes = ALL_AXES};
    return align(bias, &place) && add_leaf(s, (ulna_mask_leaf){bias, place, .is_bias = true});
}

/* Has the mask turned out to say nothing at all? */
static bool is_mask_gone(const search *s) {
    for (int i = 0; i < s->done.repeat_count; i++)
        if (s->parts->repeats[i].axis == ULNA_SCORE_KEYS)
            return false;
    return s->done.leaf_count == 0;
}

bool ulna_take_masks_apart(const ulna_rewriter *r, const ulna_node *attention,
                           ulna_mask_parts *parts) {
    ulna_tensor *bias = attention->inputs[ULNA_ATTENTION_BIAS];
    ulna_tensor *mask = attention->inputs[ULNA_ATTENTION_MASK];
    search s = {r, attention, parts, .budget = {MAX_VISITS, MAX_DEPTH},
                .has_fill = ulna_hides_keys(attention)};
    parts->fill = ((const ulna_attention_attrs *)attention->attrs)->fill;
    if (mask &&
        !demand(&s, mask, (ulna_mask_placement){.axes = ALL_AXES}, &(ulna_outcomes){1, {1}}))
        return false;
    s.done.has_gained |= mask && is_mask_gone(&s);
    if (bias && (!ulna_is_float(bias) || !take_bias_apart(&s, bias, 0)))
        return false;
    parts->bound_count = s.done.bound_count;
    parts->leaf_count = s.done.leaf_count;
    parts->repeat_count = s.done.repeat_count;
    return s.done.has_gained;
}
