/* StableHLO's operators whose axes are given as options. Those that only rename one of TFLite's are
 * in that one's file. */
#include "formats/lowerings/lowering.h"

/* Distinct axes of one tensor. */
typedef struct axis_list {
    int64_t axes[ULNA_MAX_RANK];
    int count;
} axis_list;

/* Where `axis` stands in the list, or -1. */
static int position_of(const axis_list *list, int64_t axis) {
    for (int i = 0; i < list->count; i++)
        if (list->axes[i] == axis)
            return i;
    return -1;
}

/* Appends the axes in an option. */
static void read_axes(const ulna_source_op *op, const char *name, int rank, axis_list *list) {
    int64_t axes[ULNA_MAX_RANK];
    size_t count = ulna_option_list(op, name, axes, ULNA_MAX_RANK);
    for (size_t i = 0; i < count; i++) {
        if (axes[i] < 0 || axes[i] >= ulna_min(rank, ULNA_MAX_RANK) ||
            position_of(list, axes[i]) >= 0)
            ulna_build_fail(op->b, ULNA_ERROR_INVALID, "'%s' cannot hold axis %lld", name,
                            (long long)axes[i]);
        else
            list->axes[list->count++] = axes[i];
    }
}

static axis_list axes_of(const ulna_source_op *op, const char *name, int rank) {
    axis_list list = {0};
    read_axes(op, name, rank, &list);
    return list;
}

static axis_list other_axes(const axis_list *list, int rank) {
    axis_list others = {0};
    for (int axis = 0; axis < ulna_min(rank, ULNA_MAX_RANK); axis++)
        if (position_of(list, axis) < 0)
            others.axes[others.count++] = axis;
    return others;
}

/* The inverse permutation: the list's positions, sorted by the axes that they hold. */
static axis_list inverse(const axis_list *list, int rank) {
    axis_list positions = {0};
    for (int axis = 0; axis < rank; axis++)
        if (position_of(list, axis) >= 0)
            positions.axes[positions.count++] = position_of(list, axis);
    return positions;
}

static ulna_tensor *build_axes(ulna_builder *b, const axis_list *list) {
    return ulna_build_integers(b, list->axes, (size_t)list->count);
}

/* Makes 0, 1, ... `count` - 1, shaped to broadcast along one axis of a tensor of that rank. */
static ulna_tensor *count_along(ulna_builder *b, ulna_tensor *count, int64_t axis, int rank) {
    return append_axes(b, integer_range(b, 0, count), rank - 1 - (int)axis);
}

/* Shapes */

static void lower_reshape(ulna_source_op *op) {
    ulna_lowering_set_moved_output(
        op, 0, reshape(op->b, op->inputs[0], ulna_lowering_declared_shape(op, 0)));
}

static void lower_transpose(ulna_source_op *op) {
    ulna_lowering_set_moved_output(
        op, 0, transpose(op->b, op->inputs[0], ulna_option_vector(op, "permutation")));
}

static void lower_concatenate(ulna_source_op *op) {
    ulna_concat_attrs attrs = {ulna_option_int(op, "dimension", 0)};
    ulna_lowering_build_activated(op, ULNA_OP_CONCAT, &attrs, op->inputs, op->input_count);
}

static void lower_slice(ulna_source_op *op) {
    ulna_lowering_set_moved_output(
        op, 0,
        slice_axes(op->b, op->inputs[0], NULL, ulna_option_vector(op, "start_indices"),
                   ulna_option_vector(op, "limit_indices"), ulna_option_vector(op, "strides")));
}

static void lower_broadcast_in_dim(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *shape = ulna_lowering_declared_shape(op, 0);
    int rank = (int)ulna_lowering_static_dim(op, shape, 0);
    axis_list targets = axes_of(op, "broadcast_dimensions", rank);
    axis_list added = other_axes(&targets, rank);
    axis_list order = inverse(&targets, rank);
    ulna_tensor *y = transpose(b, op->inputs[0], build_axes(b, &order));
    y = unsqueeze_axes(b, y, build_axes(b, &added));
    ulna_lowering_set_moved_output(op, 0, broadcast(b, y, shape));
}

static void lower_iota(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *shape = ulna_lowering_declared_shape(op, 0);
    int rank = (int)ulna_lowering_static_dim(op, shape, 0);
    int32_t axis = ulna_option_int(op, "iota_dimension", 0);
    if (axis < 0 || axis >= rank) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the output has no axis %d", axis);
        return;
    }
    ulna_tensor *counts = count_along(b, element(b, shape, axis), axis, rank);
    ulna_lowering_set_output(op, 0, broadcast(b, counts, shape));
}

/* Matmul */

/* An operand of a matmul, reshaped to [batch, free, depth]. */
typedef struct matmul_operand {
    ulna_tensor *matrices;
    ulna_tensor *batch_shape;
    ulna_tensor *free_shape;
} matmul_operand;

static matmul_operand arrange_operand(const ulna_source_op *op, ulna_tensor *x,
                                      const char *batch_option, const char *sum_option) {
    ulna_builder *b = op->b;
    int rank = ulna_lowering_rank(op, x);
    axis_list batch = axes_of(op, batch_option, rank);
    axis_list used = batch;
    read_axes(op, sum_option, rank, &used);
    axis_list summed = axes_of(op, sum_option, rank);
    axis_list free = other_axes(&used, rank);

    const axis_list *groups[] = {&batch, &free, &summed};
    ulna_tensor *axes[3];
    ulna_tensor *shapes[3];
    ulna_tensor *sizes[3];
    for (int i = 0; i < 3; i++) {
        axes[i] = build_axes(b, groups[i]);
        shapes[i] = gather(b, shape_of(b, x), 0, axes[i]);
        sizes[i] = reduce_axis(b, ULNA_REDUCE_PRODUCT, shapes[i], 0, false);
    }
    ulna_tensor *ordered = transpose(b, x, join_integers(b, axes, 3));
    return (matmul_operand){reshape(b, ordered, join_integers(b, sizes, 3)), shapes[0], shapes[1]};
}

static void lower_dot_general(ulna_source_op *op) {
    /* Ulna always computes at the highest precision. */
    ULNA_DISMISS_OPTIONS(op, "precision_config");
    ulna_builder *b = op->b;
    const ulna_tensor_desc *desc = &op->output_descs[0];
    matmul_operand left =
        arrange_operand(op, op->inputs[0], "lhs_batching_dimensions", "lhs_contracting_dimensions");
    matmul_operand right =
        arrange_operand(op, op->inputs[1], "rhs_batching_dimensions", "rhs_contracting_dimensions");
    ulna_tensor *y =
        ULNA_BUILD_INTO(b, ulna_build_declare(b, desc->type, &desc->quant), ULNA_OP_MATMUL,
                        &(ulna_matmul_attrs){.transpose_b = true}, left.matrices, right.matrices);
    ulna_tensor *shape = JOIN_INTEGERS(b, left.batch_shape, left.free_shape, right.free_shape);
    ulna_lowering_set_output(op, 0, reshape(b, y, shape));
}

/* Convolution */

/* The axes that three options name: the first, the spatial ones, and the last. */
static axis_list read_layout(const ulna_source_op *op, int rank, const char *first,
                             const char *spatial, const char *last) {
    axis_list list = {{ulna_option_int(op, first, 0)}, 1};
    read_axes(op, spatial, rank, &list);
    if (list.count != rank - 1 || rank < 3 || rank > 5)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "'%s' must name one to three axes", spatial);
    else
        list.axes[list.count++] = ulna_option_int(op, last, 0);
    return list;
}

/* Applies the options that act on the channels-last input before the window slides over it. */
static ulna_tensor *spread_input(const ulna_source_op *op, ulna_tensor *x) {
    ulna_builder *b = op->b;
    ulna_tensor *dilations = ulna_option_vector(op, "lhs_dilation");
    ulna_tensor *pads = ulna_option_vector(op, "padding");
    if (ulna_lowering_dim(op, dilations, 0) > 0)
        x = ulna_lowering_dilate(op, x, JOIN_INTEGERS(b, integer(b, 1), dilations, integer(b, 1)),
                                 ulna_lowering_zero(op, x));
    if (ulna_lowering_dim(op, pads, 0) <= 0)
        return x;
    pads = JOIN_INTEGERS(b, ULNA_INTEGERS(b, 0, 0), pads, ULNA_INTEGERS(b, 0, 0));
    return pad(b, ULNA_PAD_CONSTANT, x, reshape(b, pads, ULNA_INTEGERS(b, -1, 2)), NULL);
}

static void lower_convolution(ulna_source_op *op) {
    /* Ulna always computes at the highest precision. */
    ULNA_DISMISS_OPTIONS(op, "precision_config");
    ulna_builder *b = op->b;
    int rank = ulna_lowering_rank(op, op->inputs[0]);
    axis_list input = read_layout(op, rank, "input_batch_dimension", "input_spatial_dimensions",
                                  "input_feature_dimension");
    axis_list kernel = read_layout(op, rank, "kernel_output_feature_dimension",
                                   "kernel_spatial_dimensions", "kernel_input_feature_dimension");
    axis_list output = read_layout(op, rank, "output_batch_dimension", "output_spatial_dimensions",
                                   "output_feature_dimension");
    if (ulna_option_int(op, "batch_group_count", 0) > 1)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "groups of the batch are not supported");
    ulna_tensor *x = transpose(b, op->inputs[0], build_axes(b, &input));
    ulna_tensor *weights = transpose(b, op->inputs[1], build_axes(b, &kernel));

    int64_t strides[3] = {0};
    int64_t dilations[3] = {0};
    int64_t reversals[3] = {0};
    ulna_option_list(op, "window_strides", strides, 3);
    ulna_option_list(op, "rhs_dilation", dilations, 3);
    ulna_option_list(op, "window_reversal", reversals, 3);
    ulna_conv_attrs attrs = {.groups = ulna_option_int(op, "feature_group_count", 0)};
    for (int axis = 0; axis < 3; axis++) {
        attrs.window.strides[axis] = (int32_t)strides[axis];
        attrs.window.dilations[axis] = (int32_t)dilations[axis];
        if (reversals[axis])
            weights = slice_axes(b, weights, ULNA_INTEGERS(b, axis + 1), ULNA_INTEGERS(b, -1),
                                 ULNA_INTEGERS(b, INT64_MIN), ULNA_INTEGERS(b, -1));
    }
    const ulna_tensor_desc *desc = &op->output_descs[0];
    ulna_tensor *y = ULNA_BUILD_INTO(b, ulna_build_declare(b, desc->type, &desc->quant),
                                     ULNA_OP_CONV, &attrs, spread_input(op, x), weights);
    axis_list order = inverse(&output, rank);
    ulna_lowering_set_output(op, 0, transpose(b, y, build_axes(b, &order)));
}

/* Gathering and scattering. Both pair each element of a tensor of windows (the result, or the
 * updates) with an element of the first input. The second input holds the windows' origins. */

typedef struct pairing {
    ulna_tensor *origins; /* [..., an entry for each of `indexed`], with the windows' rank */
    int rank;             /* of the tensor of windows */
    axis_list inner;      /* its axes that run within a window */
    axis_list spanned;    /* the operand's axes that those stand for */
    axis_list indexed;    /* the operand's axes that an origin has coordinates for */
} pairing;

static pairing read_pairing(const ulna_source_op *op, const char *inner, const char *collapsed,
                            const char *indexed) {
    ulna_builder *b = op->b;
    int operand_rank = ulna_lowering_rank(op, op->inputs[0]);
    int index_rank = ulna_lowering_rank(op, op->inputs[1]);
    int32_t vector_axis = ulna_option_int(op, "index_vector_dim", 0);
    axis_list dropped = axes_of(op, collapsed, operand_rank);
    pairing p = {.spanned = other_axes(&dropped, operand_rank),
                 .indexed = axes_of(op, indexed, operand_rank)};
    p.rank = p.spanned.count + index_rank - (vector_axis < index_rank);
    p.inner = axes_of(op, inner, p.rank);
    if (p.inner.count != p.spanned.count)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "'%s' and '%s' must have %d entries together", inner,
                        collapsed, operand_rank);

    p.origins = cast(b, op->inputs[1], ULNA_INT64);
    if (vector_axis == index_rank) {
        p.origins = unsqueeze(b, p.origins, -1);
    } else {
        axis_list outer = other_axes(&(axis_list){{vector_axis}, 1}, index_rank);
        ulna_tensor *order = JOIN_INTEGERS(b, build_axes(b, &outer), integer(b, vector_axis));
        p.origins = transpose(b, p.origins, order);
    }
    p.origins = unsqueeze_axes(b, p.origins, build_axes(b, &p.inner));
    return p;
}

/* Offsets into the flattened operand, for windows whose inner axes have `sizes`. An element that
 * falls outside the operand gets `outside`. */
static ulna_tensor *pair_up(const ulna_source_op *op, const pairing *p, ulna_tensor *sizes,
                            int64_t outside) {
    ulna_builder *b = op->b;
    ulna_tensor *shape = shape_of(b, op->inputs[0]);
    ulna_tensor *zero = integer(b, 0);
    ulna_tensor *offsets = broadcast(b, zero, dimensions(b, p->origins, 0, -1));
    ulna_tensor *is_inside = equal(b, offsets, zero);
    for (int axis = 0, rank = ulna_lowering_rank(op, op->inputs[0]); axis < rank; axis++) {
        int entry = position_of(&p->indexed, axis);
        int inner = position_of(&p->spanned, axis);
        ulna_tensor *index = entry < 0 ? zero : gather(b, p->origins, -1, integer(b, entry));
        if (inner >= 0)
            index = add(b, index,
                        count_along(b, element(b, sizes, inner), p->inner.axes[inner], p->rank));
        ulna_tensor *dim = element(b, shape, axis);
        ulna_tensor *fits = equal(b, less(b, index, dim), less(b, integer(b, -1), index));
        is_inside = binary(b, ULNA_BINARY_AND, is_inside, fits);
        offsets = add(b, multiply(b, offsets, dim), index);
    }
    return choose(b, is_inside, offsets, integer(b, outside));
}

static void lower_gather(ulna_source_op *op) {
    /* It is a promise that Ulna does not need. */
    ULNA_DISMISS_OPTIONS(op, "indices_are_sorted");
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    pairing p = read_pairing(op, "offset_dims", "collapsed_slice_dims", "start_index_map");
    ulna_tensor *sizes = ulna_lowering_slice_sizes(op);
    ulna_tensor *room = gather(b, subtract(b, shape_of(b, x), sizes), 0, build_axes(b, &p.indexed));
    p.origins = maximum(b, minimum(b, p.origins, room), integer(b, 0));
    /* Only a slice that is larger than the operand can now fall outside, which fails the run. */
    ulna_tensor *offsets =
        pair_up(op, &p, gather(b, sizes, 0, build_axes(b, &p.spanned)), INT64_MAX);
    ulna_lowering_set_moved_output(op, 0, gather(b, as_vector(b, x), 0, offsets));
}

static ulna_scatter_kind read_update(const ulna_source_op *op) {
    static const ulna_scatter_kind kinds[] = {
        [ULNA_REDUCE_SUM] = ULNA_SCATTER_ADD,
        [ULNA_REDUCE_MAX] = ULNA_SCATTER_MAX,
        [ULNA_REDUCE_MIN] = ULNA_SCATTER_MIN,
        [ULNA_REDUCE_PRODUCT] = ULNA_SCATTER_MUL,
    };
    const char *option = "update_computation_subgraph_index";
    const char *name = op->feeder->name_function(op, ulna_option_int(op, option, 0));
    return name && !*name ? ULNA_SCATTER_REPLACE : kinds[ulna_lowering_reducer(op, option)];
}

static void lower_scatter(ulna_source_op *op) {
    /* They are promises that Ulna does not need. */
    ULNA_DISMISS_OPTIONS(op, "indices_are_sorted", "unique_indices");
    ulna_builder *b = op->b;
    ulna_tensor *x = ulna_lowering_stored(op, op->inputs[0]);
    ulna_tensor *updates = ulna_lowering_stored(op, op->inputs[2]);
    if (op->input_count > 3)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "only one tensor can be scattered at a time");
    pairing p = read_pairing(op, "update_window_dims", "inserted_window_dims",
                             "scatter_dims_to_operand_dims");
    ulna_tensor *sizes = gather(b, shape_of(b, updates), 0, build_axes(b, &p.inner));
    ulna_tensor *places = reshape(b, pair_up(op, &p, sizes, -1), ULNA_INTEGERS(b, -1, 1));
    /* An extra last element takes the updates that fall outside, whose index is -1. */
    ulna_tensor *y = CONCAT(b, 0, as_vector(b, x), as_vector(b, ulna_lowering_zero(op, x)));
    ulna_scatter_attrs attrs = {.kind = read_update(op)};
    y = ULNA_BUILD(b, ULNA_OP_SCATTER_ND, &attrs, y, places, as_vector(b, updates));
    y = slice(b, y, 0, 0, -1);
    ulna_lowering_set_moved_output(op, 0, reshape(b, y, shape_of(b, x)));
}

/* clang-format off */
const ulna_lowering ulna_stablehlo_lowerings[] = {
    ULNA_LOWERING(STABLEHLO_BROADCAST_IN_DIM, 1, 1, lower_broadcast_in_dim, 0),
    ULNA_LOWERING(STABLEHLO_CONCATENATE, 1, 1, lower_concatenate, 0),
    ULNA_LOWERING(STABLEHLO_CONVOLUTION, 2, 1, lower_convolution, 0),
    ULNA_LOWERING(STABLEHLO_DOT_GENERAL, 2, 1, lower_dot_general, 0),
    ULNA_LOWERING(STABLEHLO_GATHER, 2, 1, lower_gather, 0),
    ULNA_LOWERING(STABLEHLO_IOTA, 0, 1, lower_iota, 0),
    ULNA_LOWERING(STABLEHLO_RESHAPE, 1, 1, lower_reshape, 0),
    ULNA_LOWERING(STABLEHLO_SCATTER, 3, 1, lower_scatter, 0),
    ULNA_LOWERING(STABLEHLO_SLICE, 1, 1, lower_slice, 0),
    ULNA_LOWERING(STABLEHLO_TRANSPOSE, 1, 1, lower_transpose, 0),
    {0},
};
/* clang-format on */
