#include "backends/opencl/attention/rotate.h"

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "ops/support/broadcast.h"

static const ocl_kernel rotate_kernel = {"rotate_rows", {ocl_source_rotation, ocl_source_rotate}};

void ocl_define_rotation(const ocl_launch_list *list, ocl_launch *launch,
                         const ulna_node *rotation) {
    const ulna_rotate_attrs *attrs = rotation->attrs;
    const ulna_shape tables = ocl_shape_of(list, rotation->inputs[1]);
    const int64_t width = ulna_shape_last(&tables);
    ocl_add_operand(launch, "cos", ocl_operand_of(list, rotation->inputs[1]));
    ocl_add_operand(launch, "sin", ocl_operand_of(list, rotation->inputs[2]));
    ocl_define(launch, "WIDTH", width);
    ocl_define(launch, "DISTANCE", attrs->interleaved ? 1 : ulna_max(width / 2, 1));
}

/* Defines where each row of the result begins in an operand that broadcasts to it. */
static void define_starts(ocl_launch *launch, const char *name, ulna_shape operand,
                          ulna_shape result) {
    const ulna_strides strides = ulna_broadcast_strides(&operand, result.rank--);
    const ocl_view starts = ocl_view_of(&result, strides, 0);
    ocl_define_index(launch, name, &starts);
}

static ulna_status launch_rotate(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_shape y = ocl_shape_of(list, node->outputs[0]);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &rotate_kernel, 1, ulna_shape_count(&y), &launch));
    ocl_define(launch, "DEPTH", ulna_shape_last(&y));
    define_starts(launch, "START_x", ocl_shape_of(list, node->inputs[0]), y);
    define_starts(launch, "START_angles", ocl_shape_of(list, node->inputs[1]), y);
    ocl_add_operand(launch, "x", ocl_operand_of(list, node->inputs[0]));
    ocl_define_rotation(list, launch, node);
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_rotate_rule = {.kernel = "rotate", .reads = 7, .add_launches = launch_rotate};
