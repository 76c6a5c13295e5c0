#include "backends/opencl/gemm/winograd.h"

#include "backends/opencl/gemm/gemm.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/window.h"
#include "graph/element.h"
#include "graph/match.h"

static const ocl_kernel input_kernel = {"winograd_input",
                                        {ocl_source_window, ocl_source_winograd_input}};
static const ocl_kernel output_kernel = {"winograd_output",
                                         {ocl_source_window, ocl_source_winograd_output}};

enum {
    TILE = 4,
    SPAN = 6,
    POINTS = SPAN * SPAN,
    /* Below these, the transforms, the larger weights or two more launches cost what is saved. */
    MIN_CHANNELS = 32,
    MIN_PIXELS = 16 * TILE * TILE,
    MIN_MULTIPLICATIONS_PER_UNIT = 1000000,
};

static bool is_possible(const ocl_step *step, const ulna_weight_axes *axes) {
    const ulna_node *node = step->node;
    const ulna_conv_attrs *attrs = node->attrs;
    const ulna_window *window = &attrs->window;
    return node->op == ULNA_OP_CONV && node->inputs[1]->shape.rank == 4 && axes->sizes[1] == 3 &&
           axes->sizes[2] == 3 && attrs->groups <= 1 && window->strides[0] <= 1 &&
           window->strides[1] <= 1 && window->dilations[0] <= 1 && window->dilations[1] <= 1 &&
           step->x == node->inputs[0] && step->x->type == ULNA_FLOAT32 &&
           attrs->dynamic_range == ULNA_DYNAMIC_NONE;
}

static bool is_wanted(const ocl_step *step, const ulna_weight_axes *axes) {
    const ocl_backend *backend = step->backend;
    if (!is_possible(step, axes) || backend->winograd != OCL_AUTO)
        return is_possible(step, axes) && backend->winograd == OCL_ON;
    const ulna_shape *y = &step->node->outputs[0]->shape;
    int64_t pixels = y->rank == 4 ? ulna_shape_span(y, 1, 3) * ulna_max(y->dims[0], 1) : 0;
    double multiplications = 9 * (double)pixels * (double)(axes->inputs * axes->outputs);
    return ulna_min(axes->inputs, axes->outputs) >= MIN_CHANNELS && pixels >= MIN_PIXELS &&
           multiplications >=
               (double)MIN_MULTIPLICATIONS_PER_UNIT * backend->device.compute_units &&
           !ocl_suits_tensor_cores(step, axes->inputs);
}

/* The transform would mix a weight that is not finite with the others. */
bool ocl_prefers_winograd(const ocl_step *step, const ulna_weight_axes *axes) {
    return is_wanted(step, axes) && ulna_is_finite_constant(step->node->inputs[1]);
}

static void transform_taps(const double *g, int stride, double *u, int u_stride) {
    double first = g[0], middle = g[stride], last = g[2 * stride];
    u[0] = first / 4;
    u[u_stride] = -(first + middle + last) / 6;
    u[2 * u_stride] = -(first - middle + last) / 6;
    u[3 * u_stride] = (first + 2 * middle + 4 * last) / 24;
    u[4 * u_stride] = (first - 2 * middle + 4 * last) / 24;
    u[5 * u_stride] = last;
}

static void pack_channel(void *context, size_t index, size_t thread) {
    (void)thread;
    const ocl_packing *p = context;
    const ulna_weight_axes *axes = p->filters->context;
    int64_t channel = (int64_t)index;
    for (int64_t column = 0; column < axes->outputs; column++) {
        double taps[9], rows[3 * SPAN], points[POINTS];
        ulna_value_get_many(&p->source, column * axes->output_stride + channel * axes->input_stride,
                            axes->strides[2], 9, taps);
        for (int row = 0; row < 3; row++)
            transform_taps(taps + 3 * row, 1, rows + SPAN * row, 1);
        for (int n = 0; n < SPAN; n++)
            transform_taps(rows + n, SPAN, points + n, SPAN);
        for (int64_t n = 0; n < POINTS; n++)
            ((float *)p->matrices)[(n * axes->inputs + channel) * p->weights.stride + column] =
                (float)points[n];
    }
}

ulna_status ocl_pack_winograd(ocl_step *step, const ocl_compiler *compiler,
                              const ulna_weight_axes *axes) {
    ocl_filters filters = {POINTS, axes->inputs, axes->outputs, .phases = POINTS, .context = axes};
    /* The transforms magnify rounding errors too much for f16. */
    ocl_packing packing = {&filters, ulna_tensor_value(step->node->inputs[1]),
                           .weights = {.w.type = ULNA_FLOAT32, .is_winograd = true}};
    step->kernel = "conv_winograd";
    return ocl_pack_with(step, compiler, &packing, pack_channel, axes->inputs);
}

ulna_status ocl_launch_winograd(ocl_launch_list *list, const ulna_window_geometry *g) {
    const ocl_weights *weights = list->step->weights;
    int64_t tiles[3] = {1, ulna_divide_up(g->axes[1].output, TILE),
                        ulna_divide_up(g->axes[2].output, TILE)};
    int64_t rows = g->batch * ocl_volume_of(tiles);
    int64_t inputs = rows * g->input_channels, outputs = rows * g->output_channels;
    ocl_gemm gemm = {
        .batches = POINTS,
        .rows = rows,
        .columns = g->output_channels,
        .channels = g->input_channels,
        .x = {.starts = ocl_stack_of(POINTS, inputs), g->input_channels, 1},
        .y = {.starts = ocl_stack_of(POINTS, outputs), g->output_channels, 1},
        .weights = weights,
    };
    ULNA_TRY(ocl_allocate_scratch(list, POINTS * inputs, &gemm.x.operand));
    ULNA_TRY(ocl_allocate_scratch(list, POINTS * outputs, &gemm.y.operand));

    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &input_kernel, 1, inputs, &launch));
    ocl_define_extent(launch, "INPUT", OCL_EACH_AXIS(g, input), false);
    ocl_define_extent(launch, "PAD", OCL_EACH_AXIS(g, pad_before), false);
    ocl_define_extent(launch, "TILES", tiles, false);
    ocl_define_size(launch, "CHANNELS", g->input_channels);
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
    ocl_store_without_epilogue(launch, gemm.x.operand, "");

    ULNA_TRY(ocl_add_gemm(list, &gemm));

    ULNA_TRY(ocl_add_flat_launch(list, &output_kernel, 1, outputs, &launch));
    ocl_define_extent(launch, "OUTPUT", OCL_EACH_AXIS(g, output), false);
    ocl_define_extent(launch, "TILES", tiles, false);
    ocl_define_size(launch, "CHANNELS", g->output_channels);
    ocl_add_operand(launch, "x", gemm.y.operand);
    ocl_add_operand(launch, "bias", weights->bias);
    ocl_define_extent(launch, "INPUT", OCL_EACH_AXIS(g, input), false);
    ocl_define_extent(launch, "PAD", OCL_EACH_AXIS(g, pad_before), false);
    ocl_define_size(launch, "INPUT_CHANNELS", g->input_channels);
    ocl_define_size(launch, "W_STRIDE", weights->stride);
    ocl_add_operand(launch, "input", ocl_operand_of(list, list->step->x));
    ocl_add_operand(launch, "w", weights->w);
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}
