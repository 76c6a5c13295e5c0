/* Expressions that reshape, transpose, join, cut and repeat tensors. A negative axis counts from
 * the last. */
#ifndef ULNA_GRAPH_EXPRESSIONS_LAYOUT_H
#define ULNA_GRAPH_EXPRESSIONS_LAYOUT_H

#include "graph/builder.h"

/* Reshaping */

static inline ulna_tensor *reshape(ulna_builder *b, ulna_tensor *x, ulna_tensor *shape) {
    return ULNA_BUILD(b, ULNA_OP_RESHAPE, NULL, x, shape);
}

/* All elements along one axis. */
static inline ulna_tensor *as_vector(ulna_builder *b, ulna_tensor *x) {
    return x && x->shape.rank == 1 ? x : reshape(b, x, ULNA_INTEGERS(b, -1));
}

static inline ulna_tensor *as_scalar(ulna_builder *b, ulna_tensor *x) {
    return x && x->shape.rank == 0 ? x : reshape(b, x, ulna_build_integers(b, NULL, 0));
}

/* Drops all axes of length 1 if `axes` is NULL. */
static inline ulna_tensor *squeeze_axes(ulna_builder *b, ulna_tensor *x, ulna_tensor *axes) {
    return ULNA_BUILD(b, ULNA_OP_SQUEEZE, NULL, x, axes);
}

static inline ulna_tensor *squeeze(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return squeeze_axes(b, x, ULNA_INTEGERS(b, axis));
}

static inline ulna_tensor *unsqueeze_axes(ulna_builder *b, ulna_tensor *x, ulna_tensor *axes) {
    return ULNA_BUILD(b, ULNA_OP_UNSQUEEZE, NULL, x, axes);
}

static inline ulna_tensor *unsqueeze(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return unsqueeze_axes(b, x, ULNA_INTEGERS(b, axis));
}

/* `x` with `count` more axes of length 1 at its end. */
static inline ulna_tensor *append_axes(ulna_builder *b, ulna_tensor *x, int count) {
    static const int64_t last[ULNA_MAX_RANK] = {-1, -2, -3, -4, -5, -6, -7, -8};
    if (count <= 0)
        return x;
    return unsqueeze_axes(b, x,
                          ulna_build_integers(b, last, (size_t)ulna_min(count, ULNA_MAX_RANK)));
}

/* Transposing */

/* Axis i of the result is axis `permutation[i]` of x. */
static inline ulna_tensor *transpose(ulna_builder *b, ulna_tensor *x, ulna_tensor *permutation) {
    return ULNA_BUILD(b, ULNA_OP_TRANSPOSE, NULL, x, permutation);
}

#define TRANSPOSE(b, x, ...) transpose(b, x, ULNA_INTEGERS(b, __VA_ARGS__))

/* The permutation of `rank` axes that moves axis `from` to position `to`. Neither is negative. */
static inline ulna_tensor *permutation_moving(ulna_builder *b, int rank, int from, int to) {
    int64_t axes[ULNA_MAX_RANK];
    for (int axis = 0, source = 0; axis < rank; axis++) {
        source += source == from;
        axes[axis] = axis == to ? from : source++;
    }
    return ulna_build_integers(b, axes, (size_t)rank);
}

static inline bool expect_image_rank(ulna_builder *b, int rank) {
    if (rank < 2 || rank > ULNA_MAX_RANK)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "an image needs a known rank from 2 to %d, not %d",
                        ULNA_MAX_RANK, rank);
    return b->status == ULNA_OK;
}

/* From NCHW to NHWC, for an image of `rank` axes. */
static inline ulna_tensor *to_channels_last(ulna_builder *b, ulna_tensor *x, int rank) {
    if (!expect_image_rank(b, rank))
        return NULL;
    return transpose(b, x, permutation_moving(b, rank, 1, rank - 1));
}

/* From NHWC to NCHW. `output` is declared or NULL. */
static inline ulna_tensor *to_channels_first(ulna_builder *b, ulna_tensor *x, int rank,
                                             ulna_tensor *output) {
    if (!expect_image_rank(b, rank))
        return NULL;
    return ULNA_BUILD_INTO(b, output, ULNA_OP_TRANSPOSE, NULL, x,
                           permutation_moving(b, rank, rank - 1, 1));
}

/* Joining and cutting */

#define CONCAT(b, axis, ...) ULNA_BUILD(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){axis}, __VA_ARGS__)

static inline ulna_tensor *concat_list(ulna_builder *b, int32_t axis, ulna_tensor *const *parts,
                                       size_t count) {
    return ulna_build_node(b, ULNA_OP_CONCAT, &(ulna_concat_attrs){axis}, parts, count,
                           (ulna_tensor *[]){NULL}, 1);
}

/* Fills `parts`, which start as NULL, and gives the first. Without `lengths` they are equal. */
static inline ulna_tensor *split(ulna_builder *b, ulna_tensor *x, int64_t axis,
                                 ulna_tensor *lengths, ulna_tensor **parts, size_t count) {
    ulna_tensor *inputs[] = {x, ULNA_INTEGERS(b, axis), lengths};
    return ulna_build_node(b, ULNA_OP_SPLIT, NULL, inputs, ULNA_COUNT_OF(inputs), parts, count);
}

/* Bounds count as in Python's slices. `axes` default to the leading ones, and `strides` to 1. */
static inline ulna_tensor *slice_axes(ulna_builder *b, ulna_tensor *x, ulna_tensor *axes,
                                      ulna_tensor *starts, ulna_tensor *ends,
                                      ulna_tensor *strides) {
    return ULNA_BUILD(b, ULNA_OP_SLICE, NULL, x, starts, ends, axes, strides);
}

static inline ulna_tensor *slice_between(ulna_builder *b, ulna_tensor *x, int64_t axis,
                                         ulna_tensor *start, ulna_tensor *end) {
    return slice_axes(b, x, ULNA_INTEGERS(b, axis), start, end, NULL);
}

static inline ulna_tensor *slice(ulna_builder *b, ulna_tensor *x, int64_t axis, int64_t start,
                                 int64_t end) {
    return slice_between(b, x, axis, ULNA_INTEGERS(b, start), ULNA_INTEGERS(b, end));
}

static inline ulna_tensor *reverse(ulna_builder *b, ulna_tensor *x, int64_t axis) {
    return slice_axes(b, x, ULNA_INTEGERS(b, axis), ULNA_INTEGERS(b, -1),
                      ULNA_INTEGERS(b, INT64_MIN), ULNA_INTEGERS(b, -1));
}

/* Growing */

static inline ulna_tensor *broadcast(ulna_builder *b, ulna_tensor *x, ulna_tensor *shape) {
    return ULNA_BUILD(b, ULNA_OP_BROADCAST, NULL, x, shape);
}

static inline ulna_tensor *zeros(ulna_builder *b, ulna_type type, ulna_tensor *shape) {
    return broadcast(b, ulna_build_scalar(b, type, 0), shape);
}

static inline ulna_tensor *tile(ulna_builder *b, ulna_tensor *x, ulna_tensor *repeats) {
    return ULNA_BUILD(b, ULNA_OP_TILE, NULL, x, repeats);
}

/* `amounts` is [rank, 2]: before and after each axis. `value` is a scalar, or NULL for 0. */
static inline ulna_tensor *pad(ulna_builder *b, ulna_pad_mode mode, ulna_tensor *x,
                               ulna_tensor *amounts, ulna_tensor *value) {
    return ULNA_BUILD(b, ULNA_OP_PAD, &(ulna_pad_attrs){mode}, x, amounts, value);
}

#endif
