/* Convolution and its transpose. For each image and group, both are a GEMM whose rows are the
 * patches that output pixels see (im2col), and whose columns are the filters. */
#include <string.h>

#include "ops/support/dynamic_range.h"
#include "ops/support/gemm.h"
#include "ops/support/operands.h"
#include "ops/window/rules.h"

static bool is_transposed(const ulna_node *node) {
    return node->op == ULNA_OP_CONV_TRANSPOSE;
}

static ulna_weight_axes weight_axes(const ulna_call *call) {
    const ulna_conv_attrs *attrs = call->attrs;
    return ulna_weight_axes_of(&call->inputs[1]->shape, attrs->weight_layout);
}

static ulna_status check_conv(const ulna_node *node, ulna_error *error) {
    const ulna_conv_attrs *attrs = node->attrs;
    if (attrs->groups < 0)
        return ulna_refuse(error, "groups cannot be negative");
    if (is_transposed(node) && attrs->dynamic_range != ULNA_DYNAMIC_NONE)
        return ulna_refuse(error, "dynamic_range is only for a plain convolution");
    for (int i = 0; i < 3; i++) {
        if (attrs->output_padding[i] < 0)
            return ulna_refuse(error, "output_padding cannot be negative");
        if (attrs->output_padding[i] > 0 && !is_transposed(node))
            return ulna_refuse(error, "output_padding is only for a transposed convolution");
    }
    ULNA_TRY(ulna_window_check(node, error));
    return ulna_reference_gemm_check(node, attrs->dynamic_range, error);
}

static ulna_status infer_conv(ulna_call *call) {
    const ulna_conv_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *weights = call->inputs[1];
    ulna_error *error = call->error;
    ULNA_TRY(ulna_expect_rank(x, "the input", 3, 5, error));
    ULNA_TRY(ulna_expect_rank(weights, "the weights", x->shape.rank, x->shape.rank, error));

    ulna_weight_axes axes = weight_axes(call);
    int64_t groups = ulna_max(attrs->groups, 1);
    int64_t inputs = axes.inputs;
    int64_t outputs = axes.outputs;
    int64_t group_inputs = axes.inputs;
    if (is_transposed(call->node)) {
        ULNA_TRY(ulna_dim_divide(inputs, groups, "the input channels", &group_inputs, error));
        ULNA_TRY(ulna_dim_multiply(outputs, groups, &outputs, error));
    } else {
        int64_t group_outputs;
        ULNA_TRY(ulna_dim_divide(outputs, groups, "the output channels", &group_outputs, error));
        ULNA_TRY(ulna_dim_multiply(inputs, groups, &inputs, error));
    }
    if (!ulna_dims_agree(ulna_shape_last(&x->shape), inputs))
        return ulna_refuse(
            error, "the input has %" PRId64 " channels, but the weights %s expect %" PRId64,
            ulna_shape_last(&x->shape), ulna_shape_text(&weights->shape).text, inputs);
    ULNA_TRY(ulna_expect_count(call->inputs[2], "the bias", outputs, error));

    ULNA_TRY(ulna_window_infer(call));
    call->outputs[0]->shape.dims[x->shape.rank - 1] = outputs;
    int64_t depth = group_inputs;
    for (int i = 0; i < 3; i++)
        ULNA_TRY(ulna_dim_multiply(depth, axes.sizes[i], &depth, error));
    return ulna_reference_gemm_reserve(call, depth);
}

typedef struct conv {
    ulna_window_geometry geometry;
    ulna_weight_axes weights;
    bool is_transposed;
    int64_t group_inputs;
    int64_t first_input, first_weight; /* of the present image and group */
    bool rounds_input;
    ulna_dynamic_quant input_quant;
} conv;

/* The input that an output reads through a tap, or -1 if that is padding. */
static int64_t source_of(const conv *c, int axis_index, int64_t output, int64_t tap) {
    const ulna_window_axis *axis = &c->geometry.axes[axis_index];
    int64_t input;
    if (c->is_transposed) {
        int64_t start = output + axis->pad_before - tap * axis->dilation;
        input = start % axis->stride == 0 ? start / axis->stride : -1;
    } else {
        input = output * axis->stride - axis->pad_before + tap * axis->dilation;
    }
    return input >= 0 && input < axis->input ? input : -1;
}

static void fetch_patch(const ulna_reference_gemm *gemm, int64_t pixel, ulna_number *numbers) {
    const conv *c = gemm->context;
    const ulna_window_axis *axes = c->geometry.axes;
    int64_t column = pixel % axes[2].output;
    int64_t row = pixel / axes[2].output % axes[1].output;
    int64_t plane = pixel / axes[2].output / axes[1].output;

    memset(numbers, 0, (size_t)gemm->depth * sizeof *numbers);
    ulna_number *tap = numbers;
    for (int64_t i = 0; i < axes[0].size; i++) {
        int64_t z = source_of(c, 0, plane, i);
        for (int64_t j = 0; j < axes[1].size; j++) {
            int64_t y = source_of(c, 1, row, j);
            for (int64_t k = 0; k < axes[2].size; k++, tap += c->group_inputs) {
                int64_t x = source_of(c, 2, column, k);
                if (z < 0 || y < 0 || x < 0)
                    continue;
                int64_t source = (z * axes[1].input + y) * axes[2].input + x;
                ulna_reference_gemm_load(gemm, gemm->call->inputs[0],
                                         c->first_input + source * c->geometry.input_channels, 1,
                                         c->group_inputs, tap);
            }
        }
    }
    if (c->rounds_input)
        ulna_dynamic_round(c->input_quant, &numbers->real, gemm->depth);
}

static void fetch_filter(const ulna_reference_gemm *gemm, int64_t output, ulna_number *numbers) {
    const conv *c = gemm->context;
    const ulna_weight_axes *w = &c->weights;
    /* In every layout the spatial axes are neighbours, so the taps lie evenly apart. */
    int64_t taps = w->sizes[0] * w->sizes[1] * w->sizes[2];
    int64_t first = c->first_weight + output * w->output_stride;
    for (int64_t tap = 0; tap < taps; tap++)
        ulna_reference_gemm_load(gemm, gemm->call->inputs[1], first + tap * w->strides[2],
                                 w->input_stride, c->group_inputs, numbers + tap * c->group_inputs);
}

static ulna_status run_conv(ulna_call *call) {
    const ulna_conv_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_shape *output = &call->outputs[0]->shape;
    conv c = {
        .geometry = ulna_window_geometry_of(call->node, &x->shape, &call->inputs[1]->shape, output),
        .weights = weight_axes(call),
        .is_transposed = is_transposed(call->node),
        .rounds_input = attrs->dynamic_range != ULNA_DYNAMIC_NONE,
    };
    const ulna_window_geometry *g = &c.geometry;
    c.group_inputs = g->input_channels / g->groups;
    if (c.group_inputs == 0) /* only the bias is left, however many taps there are */
        c.weights.sizes[0] = c.geometry.axes[0].size = 0;
    ulna_reference_gemm gemm = {
        .call = call,
        .domain = ulna_reference_gemm_domain(call),
        .rows = ulna_shape_span(output, 1, output->rank - 1),
        .columns = g->output_channels / g->groups,
        .depth = c.group_inputs * g->axes[0].size * g->axes[1].size * g->axes[2].size,
        .fetch_row = fetch_patch,
        .fetch_column = fetch_filter,
        .context = &c,
        .output_row_stride = g->output_channels,
    };
    int64_t image_size = ulna_shape_span(&x->shape, 1, x->shape.rank);
    int64_t group_stride = c.is_transposed ? c.group_inputs * c.weights.input_stride
                                           : gemm.columns * c.weights.output_stride;
    if (attrs->dynamic_range == ULNA_DYNAMIC_TENSOR)
        c.input_quant = ulna_dynamic_quant_of(attrs->dynamic_range, x, 0, 1, g->batch * image_size);

    for (int64_t image = 0; image < g->batch; image++) {
        if (c.rounds_input && attrs->dynamic_range != ULNA_DYNAMIC_TENSOR)
            c.input_quant =
                ulna_dynamic_quant_of(attrs->dynamic_range, x, image * image_size, 1, image_size);
        for (int64_t group = 0; group < g->groups; group++) {
            c.first_input = image * image_size + group * c.group_inputs;
            c.first_weight = group * group_stride;
            gemm.first_bias = group * gemm.columns;
            gemm.first_output = image * gemm.rows * g->output_channels + gemm.first_bias;
            ulna_reference_gemm_run(&gemm);
            if (ulna_is_interrupted(call->interruption))
                return ULNA_OK;
        }
    }
    return ULNA_OK;
}

/* Every weight meets every pixel of the output, or of a transposed convolution's input. */
static double count_conv(const ulna_call *call) {
    const ulna_value *image = is_transposed(call->node) ? call->inputs[0] : call->outputs[0];
    return 2.0 * (double)ulna_shape_span(&image->shape, 0, image->shape.rank - 1) *
           (double)ulna_shape_count(&call->inputs[1]->shape);
}

static const char *const weight_layout_names[] = {"ohwi", "oihw", "hwio", "ihwo",
                                                  "iohw", "hwoi", NULL};

static const ulna_attr_info conv_attrs[] = {
    ULNA_WINDOW_ATTRS(ulna_conv_attrs),
    ULNA_ENUM_ATTR(ulna_conv_attrs, weight_layout, weight_layout_names),
    ULNA_INT_ATTR(ulna_conv_attrs, groups),
    ULNA_ENUM_ATTR(ulna_conv_attrs, dynamic_range, ulna_dynamic_range_names),
    ULNA_INT_ATTR(ulna_conv_attrs, output_padding),
    {0},
};

const ulna_op_def ulna_conv_op = {
    .op = ULNA_OP_CONV,
    .name = "conv",
    .min_inputs = 2,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES,
    .attrs = conv_attrs,
    .attrs_size = sizeof(ulna_conv_attrs),
    .check = check_conv,
    .infer = infer_conv,
    .run = run_conv,
    .operations = count_conv,
};

const ulna_op_def ulna_conv_transpose_op = {
    .op = ULNA_OP_CONV_TRANSPOSE,
    .name = "conv_transpose",
    .min_inputs = 2,
    .max_inputs = 4,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 3,
    .flags = ULNA_OP_ON_IMAGES | ULNA_OP_HIDES_WORK,
    .attrs = conv_attrs,
    .attrs_size = sizeof(ulna_conv_attrs),
    .check = check_conv,
    .infer = infer_conv,
    .run = run_conv,
    .operations = count_conv,
};
