#include "formats/onnx/expressions.h"

ulna_tensor *ulna_onnx_span(ulna_builder *b, ulna_tensor *x, int64_t first, int64_t end) {
    ulna_tensor *sizes = dimensions(b, x, first, end);
    int64_t count = count_of(sizes);
    if (count <= 0)
        return reduce(b, ULNA_REDUCE_PRODUCT, sizes, NULL, true);
    /* The passes can follow a dimension through a multiplication. */
    ulna_tensor *product = slice(b, sizes, 0, 0, 1);
    for (int64_t i = 1; i < count; i++)
        product = multiply(b, product, slice(b, sizes, 0, i, i + 1));
    return product;
}

ulna_tensor *ulna_onnx_flatten(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    ulna_tensor *rows = ulna_onnx_span(b, x, 0, axis);
    return reshape(b, x, CONCAT(b, 0, rows, ulna_onnx_span(b, x, axis, INT64_MAX)));
}

ulna_tensor *ulna_onnx_range(ulna_builder *b, int64_t start, ulna_tensor *end) {
    return ULNA_BUILD(b, ULNA_OP_RANGE, NULL, ulna_build_scalar(b, ULNA_INT64, (double)start),
                      as_scalar(b, ulna_build_cast(b, end, ULNA_INT64)),
                      ulna_build_scalar(b, ULNA_INT64, 1));
}

ulna_tensor *ulna_onnx_along(ulna_builder *b, ulna_tensor *vector, ulna_tensor *x, int64_t axis) {
    ulna_tensor *rank = axis < 0 ? ULNA_INTEGERS(b, -axis) : plus(b, rank_of(b, x), -(double)axis);
    return ULNA_BUILD(b, ULNA_OP_UNSQUEEZE, NULL, vector, ulna_onnx_range(b, 1, rank));
}

ulna_tensor *ulna_onnx_spread(ulna_builder *b, ulna_tensor *defaults, ulna_tensor *axes,
                              ulna_tensor *values) {
    if (!axes)
        return values;
    return scatter(b, ULNA_SCATTER_REPLACE, cast_like(b, defaults, values), 0, axes, values);
}

ulna_tensor *ulna_onnx_pad(ulna_builder *b, ulna_tensor *x, ulna_pad_mode mode, ulna_tensor *axes,
                           ulna_tensor *before, ulna_tensor *after, ulna_tensor *value) {
    ulna_tensor *none = zeros(b, ULNA_INT64, rank_of(b, x));
    ulna_tensor *pads = CONCAT(b, 1, unsqueeze(b, ulna_onnx_spread(b, none, axes, before), 1),
                               unsqueeze(b, ulna_onnx_spread(b, none, axes, after), 1));
    return ULNA_BUILD(b, ULNA_OP_PAD, &(ulna_pad_attrs){mode}, x, pads, value);
}

ulna_tensor *ulna_onnx_fit(ulna_builder *b, ulna_tensor *x, ulna_tensor *axes, ulna_tensor *lengths,
                           ulna_tensor *value) {
    ulna_tensor *missing = subtract(b, lengths, gather(b, shape_of(b, x), 0, axes));
    return ulna_onnx_pad(b, x, ULNA_PAD_CONSTANT, axes, zeros(b, ULNA_INT64, shape_of(b, axes)),
                         missing, value);
}

ulna_tensor *ulna_onnx_repeat(ulna_builder *b, ulna_tensor *x, int32_t axis, ulna_tensor *count) {
    ulna_tensor *positions = ulna_onnx_range(b, 0, multiply(b, dimension(b, x, axis), count));
    return gather(b, x, axis, divide(b, positions, count));
}

ulna_tensor *ulna_onnx_split_heads(ulna_builder *b, ulna_tensor *x, int64_t heads) {
    ulna_tensor *count = ULNA_INTEGERS(b, heads);
    ulna_tensor *depth = divide(b, dimension(b, x, 2), count);
    return reshape(b, x, CONCAT(b, 0, dimensions(b, x, 0, 2), count, depth));
}

ulna_tensor *ulna_onnx_join_heads(ulna_builder *b, ulna_tensor *x) {
    return reshape(b, x, CONCAT(b, 0, dimensions(b, x, 0, 2), ulna_onnx_span(b, x, 2, INT64_MAX)));
}
