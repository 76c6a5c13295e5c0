#include "backends/opencl/steps/sources.h"

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "graph/element.h"
#include "graph/match.h"
#include "ops/layout/geometry.h"

bool ocl_gathers_one_slice(const ulna_node *node) {
    const ulna_gather_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0];
    ulna_constant_list indices;
    if (attrs->batch_dims != 0 || x->shape.rank < 1 || x->is_constant ||
        !ulna_read_constant_list(node->inputs[1], &indices) || indices.count != 1)
        return false;
    const int64_t length = x->shape.dims[ulna_axis_index(attrs->axis, x->shape.rank)];
    return length > 0 && indices.at[0] < length &&
           indices.at[0] >= (attrs->no_negatives ? 0 : -length);
}

void ocl_keep_slice_indices(ocl_step *step) {
    for (size_t n = 0; n < step->node_count; n++) {
        const ulna_node *node = step->nodes[n];
        ulna_constant_list indices = {0};
        if (node->op == ULNA_OP_GATHER && ulna_read_constant_list(node->inputs[1], &indices))
            step->slice_indices[n] = indices.at[0];
    }
}

static ocl_view sliced_view(const ocl_inputs *inputs) {
    ulna_slice slice = ulna_slice_of(inputs->at);
    ulna_strides strides = ulna_dense_strides(&inputs->values[0].shape);
    ocl_view view = {0};
    for (int axis = 0; axis < slice.shape.rank; axis++) {
        view.offset += slice.starts[axis] * strides.of[axis];
        ocl_view_add(&view, slice.shape.dims[axis], slice.strides[axis] * strides.of[axis]);
    }
    return view;
}

static ocl_view tiled_view(const ulna_shape *x, const ulna_shape *y) {
    ulna_strides strides = ulna_dense_strides(x);
    ocl_view view = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        ocl_view_add(&view, y->dims[axis] / x->dims[axis], 0);
        ocl_view_add(&view, x->dims[axis], strides.of[axis]);
    }
    return view;
}

static ocl_view transposed_view(const ulna_node *node, const ocl_inputs *inputs) {
    ulna_transposition t = ulna_transposition_of(node, inputs->at);
    ulna_strides strides = ulna_dense_strides(&t.shape);
    ocl_view view = {0};
    for (int axis = 0; axis < t.shape.rank; axis++)
        ocl_view_add(&view, t.shape.dims[t.order[axis]], strides.of[t.order[axis]]);
    return view;
}

/* So many indices along one axis, from `first` on. */
static ocl_view part_view(const ulna_shape *x, int axis, int64_t first, int64_t count) {
    const ulna_strides strides = ulna_dense_strides(x);
    ulna_shape part = *x;
    part.dims[axis] = count;
    return ocl_view_of(&part, strides, first * strides.of[axis]);
}

static ocl_view gathered_view(const ocl_step *step, const ulna_node *node,
                              const ocl_inputs *inputs) {
    const ulna_shape *x = &inputs->values[0].shape;
    const int axis = ulna_axis_index(((const ulna_gather_attrs *)node->attrs)->axis, x->rank);
    size_t n = 0;
    while (step->nodes[n] != node)
        n++;
    const int64_t index = step->slice_indices[n];
    return part_view(x, axis, index < 0 ? index + x->dims[axis] : index, 1);
}

static ocl_view split_view(const ocl_launch_list *list, const ocl_inputs *inputs,
                           const ulna_tensor *output) {
    const ulna_shape *x = &inputs->values[0].shape;
    const int axis = ulna_axis_index(ulna_value_get_integer(inputs->at[1], 0), x->rank);
    int64_t first = 0;
    for (ulna_tensor *const *part = output->producer->outputs; *part != output; part++)
        first += ocl_shape_of(list, *part).dims[axis];
    return part_view(x, axis, first, ocl_shape_of(list, output).dims[axis]);
}

ocl_view ocl_source_view(const ocl_launch_list *list, const ulna_tensor *output) {
    const ulna_node *node = output->producer;
    ocl_inputs inputs;
    ocl_read_inputs(list, node, &inputs);
    const ulna_shape x = inputs.values[0].shape, y = ocl_shape_of(list, output);
    switch (node->op) {
    case ULNA_OP_SLICE:
        return sliced_view(&inputs);
    case ULNA_OP_TILE:
        return tiled_view(&x, &y);
    case ULNA_OP_BROADCAST:
        return ocl_broadcast_view(&x, &y);
    case ULNA_OP_GATHER:
        return gathered_view(list->step, node, &inputs);
    case ULNA_OP_SPLIT:
        return split_view(list, &inputs, output);
    default:
        return transposed_view(node, &inputs);
    }
}

/* Fusing */

/* Is each use one that will be traced: as q, k or v, or as the first input of a feeder? */
static bool serves_only_step(const ocl_step *step, const ocl_compiler *compiler,
                             const ulna_tensor *tensor, size_t count) {
    ULNA_FOR_EACH_USE (use, tensor)
        if (!ocl_step_covers(step, use->node) || use->slot >= (use->node == step->node ? count : 1))
            return false;
    return ocl_can_take_in(compiler, tensor);
}

static bool can_feed(const ocl_step *step, const ocl_compiler *compiler, const ulna_node *node,
                     size_t count) {
    if (!node || step->node_count > OCL_MAX_FEEDERS)
        return false;
    const ocl_rule *rule = ocl_rule_of(node);
    bool can = ulna_is_reshape(node) || rule == &ocl_rearrange_rule || rule == &ocl_split_rule;
    for (size_t i = 0; can && i < node->output_count; i++)
        can = ulna_same_encoding(node->inputs[0], node->outputs[i]) &&
              serves_only_step(step, compiler, node->outputs[i], count);
    return can;
}

void ocl_fuse_sources(ocl_step *step, const ocl_compiler *compiler,
                      const ulna_tensor *const *tensors, size_t count) {
    /* A node that several tensors come from can join only once all its readers have. */
    for (size_t before = 0; before != step->node_count;) {
        before = step->node_count;
        for (size_t i = 0; i < count; i++) {
            const ulna_tensor *source = tensors[i];
            while (ocl_step_covers(step, source->producer))
                source = source->producer->inputs[0];
            if (can_feed(step, compiler, source->producer, count))
                ocl_add_feeder(step, source->producer);
        }
    }
}

/* Tracing */

/* Turns strides over a view's elements into strides over its tensor's. An element's number has a
 * digit for each axis of the view, and this fails if a step could carry from one into the next. */
static bool see_through(const ocl_view *view, const ulna_shape *shape, ocl_strided *s) {
    ocl_strided seen = {.offset = view->offset};
    int64_t unit = 1;
    for (int digit = view->rank - 1; digit >= 0; digit--) {
        const int64_t base = view->axes[digit].length, stride = view->axes[digit].stride;
        int64_t highest = s->offset / unit % base;
        seen.offset += highest * stride;
        for (int axis = 0; axis < shape->rank; axis++) {
            if (shape->dims[axis] == 1)
                continue;
            if (s->strides.of[axis] < 0)
                return false;
            const int64_t step = s->strides.of[axis] / unit % base;
            highest += step * (shape->dims[axis] - 1);
            seen.strides.of[axis] += step * stride;
        }
        if (highest >= base)
            return false;
        unit *= base;
    }
    *s = seen;
    return true;
}

static ulna_status compute_in_scratch(ocl_launch_list *list, const ulna_tensor *tensor,
                                      ocl_operand *y) {
    const ulna_node *node = tensor->producer;
    if (!ocl_step_covers(list->step, node)) {
        *y = ocl_operand_of(list, tensor);
        return ULNA_OK;
    }
    ULNA_TRY(compute_in_scratch(list, node->inputs[0], y));
    if (ulna_is_reshape(node))
        return ULNA_OK;
    const ocl_view source = ocl_source_view(list, tensor);
    return ocl_copy_to_scratch(list, &source, y);
}

ulna_status ocl_trace_source(ocl_launch_list *list, const ulna_tensor *tensor, ocl_strided *found) {
    const ulna_shape shape = ocl_shape_of(list, tensor);
    const ocl_strided dense = {.strides = ulna_dense_strides(&shape)};
    const bool is_empty = ulna_shape_count(&shape) == 0;
    const ulna_tensor *source = tensor;
    bool is_strided = true;
    *found = dense;
    for (; ocl_step_covers(list->step, source->producer); source = source->producer->inputs[0]) {
        if (is_empty || !is_strided || ulna_is_reshape(source->producer))
            continue;
        const ocl_view view = ocl_source_view(list, source);
        is_strided = see_through(&view, &shape, found);
    }
    found->operand = ocl_operand_of(list, source);
    if (is_strided && (found->strides.of[shape.rank - 1] == 1 || ulna_shape_last(&shape) == 1))
        return ULNA_OK;
    *found = dense;
    return compute_in_scratch(list, tensor, &found->operand);
}
