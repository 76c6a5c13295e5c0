/* Steps on the kernel that copies one view into another: elementwise work and data movement. */
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "graph/element.h"
#include "ops/layout/geometry.h"
#include "ops/support/types.h"

static const ocl_kernel map_kernel = {"map", {ocl_source_map}};

/* A float carries any 32 bits, and any narrower integer. */
static bool can_be_moved(const ulna_node *node, const ulna_tensor *tensor) {
    size_t bits = ulna_type_bits(tensor->type);
    return ocl_is_real(tensor) || (ulna_tensor_is_plain(tensor) && bits >= 8 && bits <= 32 &&
                                   tensor->type == node->outputs[0]->type);
}

static ocl_operand moved(ocl_operand operand) {
    if (ulna_type_bits(operand.type) == 32)
        operand.type = ULNA_FLOAT32;
    return operand;
}

/* Can the innermost axis be taken four elements at a time? */
static bool has_whole_vectors(const ocl_view *view) {
    return view->rank > 0 && view->axes[view->rank - 1].length % 4 == 0;
}

static int lanes_of(const ocl_plan *plan, const ocl_view *source, const ocl_view *target) {
    const ocl_step *step = plan->step;
    ulna_shape result = ocl_shape_of(plan, step->node->outputs[0]);
    if (!has_whole_vectors(source) || !has_whole_vectors(target) ||
        (step->first_link < step->node_count && ulna_shape_last(&result) % 4 != 0))
        return 1;
    ocl_view rows = *target;
    return rows.axes[--rows.rank].stride == 1 && ocl_view_is_aligned(&rows) ? 4 : 1;
}

/* A `y` of NULL is the step's result, after the epilogue. */
static ulna_status add_map(ocl_plan *plan, ocl_operand x, ocl_view source, const ulna_tensor *y,
                           ocl_view target) {
    int64_t count = ocl_view_count(&target);
    if (count == 0)
        return ULNA_OK;
    ocl_launch *launch;
    ULNA_TRY(
        ocl_add_flat_launch(plan, &map_kernel, lanes_of(plan, &source, &target), count, &launch));
    ocl_add_fetched(launch, "x", x, &source);
    ocl_define_index(launch, "TARGET", &target);
    if (y)
        ocl_store_in(launch, moved(ocl_operand_of(plan, y)), "");
    else
        ocl_finish_step(plan, launch, "");
    return ULNA_OK;
}

static ulna_status add_move(ocl_plan *plan, const ulna_tensor *x, ocl_view source,
                            const ulna_tensor *y, ocl_view target) {
    bool has_links = plan->step->first_link < plan->step->node_count;
    return add_map(plan, moved(ocl_operand_of(plan, x)), source, has_links ? NULL : y, target);
}

/* Elementwise chains */

static bool suits_elementwise(const ulna_node *node, const ulna_tensor *tensor) {
    bool is_cast = node->op == ULNA_OP_CAST;
    if (tensor->type == ULNA_BOOL || ocl_is_real(tensor))
        return !is_cast || tensor->quant.count == 0;
    /* Arithmetic on plain integers must be exact, so these can only become floats. */
    size_t bits = ulna_type_bits(tensor->type);
    return (is_cast || node->op == ULNA_OP_CONVERT) && tensor == node->inputs[0] &&
           ulna_tensor_is_plain(tensor) && (bits == 8 || bits == 16 || tensor->type == ULNA_INT32);
}

static ulna_status supports_elementwise(const ulna_node *node, ulna_error *reason) {
    if (node->op != ULNA_OP_BINARY)
        return ULNA_OK;
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    if (kind == ULNA_BINARY_FLOOR_DIV || kind == ULNA_BINARY_SHIFT_LEFT ||
        kind == ULNA_BINARY_SHIFT_RIGHT)
        return ocl_decline(reason, "there is no kernel for floored division or shifts");
    return ULNA_OK;
}

static ulna_status plan_elementwise(ocl_plan *plan) {
    const ocl_step *step = plan->step;
    ulna_shape x = ocl_shape_of(plan, step->x), y = ocl_shape_of(plan, step->node->outputs[0]);
    ocl_operand operand = ocl_operand_of(plan, step->x);
    if (plan->call && ulna_shape_equal(&x, &y) && operand.size == ocl_result_of(plan).size)
        plan->call->host->suggest_in_place(plan->call, plan->call->outputs[0],
                                           plan->call->inputs[operand.index]);
    return add_map(plan, operand, ocl_broadcast_view(&x, &y), NULL,
                   ocl_dense_view(ulna_shape_count(&y)));
}

const ocl_rule ocl_elementwise_rule = {
    .kernel = "elementwise",
    .reads = ~0U,
    .takes = suits_elementwise,
    .supports = supports_elementwise,
    .plan = plan_elementwise,
};

/* Views */

/* Only a float's bits change with how it is stored. */
static bool can_be_viewed(const ulna_node *node, const ulna_tensor *tensor) {
    return node->op != ULNA_OP_BITCAST || tensor->type != ULNA_FLOAT32;
}

static ulna_status plan_view(ocl_plan *plan) {
    const ocl_step *step = plan->step;
    const ulna_tensor *y = step->node->outputs[0];
    if (ocl_operand_of(plan, step->x).size != ocl_result_of(plan).size) {
        ulna_shape shape = ocl_shape_of(plan, y);
        ocl_view all = ocl_dense_view(ulna_shape_count(&shape));
        return add_move(plan, step->x, all, y, all);
    }
    plan->is_view = true;
    if (plan->call)
        plan->call->host->suggest_view(plan->call, plan->call->outputs[0], plan->call->inputs[0], 0,
                                       0);
    return ULNA_OK;
}

const ocl_rule ocl_view_rule = {
    .kernel = "view",
    .reads = 1,
    .takes = can_be_viewed,
    .refuses_epilogue = true,
    .plan = plan_view,
};

/* Rearrangements */

static ocl_view sliced_view(const ocl_inputs *inputs) {
    ulna_slice slice = ulna_slice_of(inputs->at);
    ulna_strides strides = ulna_dense_strides(&inputs->values[0].shape);
    ocl_view view = {0};
    for (int axis = 0; axis < slice.shape.rank; axis++) {
        view.offset += slice.starts[axis] * strides.of[axis];
        ocl_view_add(&view, slice.shape.dims[axis], slice.steps[axis] * strides.of[axis]);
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

static ulna_status plan_rearrangement(ocl_plan *plan) {
    const ulna_node *node = plan->step->node;
    ocl_inputs inputs;
    ocl_read_inputs(plan, &inputs);
    ulna_shape x = inputs.values[0].shape, y = ocl_shape_of(plan, node->outputs[0]);
    ocl_view source = node->op == ULNA_OP_SLICE       ? sliced_view(&inputs)
                      : node->op == ULNA_OP_TILE      ? tiled_view(&x, &y)
                      : node->op == ULNA_OP_BROADCAST ? ocl_broadcast_view(&x, &y)
                                                      : transposed_view(node, &inputs);
    return add_move(plan, node->inputs[0], source, node->outputs[0],
                    ocl_dense_view(ulna_shape_count(&y)));
}

const ocl_rule ocl_rearrange_rule = {
    .kernel = "rearrange",
    .reads = 1,
    .takes = can_be_moved,
    .plan = plan_rearrangement,
};

/* Joining and splitting, with a launch for each part */

static ulna_status move_parts(ocl_plan *plan, const ulna_tensor *whole, ulna_tensor *const *parts,
                              size_t count, int64_t stated_axis) {
    ulna_shape shape = ocl_shape_of(plan, whole);
    ulna_strides strides = ulna_dense_strides(&shape);
    int axis = ulna_axis_index(stated_axis, shape.rank);
    int64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        ulna_shape part = ocl_shape_of(plan, parts[i]);
        ocl_view inside = ocl_view_of(&part, strides, offset);
        ocl_view alone = ocl_dense_view(ulna_shape_count(&part));
        ULNA_TRY(plan->step->node->op == ULNA_OP_CONCAT
                     ? add_move(plan, parts[i], alone, whole, inside)
                     : add_move(plan, whole, inside, parts[i], alone));
        offset += part.dims[axis] * strides.of[axis];
    }
    return ULNA_OK;
}

static ulna_status plan_concat(ocl_plan *plan) {
    const ulna_node *node = plan->step->node;
    return move_parts(plan, node->outputs[0], node->inputs, node->input_count,
                      ((const ulna_concat_attrs *)node->attrs)->axis);
}

static ulna_status plan_split(ocl_plan *plan) {
    const ulna_node *node = plan->step->node;
    ulna_value axis = ocl_value_of(plan, node->inputs[1]);
    return move_parts(plan, node->inputs[0], node->outputs, node->output_count,
                      ulna_value_get_integer(&axis, 0));
}

const ocl_rule ocl_concat_rule = {
    .kernel = "concat",
    .reads = ~0U,
    .takes = can_be_moved,
    .plan = plan_concat,
};

const ocl_rule ocl_split_rule = {
    .kernel = "split",
    .reads = 1,
    .takes = can_be_moved,
    .refuses_epilogue = true,
    .plan = plan_split,
};
