/* Convolutions and pools. */
#include "formats/onnx/window.h"

enum {
    MAX_SPATIAL_AXES = 3,
};

static int spatial_axes(const ulna_onnx_node *n, int64_t count) {
    if (count >= 1 && count <= MAX_SPATIAL_AXES)
        return (int)count;
    ulna_onnx_unsupported(n, "it needs one to three spatial axes, not %" PRId64, count);
    return 1;
}

static ulna_window read_window(const ulna_onnx_node *n, int axes) {
    static const ulna_padding paddings[] = {ULNA_PADDING_EXPLICIT, ULNA_PADDING_EXPLICIT,
                                            ULNA_PADDING_SAME, ULNA_PADDING_SAME_LOWER};
    int automatic = ULNA_ONNX_CHOICE(n, "auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER");
    ulna_window window = {{1, 1, 1}, {1, 1, 1}, .padding = paddings[automatic]};
    ulna_onnx_int_array(n, "strides", axes, 1, window.strides);
    ulna_onnx_int_array(n, "dilations", axes, 1, window.dilations);
    int32_t pads[2 * MAX_SPATIAL_AXES] = {0};
    ulna_onnx_int_array(n, "pads", 2 * axes, 0, pads);
    for (int i = 0; i < axes && !automatic; i++) {
        window.pads_before[i] = pads[i];
        window.pads_after[i] = pads[axes + i];
    }
    return window;
}

/* Convolutions */

int ulna_onnx_read_conv(const ulna_onnx_node *n, const ulna_tensor *weights,
                        ulna_conv_attrs *attrs) {
    int axes = spatial_axes(n, ulna_onnx_rank(n, weights) - 2);
    attrs->window = read_window(n, axes);
    attrs->groups = ulna_onnx_has(n, "group") ? ulna_onnx_positive(n, "group") : 1;
    int32_t kernel[MAX_SPATIAL_AXES] = {0};
    ulna_onnx_int_array(n, "kernel_shape", axes, 1, kernel);
    for (int i = 0; i < axes && !ulna_onnx_failed(n); i++) {
        int64_t size = weights->shape.dims[2 + i];
        if (kernel[i] && size != ULNA_UNKNOWN && size != kernel[i])
            ulna_onnx_invalid(n, "kernel_shape does not fit the weights %s",
                              ulna_shape_text(&weights->shape).text);
    }
    return axes;
}

ulna_tensor *ulna_onnx_conv(const ulna_onnx_node *n, ulna_tensor *x, ulna_tensor *weights,
                            ulna_tensor *bias, ulna_dynamic_range dynamic_range,
                            ulna_tensor *output) {
    ulna_conv_attrs attrs = {.weight_layout = ULNA_WEIGHTS_OIHW, .dynamic_range = dynamic_range};
    int rank = ulna_onnx_read_conv(n, weights, &attrs) + 2;
    ulna_tensor *y = ULNA_BUILD_INTO(n->b, output, ULNA_OP_CONV, &attrs,
                                     to_channels_last(n->b, x, rank), weights, bias);
    return to_channels_first(n->b, y, rank, NULL);
}

static ulna_tensor *lower_conv(ulna_onnx_node *n) {
    return ulna_onnx_conv(n, n->inputs[0], n->inputs[1], n->inputs[2], ULNA_DYNAMIC_NONE, NULL);
}

static ulna_tensor *lower_conv_transpose(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_conv_attrs attrs = {.weight_layout = ULNA_WEIGHTS_IOHW};
    int axes = ulna_onnx_read_conv(n, n->inputs[1], &attrs);
    ulna_onnx_int_array(n, "output_padding", axes, 0, attrs.output_padding);
    ulna_tensor *size = ulna_onnx_unless_empty(ulna_onnx_ints(n, "output_shape"));
    /* The output's shape decides the padding, and ONNX says that `pads` then do not count. */
    if (size && attrs.window.padding == ULNA_PADDING_EXPLICIT) {
        attrs.window.padding = ULNA_PADDING_SAME_LOWER;
        memset(attrs.window.pads_before, 0, sizeof attrs.window.pads_before);
        memset(attrs.window.pads_after, 0, sizeof attrs.window.pads_after);
    }
    if (count_of(size) == axes + 2)
        size = slice(b, size, 0, 2, INT64_MAX);
    ulna_tensor *y =
        ULNA_BUILD(b, ULNA_OP_CONV_TRANSPOSE, &attrs, to_channels_last(b, n->inputs[0], axes + 2),
                   n->inputs[1], n->inputs[2], size);
    return to_channels_first(b, y, axes + 2, NULL);
}

/* Pools */

static int read_pool(const ulna_onnx_node *n, ulna_pool_attrs *attrs) {
    ulna_onnx_require(n, "kernel_shape");
    int axes = spatial_axes(n, count_of(ulna_onnx_ints(n, "kernel_shape")));
    ulna_onnx_int_array(n, "kernel_shape", axes, 1, attrs->size);
    attrs->window = read_window(n, axes);
    attrs->ceil_mode = ulna_onnx_flag(n, "ceil_mode", false);
    return axes;
}

static ulna_tensor *pool(ulna_builder *b, const ulna_pool_attrs *attrs, int axes, ulna_tensor *x,
                         ulna_tensor *output) {
    ulna_tensor *y =
        ULNA_BUILD_INTO(b, output, ULNA_OP_POOL, attrs, to_channels_last(b, x, axes + 2));
    return to_channels_first(b, y, axes + 2, NULL);
}

ulna_tensor *ulna_onnx_average_pool(const ulna_onnx_node *n, ulna_tensor *x, bool is_channels_last,
                                    ulna_tensor *output) {
    ulna_pool_attrs attrs = {.kind = ULNA_POOL_AVERAGE,
                             .count_padding = ulna_onnx_flag(n, "count_include_pad", false)};
    int axes = read_pool(n, &attrs);
    /* ONNX Runtime and PyTorch leave a partial window's overhang out of the divisor, and ONNX's
     * reference counts it. PyTorch settles the matter only where it has the operator. */
    for (int i = 0; i < axes && attrs.ceil_mode && attrs.count_padding; i++)
        if (attrs.window.dilations[i] > 1 && attrs.window.strides[i] > 1)
            ulna_onnx_unsupported(n, "dilations with ceil_mode and count_include_pad are not "
                                     "supported: implementations of ONNX disagree on the result");
    return is_channels_last ? ULNA_BUILD_INTO(n->b, output, ULNA_OP_POOL, &attrs, x)
                            : pool(n->b, &attrs, axes, x, output);
}

static ulna_tensor *lower_average_pool(ulna_onnx_node *n) {
    return ulna_onnx_average_pool(n, n->inputs[0], false, NULL);
}

/* The rarer operators are written with a table of where each window's taps fall. */

typedef struct taps {
    ulna_tensor *pixels;    /* [windows, taps]: places in a flattened image, or 0 if outside */
    ulna_tensor *is_inside; /* likewise */
} taps;

static ulna_tensor *as_sizes(ulna_builder *b, const int32_t *values, int count) {
    ulna_tensor *list = ulna_build_constant(b, ULNA_INT32, (ulna_shape){1, {count}}, values);
    return cast(b, list, ULNA_INT64);
}

/* From the first pixel of the first window to the last of the last. */
static ulna_tensor *covered(ulna_builder *b, const ulna_window *window, int axes,
                            ulna_tensor *windows, ulna_tensor *kernel) {
    ulna_tensor *starts = multiply(b, plus(b, windows, -1), as_sizes(b, window->strides, axes));
    ulna_tensor *reach = multiply(b, plus(b, kernel, -1), as_sizes(b, window->dilations, axes));
    return plus(b, add(b, starts, reach), 1);
}

static ulna_tensor *total_padding(ulna_builder *b, const ulna_window *window, int axes) {
    return add(b, as_sizes(b, window->pads_before, axes), as_sizes(b, window->pads_after, axes));
}

/* `image`, `windows` and `kernel` list a size for each spatial axis. */
static taps find_taps(ulna_builder *b, const ulna_window *window, int axes, ulna_tensor *image,
                      ulna_tensor *windows, ulna_tensor *kernel) {
    ulna_tensor *before = as_sizes(b, window->pads_before, axes);
    if (window->padding != ULNA_PADDING_EXPLICIT) {
        ulna_tensor *excess = subtract(b, covered(b, window, axes, windows, kernel), image);
        excess = plus(b, with_number(b, ULNA_BINARY_MAX, excess, 0),
                      window->padding == ULNA_PADDING_SAME_LOWER);
        before = with_number(b, ULNA_BINARY_DIV, excess, 2);
    }
    taps t = {ulna_build_scalar(b, ULNA_INT64, 0), ulna_build_scalar(b, ULNA_BOOL, 1)};
    for (int i = 0; i < axes; i++) {
        ulna_tensor *starts =
            times(b, integer_range(b, 0, element(b, windows, i)), window->strides[i]);
        ulna_tensor *offsets =
            times(b, integer_range(b, 0, element(b, kernel, i)), window->dilations[i]);
        ulna_tensor *place = add(b, along_axis(b, starts, NULL, i - 2 * axes),
                                 along_axis(b, offsets, NULL, i - axes));
        place = subtract(b, place, element(b, before, i));
        ulna_tensor *length = element(b, image, i);
        ulna_tensor *fits =
            binary(b, ULNA_BINARY_AND, with_number(b, ULNA_BINARY_GREATER_EQUAL, place, 0),
                   less(b, place, length));
        t.is_inside = binary(b, ULNA_BINARY_AND, t.is_inside, fits);
        t.pixels = add(b, multiply(b, t.pixels, length), place);
    }
    return (taps){as_matrix(b, zero_unless(b, t.is_inside, t.pixels), axes),
                  as_matrix(b, t.is_inside, axes)};
}

static ulna_tensor *spatial_shape(ulna_builder *b, ulna_tensor *image) {
    return dimensions(b, image, 2, INT64_MAX);
}

static taps pool_taps(ulna_builder *b, const ulna_pool_attrs *attrs, int axes, ulna_tensor *x,
                      ulna_tensor *y) {
    return find_taps(b, &attrs->window, axes, spatial_shape(b, x), spatial_shape(b, y),
                     as_sizes(b, attrs->size, axes));
}

/* [planes, windows, taps] */
static ulna_tensor *patches_of(ulna_builder *b, ulna_tensor *x, taps t) {
    return gather(b, as_matrix(b, x, 2), 1, t.pixels);
}

/* Counts the pixels of an image along its first axis first. */
static ulna_tensor *to_column_major(ulna_builder *b, ulna_tensor *pixels, ulna_tensor *x,
                                    int axes) {
    ulna_tensor *index = ulna_build_scalar(b, ULNA_INT64, 0);
    for (int axis = axes + 1; axis >= 2; axis--) {
        ulna_tensor *length = dimension(b, x, axis);
        index = add(b, multiply(b, index, length), binary(b, ULNA_BINARY_MOD, pixels, length));
        pixels = divide(b, pixels, length);
    }
    return index;
}

static ulna_tensor *lower_max_pool(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    ulna_pool_attrs attrs = {.kind = ULNA_POOL_MAX};
    int axes = read_pool(n, &attrs);
    bool is_column_major = ulna_onnx_flag(n, "storage_order", false);
    ulna_tensor *y = pool(b, &attrs, axes, x, NULL);
    if (!ulna_onnx_wants(n, 1))
        return y;

    taps t = pool_taps(b, &attrs, axes, x, y);
    ulna_tensor *is_largest = equal(b, patches_of(b, x, t), unsqueeze(b, as_matrix(b, y, 2), 2));
    ulna_tensor *area = dimension_product(b, x, 2, INT64_MAX);
    ulna_tensor *found =
        choose(b, binary(b, ULNA_BINARY_AND, is_largest, t.is_inside), t.pixels, plus(b, area, -1));
    ulna_tensor *first = reduce(b, ULNA_REDUCE_MIN, found, ULNA_INTEGERS(b, 2), false);
    ulna_tensor *planes = unsqueeze(b, integer_range(b, 0, dimension_product(b, x, 0, 2)), 1);
    ulna_tensor *indices = add(b, multiply(b, planes, area),
                               is_column_major ? to_column_major(b, first, x, axes) : first);
    n->outputs[1] = reshape(b, indices, shape_of(b, y));
    return y;
}

static ulna_tensor *lower_lp_pool(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_pool_attrs attrs = {.kind = ULNA_POOL_AVERAGE};
    int axes = read_pool(n, &attrs);
    double p = ulna_onnx_has(n, "p") ? ulna_onnx_positive(n, "p") : 2;
    ulna_tensor *x = unary(b, ULNA_UNARY_ABS, as_working_float(b, n->inputs[0]));
    ulna_tensor *means = pool(b, &attrs, axes, with_number(b, ULNA_BINARY_POW, x, p), NULL);
    ulna_tensor *is_counted = cast_like(b, pool_taps(b, &attrs, axes, x, means).is_inside, x);
    ulna_tensor *counts = reduce(b, ULNA_REDUCE_SUM, is_counted, ULNA_INTEGERS(b, 1), false);
    ulna_tensor *sums = multiply(b, means, reshape(b, counts, spatial_shape(b, means)));
    return cast_like(b, with_number(b, ULNA_BINARY_POW, sums, 1 / p), n->inputs[0]);
}

static ulna_tensor *lower_max_unpool(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *shape = n->inputs[2];
    ulna_pool_attrs attrs = {0};
    int axes = read_pool(n, &attrs);
    if (!shape) {
        ulna_tensor *padded =
            covered(b, &attrs.window, axes, spatial_shape(b, x), as_sizes(b, attrs.size, axes));
        shape = CONCAT(b, 0, dimensions(b, x, 0, 2),
                       subtract(b, padded, total_padding(b, &attrs.window, axes)));
    }
    ulna_tensor *y =
        scatter_elements(b, ULNA_SCATTER_REPLACE, as_vector(b, zeros(b, x->type, shape)), 0,
                         as_vector(b, n->inputs[1]), as_vector(b, x));
    return reshape(b, y, shape);
}

static ulna_tensor *lower_col2im(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *image = n->inputs[1], *kernel = n->inputs[2];
    int axes = spatial_axes(n, count_of(image));
    ulna_window window = read_window(n, axes);
    ulna_tensor *room = subtract(b, add(b, image, total_padding(b, &window, axes)),
                                 covered(b, &window, axes, ULNA_INTEGERS(b, 1), kernel));
    ulna_tensor *windows = plus(b, divide(b, room, as_sizes(b, window.strides, axes)), 1);
    taps t = find_taps(b, &window, axes, image, windows, kernel);

    ulna_tensor *pixels = as_vector(b, TRANSPOSE(b, t.pixels, 1, 0));
    ulna_tensor *is_inside = as_vector(b, TRANSPOSE(b, t.is_inside, 1, 0));
    ulna_tensor *batch = dimension(b, x, 0);
    ulna_tensor *channels = divide(b, dimension(b, x, 1), dimension(b, t.pixels, 1));
    ulna_tensor *shape = CONCAT(b, 0, batch, channels, image);
    ulna_tensor *columns =
        reshape(b, x, CONCAT(b, 0, multiply(b, batch, channels), shape_of(b, pixels)));
    ulna_tensor *y = scatter_elements(
        b, ULNA_SCATTER_ADD, as_matrix(b, zeros(b, x->type, shape), 2), 1,
        broadcast(b, pixels, shape_of(b, columns)), zero_unless(b, is_inside, columns));
    return reshape(b, y, shape);
}

const ulna_onnx_row ulna_onnx_window_rows[] = {
    {"AveragePool", lower_average_pool, 1, 1, 0},
    {"Col2Im", lower_col2im, 3, 3, 0},
    {"Conv", lower_conv, 2, 3, 0},
    {"ConvTranspose", lower_conv_transpose, 2, 3, 0},
    {"LpPool", lower_lp_pool, 1, 1, 0},
    {"MaxPool", lower_max_pool, 1, 1, 0},
    {"MaxUnpool", lower_max_unpool, 2, 3, 0},
    {0},
};
