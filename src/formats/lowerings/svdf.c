/* SVDF. Each filter keeps a memory of its latest responses, and each output unit is a weighted sum
 * of the memories of `rank` filters. */
#include "formats/lowerings/lowering.h"

enum {
    SVDF_X,
    SVDF_FEATURE_WEIGHTS,
    SVDF_TIME_WEIGHTS,
    SVDF_BIAS,
    SVDF_STATE,
};

/* Gives the new memories, as [batch, filters, length]. */
static ulna_tensor *remember(ulna_source_op *op, ulna_tensor *state, int64_t filters,
                             int64_t length) {
    ulna_builder *b = op->b;
    ulna_tensor *weights =
        ulna_lowering_weights(op, op->inputs[SVDF_X], op->inputs[SVDF_FEATURE_WEIGHTS]);
    ulna_matmul_attrs attrs = {.transpose_b = true,
                               .dynamic_range = ulna_lowering_dynamic_range(op, weights)};
    ulna_tensor *newest = ULNA_BUILD_INTO(b, ulna_build_declare(b, state->type, &state->quant),
                                          ULNA_OP_MATMUL, &attrs, op->inputs[SVDF_X], weights);
    ulna_tensor *memories = reshape(b, state, ULNA_INTEGERS(b, -1, filters, length));
    memories = slice_axes(b, memories, ULNA_INTEGERS(b, 2), ULNA_INTEGERS(b, 1),
                          ULNA_INTEGERS(b, length), NULL);
    memories = CONCAT(b, 2, memories, unsqueeze(b, newest, 2));
    ulna_lowering_update(op, SVDF_STATE, reshape(b, memories, shape_of(b, state)));
    return memories;
}

static void lower_svdf(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *state = ulna_lowering_input(op, SVDF_STATE);
    ulna_tensor *weights =
        ulna_lowering_weights(op, op->inputs[SVDF_X], op->inputs[SVDF_TIME_WEIGHTS]);
    int64_t filters = ulna_lowering_static_dim(op, op->inputs[SVDF_TIME_WEIGHTS], 0);
    int64_t length = ulna_lowering_static_dim(op, op->inputs[SVDF_TIME_WEIGHTS], 1);
    int32_t rank = ulna_option_int(op, "rank", 0);
    if (!state)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the state is missing");
    if (rank < 1 || filters % rank != 0)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "%lld filters do not divide into units of rank %d",
                        (long long)filters, rank);
    if (!state || b->status != ULNA_OK)
        return;

    ulna_tensor *y = multiply(b, convert_to_f32(b, remember(op, state, filters, length)),
                              convert_to_f32(b, weights));
    y = reshape(b, y, ULNA_INTEGERS(b, -1, filters / rank, rank, length));
    y = reduce(b, ULNA_REDUCE_SUM, y, ULNA_INTEGERS(b, 2, 3), false);
    ulna_tensor *bias = ulna_lowering_bias(op, state, weights, ulna_lowering_input(op, SVDF_BIAS));
    if (bias)
        y = add(b, y, convert_to_f32(b, bias));
    /* TFLite's integer kernel leaves the activation to the output's range. */
    ulna_unary_attrs activation;
    if (ulna_fused_activation(op, &activation) && ulna_type_is_float(op->inputs[SVDF_X]->type))
        y = ULNA_BUILD(b, ULNA_OP_UNARY, &activation, y);
    ulna_lowering_set_output(op, 0, y);
}

/* clang-format off */
const ulna_lowering ulna_svdf_lowerings[] = {
    ULNA_LOWERING(SVDF, 3, 1, lower_svdf, 0),
    {0},
};
/* clang-format on */
