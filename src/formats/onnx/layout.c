/* Operators that rearrange elements, or read shapes. */
#include "formats/onnx/lowering.h"

static ulna_tensor *lower_same(ulna_onnx_node *n) {
    return ULNA_BUILD(n->b, n->row->variant, NULL, n->inputs[0], n->inputs[1]);
}

static ulna_tensor *lower_reshape(ulna_onnx_node *n) {
    ulna_reshape_attrs attrs = {.zero_copies = !ulna_onnx_flag(n, "allowzero", false)};
    return ULNA_BUILD(n->b, ULNA_OP_RESHAPE, &attrs, n->inputs[0], n->inputs[1]);
}

static ulna_tensor *lower_flatten(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    int32_t axis = ulna_onnx_int(n, "axis", 1);
    if (x->shape.rank != ULNA_UNKNOWN && axis != x->shape.rank)
        ulna_onnx_axis(n, x, axis);
    return as_matrix(n->b, x, axis);
}

static ulna_tensor *lower_squeeze(ulna_onnx_node *n) {
    ulna_tensor *axes = ulna_onnx_unless_empty(ulna_onnx_ints_or_input(n, "axes", 1));
    return squeeze_axes(n->b, n->inputs[0], axes);
}

static ulna_tensor *lower_unsqueeze(ulna_onnx_node *n) {
    return unsqueeze_axes(n->b, n->inputs[0], ulna_onnx_ints_or_input(n, "axes", 1));
}

static ulna_tensor *lower_transpose(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *order = ulna_onnx_unless_empty(ulna_onnx_ints(n, "perm"));
    if (!order) {
        ulna_tensor *rank = rank_of(b, n->inputs[0]);
        order = subtract(b, plus(b, rank, -1), integer_range(b, 0, rank));
    }
    return transpose(b, n->inputs[0], order);
}

static ulna_tensor *lower_concat(ulna_onnx_node *n) {
    ulna_onnx_require(n, "axis");
    return concat_list(n->b, ulna_onnx_int(n, "axis", 0), n->inputs, n->input_count);
}

static ulna_tensor *lower_split(ulna_onnx_node *n) {
    int64_t parts = ulna_onnx_int64(n, "num_outputs", (int64_t)n->output_count);
    if (parts != (int64_t)n->output_count)
        return ulna_onnx_invalid(n, "has %zu outputs, but num_outputs is %" PRId64, n->output_count,
                                 parts);
    ulna_tensor *sizes = ulna_onnx_unless_empty(ulna_onnx_ints_or_input(n, "split", 1));
    return split(n->b, n->inputs[0], ulna_onnx_int(n, "axis", 0), sizes, n->outputs,
                 n->output_count);
}

static ulna_tensor *lower_slice(ulna_onnx_node *n) {
    return slice_axes(n->b, n->inputs[0], ulna_onnx_ints_or_input(n, "axes", 3),
                      ulna_onnx_ints_or_input(n, "starts", 1),
                      ulna_onnx_ints_or_input(n, "ends", 2), n->inputs[4]);
}

static ulna_tensor *lower_pad(ulna_onnx_node *n) {
    static const ulna_pad_mode modes[] = {ULNA_PAD_CONSTANT, ULNA_PAD_REFLECT, ULNA_PAD_EDGE,
                                          ULNA_PAD_WRAP};
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    ulna_pad_mode mode = modes[ULNA_ONNX_CHOICE(n, "mode", "constant", "reflect", "edge", "wrap")];
    ulna_tensor *value = !n->inputs[2] && ulna_onnx_has(n, "value")
                             ? number_like(b, x, ulna_onnx_float(n, "value", 0))
                             : ulna_onnx_unless_empty(n->inputs[2]);
    if (!n->inputs[1])
        ulna_onnx_require(n, "pads");
    ulna_tensor *halves[2] = {NULL};
    split(b, as_vector(b, ulna_onnx_ints_or_input(n, "pads", 1)), 0, NULL, halves, 2);
    return pad_axes(b, mode, x, n->inputs[3], halves[0], halves[1],
                    mode == ULNA_PAD_CONSTANT ? value : NULL);
}

static ulna_tensor *lower_center_crop_pad(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *axes = ulna_onnx_ints(n, "axes"), *shape = shape_of(b, n->inputs[0]);
    ulna_tensor *growth =
        subtract(b, cast(b, n->inputs[1], ULNA_INT64), axes ? gather(b, shape, 0, axes) : shape);
    ulna_tensor *before = with_number(b, ULNA_BINARY_DIV, growth, 2);
    return pad_axes(b, ULNA_PAD_CONSTANT, n->inputs[0], axes, before, subtract(b, growth, before),
                    NULL);
}

static ulna_tensor *lower_depth(ulna_onnx_node *n) {
    ulna_depth_attrs attrs = {.block_size = ulna_onnx_positive(n, "blocksize"),
                              .channel_major = ULNA_ONNX_CHOICE(n, "mode", "DCR", "CRD")};
    ulna_tensor *x = to_channels_last(n->b, n->inputs[0], 4);
    return to_channels_first(n->b, ULNA_BUILD(n->b, n->row->variant, &attrs, x), 4, NULL);
}

static ulna_tensor *lower_shape(ulna_onnx_node *n) {
    int64_t start = ulna_onnx_int64(n, "start", 0), end = ulna_onnx_int64(n, "end", INT64_MAX);
    if (start == 0 && end == INT64_MAX)
        return shape_of(n->b, n->inputs[0]);
    return dimensions(n->b, n->inputs[0], start, end);
}

static ulna_tensor *lower_size(ulna_onnx_node *n) {
    return as_scalar(n->b, dimension_product(n->b, n->inputs[0], 0, INT64_MAX));
}

const ulna_onnx_row ulna_onnx_layout_rows[] = {
    {"CenterCropPad", lower_center_crop_pad, 2, 2, 0},
    {"Concat", lower_concat, 1, ULNA_VARIADIC, 0},
    {"DepthToSpace", lower_depth, 1, 1, ULNA_OP_DEPTH_TO_SPACE},
    {"Expand", lower_same, 2, 2, ULNA_OP_BROADCAST},
    {"Flatten", lower_flatten, 1, 1, 0},
    {"Pad", lower_pad, 1, 4, 0},
    {"Reshape", lower_reshape, 2, 2, 0},
    {"Shape", lower_shape, 1, 1, 0},
    {"Size", lower_size, 1, 1, 0},
    {"Slice", lower_slice, 1, 5, 0},
    {"SpaceToDepth", lower_depth, 1, 1, ULNA_OP_SPACE_TO_DEPTH},
    {"Split", lower_split, 1, 2, 0},
    {"Squeeze", lower_squeeze, 1, 2, 0},
    {"Tile", lower_same, 2, 2, ULNA_OP_TILE},
    {"Transpose", lower_transpose, 1, 1, 0},
    {"Unsqueeze", lower_unsqueeze, 1, 2, 0},
    {0},
};
