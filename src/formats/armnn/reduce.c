/* Reductions, normalizations, and the post-processing of an SSD detector. */
#include <math.h>

#include "formats/armnn/layer.h"

/* An empty list of axes stands for all of them. */
static void build_reduce(ulna_source_op *op, ulna_reduce_kind kind) {
    ulna_reduce_attrs attrs = {kind, ulna_option_bool(op, "keepDims", false)};
    ulna_tensor *axes = ulna_option_vector(op, "axis");
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_REDUCE, &attrs, op->inputs[0],
                    ulna_lowering_dim(op, axes, 0) > 0 ? axes : NULL);
}

static void lower_mean(ulna_source_op *op) {
    build_reduce(op, ULNA_REDUCE_MEAN);
}

static void lower_reduce(ulna_source_op *op) {
    static const ulna_reduce_kind kinds[] = {ULNA_REDUCE_SUM, ULNA_REDUCE_MAX, ULNA_REDUCE_MEAN,
                                             ULNA_REDUCE_MIN, ULNA_REDUCE_PRODUCT};
    build_reduce(op, ULNA_ARMNN_CHOOSE(op, "reduceOperation", kinds));
}

static void lower_arg_min_max(ulna_source_op *op) {
    ulna_arg_reduce_attrs attrs = {.smallest = !ulna_armnn_choice(op, "argMinMaxFunction", 0, 2),
                                   .nan_rank = ULNA_NAN_ONLY_FIRST};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_ARG_REDUCE, &attrs, op->inputs[0],
                    ULNA_INTEGERS(op->b, ulna_option_int(op, "axis", 0)));
}

static void lower_softmax(ulna_source_op *op) {
    bool is_log = op->lowering->kind;
    ulna_softmax_attrs attrs = {ulna_option_int(op, "axis", -1),
                                ulna_option_float(op, "beta", is_log ? 1 : 0), is_log};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_SOFTMAX, &attrs, op->inputs[0]);
}

static void lower_batch_norm(ulna_source_op *op) {
    enum {
        MEAN,
        VARIANCE,
        BETA,
        GAMMA,
        COUNT
    };
    ulna_tensor *stored[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        stored[i] =
            ulna_armnn_constant(op, ulna_armnn_layer_of(op)->table, ULNA_ARMNN_FIRST_CONSTANT + i);
    ulna_batch_norm_attrs attrs = {ulna_option_float(op, "eps", 0)};
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NHWC, ULNA_OP_BATCH_NORM, &attrs, op->inputs[0],
                              stored[GAMMA], stored[BETA], stored[MEAN], stored[VARIANCE]);
}

static void lower_instance_norm(ulna_source_op *op) {
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_STANDARD, 1, 2, ulna_option_float(op, "eps", 0)};
    ULNA_ARMNN_BUILD_ON_IMAGE(
        op, ULNA_ARMNN_NHWC, ULNA_OP_NORMALIZE, &attrs, op->inputs[0],
        ulna_build_scalar(op->b, ULNA_FLOAT32, ulna_option_float(op, "gamma", 0)),
        ulna_build_scalar(op->b, ULNA_FLOAT32, ulna_option_float(op, "beta", 0)));
}

/* A tensor of fewer than four axes lacks the leading ones. Epsilon bounds the sum of squares. */
static void lower_l2_norm(ulna_source_op *op) {
    int32_t axis = ulna_armnn_is_channels_first(op, "dataLayout", ULNA_ARMNN_NCHW) ? -3 : -1;
    ulna_normalize_attrs attrs = {ULNA_NORMALIZE_L2, axis, axis,
                                  sqrtf(ulna_option_float(op, "eps", 1e-12F))};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_NORMALIZE, &attrs, op->inputs[0]);
}

static void lower_local_response_norm(ulna_source_op *op) {
    if (ulna_option_int(op, "normMethodType", 0) != 0)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "LocalContrast is not supported; no back end of Arm NN defines it");
    ulna_local_response_norm_attrs attrs = {
        .size = ulna_option_int(op, "normSize", 0) | 1, /* the window is centred */
        .within_channel = ulna_armnn_choice(op, "normChannelType", 0, 2),
        .bias = ulna_option_float(op, "k", 0),
        .alpha = ulna_option_float(op, "alpha", 0),
        .beta = ulna_option_float(op, "beta", 0),
    };
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NCHW, ULNA_OP_LOCAL_RESPONSE_NORM, &attrs,
                              op->inputs[0]);
}

static void lower_post_process(ulna_source_op *op) {
    ulna_tensor *anchors =
        ulna_armnn_constant(op, ulna_armnn_layer_of(op)->table, ULNA_ARMNN_FIRST_CONSTANT);
    ulna_tensor *inputs[] = {op->inputs[0], op->inputs[1], anchors};
    ulna_armnn_lower_as(op, "TFLite_Detection_PostProcess", inputs, ULNA_COUNT_OF(inputs));
}

/* clang-format off */
const ulna_lowering ulna_armnn_reduce_lowerings[] = {
    ULNA_LOWERING(ArgMinMax, 1, 1, lower_arg_min_max, 0),
    ULNA_LOWERING(BatchNormalization, 1, 1, lower_batch_norm, 0),
    ULNA_LOWERING(DetectionPostProcess, 2, 4, lower_post_process, 0),
    ULNA_LOWERING(InstanceNormalization, 1, 1, lower_instance_norm, 0),
    ULNA_LOWERING(L2Normalization, 1, 1, lower_l2_norm, 0),
    ULNA_LOWERING(LogSoftmax, 1, 1, lower_softmax, true),
    ULNA_LOWERING(Mean, 1, 1, lower_mean, 0),
    ULNA_LOWERING(Normalization, 1, 1, lower_local_response_norm, 0),
    ULNA_LOWERING(Reduce, 1, 1, lower_reduce, 0),
    ULNA_LOWERING(Softmax, 1, 1, lower_softmax, false),
    {0},
};
/* clang-format on */
