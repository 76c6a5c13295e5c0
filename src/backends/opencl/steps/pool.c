/* Pooling. */
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "backends/opencl/steps/window.h"
#include "ops/support/magnitudes.h"

static const ocl_kernel pool_kernel = {"pool", {ocl_source_window, ocl_source_pool}};

enum {
    MAX_UNROLLED_TAPS = 9 /* a 3x3 window; more would only lengthen the program */
};

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    if (!ulna_float_averages_suffice(node))
        return ocl_decline(reason, "its quantized sums would be rounded too much");
    return ocl_check_window(node, reason);
}

/* A mean of a few integers often lies halfway between two. Summed as real values it could round
 * either way, so it is summed as centred values. */
static bool averages_centred_values(const ulna_node *node) {
    const ulna_quant *x = &node->inputs[0]->quant, *y = &node->outputs[0]->quant;
    return ((const ulna_pool_attrs *)node->attrs)->kind == ULNA_POOL_AVERAGE && x->count > 0 &&
           y->count > 0 && x->scales[0] == y->scales[0];
}

static ulna_status launch_pool(ocl_launch_list *list) {
    const ulna_pool_attrs *attrs = list->step->node->attrs;
    ulna_window_geometry g = ocl_geometry_of(list);
    int64_t count = g.batch * ocl_volume_of(OCL_EACH_AXIS(&g, output)) * g.input_channels;
    int64_t counted[3], counted_pad[3];
    for (int i = 0; i < 3; i++) {
        counted_pad[i] = attrs->count_padding ? g.axes[i].pad_before : 0;
        counted[i] =
            counted_pad[i] + g.axes[i].input + (attrs->count_padding ? g.axes[i].pad_after : 0);
    }
    ocl_launch *launch;
    ULNA_TRY(
        ocl_add_flat_launch(list, &pool_kernel, ocl_lanes_for(g.input_channels), count, &launch));
    ocl_define_window(launch, &g, false);
    ocl_define_extent(launch, "COUNTED", counted, false);
    ocl_define_extent(launch, "COUNTED_PAD", counted_pad, false);
    ocl_define_size(launch, "CHANNELS", g.input_channels);
    ocl_define(launch, "KIND", attrs->kind);
    ocl_define(launch, "IS_CENTRED", averages_centred_values(list->step->node));
    ocl_define(launch, "UNROLL", MAX_UNROLLED_TAPS);
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_pool_rule = {
    .kernel = "pool", .reads = 1, .supports = supports, .add_launches = launch_pool};
