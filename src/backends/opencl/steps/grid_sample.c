/* Sampling pictures at computed points. */
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "ops/support/magnitudes.h"

static const ocl_kernel kernel = {"grid_sample", {ocl_source_grid_sample}};

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    const ulna_grid_sample_attrs *attrs = node->attrs;
    if (attrs->mode == ULNA_GRID_CUBIC || node->inputs[0]->shape.rank != 4)
        return ocl_decline(reason,
                           "there is no kernel for cubic sampling, nor for other than 2 axes");
    return ULNA_OK;
}

static ulna_status launch_grid_sample(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_grid_sample_attrs *attrs = node->attrs;
    const ulna_shape x = ocl_shape_of(list, node->inputs[0]);
    const ulna_shape y = ocl_shape_of(list, node->outputs[0]);
    if ((double)ulna_max(x.dims[1], x.dims[2]) > ULNA_LARGEST_EXACT_FLOAT)
        return ulna_fail(list->error, ULNA_ERROR_LIMIT,
                         "the opencl back end samples pictures of at most %.0f pixels a side",
                         ULNA_LARGEST_EXACT_FLOAT);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &kernel, ocl_lanes_for(x.dims[3]), ulna_shape_count(&y),
                                 &launch));
    ocl_define(launch, "IS_NEAREST", attrs->mode == ULNA_GRID_NEAREST);
    ocl_define(launch, "COORDINATES", attrs->coordinates);
    ocl_define(launch, "BORDER", attrs->border);
    ocl_define_size(launch, "HEIGHT", x.dims[1]);
    ocl_define_size(launch, "WIDTH", x.dims[2]);
    ocl_define_size(launch, "CHANNELS", x.dims[3]);
    ocl_define_size(launch, "POINTS", y.dims[1] * y.dims[2]);
    ocl_add_operand(launch, "x", ocl_operand_of(list, node->inputs[0]));
    ocl_add_operand(launch, "grid", ocl_operand_of(list, node->inputs[1]));
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_grid_sample_rule = {
    .kernel = "grid_sample", .reads = 3, .supports = supports, .add_launches = launch_grid_sample};
