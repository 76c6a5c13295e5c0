#include "formats/onnx/sequence.h"

const ulna_onnx_sequence *ulna_onnx_keep_sequence(const ulna_onnx_node *n, ulna_onnx_sequence s) {
    ulna_onnx_sequence *kept = ulna_onnx_allocate(n, 1, sizeof *kept);
    if (kept)
        *kept = s;
    return kept;
}

int ulna_onnx_common_rank(int a, int b) {
    return a == ULNA_ONNX_NO_RANK ? b : b == ULNA_ONNX_NO_RANK || a == b ? a : ULNA_UNKNOWN;
}

ulna_tensor *ulna_onnx_shape_row(ulna_builder *b, ulna_tensor *shape) {
    ulna_tensor *ones = broadcast(b, integer(b, 1), ULNA_INTEGERS(b, ULNA_MAX_RANK));
    ulna_tensor *row = CONCAT(b, 0, shape_of(b, shape), shape, ones);
    return reshape(b, slice(b, row, 0, 0, ULNA_ONNX_SHAPE_ROW),
                   ULNA_INTEGERS(b, 1, ULNA_ONNX_SHAPE_ROW));
}

ulna_onnx_sequence ulna_onnx_pack(const ulna_onnx_node *n, const ulna_onnx_sequence *s) {
    ulna_builder *b = n->b;
    if (s->elements)
        return (ulna_onnx_sequence){s->type, .elements = ulna_onnx_capture_here(n, s->elements),
                                    ulna_onnx_capture_here(n, s->shapes), s->rank};
    ulna_onnx_sequence packed = {s->type, .rank = ULNA_ONNX_NO_RANK};
    ulna_tensor **elements = ulna_onnx_tensor_list(n, 1 + s->count);
    ulna_tensor **rows = ulna_onnx_tensor_list(n, 1 + s->count);
    if (ulna_onnx_failed(n))
        return packed;
    elements[0] = ulna_build_constant(b, s->type, (ulna_shape){1, {0}}, NULL);
    rows[0] = ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {0, ULNA_ONNX_SHAPE_ROW}}, NULL);
    for (size_t i = 0; i < s->count; i++) {
        ulna_tensor *item = ulna_onnx_capture_here(n, s->items[i]);
        elements[1 + i] = as_vector(b, item);
        rows[1 + i] = ulna_onnx_shape_row(b, shape_of(b, item));
        packed.rank = ulna_onnx_common_rank(packed.rank, s->items[i]->shape.rank);
    }
    packed.elements = concat_list(b, 0, elements, 1 + s->count);
    packed.shapes = concat_list(b, 0, rows, 1 + s->count);
    return packed;
}

/* Items */

static ulna_tensor *shape_at(ulna_builder *b, ulna_onnx_sequence s, ulna_tensor *position) {
    ulna_tensor *row = gather(b, s.shapes, 0, as_scalar(b, position));
    ulna_tensor *rank = s.rank < 0 ? element(b, row, 0) : integer(b, s.rank);
    return gather(b, row, 0, integer_range(b, 1, plus(b, rank, 1)));
}

/* The count of the elements before a position. */
static ulna_tensor *offset_at(ulna_builder *b, ulna_onnx_sequence s, ulna_tensor *position) {
    ulna_tensor *rows = slice_between(b, s.shapes, 0, ULNA_INTEGERS(b, 0), position);
    ulna_tensor *sizes =
        reduce_axis(b, ULNA_REDUCE_PRODUCT, slice(b, rows, 1, 1, INT64_MAX), 1, false);
    return reduce(b, ULNA_REDUCE_SUM, sizes, NULL, true);
}

static ulna_tensor *size_of_shape(ulna_builder *b, ulna_tensor *shape) {
    return reduce(b, ULNA_REDUCE_PRODUCT, shape, NULL, true);
}

ulna_tensor *ulna_onnx_packed_item(ulna_builder *b, ulna_onnx_sequence s, ulna_tensor *position) {
    position = JOIN_INTEGERS(b, position);
    ulna_tensor *shape = shape_at(b, s, position), *start = offset_at(b, s, position);
    ulna_tensor *end = add(b, start, size_of_shape(b, shape));
    return reshape(b, slice_between(b, s.elements, 0, start, end), shape);
}

/* `x` with `middle` in place of its rows from `start` to `end`. */
static ulna_tensor *splice(ulna_builder *b, ulna_tensor *x, ulna_tensor *start, ulna_tensor *end,
                           ulna_tensor *middle) {
    return CONCAT(b, 0, slice_between(b, x, 0, ULNA_INTEGERS(b, 0), start), middle,
                  slice_between(b, x, 0, end, ULNA_INTEGERS(b, INT64_MAX)));
}

ulna_onnx_sequence ulna_onnx_packed_insert(ulna_builder *b, ulna_onnx_sequence s, ulna_tensor *item,
                                           ulna_tensor *position) {
    ulna_tensor *row = ulna_onnx_shape_row(b, shape_of(b, item));
    s.rank = ulna_onnx_common_rank(s.rank, item->shape.rank);
    if (!position) {
        s.elements = CONCAT(b, 0, s.elements, as_vector(b, item));
        s.shapes = CONCAT(b, 0, s.shapes, row);
        return s;
    }
    position = JOIN_INTEGERS(b, position);
    assert_that(b,
                binary(b, ULNA_BINARY_LESS_EQUAL, unary(b, ULNA_UNARY_ABS, position),
                       dimension(b, s.shapes, 0)),
                "the position is outside the sequence");
    ulna_tensor *offset = offset_at(b, s, position);
    s.elements = splice(b, s.elements, offset, offset, as_vector(b, item));
    s.shapes = splice(b, s.shapes, position, position, row);
    return s;
}

ulna_onnx_sequence ulna_onnx_packed_erase(ulna_builder *b, ulna_onnx_sequence s,
                                          ulna_tensor *position) {
    position = JOIN_INTEGERS(b, position);
    ulna_tensor *start = offset_at(b, s, position);
    ulna_tensor *end = add(b, start, size_of_shape(b, shape_at(b, s, position)));
    ulna_tensor *row = binary(b, ULNA_BINARY_MOD, position, dimension(b, s.shapes, 0));
    s.elements = splice(b, s.elements, start, end, slice(b, s.elements, 0, 0, 0));
    s.shapes = splice(b, s.shapes, row, plus(b, row, 1), slice(b, s.shapes, 0, 0, 0));
    return s;
}

/* Joining and splitting. Around the axis, the whole is [outer, total, inner] and item i is [outer,
 * lengths[i], inner]. So both are rows of `inner` elements, in different orders. */

static ulna_tensor *running_sum(ulna_builder *b, ulna_tensor *x, bool is_exclusive) {
    return ULNA_BUILD(b, ULNA_OP_CUMULATE, &(ulna_cumulate_attrs){.exclusive = is_exclusive}, x,
                      integer(b, 0));
}

/* [outer, total]: where each row of the whole lies among the items' elements. */
static ulna_tensor *row_places(ulna_builder *b, ulna_tensor *lengths, ulna_tensor *outer,
                               ulna_tensor *total) {
    ulna_tensor *starts = running_sum(b, lengths, true);
    ulna_tensor *marks =
        scatter_elements(b, ULNA_SCATTER_ADD, zeros(b, ULNA_INT64, plus(b, total, 1)), 0, starts,
                         broadcast(b, integer(b, 1), shape_of(b, starts)));
    ulna_tensor *items = plus(b, slice(b, running_sum(b, marks, false), 0, 0, -1), -1);
    ulna_tensor *first_places = add(b, multiply(b, gather(b, starts, 0, items), plus(b, outer, -1)),
                                    integer_range(b, 0, total));
    return add(
        b, first_places,
        multiply(b, unsqueeze(b, integer_range(b, 0, outer), 1), gather(b, lengths, 0, items)));
}

ulna_tensor *ulna_onnx_packed_concat(ulna_builder *b, ulna_onnx_sequence s, int axis, bool stacks) {
    ulna_tensor *first = shape_at(b, s, integer(b, 0));
    if (stacks) {
        ulna_tensor *y = reshape(b, s.elements, CONCAT(b, 0, dimension(b, s.shapes, 0), first));
        return axis == 0 ? y : transpose(b, y, permutation_moving(b, s.rank + 1, 0, axis));
    }
    ulna_tensor *lengths = gather(b, s.shapes, 1, integer(b, 1 + axis));
    ulna_tensor *total = reduce(b, ULNA_REDUCE_SUM, lengths, NULL, true);
    ulna_tensor *before = slice(b, first, 0, 0, axis),
                *after = slice(b, first, 0, axis + 1, s.rank);
    ulna_tensor *y = s.elements;
    if (axis > 0) {
        ulna_tensor *outer = size_of_shape(b, before);
        y = reshape(b, y, CONCAT(b, 0, multiply(b, outer, total), size_of_shape(b, after)));
        y = gather(b, y, 0, row_places(b, lengths, outer, total));
    }
    return reshape(b, y, CONCAT(b, 0, before, total, after));
}

ulna_onnx_sequence ulna_onnx_packed_split(ulna_builder *b, ulna_tensor *x, int axis,
                                          ulna_tensor *lengths, bool drops_axis) {
    ulna_tensor *total = reduce(b, ULNA_REDUCE_SUM, lengths, NULL, true);
    ulna_tensor *outer = dimension_product(b, x, 0, axis);
    ulna_tensor *inner = dimension_product(b, x, axis + 1, INT64_MAX);
    ulna_tensor *rows = reshape(b, x, CONCAT(b, 0, outer, total, inner));
    if (axis > 0)
        rows = scatter_nd(b, ULNA_SCATTER_REPLACE, as_matrix(b, rows, 2),
                          unsqueeze(b, row_places(b, lengths, outer, total), 2), rows);

    ulna_tensor *shape =
        drops_axis ? CONCAT(b, 0, dimensions(b, x, 0, axis), dimensions(b, x, axis + 1, INT64_MAX))
                   : shape_of(b, x);
    ulna_tensor *is_length = equal(b, integer_range(b, 0, integer(b, ULNA_ONNX_SHAPE_ROW)),
                                   integer(b, drops_axis ? -1 : 1 + axis));
    ulna_tensor *shapes =
        choose(b, is_length, unsqueeze(b, lengths, 1), ulna_onnx_shape_row(b, shape));
    return (ulna_onnx_sequence){x->type, .elements = as_vector(b, rows), shapes,
                                x->shape.rank - drops_axis};
}

/* Subgraphs */

ulna_tensor **ulna_onnx_flatten(const ulna_onnx_node *n, ulna_onnx_operand *operands, size_t count,
                                size_t *tensor_count) {
    ulna_tensor **tensors = ulna_onnx_tensor_list(n, 2 * count);
    *tensor_count = 0;
    for (size_t i = 0; i < count && !ulna_onnx_failed(n); i++) {
        if (!operands[i].sequence) {
            tensors[(*tensor_count)++] = operands[i].tensor;
            continue;
        }
        const ulna_onnx_sequence packed = ulna_onnx_pack(n, operands[i].sequence);
        operands[i].sequence = ulna_onnx_keep_sequence(n, packed);
        tensors[(*tensor_count)++] = packed.elements;
        tensors[(*tensor_count)++] = packed.shapes;
    }
    return tensors;
}

ulna_onnx_operand *ulna_onnx_unflatten(const ulna_onnx_node *n, const ulna_onnx_operand *operands,
                                       const ulna_onnx_operand *others, size_t count,
                                       ulna_tensor *const *tensors) {
    ulna_onnx_operand *made = ulna_onnx_allocate(n, count, sizeof *made);
    for (size_t i = 0; i < count && !ulna_onnx_failed(n); i++) {
        if (!operands[i].sequence) {
            made[i].tensor = *tensors++;
            continue;
        }
        ulna_onnx_sequence s = *operands[i].sequence;
        s.elements = *tensors++;
        s.shapes = *tensors++;
        if (others && others[i].sequence)
            s.rank = ulna_onnx_common_rank(s.rank, others[i].sequence->rank);
        made[i].sequence = ulna_onnx_keep_sequence(n, s);
    }
    return ulna_onnx_failed(n) ? NULL : made;
}
