/* Normalizations, softmax among them. */
#include <float.h>

#include "formats/onnx/lowering.h"

enum {
    SOFTMAX,
    LOG_SOFTMAX,
    HARDMAX,
};

static ulna_tensor *softmax_along(const ulna_onnx_node *n, ulna_tensor *x, int32_t axis) {
    ulna_builder *b = n->b;
    ulna_softmax_attrs attrs = {axis, .beta = 1, .log = n->row->variant == LOG_SOFTMAX};
    if (n->row->variant != HARDMAX)
        return ULNA_BUILD(b, ULNA_OP_SOFTMAX, &attrs, x);
    ulna_arg_reduce_attrs search = {.nan_rank = ULNA_NAN_ONLY_FIRST};
    ulna_tensor *best = ULNA_BUILD(b, ULNA_OP_ARG_REDUCE, &search, x, ULNA_INTEGERS(b, axis));
    return ULNA_BUILD(b, ULNA_OP_ONE_HOT, &(ulna_one_hot_attrs){axis}, best,
                      as_scalar(b, dimension(b, x, axis)), number_like(b, x, 1),
                      number_like(b, x, 0));
}

/* Before opset 13 it spans all axes from the given one on. */
static ulna_tensor *lower_softmax(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    int32_t axis = ulna_onnx_int(n, "axis", n->opset < 13 ? 1 : -1);
    if (n->opset >= 13 || axis == -1 ||
        (x->shape.rank != ULNA_UNKNOWN && ulna_onnx_axis(n, x, axis) == x->shape.rank - 1))
        return softmax_along(n, x, axis);
    return reshape(n->b, softmax_along(n, as_matrix(n->b, x, axis), 1), shape_of(n->b, x));
}

static float epsilon_of(const ulna_onnx_node *n) {
    return ulna_onnx_float(n, "epsilon", 1e-5F);
}

/* `scale` and `bias` may be NULL. */
static ulna_tensor *normalize(ulna_builder *b, const ulna_normalize_attrs *attrs, ulna_tensor *x,
                              ulna_tensor *scale, ulna_tensor *bias) {
    return ULNA_BUILD(b, ULNA_OP_NORMALIZE, attrs, x, cast_like(b, scale, x),
                      cast_like(b, bias, x));
}

/* The optional outputs of layer normalization. */
static void give_statistics(ulna_onnx_node *n, const ulna_normalize_attrs *attrs, ulna_type type) {
    ulna_builder *b = n->b;
    ulna_tensor *x = cast(b, n->inputs[0], type);
    ulna_tensor *end = attrs->first_axis < 0 ? ULNA_INTEGERS(b, 0) : rank_of(b, x);
    ulna_tensor *axes = integer_range(b, attrs->first_axis, end);
    ulna_tensor **next = n->outputs + 1;
    if (attrs->kind == ULNA_NORMALIZE_STANDARD) {
        *next = reduce(b, ULNA_REDUCE_MEAN, x, axes, true);
        x = subtract(b, x, *next++);
    }
    ulna_tensor *squares = unary(b, ULNA_UNARY_SQUARE, x);
    ulna_tensor *variance = reduce(b, ULNA_REDUCE_MEAN, squares, axes, true);
    *next = unary(b, ULNA_UNARY_RSQRT, plus(b, variance, attrs->epsilon));
}

static ulna_tensor *lower_layer_norm(ulna_onnx_node *n) {
    ulna_normalize_attrs attrs = {(ulna_normalize_kind)n->row->variant,
                                  ulna_onnx_int(n, "axis", -1), -1, epsilon_of(n)};
    ulna_type statistics_type = ulna_onnx_type(n, "stash_type", ULNA_FLOAT32);
    if (n->output_count > 1)
        give_statistics(n, &attrs, statistics_type);
    ulna_tensor *x = n->inputs[0], *scale = n->inputs[1];
    ulna_tensor *bias = n->row->max_inputs > 2 ? n->inputs[2] : NULL;
    if (x->type == scale->type)
        return normalize(n->b, &attrs, x, scale, bias);
    /* The result has the type of the scale. */
    ulna_tensor *y = cast_like(n->b, normalize(n->b, &attrs, x, NULL, NULL), scale);
    return add_optional(n->b, multiply(n->b, y, scale), bias);
}

/* x, skip, scale, shift (not for RMS), bias */
static ulna_tensor *lower_skip_layer_norm(ulna_onnx_node *n) {
    ulna_normalize_attrs attrs = {(ulna_normalize_kind)n->row->variant, -1, -1,
                                  ulna_onnx_float(n, "epsilon", 1e-12F)};
    bool shifts = attrs.kind == ULNA_NORMALIZE_STANDARD;
    ulna_builder *b = n->b;
    ulna_tensor *const *in = n->inputs;
    ulna_tensor *biased =
        add_optional(b, widen_16_bit_float(b, in[0]), widen_16_bit_float(b, in[shifts ? 4 : 3]));
    ulna_tensor *sum = add(b, biased, widen_16_bit_float(b, in[1]));
    n->outputs[3] = cast_like(b, sum, in[0]);
    return cast_like(b, normalize(b, &attrs, sum, in[2], shifts ? in[3] : NULL), in[0]);
}

static ulna_tensor *per_channel(const ulna_onnx_node *n, size_t slot, ulna_tensor *x) {
    return cast_like(n->b, along_axis(n->b, n->inputs[slot], x, 1), x);
}

static ulna_tensor *lower_instance_norm(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_STANDARD, 2, -1, epsilon_of(n)};
    return normalize(n->b, &attrs, x, per_channel(n, 1, x), per_channel(n, 2, x));
}

/* Before opset 21 the scale and bias are per group. */
static ulna_tensor *lower_group_norm(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_STANDARD, 2, -1, epsilon_of(n)};
    ulna_onnx_skip(n, "stash_type");
    ulna_tensor *groups = ULNA_INTEGERS(b, ulna_onnx_positive(n, "num_groups"));
    ulna_tensor *members = divide(b, dimension(b, x, 1), groups);
    ulna_tensor *shape =
        CONCAT(b, 0, dimension(b, x, 0), groups, members, dimension_product(b, x, 2, INT64_MAX));
    ulna_tensor *affine =
        CONCAT(b, 0, groups, n->opset < 21 ? ULNA_INTEGERS(b, 1) : members, ULNA_INTEGERS(b, 1));
    ulna_tensor *y = normalize(b, &attrs, reshape(b, x, shape), reshape(b, n->inputs[1], affine),
                               reshape(b, n->inputs[2], affine));
    return reshape(b, y, shape_of(b, x));
}

static ulna_tensor *lower_batch_norm(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    /* Before opset 14, asking for statistics is what turns training on. */
    if (ulna_onnx_flag(n, "training_mode", false) || ulna_onnx_wants(n, 1) || ulna_onnx_wants(n, 2))
        return ulna_onnx_unsupported(n, "training_mode is not supported; export for inference");
    ulna_onnx_skip(n, "momentum");
    ulna_onnx_skip(n, "is_test");
    ulna_tensor *x = n->inputs[0], *operands[5];
    for (size_t i = 1; i < 5; i++)
        operands[i] = cast_like(b, as_vector(b, n->inputs[i]), x);

    /* As a matrix or as rows, an input of any rank can have its channels last. */
    int rank = x->shape.rank;
    ulna_tensor *image = x;
    if (!ulna_onnx_flag(n, "spatial", true) || rank == 1) {
        image = as_matrix(b, x, 1);
        rank = 2;
    } else if (rank == ULNA_UNKNOWN) {
        image = reshape(
            b, x, CONCAT(b, 0, dimensions(b, x, 0, 2), dimension_product(b, x, 2, INT64_MAX)));
        rank = 3;
    }
    operands[0] = to_channels_last(b, image, rank);
    ulna_tensor *y = ulna_build_node(b, ULNA_OP_BATCH_NORM, &(ulna_batch_norm_attrs){epsilon_of(n)},
                                     operands, 5, (ulna_tensor *[]){NULL}, 1);
    y = to_channels_first(b, y, rank, NULL);
    return image == x ? y : reshape(b, y, shape_of(b, x));
}

static ulna_tensor *lower_lrn(ulna_onnx_node *n) {
    int32_t size = ulna_onnx_positive(n, "size");
    ulna_local_response_norm_attrs attrs = {
        .size = size,
        .bias = ulna_onnx_float(n, "bias", 1),
        .alpha = ulna_onnx_float(n, "alpha", 1e-4F) / (float)size,
        .beta = ulna_onnx_float(n, "beta", 0.75F),
    };
    int rank = ulna_onnx_rank(n, n->inputs[0]);
    ulna_tensor *y = ULNA_BUILD(n->b, ULNA_OP_LOCAL_RESPONSE_NORM, &attrs,
                                to_channels_last(n->b, n->inputs[0], rank));
    return to_channels_first(n->b, y, rank, NULL);
}

/* Divides each line of float64 along `axis` by its largest magnitude, so that its squares neither
 * vanish nor overflow. NORMALIZE sees to that for the narrower types. */
static ulna_tensor *scale_to_unit_maximum(ulna_builder *b, ulna_tensor *x, int32_t axis) {
    if (x->type != ULNA_FLOAT64)
        return x;
    ulna_tensor *size =
        reduce(b, ULNA_REDUCE_MAX, unary(b, ULNA_UNARY_ABS, x), ULNA_INTEGERS(b, axis), true);
    size = with_number(b, ULNA_BINARY_MAX, size, DBL_MIN);
    return divide(b, x, with_number(b, ULNA_BINARY_MIN, size, DBL_MAX));
}

static ulna_tensor *lower_lp_norm(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    int32_t axis = ulna_onnx_int(n, "axis", -1), p = ulna_onnx_int(n, "p", 2);
    if (p == 2)
        return normalize(b, &(ulna_normalize_attrs){ULNA_NORMALIZE_L2, axis, axis, FLT_TRUE_MIN},
                         scale_to_unit_maximum(b, x, axis), NULL, NULL);
    if (p != 1)
        return ulna_onnx_invalid(n, "attribute 'p' cannot be %d", p);
    ulna_tensor *wide = as_working_float(b, x);
    ulna_tensor *sum =
        reduce(b, ULNA_REDUCE_SUM, unary(b, ULNA_UNARY_ABS, wide), ULNA_INTEGERS(b, axis), true);
    ulna_tensor *has_sum = with_number(b, ULNA_BINARY_NOT_EQUAL, sum, 0);
    return cast_like(b, zero_unless(b, has_sum, divide(b, wide, sum)), x);
}

static ulna_tensor *lower_mean_variance_norm(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = as_working_float(b, n->inputs[0]);
    ulna_tensor *axes = ulna_onnx_has(n, "axes") ? ulna_onnx_unless_empty(ulna_onnx_ints(n, "axes"))
                                                 : ULNA_INTEGERS(b, 0, 2, 3);
    x = subtract(b, x, reduce(b, ULNA_REDUCE_MEAN, x, axes, true));
    ulna_tensor *variance = reduce(b, ULNA_REDUCE_MEAN, unary(b, ULNA_UNARY_SQUARE, x), axes, true);
    ulna_tensor *spread =
        plus(b, unary(b, ULNA_UNARY_SQRT, variance), ulna_onnx_float(n, "epsilon", 1e-9F));
    return cast_like(b, divide(b, x, spread), n->inputs[0]);
}

/* The start of BERT: three tables are looked up, summed and normalized. */
static ulna_tensor *lower_embed_layer_norm(ulna_onnx_node *n) {
    /* clang-format off */
    enum { WORDS, SEGMENTS, WORD_TABLE, POSITION_TABLE, SEGMENT_TABLE, SCALE, SHIFT, MASK, POSITIONS };
    /* clang-format on */
    ulna_builder *b = n->b;
    ulna_tensor *const *in = n->inputs;
    if (!in[SCALE] || !in[SHIFT])
        return ulna_onnx_invalid(n, "its gamma or beta is missing");
    ulna_tensor *positions =
        in[POSITIONS] ? in[POSITIONS] : integer_range(b, 0, dimension(b, in[WORDS], 1));
    ulna_tensor *sum = add(b, widen_16_bit_float(b, gather(b, in[WORD_TABLE], 0, in[WORDS])),
                           widen_16_bit_float(b, gather(b, in[POSITION_TABLE], 0, positions)));
    if (in[SEGMENTS] || in[SEGMENT_TABLE])
        sum = add(b, sum, widen_16_bit_float(b, gather(b, in[SEGMENT_TABLE], 0, in[SEGMENTS])));
    ulna_onnx_skip(n, "mask_index_type"); /* says whether the next output is there */
    n->outputs[1] = in[MASK] ? reduce(b, ULNA_REDUCE_SUM, in[MASK], ULNA_INTEGERS(b, 1), false)
                             : zeros(b, ULNA_INT32, dimension(b, in[WORDS], 0));
    n->outputs[2] = cast_like(b, sum, in[WORD_TABLE]);
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_STANDARD, -1, -1,
                                  ulna_onnx_float(n, "epsilon", 1e-12F)};
    return cast_like(b, normalize(b, &attrs, sum, in[SCALE], in[SHIFT]), in[WORD_TABLE]);
}

const ulna_onnx_row ulna_onnx_normalization_rows[] = {
    {"BatchNormalization", lower_batch_norm, 5, 5, 0},
    {"GroupNormalization", lower_group_norm, 3, 3, 0},
    {"Hardmax", lower_softmax, 1, 1, HARDMAX},
    {"InstanceNormalization", lower_instance_norm, 3, 3, 0},
    {"LRN", lower_lrn, 1, 1, 0},
    {"LayerNormalization", lower_layer_norm, 2, 3, ULNA_NORMALIZE_STANDARD},
    {"LogSoftmax", lower_softmax, 1, 1, LOG_SOFTMAX},
    {"LpNormalization", lower_lp_norm, 1, 1, 0},
    {"MeanVarianceNormalization", lower_mean_variance_norm, 1, 1, 0},
    {"RMSNormalization", lower_layer_norm, 2, 2, ULNA_NORMALIZE_RMS},
    {"SimplifiedLayerNormalization", lower_layer_norm, 2, 2, ULNA_NORMALIZE_RMS},
    {"Softmax", lower_softmax, 1, 1, SOFTMAX},
    {"com.microsoft:EmbedLayerNormalization", lower_embed_layer_norm, 1, 9, 0},
    {"com.microsoft:SkipLayerNormalization", lower_skip_layer_norm, 3, 5, ULNA_NORMALIZE_STANDARD},
    {"com.microsoft:SkipSimplifiedLayerNormalization", lower_skip_layer_norm, 3, 4,
     ULNA_NORMALIZE_RMS},
    {0},
};
