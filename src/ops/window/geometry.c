#include "ops/window/geometry.h"

#include "ops/support/operands.h"
#include "ops/window/rules.h"

/* Lengths along an axis stay below this, so that sums of a few cannot overflow. */
#define MAX_LENGTH (INT64_MAX / 8)

const char *const ulna_padding_names[] = {"explicit", "same", "same_lower", NULL};

/* The next axis's stride. It tolerates the dynamic dimensions that a shape rule may pass, which
 * then ignores the strides. */
static int64_t next_stride(int64_t stride, int64_t dim) {
    return stride * (dim == ULNA_UNKNOWN ? 1 : dim);
}

ulna_weight_axes ulna_weight_axes_of(const ulna_shape *weights, ulna_weight_layout layout) {
    /* The positions of O, I and the first spatial axis. */
    static const struct {
        int outputs, inputs, spatial;
    } positions[] = {
        [ULNA_WEIGHTS_OHWI] = {0, -1, 1},  [ULNA_WEIGHTS_OIHW] = {0, 1, 2},
        [ULNA_WEIGHTS_HWIO] = {-1, -2, 0}, [ULNA_WEIGHTS_IHWO] = {-1, 0, 1},
        [ULNA_WEIGHTS_IOHW] = {1, 0, 2},   [ULNA_WEIGHTS_HWOI] = {-2, -1, 0},
    };
    int64_t strides[ULNA_MAX_RANK] = {0};
    int64_t stride = 1;
    for (int axis = weights->rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride = next_stride(stride, weights->dims[axis]);
    }
    int outputs = ulna_axis_index(positions[layout].outputs, weights->rank);
    int inputs = ulna_axis_index(positions[layout].inputs, weights->rank);
    ulna_weight_axes axes = {.outputs = weights->dims[outputs],
                             .output_stride = strides[outputs],
                             .inputs = weights->dims[inputs],
                             .input_stride = strides[inputs],
                             .sizes = {1, 1, 1}};
    int spatial_count = weights->rank - 2;
    for (int i = 0; i < spatial_count; i++) {
        axes.sizes[3 - spatial_count + i] = weights->dims[positions[layout].spatial + i];
        axes.strides[3 - spatial_count + i] = strides[positions[layout].spatial + i];
    }
    return axes;
}

const ulna_window *ulna_window_of(const ulna_node *node) {
    if (node->op == ULNA_OP_POOL)
        return &((const ulna_pool_attrs *)node->attrs)->window;
    return &((const ulna_conv_attrs *)node->attrs)->window;
}

/* Spatial axis `index` as the node states it: with no output yet, nor automatic padding. */
static ulna_window_axis stated_axis(const ulna_node *node, const ulna_shape *input,
                                    const ulna_shape *weights, int index) {
    const ulna_window *window = ulna_window_of(node);
    ulna_window_axis axis = {
        .input = input->dims[1 + index],
        .output = ULNA_UNKNOWN,
        .stride = ulna_max(window->strides[index], 1),
        .dilation = ulna_max(window->dilations[index], 1),
    };
    if (window->padding == ULNA_PADDING_EXPLICIT) {
        axis.pad_before = window->pads_before[index];
        axis.pad_after = window->pads_after[index];
    }
    if (!weights) {
        axis.size = ((const ulna_pool_attrs *)node->attrs)->size[index];
    } else {
        ulna_weight_layout layout = ((const ulna_conv_attrs *)node->attrs)->weight_layout;
        axis.size = ulna_weight_axes_of(weights, layout).sizes[5 - weights->rank + index];
    }
    return axis;
}

static int64_t extent(const ulna_window_axis *axis) {
    return (axis->size - 1) * axis->dilation + 1;
}

static int64_t output_padding(const ulna_node *node, int index) {
    if (node->op != ULNA_OP_CONV_TRANSPOSE)
        return 0;
    return ((const ulna_conv_attrs *)node->attrs)->output_padding[index];
}

static void resolve_padding(const ulna_node *node, int index, ulna_window_axis *axis) {
    ulna_padding padding = ulna_window_of(node)->padding;
    bool is_transposed = node->op == ULNA_OP_CONV_TRANSPOSE;
    int64_t excess = is_transposed ? ulna_window_span(axis, axis->input) - axis->output
                                   : ulna_window_span(axis, axis->output) - axis->input;
    if (padding != ULNA_PADDING_EXPLICIT) {
        int64_t total = ulna_max(excess + output_padding(node, index), 0);
        axis->pad_before = padding == ULNA_PADDING_SAME ? total / 2 : total - total / 2;
        axis->pad_after = total - axis->pad_before;
    }
    if (is_transposed)
        axis->pad_after = excess - axis->pad_before;
}

ulna_window_geometry ulna_window_geometry_of(const ulna_node *node, const ulna_shape *input,
                                             const ulna_shape *weights, const ulna_shape *output) {
    ulna_window_geometry geometry = {
        .batch = input->dims[0],
        .input_channels = ulna_shape_last(input),
        .output_channels = ulna_shape_last(output),
        .groups = weights ? ulna_max(((const ulna_conv_attrs *)node->attrs)->groups, 1) : 1,
    };
    int missing = 5 - input->rank;
    for (int i = 0; i < 3; i++) {
        ulna_window_axis *axis = &geometry.axes[i];
        if (i < missing) {
            *axis =
                (ulna_window_axis){.input = 1, .output = 1, .size = 1, .stride = 1, .dilation = 1};
            continue;
        }
        *axis = stated_axis(node, input, weights, i - missing);
        axis->output = output->dims[1 + i - missing];
        resolve_padding(node, i - missing, axis);
    }
    return geometry;
}

ulna_status ulna_window_check(const ulna_node *node, ulna_error *error) {
    const ulna_window *window = ulna_window_of(node);
    for (int i = 0; i < 3; i++) {
        if (window->strides[i] < 0 || window->dilations[i] < 0)
            return ulna_refuse(error, "strides and dilations cannot be negative");
        if (node->op != ULNA_OP_CONV_TRANSPOSE &&
            (window->pads_before[i] < 0 || window->pads_after[i] < 0))
            return ulna_refuse(error, "padding cannot be negative");
        if (window->padding != ULNA_PADDING_EXPLICIT &&
            (window->pads_before[i] != 0 || window->pads_after[i] != 0))
            return ulna_refuse(error, "automatic padding leaves no room for explicit pads");
    }
    return ULNA_OK;
}

static ulna_status check_lengths(const ulna_window_axis *axis, ulna_error *error) {
    if (axis->size != ULNA_UNKNOWN && axis->size < 1)
        return ulna_refuse(error, "the window's size must be at least 1, not %" PRId64, axis->size);
    if (axis->size > MAX_LENGTH / axis->dilation || axis->input > MAX_LENGTH / axis->stride ||
        axis->output > MAX_LENGTH)
        return ulna_refuse(error, "the image or the window is too large");
    return ULNA_OK;
}

static ulna_status count_windows(const ulna_node *node, ulna_window_axis *axis, ulna_error *error) {
    if (ulna_window_of(node)->padding != ULNA_PADDING_EXPLICIT) {
        axis->output = ulna_divide_up(axis->input, axis->stride);
        return ULNA_OK;
    }
    if (axis->size == ULNA_UNKNOWN)
        return ULNA_OK;
    bool rounds_up = node->op == ULNA_OP_POOL && ((const ulna_pool_attrs *)node->attrs)->ceil_mode;
    int64_t padded = axis->input + axis->pad_before + axis->pad_after;
    int64_t room = padded - extent(axis) + (rounds_up ? axis->stride - 1 : 0);
    /* A pool's only window may overhang by less than a stride, as a last one does in ceil_mode. */
    if (node->op == ULNA_OP_POOL && !rounds_up && axis->input > 0 && room > -axis->stride)
        room = ulna_max(room, 0);
    if (room < 0 && axis->input > 0)
        return ulna_refuse(error, "a window of %" PRId64 " does not fit in %" PRId64 " pixels",
                           extent(axis), padded);
    axis->output = room < 0 ? 0 : room / axis->stride + 1;
    if (rounds_up && (axis->output - 1) * axis->stride >= axis->input + axis->pad_before)
        axis->output--;
    return ULNA_OK;
}

static ulna_status spread_windows(const ulna_node *node, int index, ulna_window_axis *axis,
                                  ulna_error *error) {
    if (ulna_window_of(node)->padding != ULNA_PADDING_EXPLICIT) {
        axis->output = axis->input * axis->stride;
        return ULNA_OK;
    }
    if (axis->size == ULNA_UNKNOWN)
        return ULNA_OK;
    int64_t full = ulna_window_span(axis, axis->input) + output_padding(node, index);
    axis->output = full - axis->pad_before - axis->pad_after;
    if (axis->output < 0)
        return ulna_refuse(error, "the padding crops more than the %" PRId64 " pixels there are",
                           full);
    return ULNA_OK;
}

ulna_status ulna_window_infer(ulna_call *call) {
    const ulna_node *node = call->node;
    const ulna_shape *input = &call->inputs[0]->shape;
    const ulna_shape *weights = node->op == ULNA_OP_POOL ? NULL : &call->inputs[1]->shape;
    const ulna_value *size = node->op == ULNA_OP_CONV_TRANSPOSE ? call->inputs[3] : NULL;
    ulna_int_list sizes;
    if (size)
        ULNA_TRY(ulna_read_sizes(size, "the output's size", input->rank - 2, &sizes, call->error));

    ulna_shape shape = ulna_dynamic_shape(input->rank);
    shape.dims[0] = input->dims[0];
    for (int i = 0; i < input->rank - 2; i++) {
        ulna_window_axis axis = stated_axis(node, input, weights, i);
        if (size)
            axis.output = sizes.at[i];
        ULNA_TRY(check_lengths(&axis, call->error));
        if (!size && axis.input != ULNA_UNKNOWN)
            ULNA_TRY(node->op == ULNA_OP_CONV_TRANSPOSE
                         ? spread_windows(node, i, &axis, call->error)
                         : count_windows(node, &axis, call->error));
        shape.dims[1 + i] = axis.output;
    }
    call->outputs[0]->shape = shape;
    return ULNA_OK;
}
