/* Operators that rearrange elements, and those that make tensors from shapes. */
#include "formats/lowerings/lowering.h"

/* For operators whose inputs are those of the Ulna operator that the lowering's kind names. */
static void lower_move(ulna_source_op *op) {
    ulna_tensor *inputs[] = {ulna_lowering_movable(op, op->inputs[0]), op->inputs[1],
                             ulna_lowering_input(op, 2)};
    ulna_tensor *y = NULL;
    ulna_build_node(op->b, op->lowering->kind, NULL, inputs, op->lowering->inputs, &y, 1);
    ulna_lowering_set_moved_output(op, 0, y);
}

/* Old files give the shape as an option, in which [0] stands for a scalar. */
static ulna_tensor *shape_option(const ulna_source_op *op) {
    int64_t dims[ULNA_MAX_RANK] = {0};
    size_t rank = ulna_option_list(op, "new_shape", dims, ULNA_MAX_RANK);
    return ulna_build_integers(op->b, dims, rank == 1 && dims[0] == 0 ? 0 : rank);
}

static void lower_reshape(ulna_source_op *op) {
    /* A usable second input overrides this. */
    ULNA_DISMISS_OPTIONS(op, "new_shape");
    ulna_tensor *shape = ulna_lowering_input(op, 1);
    bool is_usable = shape && ulna_type_is_integer(shape->type) &&
                     (shape->shape.rank == 1 || !ulna_has_option(op, "new_shape"));
    if (!is_usable)
        shape = shape_option(op);
    else if (shape->shape.rank != 1)
        shape = JOIN_INTEGERS(op->b, shape);
    ulna_lowering_set_moved_output(op, 0,
                                   reshape(op->b, ulna_lowering_movable(op, op->inputs[0]), shape));
}

static void lower_squeeze(ulna_source_op *op) {
    int64_t axes[ULNA_MAX_RANK];
    size_t count = ulna_option_list(op, "squeeze_dims", axes, ULNA_MAX_RANK);
    ulna_tensor *list = count ? ulna_build_integers(op->b, axes, count) : NULL;
    ulna_lowering_set_moved_output(op, 0, squeeze_axes(op->b, op->inputs[0], list));
}

static void lower_expand_dims(ulna_source_op *op) {
    ulna_tensor *axes = reshape(op->b, op->inputs[1], ULNA_INTEGERS(op->b, 1));
    ulna_lowering_set_moved_output(op, 0, unsqueeze_axes(op->b, op->inputs[0], axes));
}

static void lower_depth(ulna_source_op *op) {
    ulna_depth_attrs attrs = {.block_size = ulna_option_int(op, "block_size", 0)};
    ulna_lowering_set_moved_output(op, 0,
                                   ULNA_BUILD(op->b, op->lowering->kind, &attrs, op->inputs[0]));
}

/* Joining and splitting */

static void lower_concatenation(ulna_source_op *op) {
    ulna_concat_attrs attrs = {ulna_option_int(op, "axis", 0)};
    ulna_lowering_build_activated(op, ULNA_OP_CONCAT, &attrs, op->inputs, op->input_count);
}

static void lower_pack(ulna_source_op *op) {
    /* It is the count of inputs. */
    ULNA_DISMISS_OPTIONS(op, "values_count");
    ulna_concat_attrs attrs = {ulna_option_int(op, "axis", 0)};
    ulna_tensor **parts = ULNA_LOWERING_NEW(op, ulna_tensor *, op->input_count);
    if (!parts)
        return;
    for (size_t i = 0; i < op->input_count; i++)
        parts[i] = unsqueeze(op->b, op->inputs[i], attrs.axis);
    ulna_lowering_build_activated(op, ULNA_OP_CONCAT, &attrs, parts, op->input_count);
}

/* Gives one part for each output, or NULL. */
static ulna_tensor **split_into_outputs(ulna_source_op *op, ulna_tensor *x, ulna_tensor *axis,
                                        ulna_tensor *sizes) {
    /* Both are the count of outputs. */
    ULNA_DISMISS_OPTIONS(op, "num_splits", "num");
    ulna_tensor **parts = ULNA_LOWERING_NEW(op, ulna_tensor *, op->output_count);
    ulna_build_node(op->b, ULNA_OP_SPLIT, NULL, (ulna_tensor *[]){x, axis, sizes}, 3, parts,
                    op->output_count);
    return op->b->status == ULNA_OK ? parts : NULL;
}

static void set_parts(ulna_source_op *op, ulna_tensor **parts) {
    for (size_t i = 0; parts && i < op->output_count; i++)
        ulna_lowering_set_moved_output(op, i, parts[i]);
}

static void lower_split(ulna_source_op *op) {
    set_parts(op, split_into_outputs(op, op->inputs[1], op->inputs[0], NULL));
}

static void lower_split_v(ulna_source_op *op) {
    set_parts(op, split_into_outputs(op, op->inputs[0], op->inputs[2], op->inputs[1]));
}

static void lower_unpack(ulna_source_op *op) {
    ulna_tensor *axis = ULNA_INTEGERS(op->b, ulna_option_int(op, "axis", 0));
    ulna_tensor **parts = split_into_outputs(op, op->inputs[0], axis, NULL);
    for (size_t i = 0; parts && i < op->output_count; i++)
        parts[i] = squeeze_axes(op->b, parts[i], axis);
    set_parts(op, parts);
}

/* Padding */

static void lower_pad(ulna_source_op *op) {
    ulna_lowering_set_moved_output(
        op, 0,
        pad(op->b, ULNA_PAD_CONSTANT, op->inputs[0], op->inputs[1], ulna_lowering_input(op, 2)));
}

static void lower_mirror_pad(ulna_source_op *op) {
    enum {
        REFLECT,
        SYMMETRIC
    };
    int32_t mode = ulna_option_int(op, "mode", REFLECT);
    if (mode != REFLECT && mode != SYMMETRIC)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "mode %d is neither REFLECT nor SYMMETRIC",
                        mode);
    ulna_pad_attrs attrs = {mode == REFLECT ? ULNA_PAD_REFLECT : ULNA_PAD_SYMMETRIC};
    ulna_lowering_set_moved_output(
        op, 0, ULNA_BUILD(op->b, ULNA_OP_PAD, &attrs, op->inputs[0], op->inputs[1]));
}

/* Shapes */

static void lower_shape(ulna_source_op *op) {
    /* The output has this type. */
    ULNA_DISMISS_OPTIONS(op, "out_type");
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_SHAPE, NULL, op->inputs[0]);
}

static void lower_rank(ulna_source_op *op) {
    ulna_tensor *shape = shape_of(op->b, op->inputs[0]);
    ulna_tensor *length = shape_of(op->b, shape);
    ulna_lowering_set_output(op, 0, squeeze_axes(op->b, length, NULL));
}

static void lower_range(ulna_source_op *op) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_RANGE, NULL, op->inputs[0],
                    op->inputs[1], op->inputs[2]);
}

static void lower_fill(ulna_source_op *op) {
    ulna_lowering_set_moved_output(op, 0, broadcast(op->b, op->inputs[1], op->inputs[0]));
}

static void lower_zeros_like(ulna_source_op *op) {
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *shape = shape_of(op->b, x);
    ulna_lowering_set_output(op, 0, broadcast(op->b, ulna_lowering_zero(op, x), shape));
}

/* Pads `shape` with leading ones to `length` entries. */
static ulna_tensor *lengthen(const ulna_source_op *op, ulna_tensor *shape, int64_t length) {
    ulna_builder *b = op->b;
    int64_t pads[] = {length - ulna_lowering_static_dim(op, shape, 0), 0};
    return pad(b, ULNA_PAD_CONSTANT, shape,
               ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {1, 2}}, pads),
               ulna_build_scalar(b, shape->type, 1));
}

static void lower_broadcast_args(ulna_source_op *op) {
    ulna_builder *b = op->b;
    int64_t length = ulna_max(ulna_lowering_static_dim(op, op->inputs[0], 0),
                              ulna_lowering_static_dim(op, op->inputs[1], 0));
    ulna_tensor *left = lengthen(op, op->inputs[0], length);
    ulna_tensor *right = lengthen(op, op->inputs[1], length);
    ulna_tensor *one = ulna_build_scalar(b, op->inputs[0]->type, 1);
    ulna_tensor *yields = equal(b, left, one);
    ulna_lowering_set_output(op, 0, choose(b, yields, right, left));
}

/* clang-format off */
const ulna_lowering ulna_layout_lowerings[] = {
    ULNA_LOWERING(BATCH_TO_SPACE_ND, 3, 1, lower_move, ULNA_OP_BATCH_TO_SPACE),
    ULNA_LOWERING(BROADCAST_ARGS, 2, 1, lower_broadcast_args, 0),
    ULNA_LOWERING(BROADCAST_TO, 2, 1, lower_move, ULNA_OP_BROADCAST),
    ULNA_LOWERING(CONCATENATION, 1, 1, lower_concatenation, 0),
    ULNA_LOWERING(DEPTH_TO_SPACE, 1, 1, lower_depth, ULNA_OP_DEPTH_TO_SPACE),
    ULNA_LOWERING(EXPAND_DIMS, 2, 1, lower_expand_dims, 0),
    ULNA_LOWERING(FILL, 2, 1, lower_fill, 0),
    ULNA_LOWERING(MIRROR_PAD, 2, 1, lower_mirror_pad, 0),
    ULNA_LOWERING(PACK, 1, 1, lower_pack, 0),
    ULNA_LOWERING(PAD, 2, 1, lower_pad, 0),
    ULNA_LOWERING(PADV2, 2, 1, lower_pad, 0),
    ULNA_LOWERING(RANGE, 3, 1, lower_range, 0),
    ULNA_LOWERING(RANK, 1, 1, lower_rank, 0),
    ULNA_LOWERING(RESHAPE, 1, 1, lower_reshape, 0),
    ULNA_LOWERING(SHAPE, 1, 1, lower_shape, 0),
    ULNA_LOWERING(SPACE_TO_BATCH_ND, 3, 1, lower_move, ULNA_OP_SPACE_TO_BATCH),
    ULNA_LOWERING(SPACE_TO_DEPTH, 1, 1, lower_depth, ULNA_OP_SPACE_TO_DEPTH),
    ULNA_LOWERING(SPLIT, 2, 1, lower_split, 0),
    ULNA_LOWERING(SPLIT_V, 3, 1, lower_split_v, 0),
    ULNA_LOWERING(SQUEEZE, 1, 1, lower_squeeze, 0),
    ULNA_LOWERING(TILE, 2, 1, lower_move, ULNA_OP_TILE),
    ULNA_LOWERING(TRANSPOSE, 2, 1, lower_move, ULNA_OP_TRANSPOSE),
    ULNA_LOWERING(UNPACK, 1, 1, lower_unpack, 0),
    ULNA_LOWERING(ZEROS_LIKE, 1, 1, lower_zeros_like, 0),
    {0},
};
/* clang-format on */
