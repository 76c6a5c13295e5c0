/* Operators that move elements. */
#include "formats/tosa/export/lowering.h"
#include "ops/layout/geometry.h"
#include "ops/support/operands.h"

static tosa_value lower_reshape(tosa_program *p, const ulna_node *node) {
    return ulna_tosa_stored(p, node->inputs[0]);
}

static tosa_value lower_transposition(tosa_program *p, const ulna_node *node) {
    tosa_operands operands;
    ulna_transposition t = ulna_transposition_of(node, ulna_tosa_view_operands(node, &operands));
    return ulna_tosa_transpose(
        p, ulna_tosa_reshape(p, ulna_tosa_stored(p, node->inputs[0]), t.shape), t.order);
}

static tosa_value lower_tile(tosa_program *p, const ulna_node *node) {
    return ulna_tosa_tile(p, ulna_tosa_stored(p, node->inputs[0]), node->outputs[0]->shape);
}

static tosa_value lower_concat(tosa_program *p, const ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    tosa_value *parts = ulna_tosa_allocate(p, (int64_t)node->input_count, sizeof *parts);
    if (!parts)
        return ulna_tosa_refuse(p, "it has too many inputs");
    size_t count = 0;
    for (size_t i = 0; i < node->input_count; i++)
        if (ulna_shape_count(&node->inputs[i]->shape) > 0)
            parts[count++] = ulna_tosa_recoded(p, node->inputs[i], ulna_tosa_coding_of(p, y));
    return ulna_tosa_concat(
        p, parts, count,
        ulna_axis_index(((const ulna_concat_attrs *)node->attrs)->axis, y->shape.rank));
}

static tosa_value lower_split(tosa_program *p, const ulna_node *node) {
    tosa_value x = ulna_tosa_stored(p, node->inputs[0]);
    ulna_value operand = ulna_tensor_value(node->inputs[1]);
    int axis = ulna_axis_operand(&operand, x.shape.rank);
    int64_t start = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        const ulna_tensor *y = node->outputs[i];
        if (y->shape.dims[axis] > 0)
            p->values[y->id] = ulna_tosa_slice_axis(p, x, axis, start, y->shape.dims[axis]);
        start += y->shape.dims[axis];
    }
    return p->values[node->outputs[0]->id];
}

static tosa_value take_evenly(tosa_program *p, tosa_value x, int axis, int64_t start,
                              int64_t stride, int64_t count) {
    if (stride == -1) {
        x = ulna_tosa_slice_axis(p, x, axis, start - count + 1, count);
        return TOSA_EMIT(p, TOSA_REVERSE, &(tosa_attrs){{{.scalar = axis}}}, x.type, x.shape, x);
    }
    ulna_value view;
    tosa_value indices = ulna_tosa_constant(p, TOSA_INT32, TOSA_DIMS(count), &view);
    for (int64_t i = 0; view.data && i < count; i++)
        ulna_value_set_integer(&view, i, start + i * stride);
    return ulna_tosa_take(p, x, axis, indices);
}

static tosa_value lower_slice(tosa_program *p, const ulna_node *node) {
    tosa_operands operands;
    ulna_slice slice = ulna_slice_of(ulna_tosa_view_operands(node, &operands));
    tosa_value x = ulna_tosa_stored(p, node->inputs[0]);
    for (int axis = 0; axis < x.shape.rank; axis++) {
        if (slice.strides[axis] == 1 || slice.shape.dims[axis] == 1)
            continue;
        x = take_evenly(p, x, axis, slice.starts[axis], slice.strides[axis],
                        slice.shape.dims[axis]);
        slice.starts[axis] = 0;
    }
    return ulna_tosa_slice(p, x, slice.starts, slice.shape);
}

static tosa_value pad_from_within(tosa_program *p, tosa_value x, int axis, ulna_pad_mode mode,
                                  int64_t before, int64_t count) {
    if (count == x.shape.dims[axis])
        return x;
    ulna_value view;
    tosa_value indices = ulna_tosa_constant(p, TOSA_INT32, TOSA_DIMS(count), &view);
    for (int64_t i = 0; view.data && i < count; i++)
        ulna_value_set_integer(&view, i, ulna_pad_source(mode, i - before, x.shape.dims[axis]));
    return ulna_tosa_take(p, x, axis, indices);
}

static tosa_value lower_pad(tosa_program *p, const ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    ulna_pad_mode mode = ((const ulna_pad_attrs *)node->attrs)->mode;
    tosa_coding coding = ulna_tosa_coding_of(p, y);
    tosa_value x = ulna_tosa_recoded(p, node->inputs[0], coding);
    ulna_value operand = ulna_tensor_value(node->inputs[1]);
    ulna_pads pads = ulna_pads_of(&operand, y->shape.rank);
    int64_t amounts[ULNA_MAX_RANK][2] = {{0}};
    for (int axis = 0; axis < y->shape.rank; axis++) {
        int64_t first = -ulna_min(pads.before[axis], 0);
        x = ulna_tosa_slice_axis(p, x, axis, first,
                                 x.shape.dims[axis] - first + ulna_min(pads.after[axis], 0));
        amounts[axis][0] = ulna_max(pads.before[axis], 0);
        amounts[axis][1] = ulna_max(pads.after[axis], 0);
        if (mode != ULNA_PAD_CONSTANT)
            x = pad_from_within(p, x, axis, mode, amounts[axis][0], y->shape.dims[axis]);
    }
    if (mode != ULNA_PAD_CONSTANT)
        return x;
    return ulna_tosa_pad(p, x, (const int64_t *)amounts,
                         node->inputs[2] ? ulna_tosa_recoded(p, node->inputs[2], coding)
                                         : ulna_tosa_number(p, coding.type, coding.zero));
}

/* The whole image is [batch, outer, block, outer, block..., rest], and the batched one
 * [block, block..., batch, outer, outer..., rest]. */
static tosa_value lower_space_batch(tosa_program *p, const ulna_node *node) {
    bool to_batch = node->op == ULNA_OP_SPACE_TO_BATCH;
    const ulna_shape *image = &(to_batch ? node->inputs[0] : node->outputs[0])->shape;
    const ulna_shape *batched = &(to_batch ? node->outputs[0] : node->inputs[0])->shape;
    ulna_value block = ulna_tensor_value(node->inputs[1]),
               pads = ulna_tensor_value(node->inputs[2]);
    int32_t axes = (int32_t)ulna_shape_count(&block.shape), last = 2 * axes + 1;
    if (last >= TOSA_MAX_RANK)
        return ulna_tosa_refuse(p, "TOSA has too few axes for blocks of %d", axes);

    ulna_shape padded = *image, whole = {last + 1, {image->dims[0]}}, apart = whole;
    int32_t order[TOSA_MAX_RANK] = {0}, inverse[TOSA_MAX_RANK] = {0};
    int64_t amounts[2 * ULNA_MAX_RANK] = {0}, starts[ULNA_MAX_RANK] = {0};
    whole.dims[last] = ulna_shape_span(image, axes + 1, image->rank);
    order[last] = last;
    for (int32_t i = 0; i < axes; i++) {
        int32_t outer = 1 + 2 * i;
        whole.dims[outer] = batched->dims[1 + i];
        whole.dims[outer + 1] = ulna_integer_at(&block, i);
        padded.dims[1 + i] = whole.dims[outer] * whole.dims[outer + 1];
        order[i] = outer + 1;
        order[axes + 1 + i] = outer;
        amounts[outer + 1] = starts[1 + i] = ulna_integer_at(&pads, outer - 1);
        amounts[outer + 2] = ulna_integer_at(&pads, outer);
    }
    for (int32_t i = 0; i <= last; i++) {
        apart.dims[i] = whole.dims[order[i]];
        inverse[order[i]] = i;
    }
    tosa_value x = ulna_tosa_stored(p, node->inputs[0]);
    if (!to_batch) {
        x = ulna_tosa_transpose(p, ulna_tosa_reshape(p, x, apart), inverse);
        return ulna_tosa_slice(p, ulna_tosa_reshape(p, x, padded), starts, *image);
    }
    x = ulna_tosa_pad(p, x, amounts,
                      ulna_tosa_number(p, x.type, ulna_tosa_coding_of(p, node->inputs[0]).zero));
    return ulna_tosa_transpose(p, ulna_tosa_reshape(p, x, whole), order);
}

/* TOSA has no negative indices. */
static tosa_value positions(tosa_program *p, const ulna_tensor *tensor, int64_t length) {
    tosa_value indices = ulna_tosa_multiples(p, tensor, 1);
    if (!indices.data)
        return ulna_tosa_select(p, ulna_tosa_with(p, TOSA_GREATER_EQUAL, indices, 0), indices,
                                ulna_tosa_with(p, TOSA_ADD, indices, (double)length));
    int32_t *copy = (int32_t *)indices.data;
    for (int64_t i = 0, count = ulna_shape_count(&indices.shape); i < count; i++) {
        if (copy[i] < -length || copy[i] >= length)
            return ulna_tosa_refuse(p, "index %d is out of range", copy[i]);
        copy[i] += copy[i] < 0 ? (int32_t)length : 0;
    }
    return indices;
}

static tosa_value lower_gather(tosa_program *p, const ulna_node *node) {
    const ulna_gather_attrs *attrs = node->attrs;
    const ulna_shape *shape = &node->inputs[0]->shape, *list = &node->inputs[1]->shape;
    int axis = ulna_axis_index(attrs->axis, shape->rank);
    int batch_axes = ulna_axis_index(attrs->batch_dims, list->rank);
    tosa_value x = ulna_tosa_recoded(p, node->inputs[0], ulna_tosa_coding_of(p, node->outputs[0]));
    tosa_value indices = positions(p, node->inputs[1], shape->dims[axis]);
    if (batch_axes == 0)
        return ulna_tosa_take(p, x, axis, indices);
    int64_t batch = ulna_shape_span(shape, 0, batch_axes), outer = ulna_shape_span(shape, 0, axis);
    int64_t count = ulna_shape_span(list, batch_axes, list->rank);
    int64_t inner = ulna_shape_span(shape, axis + 1, shape->rank);
    indices = ulna_tosa_tile(p, ulna_tosa_reshape(p, indices, TOSA_DIMS(batch, 1, count)),
                             TOSA_DIMS(batch, outer / batch, count));
    indices = ulna_tosa_reshape(p, indices, TOSA_DIMS(outer, count));
    return TOSA_EMIT(p, TOSA_GATHER, NULL, x.type, TOSA_DIMS(outer, count, inner),
                     ulna_tosa_reshape(p, x, TOSA_DIMS(outer, shape->dims[axis], inner)), indices);
}

const tosa_row ulna_tosa_layout_exports[] = {
    {ULNA_OP_RESHAPE, lower_reshape},
    {ULNA_OP_SQUEEZE, lower_reshape},
    {ULNA_OP_UNSQUEEZE, lower_reshape},
    {ULNA_OP_TRANSPOSE, lower_transposition},
    {ULNA_OP_SPACE_TO_DEPTH, lower_transposition},
    {ULNA_OP_DEPTH_TO_SPACE, lower_transposition},
    {ULNA_OP_CHANNEL_SHUFFLE, lower_transposition},
    {ULNA_OP_TILE, lower_tile},
    {ULNA_OP_BROADCAST, lower_tile},
    {ULNA_OP_CONCAT, lower_concat},
    {ULNA_OP_SPLIT, lower_split},
    {ULNA_OP_SLICE, lower_slice},
    {ULNA_OP_PAD, lower_pad},
    {ULNA_OP_SPACE_TO_BATCH, lower_space_batch},
    {ULNA_OP_BATCH_TO_SPACE, lower_space_batch},
    {ULNA_OP_GATHER, lower_gather},
    {0},
};
