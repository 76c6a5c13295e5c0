/* Operators on images, which come with their channels last or first. */
#include "formats/graphdef/operators.h"

typedef struct layout {
    int axes; /* spatial ones */
    bool is_channels_first;
} layout;

static layout read_layout(const ulna_source_op *op, int axes) {
    const char *last = axes == 2 ? "NHWC" : "NDHWC", *first = axes == 2 ? "NCHW" : "NCDHW";
    layout l = {axes, ulna_option_is(op, "data_format", first)};
    if (!l.is_channels_first && ulna_has_option(op, "data_format") &&
        !ulna_option_is(op, "data_format", last))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "the data format must be %s or %s", last,
                        first);
    return l;
}

static int first_spatial_axis(layout l) {
    return l.is_channels_first ? 2 : 1;
}

static int channel_axis(layout l) {
    return l.is_channels_first ? 1 : l.axes + 1;
}

static ulna_tensor *read_image(const ulna_source_op *op, layout l, size_t index) {
    ulna_tensor *x = op->inputs[index];
    return l.is_channels_first ? to_channels_last(op->b, x, l.axes + 2) : x;
}

static void write_image(ulna_source_op *op, layout l, ulna_tensor *y) {
    if (l.is_channels_first)
        y = to_channels_first(op->b, y, l.axes + 2, NULL);
    ulna_lowering_set_output(op, 0, y);
}

/* Windows */

/* Keeps the spatial entries of a list that has one for every axis. */
static void read_extents(const ulna_source_op *op, layout l, const char *name, int32_t *extents) {
    int64_t list[ULNA_MAX_RANK] = {0};
    if (ulna_option_list(op, name, list, ULNA_MAX_RANK) != (size_t)l.axes + 2)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "'%s' must have %d entries", name, l.axes + 2);
    if (list[0] != 1 || list[channel_axis(l)] != 1)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "'%s' must be 1 along the batch and the channels", name);
    for (int axis = 0; axis < l.axes; axis++) {
        extents[axis] = (int32_t)list[first_spatial_axis(l) + axis];
        if (extents[axis] < 1)
            ulna_build_fail(op->b, ULNA_ERROR_INVALID, "'%s' must be positive", name);
    }
}

static void read_explicit_padding(const ulna_source_op *op, layout l, ulna_window *window) {
    int64_t pads[ULNA_MAX_RANK][2] = {0};
    size_t count =
        ulna_option_list(op, "explicit_paddings", (int64_t *)pads, 2 * (size_t)ULNA_MAX_RANK);
    const int64_t *batch = pads[0], *channels = pads[channel_axis(l)];
    if (count != 2 * ((size_t)l.axes + 2) || batch[0] || batch[1] || channels[0] || channels[1])
        ulna_build_fail(op->b, ULNA_ERROR_INVALID,
                        "'explicit_paddings' must have a pair for each axis, and pad only the "
                        "spatial ones");
    for (int axis = 0; axis < l.axes; axis++) {
        window->pads_before[axis] = (int32_t)pads[first_spatial_axis(l) + axis][0];
        window->pads_after[axis] = (int32_t)pads[first_spatial_axis(l) + axis][1];
    }
}

static ulna_window read_window(const ulna_source_op *op, layout l) {
    /* TensorFlow writes an empty list unless the padding is EXPLICIT. */
    ULNA_DISMISS_OPTIONS(op, "explicit_paddings");
    ulna_window window = {0};
    read_extents(op, l, "strides", window.strides);
    if (ulna_has_option(op, "dilations"))
        read_extents(op, l, "dilations", window.dilations);
    if (ulna_option_is(op, "padding", "SAME"))
        window.padding = ULNA_PADDING_SAME;
    else if (ulna_option_is(op, "padding", "EXPLICIT"))
        read_explicit_padding(op, l, &window);
    else if (!ulna_option_is(op, "padding", "VALID"))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the padding is not SAME, VALID or EXPLICIT");
    return window;
}

/* Convolution */

/* Groups are implied by a filter that spans fewer channels than the image has. */
static int32_t count_groups(const ulna_source_op *op, int64_t channels, int64_t spanned) {
    if (channels == ULNA_UNKNOWN || spanned == ULNA_UNKNOWN)
        return 1;
    if (spanned < 1 || channels < 1 || channels % spanned != 0 || channels / spanned > INT32_MAX) {
        ulna_build_fail(op->b, ULNA_ERROR_INVALID,
                        "the filter spans %lld channels, and the image has %lld",
                        (long long)spanned, (long long)channels);
        return 1;
    }
    return (int32_t)(channels / spanned);
}

void ulna_graphdef_lower_conv(ulna_source_op *op) {
    layout l = read_layout(op, op->lowering->kind);
    ulna_tensor *x = read_image(op, l, 0), *filter = op->inputs[1];
    ulna_conv_attrs attrs = {read_window(op, l), ULNA_WEIGHTS_HWIO,
                             .groups = count_groups(op, ulna_lowering_dim(op, x, -1),
                                                    ulna_lowering_dim(op, filter, -2))};
    write_image(op, l, ULNA_BUILD(op->b, ULNA_OP_CONV, &attrs, x, filter));
}

/* From [height, width, channels, multiplier] to one group for each channel. */
static ulna_tensor *group_filter(const ulna_source_op *op, ulna_conv_attrs *attrs) {
    ulna_builder *b = op->b;
    ulna_tensor *filter = op->inputs[1];
    attrs->groups = count_groups(op, ulna_lowering_static_dim(op, filter, 2), 1);
    return ULNA_BUILD(b, ULNA_OP_RESHAPE, &(ulna_reshape_attrs){.zero_copies = true}, filter,
                      ULNA_INTEGERS(b, 0, 0, 1, -1));
}

void ulna_graphdef_lower_depthwise(ulna_source_op *op) {
    layout l = read_layout(op, 2);
    ulna_conv_attrs attrs = {read_window(op, l), .weight_layout = ULNA_WEIGHTS_HWIO};
    ulna_tensor *filter = group_filter(op, &attrs);
    write_image(op, l, ULNA_BUILD(op->b, ULNA_OP_CONV, &attrs, read_image(op, l, 0), filter));
}

/* The first input is the result's shape, or only the spatial part of that. */
static void build_conv_transpose(ulna_source_op *op, layout l, const ulna_conv_attrs *attrs,
                                 ulna_tensor *filter) {
    ulna_tensor *size = op->inputs[0];
    if (ulna_lowering_dim(op, size, 0) != l.axes)
        size = slice(op->b, size, 0, first_spatial_axis(l), first_spatial_axis(l) + l.axes);
    write_image(
        op, l,
        ULNA_BUILD(op->b, ULNA_OP_CONV_TRANSPOSE, attrs, read_image(op, l, 2), filter, NULL, size));
}

void ulna_graphdef_lower_conv_transpose(ulna_source_op *op) {
    layout l = read_layout(op, op->lowering->kind);
    ulna_conv_attrs attrs = {read_window(op, l), ULNA_WEIGHTS_HWOI, .groups = 1};
    ulna_value shape = ulna_tensor_value(op->inputs[0]);
    if (shape.data && ulna_shape_count(&shape.shape) == l.axes + 2)
        attrs.groups = count_groups(op, ulna_value_get_integer(&shape, channel_axis(l)),
                                    ulna_lowering_dim(op, op->inputs[1], -2));
    build_conv_transpose(op, l, &attrs, op->inputs[1]);
}

void ulna_graphdef_lower_depthwise_transpose(ulna_source_op *op) {
    layout l = read_layout(op, 2);
    ulna_conv_attrs attrs = {read_window(op, l), .weight_layout = ULNA_WEIGHTS_HWOI};
    ulna_tensor *filter = group_filter(op, &attrs);
    build_conv_transpose(op, l, &attrs, filter);
}

/* Pooling */

static void build_pool(ulna_source_op *op, ulna_pool_kind kind) {
    layout l = read_layout(op, op->lowering->kind);
    ulna_pool_attrs attrs = {kind, .window = read_window(op, l)};
    read_extents(op, l, "ksize", attrs.size);
    write_image(op, l, ULNA_BUILD(op->b, ULNA_OP_POOL, &attrs, read_image(op, l, 0)));
}

void ulna_graphdef_lower_average_pool(ulna_source_op *op) {
    build_pool(op, ULNA_POOL_AVERAGE);
}

void ulna_graphdef_lower_max_pool(ulna_source_op *op) {
    build_pool(op, ULNA_POOL_MAX);
}

/* Biases and normalizations */

/* Its data_format is NHWC or NCHW, whatever the rank. */
void ulna_graphdef_lower_bias_add(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0], *bias = op->inputs[1];
    if (read_layout(op, 2).is_channels_first) {
        ulna_tensor *spatial_dims = dimensions(b, x, 2, ULNA_MAX_RANK);
        ulna_tensor *axes = x->shape.rank == ULNA_UNKNOWN ? shape_of(b, spatial_dims)
                                                          : ULNA_INTEGERS(b, x->shape.rank - 2);
        ulna_tensor *ones = tile(b, ULNA_INTEGERS(b, 1), axes);
        bias = reshape(b, bias, JOIN_INTEGERS(b, ULNA_INTEGERS(b, -1), ones));
    }
    ulna_lowering_set_output(op, 0, add(b, x, bias));
}

void ulna_graphdef_lower_batch_norm(ulna_source_op *op) {
    bool is_volume =
        ulna_option_is(op, "data_format", "NDHWC") || ulna_option_is(op, "data_format", "NCDHW");
    layout l = read_layout(op, is_volume ? 3 : 2);
    float epsilon = ulna_option_float(op, "epsilon", 1e-4F);
    ulna_tensor *const *in = op->inputs;
    ulna_tensor *x = read_image(op, l, 0);
    if (ulna_option_bool(op, "is_training", true)) {
        ulna_normalize_attrs over_batch = {ULNA_NORMALIZE_STANDARD, 0, -2, epsilon};
        write_image(op, l, ULNA_BUILD(op->b, ULNA_OP_NORMALIZE, &over_batch, x, in[1], in[2]));
    } else {
        write_image(op, l,
                    ULNA_BUILD(op->b, ULNA_OP_BATCH_NORM, &(ulna_batch_norm_attrs){epsilon}, x,
                               in[1], in[2], in[3], in[4]));
    }
}

void ulna_graphdef_lower_global_batch_norm(ulna_source_op *op) {
    enum {
        X,
        MEAN,
        VARIANCE,
        BIAS,
        SCALE
    };
    ulna_builder *b = op->b;
    ulna_tensor *const *in = op->inputs;
    ulna_tensor *scale = in[SCALE];
    if (!ulna_option_bool(op, "scale_after_normalization", false))
        scale = broadcast(b, ulna_build_scalar(b, scale->type, 1), shape_of(b, in[MEAN]));
    ulna_batch_norm_attrs attrs = {ulna_option_float(op, "variance_epsilon", 0)};
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_BATCH_NORM, &attrs, in[X], scale,
                    in[BIAS], in[MEAN], in[VARIANCE]);
}

void ulna_graphdef_lower_local_response_norm(ulna_source_op *op) {
    int64_t size = 2 * (int64_t)ulna_option_int(op, "depth_radius", 5) + 1;
    ulna_local_response_norm_attrs attrs = {
        (int32_t)ulna_clamp(size, -1, INT32_MAX), .bias = ulna_option_float(op, "bias", 1),
        .alpha = ulna_option_float(op, "alpha", 1), .beta = ulna_option_float(op, "beta", 0.5F)};
    ulna_lowering_set_output(op, 0,
                             ULNA_BUILD(op->b, ULNA_OP_LOCAL_RESPONSE_NORM, &attrs, op->inputs[0]));
}

/* Rearranging and resizing */

void ulna_graphdef_lower_depth(ulna_source_op *op) {
    layout l = read_layout(op, 2);
    ulna_depth_attrs attrs = {.block_size = ulna_option_int(op, "block_size", 0)};
    write_image(op, l, ULNA_BUILD(op->b, op->lowering->kind, &attrs, read_image(op, l, 0)));
}

/* The result is f32, whatever the input's type. */
void ulna_graphdef_lower_bilinear(ulna_source_op *op) {
    op->inputs[0] = cast(op->b, op->inputs[0], ULNA_FLOAT32);
    ulna_lower_as(op, "RESIZE_BILINEAR");
}

/* TensorFlow changed the kernel, and its treatment of edges, when it centred the pixels. */
void ulna_graphdef_lower_bicubic(ulna_source_op *op) {
    ulna_builder *b = op->b;
    bool is_centred = ulna_option_bool(op, "half_pixel_centers", false);
    bool aligns_corners = ulna_option_bool(op, "align_corners", false);
    if (is_centred && aligns_corners)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "it cannot both align corners and centre pixels");
    ulna_resize_attrs attrs = {
        ULNA_RESIZE_CUBIC,
        is_centred       ? ULNA_COORDINATES_HALF_PIXEL
        : aligns_corners ? ULNA_COORDINATES_ALIGN_CORNERS
                         : ULNA_COORDINATES_ASYMMETRIC,
        .cubic_coefficient = is_centred ? -0.5F : -0.75F,
        .exclude_outside = is_centred,
        .multiply_by_step = true,
    };
    ulna_tensor *x = cast(b, op->inputs[0], ULNA_FLOAT32);
    ulna_tensor *sizes =
        JOIN_INTEGERS(b, dimensions(b, x, 0, 1), op->inputs[1], dimensions(b, x, 3, ULNA_MAX_RANK));
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_RESIZE, &attrs, x, sizes);
}
