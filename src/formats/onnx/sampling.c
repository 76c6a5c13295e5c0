/* Operators that read an image at computed positions. */
#include "formats/onnx/subgraph.h"
#include "formats/onnx/window.h"

static ulna_tensor *lower_grid_sample(ulna_onnx_node *n) {
    static const ulna_grid_mode modes[] = {ULNA_GRID_LINEAR, ULNA_GRID_LINEAR, ULNA_GRID_NEAREST,
                                           ULNA_GRID_CUBIC, ULNA_GRID_CUBIC};
    ulna_grid_sample_attrs attrs = {
        .mode =
            modes[ULNA_ONNX_CHOICE(n, "mode", "linear", "bilinear", "nearest", "cubic", "bicubic")],
        .coordinates =
            ulna_onnx_flag(n, "align_corners", false) ? ULNA_GRID_CORNERS : ULNA_GRID_EDGES,
        .border =
            (ulna_grid_border)ULNA_ONNX_CHOICE(n, "padding_mode", "zeros", "border", "reflection"),
    };
    ulna_tensor *x = n->inputs[0], *grid = n->inputs[1];
    int rank = ulna_onnx_rank(n, x->shape.rank == ULNA_UNKNOWN ? grid : x);
    ulna_tensor *y =
        ULNA_BUILD(n->b, ULNA_OP_GRID_SAMPLE, &attrs, to_channels_last(n->b, x, rank), grid);
    return to_channels_first(n->b, y, rank, NULL);
}

/* The centres of `count` pixels, on a scale from -1 to 1. */
static ulna_tensor *centres(ulna_builder *b, ulna_tensor *count, ulna_tensor *like,
                            bool aligns_corners) {
    ulna_tensor *indices = cast_like(b, integer_range(b, 0, count), like);
    ulna_tensor *length = cast_like(b, count, like);
    if (aligns_corners)
        length = with_number(b, ULNA_BINARY_MAX, plus(b, length, -1), 1);
    return plus(b, divide(b, plus(b, times(b, indices, 2), !aligns_corners), length), -1);
}

static ulna_tensor *lower_affine_grid(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *theta = as_working_float(b, n->inputs[0]), *size = n->inputs[1];
    bool aligns_corners = ulna_onnx_flag(n, "align_corners", false);
    int64_t axes = count_of(size) - 2;
    if (axes != 2 && axes != 3)
        return ulna_onnx_unsupported(n, "the size must have 4 or 5 entries");
    /* With the batch behind the spatial axes, each column of theta broadcasts over them. */
    ulna_tensor *grid = gather(b, theta, 2, ulna_build_scalar(b, ULNA_INT64, (double)axes));
    for (int64_t i = 0; i < axes; i++) {
        ulna_tensor *coordinates =
            centres(b, element(b, size, axes + 1 - i), theta, aligns_corners);
        ulna_tensor *column = gather(b, theta, 2, ulna_build_scalar(b, ULNA_INT64, (double)i));
        grid = add(b, grid, multiply(b, along_axis(b, coordinates, NULL, -3 - i), column));
    }
    grid = axes == 2 ? TRANSPOSE(b, grid, 2, 0, 1, 3) : TRANSPOSE(b, grid, 3, 0, 1, 2, 4);
    return cast_like(b, grid, n->inputs[0]);
}

/* Where the taps fall along one axis, as [..., taps, height, width] with `offsets` added. */
static ulna_tensor *tap_positions(ulna_builder *b, const ulna_window *window, int axis,
                                  ulna_tensor *weights, ulna_tensor *offsets) {
    ulna_tensor *taps = integer_range(b, 0, dimension_product(b, weights, 2, 4));
    taps = binary(b, axis ? ULNA_BINARY_MOD : ULNA_BINARY_DIV, taps, dimension(b, weights, 3));
    ulna_tensor *starts = integer_range(b, 0, dimension(b, offsets, axis - 2));
    starts = plus(b, times(b, starts, window->strides[axis]), -(double)window->pads_before[axis]);
    ulna_tensor *regular = add(b, along_axis(b, times(b, taps, window->dilations[axis]), NULL, -3),
                               along_axis(b, starts, NULL, axis - 2));
    ulna_tensor *shifts = gather(b, offsets, 2, ulna_build_scalar(b, ULNA_INT64, axis));
    return unsqueeze(b, add(b, cast_like(b, regular, offsets), shifts), -1);
}

/* Each group of offsets samples its channels as an image of their own. The samples are then
 * multiplied by the weights in a plain matmul. */
static ulna_tensor *lower_deform_conv(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *weights = n->inputs[1], *offsets = n->inputs[2];
    ulna_conv_attrs conv = {0};
    if (ulna_onnx_read_conv(n, weights, &conv) != 2 || conv.window.padding != ULNA_PADDING_EXPLICIT)
        return ulna_onnx_unsupported(n, "it needs two spatial axes and explicit padding");
    ulna_tensor *batch = dimension(b, x, 0), *size = dimensions(b, offsets, 2, 4);
    ulna_tensor *rest = ULNA_INTEGERS(b, -1), *area = dimension_product(b, offsets, 2, 4);
    ulna_tensor *images = times(b, batch, ulna_onnx_int(n, "offset_group", 1));
    ulna_tensor *taps = dimension_product(b, weights, 2, 4);

    offsets = reshape(b, as_working_float(b, offsets),
                      CONCAT(b, 0, images, taps, ULNA_INTEGERS(b, 2), size));
    ulna_tensor *grid = CONCAT(b, -1, tap_positions(b, &conv.window, 1, weights, offsets),
                               tap_positions(b, &conv.window, 0, weights, offsets));
    grid = reshape(b, grid, CONCAT(b, 0, images, taps, area, ULNA_INTEGERS(b, 2)));
    ulna_tensor *planes = reshape(b, x, CONCAT(b, 0, images, rest, dimensions(b, x, 2, 4)));
    ulna_grid_sample_attrs attrs = {ULNA_GRID_LINEAR, ULNA_GRID_PIXELS, ULNA_BORDER_ZEROS};
    ulna_tensor *samples =
        ULNA_BUILD(b, ULNA_OP_GRID_SAMPLE, &attrs, to_channels_last(b, planes, 4), grid);
    if (n->inputs[4])
        samples =
            multiply(b, samples, reshape(b, n->inputs[4], CONCAT(b, 0, images, taps, area, rest)));

    ulna_tensor *groups = ULNA_INTEGERS(b, conv.groups),
                *depth = dimension_product(b, weights, 1, 4);
    ulna_tensor *columns = reshape(b, to_channels_first(b, samples, 4, NULL),
                                   CONCAT(b, 0, batch, groups, depth, area));
    ulna_tensor *y =
        matmul(b, reshape(b, weights, CONCAT(b, 0, groups, rest, depth)), columns, false);
    y = reshape(b, y, CONCAT(b, 0, batch, dimension(b, weights, 0), size));
    return n->inputs[3] ? add(b, y, along_axis(b, n->inputs[3], NULL, -3)) : y;
}

/* The largest of each of `count` bins along an axis of `image`. The bins divide the pixels from
 * `ends[0]` to `ends[1]`. One that is empty gives -infinity. */
static ulna_tensor *largest_of_bins(ulna_builder *b, ulna_tensor *image, int axis,
                                    ulna_tensor *ends, int32_t count) {
    ulna_tensor *start = slice(b, ends, 0, 0, 1), *end = plus(b, slice(b, ends, 0, 1, 2), 1);
    ulna_tensor *bin = with_number(
        b, ULNA_BINARY_DIV, with_number(b, ULNA_BINARY_MAX, subtract(b, end, start), 1), count);
    ulna_tensor *edges =
        multiply(b, cast_like(b, integer_range(b, 0, integer(b, count + 1)), bin), bin);
    ulna_tensor *firsts = add(b, unary(b, ULNA_UNARY_FLOOR, slice(b, edges, 0, 0, -1)), start);
    ulna_tensor *lasts = add(b, unary(b, ULNA_UNARY_CEIL, slice(b, edges, 0, 1, INT64_MAX)), start);
    ulna_tensor *length = cast_like(b, dimension(b, image, axis), bin);
    firsts = unsqueeze(b, with_number(b, ULNA_BINARY_MAX, firsts, 0), 1);
    lasts = unsqueeze(b, minimum(b, lasts, length), 1);

    ulna_tensor *widest = with_number(
        b, ULNA_BINARY_MAX, reduce(b, ULNA_REDUCE_MAX, subtract(b, lasts, firsts), NULL, false), 1);
    ulna_tensor *places = add(b, firsts, cast_like(b, integer_range(b, 0, widest), bin));
    ulna_tensor *is_inside = less(b, places, lasts);
    ulna_tensor *taps =
        gather(b, image, axis, cast(b, zero_unless(b, is_inside, places), ULNA_INT64));
    taps = choose(b, append_axes(b, is_inside, 2 - axis), taps, number_like(b, taps, -INFINITY));
    return reduce_axis(b, ULNA_REDUCE_MAX, taps, axis + 1, false);
}

/* Regions differ in size, so a loop takes them one by one. */
static ulna_tensor *lower_max_roi_pool(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    int32_t size[2] = {1, 1};
    ulna_onnx_require(n, "pooled_shape");
    ulna_onnx_int_array(n, "pooled_shape", 2, 1, size);
    if (size[0] == INT32_MAX || size[1] == INT32_MAX)
        return ulna_onnx_invalid(n, "pooled_shape is too large");
    ulna_tensor *images = to_channels_last(b, n->inputs[0], 4);
    ulna_tensor *regions = cast(b, n->inputs[1], ULNA_FLOAT32);
    ulna_tensor *corners =
        times(b, slice(b, regions, 1, 1, 5), ulna_onnx_float(n, "spatial_scale", 1));
    /* Halves are rounded away from zero. */
    corners = multiply(b, unary(b, ULNA_UNARY_SIGN, corners),
                       unary(b, ULNA_UNARY_FLOOR, plus(b, unary(b, ULNA_UNARY_ABS, corners), 0.5)));
    ulna_tensor *owners = cast(b, gather(b, regions, 1, integer(b, 0)), ULNA_INT64);

    ulna_onnx_loop loop = {.limit = dimension(b, regions, 0), .flattens = true};
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    ulna_tensor *box = gather(b, ulna_onnx_capture_here(n, corners), 0, loop.iteration);
    ulna_tensor *y = gather(b, ulna_onnx_capture_here(n, images), 0,
                            gather(b, ulna_onnx_capture_here(n, owners), 0, loop.iteration));
    y = largest_of_bins(b, y, 0, gather(b, box, 0, ULNA_INTEGERS(b, 1, 3)), size[0]);
    y = largest_of_bins(b, y, 1, gather(b, box, 0, ULNA_INTEGERS(b, 0, 2)), size[1]);
    y = zero_unless(b, with_number(b, ULNA_BINARY_NOT_EQUAL, y, -INFINITY), y);
    ulna_tensor **stacks = ulna_onnx_end_loop(&loop, loop.proceeds, &y, 1);
    if (!stacks)
        return NULL;
    y = reshape(b, stacks[0],
                CONCAT(b, 0, dimension(b, regions, 0), ULNA_INTEGERS(b, size[0], size[1]),
                       dimension(b, images, 3)));
    return to_channels_first(b, y, 4, NULL);
}

const ulna_onnx_row ulna_onnx_sampling_rows[] = {
    {"AffineGrid", lower_affine_grid, 2, 2, 0},
    {"DeformConv", lower_deform_conv, 3, 5, 0},
    {"GridSample", lower_grid_sample, 2, 2, 0},
    {"MaxRoiPool", lower_max_roi_pool, 2, 2, 0},
    {"com.microsoft:GridSample", lower_grid_sample, 2, 2, 0},
    {0},
};
