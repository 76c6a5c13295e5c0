/* Gives an ATTENTION the parts of its mask as operands and attributes of their own. */
#include "graph/match.h"
#include "passes/masks/parts.h"
#include "passes/rules.h"

typedef struct rebuild {
    ulna_rewriter *r;
    ulna_builder *b;
    const ulna_node *node;
    ulna_attention_attrs attrs;
    ulna_tensor *inputs[ULNA_ATTENTION_INPUTS];
} rebuild;

/* Combines `x` with the operand in `slot`, if there is one already. */
static void merge(rebuild *n, int slot, ulna_binary_kind kind, ulna_tensor *x) {
    ulna_tensor *so_far = n->inputs[slot];
    if (so_far && slot > ULNA_ATTENTION_MASK)
        so_far = cast(n->b, so_far, ULNA_INT64);
    n->inputs[slot] = so_far ? binary(n->b, kind, so_far, x) : x;
}

/* Shapes */

/* Gives a tensor the axes that it lacks to broadcast to the scores. */
static ulna_tensor *placed(ulna_builder *b, ulna_tensor *x, uint32_t axes) {
    const int first = axes ? __builtin_ctz(axes) : ULNA_SCORE_RANK;
    int64_t missing[ULNA_SCORE_RANK];
    size_t count = 0;
    for (int axis = first; axis < ULNA_SCORE_RANK; axis++)
        if (!(axes >> axis & 1))
            missing[count++] = axis - first;
    return count ? unsqueeze_axes(b, x, ulna_build_integers(b, missing, count)) : x;
}

/* Lengths are int64 vectors of one element. */
static ulna_tensor *entry_of(ulna_builder *b, ulna_tensor *list, int index) {
    if (list && ulna_shape_count(&list->shape) != 1)
        list = gather(b, list, 0, ULNA_INTEGERS(b, index));
    return cast(b, list, ULNA_INT64);
}

static ulna_tensor *build_length(ulna_builder *b, ulna_length length) {
    if (ulna_extent_is_known(length.extent))
        return ULNA_INTEGERS(b, length.extent.factor);
    return entry_of(b, length.is_list ? length.source : shape_of(b, length.source), length.index);
}

static ulna_tensor *length_of_repeat(ulna_builder *b, const ulna_repeated_axis *repeat) {
    ulna_tensor *length = build_length(b, repeat->length);
    if (repeat->prefix.source)
        length = add(b, build_length(b, repeat->prefix), length);
    if (repeat->key_limit.source)
        length = minimum(b, length, build_length(b, repeat->key_limit));
    return length;
}

/* Keeps the length of a repeated axis, by adding a vector that changes no value: trues in the mask
 * for the axis of keys, and zeros in the offset for any other. */
static void keep_repeat(rebuild *n, int axis, ulna_tensor *length) {
    const bool is_keys = axis == ULNA_SCORE_KEYS;
    ulna_tensor *neutral = ulna_build_scalar(n->b, is_keys ? ULNA_BOOL : ULNA_INT64, is_keys);
    merge(n, is_keys ? ULNA_ATTENTION_MASK : ULNA_ATTENTION_OFFSET,
          is_keys ? ULNA_BINARY_AND : ULNA_BINARY_ADD,
          placed(n->b, broadcast(n->b, neutral, length), 1U << axis));
}

/* Leaves */

/* Computes a tensor again from the input of the BROADCAST that it was computed from. */
static ulna_tensor *unbroadcast(rebuild *n, ulna_tensor *tensor, const ulna_node *broadcast) {
    const ulna_node *node = tensor->producer;
    if (!broadcast || tensor->shape.rank == 0)
        return tensor;
    if (node == broadcast)
        return node->inputs[0];
    ulna_tensor *inputs[ULNA_MAX_ELEMENTWISE_INPUTS];
    for (size_t slot = 0; slot < node->input_count; slot++)
        inputs[slot] = unbroadcast(n, node->inputs[slot], broadcast);
    return ulna_build_node(n->b, node->op, node->attrs, inputs, node->input_count,
                           (ulna_tensor *[]){ulna_declare_like(n->r, tensor)}, 1);
}

static void add_leaf(rebuild *n, const ulna_mask_leaf *leaf) {
    ulna_builder *b = n->b;
    ulna_tensor *x = unbroadcast(n, leaf->tensor, leaf->broadcast);
    if (leaf->is_negated)
        x = unary(b, ULNA_UNARY_NOT, x);
    if (leaf->place.key_limit.source && leaf->place.axes >> ULNA_SCORE_KEYS)
        x = slice_axes(b, x, ULNA_INTEGERS(b, -1), ULNA_INTEGERS(b, 0),
                       build_length(b, leaf->place.key_limit), NULL);
    merge(n, leaf->is_bias ? ULNA_ATTENTION_BIAS : ULNA_ATTENTION_MASK,
          leaf->is_bias ? ULNA_BINARY_ADD : ULNA_BINARY_AND, placed(b, x, leaf->place.axes));
}

/* Bounds */

static ulna_tensor *sum_of(ulna_builder *b, const ulna_key_bound *bound) {
    ulna_tensor *sum = integer(b, bound->constant);
    for (int i = 0; i < bound->term_count; i++) {
        const ulna_bound_term *term = &bound->terms[i];
        ulna_tensor *x = placed(b, cast(b, term->tensor, ULNA_INT64), term->axes);
        sum = binary(b, term->is_subtracted ? ULNA_BINARY_SUB : ULNA_BINARY_ADD, sum, x);
    }
    return sum;
}

/* An end that rises by one from query to query becomes `causal`, if the node has no window or
 * offset to conflict with that. */
static bool make_causal(rebuild *n, ulna_key_bound bound) {
    const ulna_attention_attrs *attrs = &n->attrs;
    if (!bound.is_end || attrs->window || ulna_window_ahead(attrs) ||
        n->node->inputs[ULNA_ATTENTION_OFFSET] || !ulna_repeat_fits(n->r, n->node, &bound.keys))
        return false;
    for (int i = 0; i < bound.term_count; i++) {
        ulna_bound_term *term = &bound.terms[i];
        const int axis = ulna_axis_along(term->axes, ULNA_SCORE_QUERIES);
        ulna_tensor *start;
        int64_t first;
        if (axis < 0 || term->is_subtracted ||
            !ulna_match_indices(term->tensor, axis, &start, &first) ||
            !ulna_repeat_fits(
                n->r, n->node,
                &(ulna_repeated_axis){ULNA_SCORE_QUERIES,
                                      .length.extent = ulna_dimension(n->r, term->tensor, axis)}))
            continue;
        /* A mask may make more queries of a single one, and they would not share its position. */
        if (attrs->broadcasts && term->tensor->shape.dims[axis] < 2)
            return false;
        bound.constant += first - 1;
        if (start && !ulna_is_filled_with(start, 0))
            *term = (ulna_bound_term){.tensor = start};
        else
            *term = bound.terms[--bound.term_count];
        if (bound.constant != 0 || bound.term_count > 0)
            merge(n, ULNA_ATTENTION_OFFSET, ULNA_BINARY_ADD, sum_of(n->b, &bound));
        n->attrs.causal = true;
        return true;
    }
    return false;
}

/* `width` is the mask's number of keys, or NULL if it is known to be the scores'. A mask of one key
 * is broadcast to all keys, so a bound beyond that one lies beyond them all. */
static void add_sum(rebuild *n, const ulna_key_bound *bound, ulna_tensor *width) {
    ulna_builder *b = n->b;
    if (make_causal(n, *bound))
        return;
    ulna_tensor *key = sum_of(b, bound);
    if (bound->keys.prefix.source)
        key = add(b, build_length(b, bound->keys.prefix), maximum(b, key, integer(b, 0)));
    if (width) {
        ulna_tensor *is_beyond_all = binary(b, ULNA_BINARY_AND, equal(b, width, integer(b, 1)),
                                            binary(b, ULNA_BINARY_GREATER, key, integer(b, 0)));
        key = choose(b, is_beyond_all, integer(b, INT32_MAX), key);
    }
    merge(n, bound->is_end ? ULNA_ATTENTION_KEY_COUNT : ULNA_ATTENTION_FIRST_KEY,
          bound->is_end ? ULNA_BINARY_MIN : ULNA_BINARY_MAX, key);
}

/* Turns a constant table into a column of ends or, unless they are all 0, of first keys. */
static void add_table(rebuild *n, const ulna_key_bound *table, bool is_end, ulna_tensor *width) {
    ulna_builder *b = n->b;
    ulna_shape shape = table->table->shape;
    shape.dims[shape.rank - 1] = 1;
    const int64_t rows = ulna_shape_count(&shape);
    int64_t *keys = ulna_scratch(n->r, (size_t)rows, sizeof *keys);
    bool is_needed = is_end;
    for (int64_t row = 0; keys && row < rows; row++) {
        ulna_key_span span;
        ulna_span_in_table(table, row, &span);
        keys[row] = is_end ? span.end : span.first;
        is_needed |= keys[row] != 0;
    }
    if (!keys || !is_needed)
        return;
    const ulna_mask_placement *place = &table->place;
    ulna_tensor *column = ulna_build_constant(b, ULNA_INT64, shape, keys);
    if (place->row_slice)
        column = slice_axes(b, column,
                            ULNA_INTEGERS(b, ulna_axis_along(place->axes, ULNA_SCORE_QUERIES)),
                            entry_of(b, place->row_slice->inputs[1], place->row_entry),
                            entry_of(b, place->row_slice->inputs[2], place->row_entry), NULL);
    if (column)
        add_sum(n,
                &(ulna_key_bound){table->keys, is_end, .term_count = 1,
                                  .terms = {{column, place->axes, false}}},
                width);
}

static void add_bound(rebuild *n, const ulna_key_bound *bound) {
    ulna_tensor *width = NULL;
    if (!ulna_repeat_fits(n->r, n->node, &bound->keys)) {
        width = length_of_repeat(n->b, &bound->keys);
        keep_repeat(n, ULNA_SCORE_KEYS, width);
    }
    if (bound->table) {
        add_table(n, bound, true, width);
        add_table(n, bound, false, width);
    } else {
        add_sum(n, bound, width);
    }
}

bool ulna_recognize_masks(ulna_rewriter *r, ulna_node *node) {
    if (node->op != ULNA_OP_ATTENTION)
        return false;
    rebuild n = {r, &r->b, node, .attrs = *(const ulna_attention_attrs *)node->attrs};
    ulna_mask_parts parts;
    /* With `bottom_right`, another count of keys would move the queries. */
    if (!ulna_take_masks_apart(r, node, &parts) || (n.attrs.bottom_right && parts.bound_count > 0))
        return false;
    for (int i = 0; i < ULNA_ATTENTION_INPUTS; i++)
        n.inputs[i] = i == ULNA_ATTENTION_BIAS || i == ULNA_ATTENTION_MASK ? NULL : node->inputs[i];
    n.attrs.fill = parts.fill;
    for (int i = 0; i < parts.leaf_count; i++)
        add_leaf(&n, &parts.leaves[i]);
    for (int i = 0; i < parts.bound_count; i++)
        add_bound(&n, &parts.bounds[i]);
    for (int i = 0; i < parts.repeat_count; i++)
        keep_repeat(&n, parts.repeats[i].axis, length_of_repeat(n.b, &parts.repeats[i]));
    return ulna_replace_node(r, node, ULNA_OP_ATTENTION, &n.attrs, n.inputs, ULNA_ATTENTION_INPUTS);
}
