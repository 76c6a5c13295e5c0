/* Convolutions and matmuls. */
#include "formats/armnn/layer.h"

enum {
    WEIGHTS,
    BIAS,
};

static ulna_fb_table stored_parameter(const ulna_source_op *op, size_t which) {
    return ulna_fb_child(ulna_armnn_layer_of(op)->table, ULNA_ARMNN_FIRST_CONSTANT + which);
}

/* Weights were once inside their layer, and are now inputs. The file's flag cannot tell which: for
 * some releases after it was set, that held only for fully connected layers. */
static ulna_tensor *parameter(const ulna_source_op *op, size_t which) {
    ulna_tensor *tensor = ulna_lowering_input(op, 1 + which);
    if (!tensor)
        tensor = ulna_armnn_constant(op, ulna_armnn_layer_of(op)->table,
                                     ULNA_ARMNN_FIRST_CONSTANT + which);
    return tensor ? tensor
                  : ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it has no %s",
                                    which == WEIGHTS ? "weights" : "bias");
}

static ulna_tensor *read_bias(const ulna_source_op *op, const ulna_tensor *weights) {
    if (!ulna_option_bool(op, "biasEnabled", false))
        return NULL;
    return ulna_lowering_bias(op, op->inputs[0], weights, parameter(op, BIAS));
}

/* Convolutions */

static ulna_armnn_layout default_layout(int axes) {
    return axes == 3 ? ULNA_ARMNN_NDHWC : ULNA_ARMNN_NCHW;
}

static bool is_nchw(const ulna_source_op *op) {
    return ulna_armnn_is_channels_first(op, "dataLayout", ULNA_ARMNN_NCHW);
}

static ulna_conv_attrs read_conv(const ulna_source_op *op, int axes) {
    ulna_weight_layout layout = axes == 3     ? ULNA_WEIGHTS_HWIO
                                : is_nchw(op) ? ULNA_WEIGHTS_OIHW
                                              : ULNA_WEIGHTS_OHWI;
    return (ulna_conv_attrs){ulna_armnn_read_window(op, axes), .weight_layout = layout};
}

static void lower_conv(ulna_source_op *op) {
    int axes = op->lowering->kind;
    ulna_conv_attrs attrs = read_conv(op, axes);
    ulna_tensor *weights = parameter(op, WEIGHTS);
    ULNA_ARMNN_BUILD_ON_IMAGE(op, default_layout(axes), ULNA_OP_CONV, &attrs, op->inputs[0],
                              weights, read_bias(op, weights));
}

/* From [multiplier, channels, H, W] to [1, H, W, channels * multiplier]. Whatever axis the scales
 * claim, there is one for each output channel. */
static ulna_tensor *modernise_depthwise_weights(const ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_fb_table constant = stored_parameter(op, WEIGHTS);
    ulna_tensor_desc desc = ulna_armnn_describe_constant(op, constant);
    ulna_quant quant = desc.quant;
    quant.axis = 3;
    desc.quant = (ulna_quant){0};
    ulna_tensor *old = ulna_armnn_add_constant(op, constant, desc);
    ulna_tensor *moved = TRANSPOSE(b, old, 2, 3, 1, 0);
    if (moved && moved->producer)
        b->status = ulna_node_fold(moved->producer, b->error);
    if (!moved || b->status != ULNA_OK)
        return NULL;
    const int64_t *dims = moved->shape.dims;
    desc.shape = (ulna_shape){4, {1, dims[0], dims[1], dims[2] * dims[3]}};
    desc.quant = quant;
    desc.data = moved->data;
    ulna_tensor *weights = NULL;
    b->status = ulna_graph_add_stored_constant(b->graph, &desc, moved->storage, &weights, b->error);
    return weights;
}

static void lower_depthwise_conv(ulna_source_op *op) {
    bool is_old =
        ulna_armnn_layer_of(op)->has_old_depthwise_weights && stored_parameter(op, WEIGHTS).start;
    ulna_tensor *weights = is_old ? modernise_depthwise_weights(op) : parameter(op, WEIGHTS);
    int64_t channels = ulna_lowering_static_dim(op, op->inputs[0], is_nchw(op) ? 1 : 3);
    ulna_conv_attrs attrs = {ulna_armnn_read_window(op, 2), ULNA_WEIGHTS_IHWO,
                             .groups = (int32_t)ulna_min(channels, INT32_MAX)};
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NCHW, ULNA_OP_CONV, &attrs, op->inputs[0], weights,
                              read_bias(op, weights));
}

/* A file does not store the output size of the descriptor, so the padding at the end is worked out
 * from the output's shape. */
static void fit_end_to_output(const ulna_source_op *op, const ulna_tensor *weights,
                              ulna_window *window) {
    const ulna_shape *claim = &op->output_descs->shape;
    for (int i = 0; i < 2 && claim->rank == 4; i++) {
        int axis = i + (is_nchw(op) ? 2 : 1);
        int64_t input = ulna_lowering_dim(op, op->inputs[0], axis);
        int64_t size = ulna_lowering_dim(op, weights, axis), output = claim->dims[axis];
        if (ulna_min(ulna_min(input, size), output) < 1 || ulna_max(input, size) > INT32_MAX)
            continue;
        int64_t excess = (input - 1) * window->strides[i] + size - output;
        window->pads_after[i] =
            (int32_t)ulna_clamp(excess - window->pads_before[i], -INT32_MAX, INT32_MAX);
    }
}

static void lower_conv_transpose(ulna_source_op *op) {
    ulna_conv_attrs attrs = read_conv(op, 2);
    ulna_tensor *weights = parameter(op, WEIGHTS);
    fit_end_to_output(op, weights, &attrs.window);
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NCHW, ULNA_OP_CONV_TRANSPOSE, &attrs, op->inputs[0],
                              weights, read_bias(op, weights));
}

/* Matrices */

static void lower_fully_connected(ulna_source_op *op) {
    /* parameter() finds the weights wherever they are. */
    ULNA_DISMISS_OPTIONS(op, "constantWeights");
    ulna_builder *b = op->b;
    ulna_matmul_attrs attrs = {.transpose_b =
                                   ulna_option_bool(op, "transposeWeightsMatrix", false)};
    ulna_tensor *x = op->inputs[0], *weights = parameter(op, WEIGHTS);
    int64_t depth = ulna_lowering_static_dim(op, weights, attrs.transpose_b ? 1 : 0);
    if (x->shape.rank != 2 || x->shape.dims[1] != depth)
        x = reshape(b, x, ULNA_INTEGERS(b, -1, depth));
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_MATMUL, &attrs, x, weights,
                    read_bias(op, weights));
}

/* Rotates the last three axes of `x` to the left by `shift`. */
static ulna_tensor *rotate_axes(const ulna_source_op *op, ulna_tensor *x, int shift) {
    int rank = ulna_lowering_rank(op, x), first = rank - 3;
    if (first < 0)
        return ulna_build_fail(op->b, ULNA_ERROR_INVALID, "channels last need at least 3 axes");
    int64_t order[ULNA_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis < first ? axis : first + (axis - first + shift) % 3;
    return transpose(op->b, x, ulna_build_integers(op->b, order, (size_t)rank));
}

/* With channels last, each channel is a matrix of its own. */
static void lower_batch_matmul(ulna_source_op *op) {
    ulna_builder *b = op->b;
    bool is_plain = ulna_armnn_is_channels_first(op, "dataLayoutX", ULNA_ARMNN_NCHW);
    if (is_plain != ulna_armnn_is_channels_first(op, "dataLayoutY", ULNA_ARMNN_NCHW))
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "operands of two layouts are not supported");
    if (ulna_option_bool(op, "adjointX", false) || ulna_option_bool(op, "adjointY", false))
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED,
                        "adjointX and adjointY, which ask for matrices of cofactors, are not "
                        "supported; transposeX and transposeY are");
    ulna_matmul_attrs attrs = {.transpose_a = ulna_option_bool(op, "transposeX", false),
                               .transpose_b = ulna_option_bool(op, "transposeY", false)};
    ulna_tensor *x = is_plain ? op->inputs[0] : rotate_axes(op, op->inputs[0], 2);
    ulna_tensor *y = is_plain ? op->inputs[1] : rotate_axes(op, op->inputs[1], 2);
    y = ULNA_BUILD_INTO(b, ulna_armnn_like_output(op), ULNA_OP_MATMUL, &attrs, x, y);
    ulna_lowering_set_output(op, 0, is_plain ? y : rotate_axes(op, y, 1));
}

/* clang-format off */
const ulna_lowering ulna_armnn_convolution_lowerings[] = {
    ULNA_LOWERING(BatchMatMul, 2, 1, lower_batch_matmul, 0),
    ULNA_LOWERING(Convolution2d, 1, 1, lower_conv, 2),
    ULNA_LOWERING(Convolution3d, 2, 1, lower_conv, 3),
    ULNA_LOWERING(DepthwiseConvolution2d, 1, 1, lower_depthwise_conv, 0),
    ULNA_LOWERING(FullyConnected, 1, 1, lower_fully_connected, 0),
    ULNA_LOWERING(TransposeConvolution2d, 1, 1, lower_conv_transpose, 0),
    {0},
};
/* clang-format on */
