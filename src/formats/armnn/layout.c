/* Layers that move elements, or make tensors. */
#include "formats/armnn/layer.h"

/* Reads a list of pairs as a matrix. */
static ulna_tensor *read_pairs(const ulna_source_op *op, const char *name) {
    return reshape(op->b, ulna_option_vector(op, name), ULNA_INTEGERS(op->b, -1, 2));
}

/* Making tensors */

/* The layer's slot, not the constant itself, says what its readers see. */
static void lower_constant(ulna_source_op *op) {
    ulna_fb_table constant =
        ulna_fb_child(ulna_armnn_layer_of(op)->table, ULNA_ARMNN_BARE_CONSTANT);
    ulna_tensor_desc desc = *op->output_descs;
    if (!ulna_shape_is_known(&desc.shape))
        desc.shape = ulna_armnn_describe_constant(op, constant).shape;
    op->outputs[0] = ulna_armnn_add_constant(op, constant, desc);
}

/* Arm NN goes by the output's shape, and never reads the input. */
static void lower_fill(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *value = ulna_build_scalar(b, ULNA_FLOAT32, ulna_option_float(op, "value", 0));
    value = ULNA_BUILD_INTO(b, ulna_armnn_like_output(op), ULNA_OP_CONVERT, NULL, value);
    ulna_tensor *shape = ulna_shape_is_known(&op->output_descs->shape)
                             ? ulna_lowering_declared_shape(op, 0)
                             : op->inputs[0];
    ulna_lowering_set_output(op, 0, broadcast(b, value, shape));
}

static void lower_shape(ulna_source_op *op) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_SHAPE, NULL, op->inputs[0]);
}

static void lower_rank(ulna_source_op *op) {
    ulna_armnn_lower_as(op, "RANK", op->inputs, 1);
}

/* Rearranging */

static void lower_reshape(ulna_source_op *op) {
    ulna_tensor *shape = ulna_option_vector(op, "targetShape");
    ulna_lowering_set_moved_output(op, 0,
                                   reshape(op->b, ulna_lowering_movable(op, op->inputs[0]), shape));
}

static void lower_transpose(ulna_source_op *op) {
    int64_t given[ULNA_MAX_RANK], inverse[ULNA_MAX_RANK];
    size_t rank = ulna_option_list(op, "dimMappings", given, ULNA_MAX_RANK);
    /* A Permute says where each axis goes, and a Transpose where each comes from. */
    bool is_permute = op->lowering->kind;
    for (size_t to = 0; to < rank; to++)
        for (inverse[to] = 0; (size_t)inverse[to] < rank && given[inverse[to]] != (int64_t)to;)
            inverse[to]++;
    ulna_tensor *x = ulna_lowering_movable(op, op->inputs[0]);
    ulna_lowering_set_moved_output(
        op, 0, transpose(op->b, x, ulna_build_integers(op->b, is_permute ? inverse : given, rank)));
}

static void lower_channel_shuffle(ulna_source_op *op) {
    ulna_builder *b = op->b;
    size_t rank = (size_t)ulna_lowering_rank(op, op->inputs[0]);
    int32_t axis = ulna_armnn_choice(op, "axis", 0, rank);
    if (b->status != ULNA_OK)
        return;
    int64_t swap[ULNA_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    swap[axis] = (int64_t)rank - 1;
    swap[rank - 1] = axis;
    ulna_channel_shuffle_attrs attrs = {ulna_option_int(op, "numGroups", 0)};
    ulna_tensor *y = ULNA_BUILD(b, ULNA_OP_CHANNEL_SHUFFLE, &attrs,
                                transpose(b, op->inputs[0], ulna_build_integers(b, swap, rank)));
    ulna_lowering_set_output(op, 0, transpose(b, y, ulna_build_integers(b, swap, rank)));
}

static void lower_space_and_batch(ulna_source_op *op) {
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NHWC, op->lowering->kind, NULL, op->inputs[0],
                              ulna_option_vector(op, "blockShape"), read_pairs(op, "margins"));
}

static void lower_space_and_depth(ulna_source_op *op) {
    ulna_depth_attrs attrs = {.block_size = ulna_option_int(op, "blockSize", 0)};
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NHWC, op->lowering->kind, &attrs, op->inputs[0]);
}

static void lower_reverse(ulna_source_op *op) {
    ulna_armnn_lower_as(op, "REVERSE_V2", op->inputs, 2);
}

static void lower_tile(ulna_source_op *op) {
    ulna_tensor *repeats = ulna_option_vector(op, "multiples");
    ulna_lowering_set_output(op, 0, tile(op->b, op->inputs[0], repeats));
}

/* padValue is a stored value, not a real one. */
static void lower_pad(ulna_source_op *op) {
    static const ulna_pad_mode modes[] = {ULNA_PAD_CONSTANT, ULNA_PAD_REFLECT, ULNA_PAD_SYMMETRIC};
    const ulna_tensor_desc *output = op->output_descs;
    ulna_pad_attrs attrs = {ULNA_ARMNN_CHOOSE(op, "paddingMode", modes)};
    ulna_tensor *value =
        ulna_build_scalar(op->b, output->type, ulna_option_float(op, "padValue", 0));
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_PAD, &attrs, op->inputs[0],
                    read_pairs(op, "padList"),
                    ulna_lowering_relabel(op, value, output->type, &output->quant));
}

/* Picking and placing */

static void lower_slice(ulna_source_op *op) {
    ulna_tensor *inputs[] = {op->inputs[0], ulna_option_vector(op, "begin"),
                             ulna_option_vector(op, "size")};
    ulna_armnn_lower_as(op, "SLICE", inputs, ULNA_COUNT_OF(inputs));
}

static void lower_strided_slice(ulna_source_op *op) {
    /* The bounds are given axis by axis, so the layout has no effect. */
    ULNA_DISMISS_OPTIONS(op, "dataLayout");
    ulna_tensor *inputs[] = {op->inputs[0], ulna_option_vector(op, "begin"),
                             ulna_option_vector(op, "end"), ulna_option_vector(op, "stride")};
    ulna_armnn_lower_as(op, "STRIDED_SLICE", inputs, ULNA_COUNT_OF(inputs));
}

static void lower_gather(ulna_source_op *op) {
    ulna_gather_attrs attrs = {.axis = ulna_option_int(op, "axis", 0)};
    ulna_lowering_set_output(
        op, 0, ULNA_BUILD(op->b, op->lowering->kind, &attrs, op->inputs[0], op->inputs[1]));
}

/* Without an input to update, the first operand is the shape of one that is all zeros. */
static void lower_scatter_nd(ulna_source_op *op) {
    /* It applies only with axisEnabled. */
    ULNA_DISMISS_OPTIONS(op, "axis");
    static const ulna_scatter_kind kinds[] = {ULNA_SCATTER_REPLACE, ULNA_SCATTER_ADD,
                                              ULNA_SCATTER_SUB, ULNA_SCATTER_MAX, ULNA_SCATTER_MIN};
    ulna_builder *b = op->b;
    if (ulna_option_bool(op, "axisEnabled", false))
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "scattering along an axis is not supported");
    ulna_scatter_attrs attrs = {.kind = ULNA_ARMNN_CHOOSE(op, "function", kinds)};
    ulna_tensor *x = op->inputs[0];
    if (!ulna_option_bool(op, "inputEnabled", true))
        x = broadcast(b, ulna_lowering_zero(op, op->inputs[2]), x);
    ulna_lowering_set_output(
        op, 0, ULNA_BUILD(b, ULNA_OP_SCATTER_ND, &attrs, x, op->inputs[1], op->inputs[2]));
}

/* clang-format off */
const ulna_lowering ulna_armnn_layout_lowerings[] = {
    ULNA_LOWERING(BatchToSpaceNd, 1, 1, lower_space_and_batch, ULNA_OP_BATCH_TO_SPACE),
    ULNA_LOWERING(ChannelShuffle, 1, 1, lower_channel_shuffle, 0),
    ULNA_LOWERING(Constant, 0, 1, lower_constant, 0),
    ULNA_LOWERING(DepthToSpace, 1, 1, lower_space_and_depth, ULNA_OP_DEPTH_TO_SPACE),
    ULNA_LOWERING(Fill, 1, 1, lower_fill, 0),
    ULNA_LOWERING(Gather, 2, 1, lower_gather, ULNA_OP_GATHER),
    ULNA_LOWERING(GatherNd, 2, 1, lower_gather, ULNA_OP_GATHER_ND),
    ULNA_LOWERING(Pad, 1, 1, lower_pad, 0),
    ULNA_LOWERING(Permute, 1, 1, lower_transpose, true),
    ULNA_LOWERING(Rank, 1, 1, lower_rank, 0),
    ULNA_LOWERING(Reshape, 1, 1, lower_reshape, 0),
    ULNA_LOWERING(ReverseV2, 2, 1, lower_reverse, 0),
    ULNA_LOWERING(ScatterNd, 3, 1, lower_scatter_nd, 0),
    ULNA_LOWERING(Shape, 1, 1, lower_shape, 0),
    ULNA_LOWERING(Slice, 1, 1, lower_slice, 0),
    ULNA_LOWERING(SpaceToBatchNd, 1, 1, lower_space_and_batch, ULNA_OP_SPACE_TO_BATCH),
    ULNA_LOWERING(SpaceToDepth, 1, 1, lower_space_and_depth, ULNA_OP_SPACE_TO_DEPTH),
    ULNA_LOWERING(StridedSlice, 1, 1, lower_strided_slice, 0),
    ULNA_LOWERING(Tile, 1, 1, lower_tile, 0),
    ULNA_LOWERING(Transpose, 1, 1, lower_transpose, false),
    {0},
};
/* clang-format on */
