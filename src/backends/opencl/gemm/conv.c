/* Convolutions: plain, grouped, transposed and depthwise. */
#include "backends/opencl/gemm/gemm.h"
#include "backends/opencl/gemm/winograd.h"
#include "backends/opencl/steps/rows.h"
#include "backends/opencl/steps/rules.h"
#include "backends/opencl/steps/window.h"
#include "graph/element.h"
#include "graph/match.h"

static const ocl_kernel depthwise_kernel = {"depthwise", {ocl_source_window, ocl_source_depthwise}};

enum {
    /* Planes are read element by element, so more than a picture has are better transposed first.
     */
    MAX_PLANES = 4,
    MAX_UNROLLED_TAPS = 16,       /* along each axis; more would only lengthen the program */
    MAX_PIXELS_PER_THREAD = 4,    /* of a depthwise convolution, whose sums stay in registers */
    THREADS_TO_FILL_A_UNIT = 512, /* enough for a compute unit to hide the latency of its loads */
};

/* The layout of a node's weights. A transposed convolution runs as a plain one for each phase of
 * its stride, with the taps that fall on that phase. */
typedef struct filter_bank {
    ulna_weight_axes axes;
    bool is_transposed;
    int64_t groups, channels, columns; /* the last two count within one group */
    int64_t phases[3], taps[3], dilations[3];
} filter_bank;

static filter_bank bank_of(const ulna_node *node) {
    const ulna_conv_attrs *attrs = node->attrs;
    filter_bank bank = {
        .axes = ulna_weight_axes_of(&node->inputs[1]->shape, attrs->weight_layout),
        .is_transposed = node->op == ULNA_OP_CONV_TRANSPOSE,
        .groups = ulna_max(attrs->groups, 1),
    };
    bank.channels = bank.axes.inputs / (bank.is_transposed ? bank.groups : 1);
    bank.columns = bank.axes.outputs / (bank.is_transposed ? 1 : bank.groups);
    for (int axis = 0; axis < 3; axis++) {
        int stated = axis - (5 - node->inputs[1]->shape.rank);
        bool is_split = bank.is_transposed && stated >= 0;
        bank.phases[axis] = is_split ? ulna_max(attrs->window.strides[stated], 1) : 1;
        bank.dilations[axis] = is_split ? ulna_max(attrs->window.dilations[stated], 1) : 1;
        bank.taps[axis] = ulna_divide_up((bank.axes.sizes[axis] - 1) * bank.dilations[axis] + 1,
                                         bank.phases[axis]);
    }
    return bank;
}

static int64_t locate(const void *context, int64_t batch, int64_t k) {
    const filter_bank *bank = context;
    const ulna_weight_axes *w = &bank->axes;
    int64_t index = k % bank->channels * w->input_stride, tap = k / bank->channels;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t reach = tap % bank->taps[axis] * bank->phases[axis] + batch % bank->phases[axis];
        if (reach % bank->dilations[axis] != 0 || reach / bank->dilations[axis] >= w->sizes[axis])
            return -1;
        index += reach / bank->dilations[axis] * w->strides[axis];
        tap /= bank->taps[axis];
        batch /= bank->phases[axis];
    }
    return index + batch * (bank->is_transposed ? bank->channels * w->input_stride
                                                : bank->columns * w->output_stride);
}

static ocl_filters filters_of(const filter_bank *bank) {
    return (ocl_filters){
        .batches = bank->groups * ocl_volume_of(bank->phases),
        .depth = ocl_volume_of(bank->taps) * bank->channels,
        .columns = bank->columns,
        .phases = ocl_volume_of(bank->phases),
        .column_stride = bank->axes.output_stride,
        .column_axis_length = bank->axes.outputs,
        .locate = locate,
        .context = bank,
    };
}

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    const ulna_tensor *weights = node->inputs[1], *bias = node->inputs[2];
    if (!weights->is_constant || (bias && !bias->is_constant))
        return ocl_decline(reason, "it is transposed, and its weights or its bias are computed");
    if (ulna_shape_count(&weights->shape) == 0)
        return ocl_decline(reason, "its weights are empty");
    filter_bank bank = bank_of(node);
    ULNA_TRY(ocl_check_window(node, reason));
    /* Phases skip the multiplications by zero, which would make an infinite weight give NaN. */
    if (bank.is_transposed && !ulna_is_finite_constant(weights))
        return ocl_decline(reason, "its weights are not finite");
    ocl_filters filters = filters_of(&bank);
    bool can_carry = ocl_rule_of(node) == &ocl_conv_rule && ocl_can_centre(weights, &filters);
    return ocl_check_sums(node, filters.depth, can_carry, reason);
}

/* A convolution that alone reads a transposition of a few channels from NCHW reads the NCHW tensor
 * itself. */
static bool fuse_planar_input(ocl_step *step, const ocl_compiler *compiler) {
    const ulna_node *transposition = ulna_single_use_producer(step->x);
    filter_bank bank = bank_of(step->node);
    if (ulna_is_transpose_to_channels_last(transposition) &&
        bank.groups * bank.channels <= MAX_PLANES && ocl_can_take_in(compiler, step->x)) {
        ocl_add_feeder(step, transposition);
        step->x = transposition->inputs[0];
    }
    return true;
}

static ulna_status prepare_conv(ocl_step *step, const ocl_compiler *compiler) {
    filter_bank bank = bank_of(step->node);
    if (ocl_prefers_winograd(step, &bank.axes))
        return ocl_pack_winograd(step, compiler, &bank.axes);
    ocl_filters filters = filters_of(&bank);
    filters.channels = bank.channels;
    ULNA_TRY(ocl_pack_weights(step, compiler, &filters));
    if (step->weights->is_for_tensor_cores)
        step->kernel = "conv_tensor_cores";
    return ULNA_OK;
}

static ulna_status input_of(ocl_launch_list *list, const ulna_window_geometry *g, ocl_operand *x) {
    const ulna_conv_attrs *attrs = list->step->node->attrs;
    ulna_lines images = {g->batch, ocl_volume_of(OCL_EACH_AXIS(g, input)) * g->input_channels, 1};
    *x = ocl_input_for_weights(list);
    return ocl_quantize_dynamically(list, attrs->dynamic_range, images, x);
}

/* Changes `g` to the geometry of the phases' plain convolutions, which walk backwards over the
 * input. */
static ocl_scatter split_into_phases(const filter_bank *bank, ulna_window_geometry *g) {
    ocl_scatter scatter = {0};
    for (int i = 0; i < 3; i++) {
        ulna_window_axis *axis = &g->axes[i];
        int64_t crop = (axis->pad_before % axis->stride + axis->stride) % axis->stride;
        scatter.strides[i] = axis->stride;
        scatter.crops[i] = crop;
        scatter.extent[i] = axis->output;
        scatter.sizes[i] = bank->axes.sizes[i];
        scatter.dilations[i] = bank->dilations[i];
        scatter.has_gaps |= bank->taps[i] * bank->phases[i] != bank->axes.sizes[i];
        *axis = (ulna_window_axis){
            .input = axis->input,
            .output = ulna_divide_up(axis->output + crop, axis->stride),
            .size = bank->taps[i],
            .stride = 1,
            .dilation = -1,
            .pad_before = (crop - axis->pad_before) / axis->stride,
        };
    }
    return scatter;
}

static bool is_pointwise(const ulna_window_geometry *g) {
    for (const ulna_window_axis *axis = g->axes; axis < g->axes + 3; axis++)
        if (axis->size != 1 || axis->stride != 1 || axis->input != axis->output)
            return false;
    return true;
}

static ulna_status launch_conv(ocl_launch_list *list) {
    const ocl_step *step = list->step;
    ulna_window_geometry g = ocl_geometry_of(list);
    if (step->weights->is_winograd)
        return ocl_launch_winograd(list, &g);
    filter_bank bank = bank_of(step->node);
    ocl_scatter scatter = bank.is_transposed ? split_into_phases(&bank, &g) : (ocl_scatter){0};
    bool is_planar = step->x != step->node->inputs[0];
    int64_t pixels = ocl_volume_of(OCL_EACH_AXIS(&g, input)), phases = ocl_volume_of(bank.phases);
    ocl_gemm gemm = {
        .batches = bank.groups * phases,
        .rows = g.batch * ocl_volume_of(OCL_EACH_AXIS(&g, output)),
        .columns = bank.columns,
        .channels = bank.channels,
        .x.line_stride = is_planar ? 1 : g.input_channels,
        .x.depth_stride = is_planar ? pixels : 1,
        .y = {.starts = ocl_stack_of(bank.groups, bank.columns), g.output_channels, 1},
        .weights = step->weights,
        .window = is_planar || bank.is_transposed || !is_pointwise(&g) ? &g : NULL,
        .image_stride = pixels * g.input_channels,
        .scatter = bank.is_transposed ? &scatter : NULL,
    };
    gemm.x.starts = ocl_stack_of(bank.groups, bank.channels * gemm.x.depth_stride);
    ocl_view_add(&gemm.x.starts, phases, 0);
    ocl_view_add(&gemm.y.starts, phases, 0);
    ULNA_TRY(input_of(list, &g, &gemm.x.operand));
    return ocl_add_gemm(list, &gemm);
}

const ocl_rule ocl_conv_rule = {
    .kernel = "conv",
    .reads = 1,
    .supports = supports,
    .fuse = fuse_planar_input,
    .prepare = prepare_conv,
    .add_launches = launch_conv,
};

/* Depthwise */

static ulna_status prepare_depthwise(ocl_step *step, const ocl_compiler *compiler) {
    filter_bank bank = bank_of(step->node);
    bank.columns *= bank.groups;
    bank.groups = 1;
    ocl_filters filters = filters_of(&bank);
    return ocl_pack_weights(step, compiler, &filters);
}

/* A thread that computes more pixels of a row loads less for each, but leaves fewer threads. */
static int64_t pixels_per_thread(const ocl_device *device, const ulna_window_axis *axis,
                                 int64_t vectors) {
    int64_t pixels = ocl_is_cpu_device(device) ? 1 : MAX_PIXELS_PER_THREAD;
    while (pixels > 1 && (axis->dilation > 1 || axis->stride >= axis->size ||
                          (pixels - 1) * axis->stride + axis->size > MAX_UNROLLED_TAPS ||
                          vectors / pixels < device->compute_units * THREADS_TO_FILL_A_UNIT))
        pixels /= 2;
    return pixels;
}

static ulna_status launch_depthwise(ocl_launch_list *list) {
    const ocl_weights *weights = list->step->weights;
    ulna_window_geometry g = ocl_geometry_of(list);
    ocl_operand x;
    ULNA_TRY(input_of(list, &g, &x));
    int64_t multiplier = g.output_channels / g.input_channels;
    int lanes = multiplier == 1 ? ocl_lanes_for(g.output_channels) : 1;
    int64_t columns = g.batch * g.axes[0].output * g.axes[1].output * g.output_channels;
    int64_t pixels = pixels_per_thread(&list->step->backend->device, &g.axes[2],
                                       columns * g.axes[2].output / lanes);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &depthwise_kernel, lanes,
                                 columns * ulna_divide_up(g.axes[2].output, pixels), &launch));
    ocl_define_window(launch, &g, true);
    ocl_define_size(launch, "CHANNELS", g.output_channels);
    ocl_define_size(launch, "W_STRIDE", weights->stride);
    ocl_define(launch, "MULTIPLIER", multiplier);
    ocl_define(launch, "PIXELS", pixels);
    ocl_define(launch, "UNROLL", MAX_UNROLLED_TAPS);
    ocl_add_operand(launch, "x", x);
    ocl_add_operand(launch, "w", weights->w);
    ocl_add_operand(launch, "scales", weights->scales);
    ocl_add_operand(launch, "bias", weights->bias);
    ocl_store_scaled_sums(list, launch);
    return ULNA_OK;
}

const ocl_rule ocl_depthwise_rule = {
    .kernel = "depthwise",
    .reads = 1,
    .supports = supports,
    .prepare = prepare_depthwise,
    .add_launches = launch_depthwise,
};
