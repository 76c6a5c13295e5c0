/* Convolutions whose weights are not packed while compiling: computed ones, and plain int32. Each
 * run first puts them in the order that a GEMM reads. */
#include "backends/opencl/gemm/gemm.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "backends/opencl/steps/sources.h"
#include "backends/opencl/steps/window.h"
#include "backends/opencl/steps/words.h"
#include "graph/match.h"

static const ocl_kernel integer_kernel = {"integer_conv",
                                          {ocl_source_window, ocl_source_integer_conv}};

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    if (node->outputs[0]->type == ULNA_INT32)
        return tensor->type == ULNA_INT32 && tensor->quant.count == 0;
    return ulna_is_float(tensor) && ocl_is_real(tensor);
}

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    if (!ulna_shape_is_known(&node->inputs[1]->shape) ||
        ulna_shape_count(&node->inputs[1]->shape) == 0)
        return ocl_decline(reason, "its weights are empty, or their shape is dynamic");
    if (ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE)
        return ocl_decline(reason, "it quantizes its input, but its weights are computed");
    return ocl_check_window(node, reason);
}

/* As [group][tap][channel][column]. */
static ulna_status arrange_weights(ocl_launch_list *list, const ulna_weight_axes *w, int64_t groups,
                                   ocl_operand *arranged) {
    ocl_view source = {0};
    ocl_view_add(&source, groups, w->outputs / groups * w->output_stride);
    for (int axis = 0; axis < 3; axis++)
        ocl_view_add(&source, w->sizes[axis], w->strides[axis]);
    ocl_view_add(&source, w->inputs, w->input_stride);
    ocl_view_add(&source, w->outputs / groups, w->output_stride);
    *arranged = ocl_moved(ocl_operand_of(list, list->step->node->inputs[1]));
    return ocl_copy_to_scratch(list, &source, arranged);
}

static ulna_status add_integer_conv(ocl_launch_list *list, const ocl_gemm *gemm) {
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &integer_kernel, 1,
                                 gemm->rows * gemm->batches * gemm->columns, &launch));
    ocl_define_window(launch, gemm->window, false);
    ocl_define_size(launch, "GROUPS", gemm->batches);
    ocl_define_size(launch, "CHANNELS", gemm->channels);
    ocl_define_size(launch, "COLUMNS", gemm->columns);
    ocl_add_operand(launch, "x", gemm->x.operand);
    ocl_add_operand(launch, "w", gemm->w.operand);
    ocl_add_operand(launch, "bias", gemm->addend);
    ocl_store_without_epilogue(launch, ocl_result_of(list), "");
    return ULNA_OK;
}

static ulna_status launch_conv(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_conv_attrs *attrs = node->attrs;
    const ulna_weight_axes w = ulna_weight_axes_of(&node->inputs[1]->shape, attrs->weight_layout);
    const ulna_window_geometry g = ocl_geometry_of(list);
    const int64_t groups = ulna_max(attrs->groups, 1), columns = w.outputs / groups;
    ocl_gemm gemm = {
        .batches = groups,
        .rows = g.batch * ocl_volume_of(OCL_EACH_AXIS(&g, output)),
        .columns = columns,
        .channels = w.inputs,
        .x = {ocl_operand_of(list, node->inputs[0]), ocl_stack_of(groups, w.inputs),
              g.input_channels, 1},
        .w = {.starts = ocl_stack_of(groups, ocl_volume_of(w.sizes) * w.inputs * columns),
              1,
              columns},
        .y = {.starts = ocl_stack_of(groups, columns), g.output_channels, 1},
        .window = &g,
        .image_stride = ocl_volume_of(OCL_EACH_AXIS(&g, input)) * g.input_channels,
        .addend = ocl_operand_of(list, node->inputs[2]),
    };
    gemm.addend_view = ocl_stack_of(gemm.rows, 0);
    ocl_view_add(&gemm.addend_view, g.output_channels, 1);
    ULNA_TRY(arrange_weights(list, &w, groups, &gemm.w.operand));
    return node->outputs[0]->type == ULNA_INT32 ? add_integer_conv(list, &gemm)
                                                : ocl_add_gemm(list, &gemm);
}

const ocl_rule ocl_computed_conv_rule = {
    .kernel = "computed_conv",
    .reads = 7,
    .takes = takes,
    .supports = supports,
    .add_launches = launch_conv,
};
