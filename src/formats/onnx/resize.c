/* Resize, and Upsample before it. */
#include "formats/onnx/lowering.h"

static ulna_resize_mode read_mode(const ulna_onnx_node *n) {
    static const ulna_resize_mode modes[] = {ULNA_RESIZE_NEAREST, ULNA_RESIZE_LINEAR,
                                             ULNA_RESIZE_LINEAR, ULNA_RESIZE_CUBIC};
    return modes[ULNA_ONNX_CHOICE(n, "mode", "nearest", "linear", "bilinear", "cubic")];
}

static ulna_tensor *lower_upsample(ulna_onnx_node *n) {
    ulna_resize_attrs attrs = {.mode = read_mode(n), .coordinates = ULNA_COORDINATES_ASYMMETRIC};
    ulna_tensor *scales = n->inputs[1] ? n->inputs[1] : ulna_onnx_floats(n, "scales");
    return ULNA_BUILD(n->b, ULNA_OP_RESIZE, &attrs, n->inputs[0], NULL, scales);
}

/* Opset 10 does not specify the rounding. ONNX Runtime rounds down where it enlarges, and up
 * elsewhere. */
static ulna_tensor *lower_first_resize(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *scales = n->inputs[1];
    if (!scales || read_mode(n) != ULNA_RESIZE_NEAREST)
        return lower_upsample(n);
    ulna_resize_attrs attrs = {.coordinates = ULNA_COORDINATES_ASYMMETRIC,
                               .rounding = ULNA_ROUND_CEIL};
    ulna_tensor *shrunk = ULNA_BUILD(b, ULNA_OP_RESIZE, &attrs, n->inputs[0], NULL,
                                     with_number(b, ULNA_BINARY_MIN, scales, 1));
    attrs.rounding = ULNA_ROUND_FLOOR;
    return ULNA_BUILD(b, ULNA_OP_RESIZE, &attrs, shrunk, NULL,
                      with_number(b, ULNA_BINARY_MAX, scales, 1));
}

static ulna_resize_attrs read_resize(const ulna_onnx_node *n) {
    static const ulna_rounding roundings[] = {ULNA_ROUND_HALF_DOWN, ULNA_ROUND_HALF_UP,
                                              ULNA_ROUND_FLOOR, ULNA_ROUND_CEIL};
    return (ulna_resize_attrs){
        .mode = read_mode(n),
        /* In the order of ulna_coordinates. */
        .coordinates = (ulna_coordinates)ULNA_ONNX_CHOICE(
            n, "coordinate_transformation_mode", "half_pixel", "asymmetric", "align_corners",
            "pytorch_half_pixel", "half_pixel_symmetric", "tf_half_pixel_for_nn",
            "tf_crop_and_resize"),
        .rounding = roundings[ULNA_ONNX_CHOICE(n, "nearest_mode", "round_prefer_floor",
                                               "round_prefer_ceil", "floor", "ceil")],
        .cubic_coefficient = ulna_onnx_float(n, "cubic_coeff_a", -0.75F),
        .exclude_outside = ulna_onnx_flag(n, "exclude_outside", false),
        .antialias = ulna_onnx_flag(n, "antialias", false),
        .extrapolation = ulna_onnx_float(n, "extrapolation_value", 0),
    };
}

/* An entry for every axis of the image. */
static ulna_tensor *for_all_axes(const ulna_onnx_node *n, ulna_tensor *axes, ulna_tensor *values,
                                 double elsewhere) {
    ulna_builder *b = n->b;
    if (!values || !axes)
        return values;
    ulna_tensor *defaults =
        broadcast(b, number_like(b, values, elsewhere), rank_of(b, n->inputs[0]));
    return override_axes(b, defaults, axes, values);
}

static ulna_tensor *read_region(const ulna_onnx_node *n, ulna_tensor *axes) {
    ulna_tensor *region = ulna_onnx_unless_empty(n->inputs[1]), *ends[2] = {NULL};
    if (!region || !axes)
        return region;
    split(n->b, region, 0, NULL, ends, 2);
    return CONCAT(n->b, 0, for_all_axes(n, axes, ends[0], 0), for_all_axes(n, axes, ends[1], 1));
}

static ulna_tensor *lower_resize(ulna_onnx_node *n) {
    if (n->opset < 11 && !n->inputs[2] && !n->inputs[3])
        return lower_first_resize(n);
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    ulna_tensor *scales = ulna_onnx_unless_empty(n->inputs[2]);
    ulna_tensor *sizes = ulna_onnx_unless_empty(n->inputs[3]);
    if (scales && sizes)
        return ulna_onnx_invalid(n, "has both scales and sizes");
    ulna_resize_attrs attrs = read_resize(n);
    ulna_tensor *axes = ulna_onnx_unless_empty(ulna_onnx_ints(n, "axes"));

    int policy =
        ULNA_ONNX_CHOICE(n, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller");
    if (sizes && policy > 0) {
        ulna_tensor *old = cast(b, shape_of(b, x), ULNA_FLOAT32);
        old = axes ? gather(b, old, 0, axes) : old;
        ulna_tensor *scale = reduce(b, policy == 1 ? ULNA_REDUCE_MIN : ULNA_REDUCE_MAX,
                                    divide(b, cast_like(b, sizes, old), old), NULL, true);
        scales = broadcast(b, scale, shape_of(b, old));
        sizes = cast_like(b, plus(b, multiply(b, scale, old), 0.5), sizes);
    }
    return ULNA_BUILD(b, ULNA_OP_RESIZE, &attrs, x, for_all_axes(n, axes, sizes, -1),
                      for_all_axes(n, axes, scales, 1),
                      attrs.coordinates == ULNA_COORDINATES_CROP ? read_region(n, axes) : NULL);
}

const ulna_onnx_row ulna_onnx_resize_rows[] = {
    {"Resize", lower_resize, 1, 4, 0},
    {"Upsample", lower_upsample, 1, 2, 0},
    {0},
};
