/* Looking up rows, such as a token's embedding. */
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "ops/support/operands.h"

static const ocl_kernel gather_kernel = {"gather", {ocl_source_gather}};

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    if (tensor == node->inputs[1])
        return tensor != node->inputs[0] &&
               (tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64);
    return ocl_is_real(tensor);
}

static ulna_status launch_gather(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_gather_attrs *attrs = node->attrs;
    ulna_shape x = ocl_shape_of(list, node->inputs[0]), y = ocl_shape_of(list, node->outputs[0]);
    ulna_shape indices = ocl_shape_of(list, node->inputs[1]);
    int axis = ulna_axis_index(attrs->axis, x.rank);
    int batch = ulna_axis_index(attrs->batch_dims, indices.rank);
    int64_t picks = ulna_shape_span(&indices, batch, indices.rank);
    int64_t width = ulna_shape_span(&x, axis + 1, x.rank);

    ulna_shape walk = {
        4, {ulna_shape_span(&x, 0, batch), ulna_shape_span(&x, batch, axis), picks, width}};
    int64_t table = x.dims[axis] * width;
    ocl_view kept = ocl_view_of(&walk, (ulna_strides){{walk.dims[1] * table, table, 0, 1}}, 0);
    ocl_view pick = ocl_view_of(&walk, (ulna_strides){{picks, 0, 1, 0}}, 0);

    ocl_launch *launch;
    int lanes = width > 1 ? ocl_lanes_for(ulna_shape_last(&y)) : 1;
    ULNA_TRY(ocl_add_flat_launch(list, &gather_kernel, lanes, ulna_shape_count(&y), &launch));
    ocl_define_size(launch, "LENGTH", x.dims[axis]);
    ocl_define_size(launch, "WIDTH", width);
    ocl_define(launch, "NO_NEGATIVES", attrs->no_negatives != 0);
    ocl_define_index(launch, "KEPT", &kept);
    ocl_define_index(launch, "PICK", &pick);
    ocl_add_operand(launch, "x", ocl_operand_of(list, node->inputs[0]));
    ocl_add_operand(launch, "indices", ocl_operand_of(list, node->inputs[1]));
    ocl_store_with_epilogue(list, launch, "");
    ULNA_TRY(ocl_add_table(launch, &list->step->backend->device, &(cl_int){0}, sizeof(cl_int),
                           list->error));
    launch->error_flag = (ocl_error_flag){.memory = launch->table, .node_name = node->name};
    return ULNA_OK;
}

const ocl_rule ocl_gather_rule = {
    .kernel = "gather",
    .reads = 3,
    .takes = takes,
    .add_launches = launch_gather,
};
