/* Convolution, pooling and resizing. */
#include <float.h>
#include <math.h>

#include "formats/lowerings/lowering.h"

static int32_t positive_option(const ulna_source_op *op, const char *name, int32_t fallback) {
    int32_t value = ulna_option_int(op, name, fallback);
    if (value < 1)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "%s is %d, but must be positive", name, value);
    return value;
}

ulna_window ulna_lowering_window(const ulna_source_op *op, int axes) {
    enum {
        SAME,
        VALID
    };
    static const char *const strides[] = {"stride_d", "stride_h", "stride_w"};
    static const char *const dilations[] = {"dilation_d_factor", "dilation_h_factor",
                                            "dilation_w_factor"};
    int32_t padding = ulna_option_int(op, "padding", SAME);
    if (padding != SAME && padding != VALID)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "padding %d is neither SAME nor VALID", padding);
    ulna_window window = {.padding = padding == SAME ? ULNA_PADDING_SAME : ULNA_PADDING_EXPLICIT};
    for (int axis = 0; axis < axes; axis++) {
        window.strides[axis] = positive_option(op, strides[3 - axes + axis], 0);
        window.dilations[axis] = positive_option(op, dilations[3 - axes + axis], 1);
    }
    if (ulna_has_option(op, "padding_top")) {
        window.padding = ULNA_PADDING_EXPLICIT;
        window.pads_before[0] = ulna_option_int(op, "padding_top", 0);
        window.pads_before[1] = ulna_option_int(op, "padding_left", 0);
        window.pads_after[0] = ulna_option_int(op, "padding_bottom", 0);
        window.pads_after[1] = ulna_option_int(op, "padding_right", 0);
    }
    return window;
}

/* Convolution */

static int32_t count_groups(const ulna_source_op *op, int64_t total, int64_t each) {
    if (each > 0 && total > 0 && total % each == 0 && total / each <= INT32_MAX)
        return (int32_t)(total / each);
    ulna_build_fail(op->b, ULNA_ERROR_INVALID, "%lld channels do not divide into groups of %lld",
                    (long long)total, (long long)each);
    return 1;
}

/* A float input is quantized symmetrically only for an ungrouped filter with a single scale. */
static ulna_dynamic_range dynamic_range(const ulna_source_op *op, bool is_grouped) {
    const ulna_quant *quant = &op->inputs[1]->quant;
    if (!ulna_type_is_float(op->inputs[0]->type) || quant->count == 0)
        return ULNA_DYNAMIC_NONE;
    for (int64_t i = 1; i < quant->count; i++)
        if (quant->scales[i] != quant->scales[0])
            return ULNA_DYNAMIC_ROWS;
    return is_grouped ? ULNA_DYNAMIC_ROWS : ULNA_DYNAMIC_ROWS_SYMMETRIC;
}

static void build_conv(ulna_source_op *op, const ulna_conv_attrs *attrs) {
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *weights = ulna_lowering_weights(op, x, op->inputs[1]);
    ulna_tensor *bias = ulna_lowering_bias(op, x, weights, ulna_lowering_input(op, 2));
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_CONV, attrs, x, weights, bias);
}

static void lower_conv_2d(ulna_source_op *op) {
    /* Groups are implied by a filter that has fewer channels than the input. */
    int64_t channels = ulna_lowering_dim(op, op->inputs[0], -1);
    int64_t filter_channels = ulna_lowering_dim(op, op->inputs[1], -1);
    ulna_conv_attrs attrs = {ulna_lowering_window(op, 2), ULNA_WEIGHTS_OHWI, .groups = 1};
    if (channels != ULNA_UNKNOWN && filter_channels != ULNA_UNKNOWN)
        attrs.groups = count_groups(op, channels, filter_channels);
    attrs.dynamic_range = dynamic_range(op, attrs.groups > 1);
    build_conv(op, &attrs);
}

static void lower_depthwise_conv_2d(ulna_source_op *op) {
    /* Converters have written wrong multipliers, so the input's channels count first. */
    ULNA_DISMISS_OPTIONS(op, "depth_multiplier");
    int64_t channels = ulna_lowering_dim(op, op->inputs[0], -1);
    ulna_conv_attrs attrs = {ulna_lowering_window(op, 2), ULNA_WEIGHTS_IHWO,
                             .dynamic_range = dynamic_range(op, true)};
    attrs.groups = channels != ULNA_UNKNOWN
                       ? count_groups(op, channels, 1)
                       : count_groups(op, ulna_lowering_static_dim(op, op->inputs[1], -1),
                                      positive_option(op, "depth_multiplier", 0));
    build_conv(op, &attrs);
}

static void lower_conv_3d(ulna_source_op *op) {
    build_conv(op, &(ulna_conv_attrs){ulna_lowering_window(op, 3), ULNA_WEIGHTS_HWIO, .groups = 1});
}

/* Quantizes each image to 8 bits and back, as ULNA_DYNAMIC_ROWS does. A transposed convolution
 * lacks that attribute. */
static ulna_tensor *quantize_dynamically(ulna_builder *b, ulna_tensor *x) {
    ulna_tensor *axes = ULNA_INTEGERS(b, 1, 2, 3);
    ulna_reduce_attrs least = {ULNA_REDUCE_MIN, .keep_dims = true};
    ulna_reduce_attrs most = {ULNA_REDUCE_MAX, .keep_dims = true};
    ulna_tensor *low = clamp(b, ULNA_BUILD(b, ULNA_OP_REDUCE, &least, x, axes), -INFINITY, 0);
    ulna_tensor *high = clamp(b, ULNA_BUILD(b, ULNA_OP_REDUCE, &most, x, axes), 0, INFINITY);
    ulna_tensor *scale = linear(b, subtract(b, high, low), 1.0F / 255, FLT_MIN);
    ulna_tensor *first = unary(b, ULNA_UNARY_ROUND, divide(b, low, scale));
    ulna_tensor *levels = unary(b, ULNA_UNARY_ROUND, divide(b, x, scale));
    return multiply(b, minimum(b, levels, linear(b, first, 1, 255)), scale);
}

static void lower_conv_transpose(ulna_source_op *op) {
    int axes = op->lowering->kind;
    ulna_tensor *size = slice(op->b, op->inputs[0], 0, 1, 1 + axes);
    ulna_tensor *weights = op->inputs[1];
    ulna_tensor *x = op->inputs[2];
    ulna_tensor *bias = ulna_lowering_bias(op, x, weights, ulna_lowering_input(op, 3));
    if (axes == 2 && x->type == ULNA_FLOAT32 && weights->quant.count > 0)
        x = quantize_dynamically(op->b, x);
    ulna_conv_attrs attrs = {ulna_lowering_window(op, axes),
                             axes == 2 ? ULNA_WEIGHTS_OHWI : ULNA_WEIGHTS_HWOI, .groups = 1};
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_CONV_TRANSPOSE, &attrs, x, weights, bias, size);
}

/* Pooling */

static void lower_pool_2d(ulna_source_op *op) {
    ulna_pool_attrs attrs = {
        .kind = (ulna_pool_kind)op->lowering->kind,
        .size = {positive_option(op, "filter_height", 0), positive_option(op, "filter_width", 0)},
        .window = ulna_lowering_window(op, 2),
    };
    /* TFLite pools the stored values, without requantizing. */
    const ulna_tensor_desc *y = &op->output_descs[0];
    ulna_tensor *x = ulna_lowering_relabel(op, op->inputs[0], y->type, &y->quant);
    ULNA_BUILD_ACTIVATED(op, ULNA_OP_POOL, &attrs, x);
}

/* Reads the three spatial entries of one of TensorFlow's five-entry lists. */
static void read_spatial_list(const ulna_source_op *op, const char *name, int32_t *values) {
    int64_t list[5] = {0};
    if (ulna_option_list(op, name, list, 5) != 5 || list[0] != 1 || list[4] != 1 || list[1] < 1 ||
        list[2] < 1 || list[3] < 1)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "'%s' must be [1, depth, height, width, 1]",
                        name);
    for (int axis = 0; axis < 3; axis++)
        values[axis] = (int32_t)list[axis + 1];
}

static void lower_pool_3d(ulna_source_op *op) {
    ulna_pool_attrs attrs = {.kind = (ulna_pool_kind)op->lowering->kind};
    read_spatial_list(op, "ksize", attrs.size);
    read_spatial_list(op, "strides", attrs.window.strides);
    if (ulna_option_is(op, "padding", "SAME"))
        attrs.window.padding = ULNA_PADDING_SAME;
    else if (!ulna_option_is(op, "padding", "VALID"))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the padding is neither SAME nor VALID");
    if (ulna_has_option(op, "data_format") && !ulna_option_is(op, "data_format", "NDHWC"))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "the data format must be NDHWC");
    ulna_lowering_set_moved_output(op, 0, ULNA_BUILD(op->b, ULNA_OP_POOL, &attrs, op->inputs[0]));
}

/* Resizing */

/* On int8 and int16, TFLite rounds the stride between samples to 1024ths of a pixel, so its samples
 * drift. These scales reproduce that. */
static ulna_tensor *fixed_point_scales(const ulna_source_op *op, bool aligns_corners) {
    ulna_builder *b = op->b;
    ulna_tensor *unit = integer(b, 1024);
    ulna_tensor *from = dimensions(b, op->inputs[0], 1, 3);
    ulna_tensor *to = JOIN_INTEGERS(b, op->inputs[1]);
    if (aligns_corners) {
        from = subtract(b, from, integer(b, 1));
        to = subtract(b, to, integer(b, 1));
    }
    ulna_tensor *strides = divide(b, add(b, multiply(b, from, unit), divide(b, to, integer(b, 2))),
                                  maximum(b, to, integer(b, 1)));
    strides = maximum(b, JOIN_INTEGERS(b, unit, strides, unit), integer(b, 1));
    return divide(b, cast(b, unit, ULNA_FLOAT32), cast(b, strides, ULNA_FLOAT32));
}

ulna_resize_attrs ulna_lowering_resize_attrs(const ulna_source_op *op, ulna_resize_mode mode,
                                             bool aligns_corners, bool centers_pixels) {
    ulna_resize_attrs attrs = {
        .mode = mode, .coordinates = ULNA_COORDINATES_ASYMMETRIC, .multiply_by_step = true};
    if (aligns_corners && centers_pixels)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID,
                        "align_corners and half_pixel_centers exclude each other");
    if (aligns_corners) {
        attrs.coordinates = ULNA_COORDINATES_ALIGN_CORNERS;
        attrs.rounding = ULNA_ROUND_HALF_UP;
    } else if (centers_pixels) {
        attrs.coordinates = mode == ULNA_RESIZE_NEAREST ? ULNA_COORDINATES_PIXEL_CENTER
                                                        : ULNA_COORDINATES_HALF_PIXEL;
    }
    return attrs;
}

/* With both flags, TFLite spaces the pixels as for aligned corners, but starts half a pixel in. */
static void lower_nearest_with_both_flags(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = ulna_lowering_movable(op, op->inputs[0]);
    for (int axis = 1; axis <= 2; axis++) {
        ulna_tensor *count = element(b, as_vector(b, op->inputs[1]), axis - 1);
        ulna_tensor *from = cast(b, dimension(b, x, axis), ULNA_FLOAT32),
                    *to = cast_like(b, count, from);
        ulna_tensor *step = choose(b, with_number(b, ULNA_BINARY_GREATER, to, 1),
                                   divide(b, plus(b, from, -1), plus(b, to, -1)), from);
        ulna_tensor *centres =
            multiply(b, plus(b, cast_like(b, integer_range(b, 0, count), from), 0.5), step);
        ulna_tensor *nearest =
            minimum(b, unary(b, ULNA_UNARY_FLOOR, plus(b, centres, 0.5)), plus(b, from, -1));
        x = gather(b, x, axis, cast(b, nearest, ULNA_INT64));
    }
    ulna_lowering_set_moved_output(op, 0, x);
}

static void lower_resize(ulna_source_op *op) {
    /* These are deprecated, and TFLite reads the second input instead. */
    ULNA_DISMISS_OPTIONS(op, "new_height", "new_width");
    ulna_builder *b = op->b;
    bool aligns_corners = ulna_option_bool(op, "align_corners", false);
    bool centers_pixels = ulna_option_bool(op, "half_pixel_centers", false);
    if (aligns_corners && centers_pixels && op->lowering->kind == ULNA_RESIZE_NEAREST) {
        lower_nearest_with_both_flags(op);
        return;
    }
    ulna_resize_attrs attrs = ulna_lowering_resize_attrs(op, (ulna_resize_mode)op->lowering->kind,
                                                         aligns_corners, centers_pixels);
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *scales = NULL;
    if (attrs.mode == ULNA_RESIZE_LINEAR && (x->type == ULNA_INT8 || x->type == ULNA_INT16)) {
        scales = fixed_point_scales(op, aligns_corners);
        if (aligns_corners)
            attrs.coordinates = ULNA_COORDINATES_ASYMMETRIC;
    }
    attrs.multiply_by_step = !scales;
    ulna_tensor *keep = ULNA_INTEGERS(b, -1);
    ulna_tensor *sizes = JOIN_INTEGERS(b, keep, op->inputs[1], keep);
    ulna_lowering_set_moved_output(op, 0, ULNA_BUILD(b, ULNA_OP_RESIZE, &attrs, x, sizes, scales));
}

/* clang-format off */
const ulna_lowering ulna_window_lowerings[] = {
    ULNA_LOWERING(AVERAGE_POOL_2D, 1, 1, lower_pool_2d, ULNA_POOL_AVERAGE),
    ULNA_LOWERING(CONV_2D, 2, 1, lower_conv_2d, 0),
    ULNA_LOWERING(CONV_3D, 2, 1, lower_conv_3d, 0),
    ULNA_LOWERING(CONV_3D_TRANSPOSE, 3, 1, lower_conv_transpose, 3),
    ULNA_LOWERING(DEPTHWISE_CONV_2D, 2, 1, lower_depthwise_conv_2d, 0),
    ULNA_LOWERING(L2_POOL_2D, 1, 1, lower_pool_2d, ULNA_POOL_L2),
    ULNA_LOWERING(MAX_POOL_2D, 1, 1, lower_pool_2d, ULNA_POOL_MAX),
    ULNA_LOWERING(RESIZE_BILINEAR, 2, 1, lower_resize, ULNA_RESIZE_LINEAR),
    ULNA_LOWERING(RESIZE_NEAREST_NEIGHBOR, 2, 1, lower_resize, ULNA_RESIZE_NEAREST),
    ULNA_LOWERING(TRANSPOSE_CONV, 3, 1, lower_conv_transpose, 2),
    ULNA_CUSTOM_LOWERING("AveragePool3D", 1, 1, lower_pool_3d, ULNA_POOL_AVERAGE),
    ULNA_CUSTOM_LOWERING("MaxPool3D", 1, 1, lower_pool_3d, ULNA_POOL_MAX),
    {0},
};
/* clang-format on */
