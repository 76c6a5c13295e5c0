/* MediaPipe's custom operators on images and landmarks. */
#include <math.h>

#include "formats/lowerings/lowering.h"
#include "formats/wire/flatbuffer.h"

/* Windows. Their options are the bytes of a C struct: TfLitePoolParams, or its first fields. */

enum {
    FIELD_PADDING,
    FIELD_STRIDE_W,
    FIELD_STRIDE_H,
    FIELD_FILTER_W,
    FIELD_FILTER_H,
    FIELD_ACTIVATION,

    PADDING_SAME = 1,
    PADDING_VALID = 2,
    MAX_POOL_SIDE = 16, /* each tap takes nodes of its own */
};

static int32_t read_field(const ulna_source_op *op, size_t field, int32_t least, int32_t most) {
    size_t size;
    const uint8_t *bytes = ulna_option_bytes(op, &size);
    if (size / 4 <= field) {
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "its options have only %zu bytes", size);
        return least;
    }
    int64_t value = ulna_read_signed(bytes + 4 * field, 4);
    if (value < least || value > most)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "field %zu of its options is %lld, and not between %d and %d", field,
                        (long long)value, least, most);
    return (int32_t)ulna_clamp(value, least, most);
}

static ulna_window read_window(const ulna_source_op *op) {
    bool is_same = read_field(op, FIELD_PADDING, PADDING_SAME, PADDING_VALID) == PADDING_SAME;
    return (ulna_window){
        .strides = {read_field(op, FIELD_STRIDE_H, 1, INT32_MAX),
                    read_field(op, FIELD_STRIDE_W, 1, INT32_MAX)},
        .padding = is_same ? ULNA_PADDING_SAME : ULNA_PADDING_EXPLICIT,
    };
}

static ulna_pool_attrs read_pool(const ulna_source_op *op) {
    return (ulna_pool_attrs){
        .kind = ULNA_POOL_MAX,
        .size = {read_field(op, FIELD_FILTER_H, 1, MAX_POOL_SIDE),
                 read_field(op, FIELD_FILTER_W, 1, MAX_POOL_SIDE)},
        .window = read_window(op),
    };
}

static void lower_conv_transpose(ulna_source_op *op) {
    ulna_conv_attrs attrs = {read_window(op), ULNA_WEIGHTS_OHWI, .groups = 1};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_CONV_TRANSPOSE, &attrs,
                    op->inputs[0], op->inputs[1], op->inputs[2]);
}

/* Pads `x` with minus infinity, so that whole windows give as many outputs as `pooled` has. */
static ulna_tensor *pad_for_pool(ulna_builder *b, const ulna_pool_attrs *pool, ulna_tensor *x,
                                 ulna_tensor *pooled) {
    const int32_t *strides = pool->window.strides;
    ulna_tensor *last = multiply(b, subtract(b, shape_of(b, pooled), integer(b, 1)),
                                 ULNA_INTEGERS(b, 1, strides[0], strides[1], 1));
    ulna_tensor *reach = add(b, last, ULNA_INTEGERS(b, 1, pool->size[0], pool->size[1], 1));
    ulna_tensor *total =
        unsqueeze(b, maximum(b, subtract(b, reach, shape_of(b, x)), integer(b, 0)), 1);
    ulna_tensor *pads = divide(b, add(b, total, ULNA_INTEGERS(b, 0, 1)), integer(b, 2));
    return pad(b, ULNA_PAD_CONSTANT, x, pads, ulna_build_scalar(b, ULNA_FLOAT32, -INFINITY));
}

/* The second output is the position of the maximum in its window, plus 0.1, as a float. */
static void lower_pool_with_argmax(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_pool_attrs pool = read_pool(op);
    ulna_tensor *y = ULNA_BUILD(b, ULNA_OP_POOL, &pool, op->inputs[0]);
    ulna_tensor *padded = pad_for_pool(b, &pool, op->inputs[0], y);
    ulna_tensor *axes = ULNA_INTEGERS(b, 1, 2);
    ulna_tensor *strides = ULNA_INTEGERS(b, pool.window.strides[0], pool.window.strides[1]);
    ulna_tensor *reach = multiply(b, dimensions(b, y, 1, 3), strides);
    ulna_tensor *argmax = ulna_build_scalar(b, ULNA_FLOAT32, 0.1F);
    for (int tap = pool.size[0] * pool.size[1]; tap-- > 0;) {
        ulna_tensor *starts = ULNA_INTEGERS(b, tap / pool.size[1], tap % pool.size[1]);
        ulna_tensor *taps = slice_axes(b, padded, axes, starts, add(b, starts, reach), strides);
        argmax = choose(b, equal(b, taps, y), ulna_build_scalar(b, ULNA_FLOAT32, (float)tap + 0.1F),
                        argmax);
    }
    ulna_unary_attrs activation;
    if (ulna_numbered_activation(op, read_field(op, FIELD_ACTIVATION, 0, 3), &activation))
        y = ULNA_BUILD(b, ULNA_OP_UNARY, &activation, y);
    ulna_lowering_set_output(op, 0, y);
    ulna_lowering_set_output(op, 1, argmax);
}

static void lower_unpool(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_pool_attrs pool = read_pool(op);
    if (pool.size[0] != pool.window.strides[0] || pool.size[1] != pool.window.strides[1])
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "its strides must equal its window");
    if (op->inputs[1]->type != ULNA_FLOAT32)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED,
                        "its indices must be float32, as MediaPipe's are");
    /* All tensors are viewed as [batch, row, row in the window, column, column in the window,
     * channel]. */
    ulna_tensor *axes = ULNA_INTEGERS(b, 2, 4);
    ulna_tensor *x = unsqueeze_axes(b, op->inputs[0], axes);
    ulna_tensor *argmax = unsqueeze_axes(b, op->inputs[1], axes);
    ulna_tensor *taps =
        reshape(b, integer_range(b, 0, integer(b, (int64_t)pool.size[0] * pool.size[1])),
                ULNA_INTEGERS(b, pool.size[0], 1, pool.size[1], 1));
    ulna_tensor *is_maximum =
        equal(b, unary(b, ULNA_UNARY_FLOOR, argmax), cast(b, taps, ULNA_FLOAT32));
    ulna_tensor *shape =
        multiply(b, shape_of(b, op->inputs[0]), ULNA_INTEGERS(b, 1, pool.size[0], pool.size[1], 1));
    ulna_lowering_set_output(
        op, 0, reshape(b, choose(b, is_maximum, x, ulna_lowering_zero(op, x)), shape));
}

/* It normalizes by the batch's own statistics, as in training, but does not output them. */
static void lower_batch_norm(ulna_source_op *op) {
    /* MediaPipe's kernel reads none of TensorFlow's attributes. */
    ULNA_DISMISS_OPTIONS(op, "U", "data_format", "epsilon", "exponential_avg_factor",
                         "is_training");
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_STANDARD, 0, -2, .epsilon = 1e-3F};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_NORMALIZE, &attrs, op->inputs[0],
                    op->inputs[1], op->inputs[2]);
}

/* Warping. A point is [x, y] in pixels, and a transform is a 4 by 4 matrix for [x, y, z, 1]. */

static ulna_tensor *pair(ulna_builder *b, float x, float y) {
    return ulna_build_constant(b, ULNA_FLOAT32, (ulna_shape){1, {2}}, (float[]){x, y});
}

static ulna_tensor *image_size(ulna_builder *b, ulna_tensor *image) {
    return cast(b, gather(b, shape_of(b, image), 0, ULNA_INTEGERS(b, 2, 1)), ULNA_FLOAT32);
}

/* Samples bilinearly, with zeros around the image. */
static ulna_tensor *sample(ulna_builder *b, ulna_tensor *image, ulna_tensor *points) {
    ulna_tensor *grid = linear(b, divide(b, linear(b, points, 2, 1), image_size(b, image)), 1, -1);
    return ULNA_BUILD(b, ULNA_OP_GRID_SAMPLE, NULL, image, grid);
}

static ulna_tensor *transform(ulna_builder *b, ulna_tensor *points, ulna_tensor *matrix) {
    ulna_tensor *rows = slice(b, reshape(b, matrix, ULNA_INTEGERS(b, 4, 4)), 0, 0, 2);
    return add(b, matmul(b, points, slice(b, rows, -1, 0, 2), true),
               gather(b, rows, 1, integer(b, 3)));
}

static void lower_resampler(ulna_source_op *op) {
    ulna_lowering_set_output(op, 0, sample(op->b, op->inputs[0], op->inputs[1]));
}

static void lower_transform_tensor(ulna_source_op *op) {
    /* The output's shape repeats these. */
    ULNA_DISMISS_OPTIONS(op, "output_height", "output_width", "output_size");
    ulna_builder *b = op->b;
    if (ulna_has_option(op, "mode") && !ulna_option_is(op, "mode", "bilinear"))
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "the mode must be bilinear");
    ulna_tensor *image = op->inputs[0];
    ulna_tensor *size = slice(b, ulna_lowering_declared_shape(op, 0), 0, 1, 3);
    ulna_tensor *shape = JOIN_INTEGERS(b, integer(b, 1), size, integer(b, 1));
    ulna_tensor *ys = append_axes(b, integer_range(b, 0, slice(b, size, -1, 0, 1)), 2);
    ulna_tensor *xs = append_axes(b, integer_range(b, 0, slice(b, size, -1, 1, 2)), 1);
    ulna_tensor *pixels = CONCAT(b, -1, broadcast(b, xs, shape), broadcast(b, ys, shape));
    ulna_tensor *centres = linear(b, cast(b, pixels, ULNA_FLOAT32), 1, 0.5F);
    ulna_tensor *points = linear(b, transform(b, centres, op->inputs[1]), 1, -0.5F);

    ulna_tensor *zero = ulna_build_scalar(b, ULNA_FLOAT32, 0);
    ulna_tensor *margins =
        minimum(b, points, subtract(b, linear(b, image_size(b, image), 1, -1), points));
    ulna_tensor *is_outside =
        less(b, unsqueeze(b, reduce_axis(b, ULNA_REDUCE_MIN, margins, -1, false), -1), zero);
    ulna_lowering_set_output(op, 0, choose(b, is_outside, zero, sample(b, image, points)));
}

static ulna_tensor *landmarks_of(const ulna_source_op *op) {
    if (ulna_lowering_rank(op, op->inputs[0]) != 3)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "the landmarks must be [1, count, coordinates], as in its version 2");
    return op->inputs[0];
}

static void lower_transform_landmarks(ulna_source_op *op) {
    /* The input's shape repeats this. */
    ULNA_DISMISS_OPTIONS(op, "dimensions");
    ulna_builder *b = op->b;
    ulna_tensor *landmarks = landmarks_of(op);
    ulna_lowering_set_output(op, 0,
                             CONCAT(b, -1,
                                    transform(b, slice(b, landmarks, -1, 0, 2), op->inputs[1]),
                                    slice(b, landmarks, -1, 2, INT64_MAX)));
}

static ulna_tensor *rotation(ulna_builder *b, ulna_tensor *angle) {
    ulna_tensor *cosine = unary(b, ULNA_UNARY_COS, angle);
    ulna_tensor *sine = unary(b, ULNA_UNARY_SIN, angle);
    ulna_tensor *entries = CONCAT(b, 0, cosine, unary(b, ULNA_UNARY_NEG, sine), sine, cosine);
    return reshape(b, entries, ULNA_INTEGERS(b, 2, 2));
}

/* The transform from a crop to the image. The crop is the box around some landmarks, turned so
 * that the line between two of them lies at a given angle. */
static void lower_landmarks_to_transform(ulna_source_op *op) {
    ulna_builder *b = op->b;
    float width = ulna_option_float(op, "output_width", 0);
    float height = ulna_option_float(op, "output_height", 0);
    float scale_x = ulna_option_float(op, "scale_x", 0);
    float scale_y = ulna_option_float(op, "scale_y", 0);
    if (!(width > 0 && height > 0 && scale_x > 0 && scale_y > 0))
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the output's size and scales must be positive");
    ulna_tensor *points = slice(b, reshape(b, landmarks_of(op), ULNA_INTEGERS(b, -1, 3)), -1, 0, 2);
    ulna_tensor *left = element(b, points, ulna_option_int(op, "left_rotation_idx", 0));
    ulna_tensor *right = element(b, points, ulna_option_int(op, "right_rotation_idx", 0));
    ulna_tensor *line = subtract(b, right, left);
    ulna_tensor *slope =
        binary(b, ULNA_BINARY_ATAN2, slice(b, line, -1, 1, 2), slice(b, line, -1, 0, 1));
    ulna_tensor *to_image =
        rotation(b, linear(b, slope, 1, -ulna_option_float(op, "target_rotation_radians", 0)));

    ulna_tensor *subset = gather(b, points, 0, ulna_option_vector(op, "subset_idxs"));
    ulna_tensor *upright = matmul(b, subset, to_image, false);
    ulna_tensor *low = reduce_axis(b, ULNA_REDUCE_MIN, upright, 0, false);
    ulna_tensor *high = reduce_axis(b, ULNA_REDUCE_MAX, upright, 0, false);
    ulna_tensor *size = multiply(b, subtract(b, high, low), pair(b, scale_x, scale_y));
    ulna_tensor *corner = linear(b, subtract(b, add(b, low, high), size), 0.5F, 0);

    static const float last_rows[] = {0, 0, 1, 0, 0, 0, 0, 1};
    ulna_tensor *first_rows =
        CONCAT(b, 1, multiply(b, to_image, divide(b, size, pair(b, width, height))),
               unsqueeze(b, pair(b, 0, 0), 1), unsqueeze(b, matmul(b, corner, to_image, true), 1));
    ulna_tensor *matrix = CONCAT(
        b, 0, first_rows, ulna_build_constant(b, ULNA_FLOAT32, (ulna_shape){2, {2, 4}}, last_rows));
    ulna_lowering_set_output(op, 0, unsqueeze(b, matrix, 0));
}

/* clang-format off */
const ulna_lowering ulna_mediapipe_lowerings[] = {
    ULNA_CUSTOM_LOWERING("Convolution2DTransposeBias", 3, 1, lower_conv_transpose, 0),
    ULNA_CUSTOM_LOWERING("FusedBatchNormV3", 3, 1, lower_batch_norm, 0),
    ULNA_CUSTOM_LOWERING("Landmarks2TransformMatrix", 1, 1, lower_landmarks_to_transform, 0),
    ULNA_CUSTOM_LOWERING("MaxPoolingWithArgmax2D", 1, 2, lower_pool_with_argmax, 0),
    ULNA_CUSTOM_LOWERING("MaxUnpooling2D", 2, 1, lower_unpool, 0),
    ULNA_CUSTOM_LOWERING("Resampler", 2, 1, lower_resampler, 0),
    ULNA_CUSTOM_LOWERING("TransformLandmarks", 2, 1, lower_transform_landmarks, 0),
    ULNA_CUSTOM_LOWERING("TransformTensorBilinear", 2, 1, lower_transform_tensor, 0),
    {0},
};
/* clang-format on */
