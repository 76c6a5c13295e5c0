/* Operators that place elements by index. All of them work on stored values. */
#include <float.h>

#include "formats/lowerings/lowering.h"

static void lower_scatter_nd(ulna_source_op *op) {
    ulna_tensor *updates = ulna_lowering_stored(op, op->inputs[1]);
    ulna_tensor *zeros = broadcast(op->b, ulna_lowering_zero(op, updates), op->inputs[2]);
    ulna_scatter_kind kind = op->inputs[1]->type == ULNA_BOOL ? ULNA_SCATTER_MAX : ULNA_SCATTER_ADD;
    ulna_lowering_set_moved_output(op, 0, scatter_nd(op->b, kind, zeros, op->inputs[0], updates));
}

static void lower_sparse_to_dense(ulna_source_op *op) {
    /* Ulna always checks that indices are in range. */
    ULNA_DISMISS_OPTIONS(op, "validate_indices");
    ulna_builder *b = op->b;
    ulna_tensor *shape = op->inputs[1];
    ulna_tensor *indices =
        reshape(b, op->inputs[0], ULNA_INTEGERS(b, -1, ulna_lowering_static_dim(op, shape, 0)));
    ulna_tensor *values =
        broadcast(b, ulna_lowering_stored(op, op->inputs[2]), dimensions(b, indices, 0, 1));
    ulna_tensor *blank = broadcast(b, ulna_lowering_stored(op, op->inputs[3]), shape);
    ulna_lowering_set_moved_output(op, 0,
                                   scatter_nd(b, ULNA_SCATTER_REPLACE, blank, indices, values));
}

/* Segments */

/* The value of a segment that has no members. */
static ulna_tensor *neutral(ulna_builder *b, ulna_scatter_kind kind, ulna_type type) {
    bool is_float = ulna_type_is_float(type);
    double value = kind == ULNA_SCATTER_MUL;
    if (kind == ULNA_SCATTER_MAX)
        value = is_float ? -FLT_MAX : (double)ulna_type_min(type);
    else if (kind == ULNA_SCATTER_MIN)
        value = is_float ? FLT_MAX : (double)ulna_type_max(type);
    return ulna_build_scalar(b, type, value);
}

/* Members with a negative id go to a spare first segment, which is dropped. */
static void build_segments(ulna_source_op *op, ulna_tensor *count) {
    ulna_builder *b = op->b;
    ulna_scatter_kind kind = (ulna_scatter_kind)op->lowering->kind;
    ulna_tensor *data = op->inputs[0];
    ulna_tensor *one = integer(b, 1);
    ulna_tensor *ids = add(b, cast(b, op->inputs[1], ULNA_INT64), one);
    ulna_tensor *places = unsqueeze(b, maximum(b, ids, integer(b, 0)), -1);
    ulna_tensor *member = dimensions(b, data, ulna_lowering_rank(op, op->inputs[1]), ULNA_MAX_RANK);
    ulna_tensor *shape = JOIN_INTEGERS(b, add(b, JOIN_INTEGERS(b, count), one), member);
    ulna_tensor *y = scatter_nd(b, kind, broadcast(b, neutral(b, kind, data->type), shape), places,
                                ulna_lowering_stored(op, data));
    ulna_lowering_set_moved_output(op, 0, slice(b, y, 0, 1, INT64_MAX));
}

static void lower_unsorted_segment(ulna_source_op *op) {
    build_segments(op, op->inputs[2]);
}

static void lower_segment_sum(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *ids = JOIN_INTEGERS(b, ULNA_INTEGERS(b, -1), op->inputs[1]);
    build_segments(op, add(b, reduce_axis(b, ULNA_REDUCE_MAX, ids, 0, false), integer(b, 1)));
}

/* Diagonals */

/* Row i of each matrix takes `diagonal[i]` in column i, and `rest` in the others. */
static void build_diagonal(ulna_source_op *op, ulna_tensor *diagonal, ulna_tensor *rest,
                           ulna_tensor *height, ulna_tensor *width) {
    ulna_builder *b = op->b;
    ulna_tensor *rows = unsqueeze(b, integer_range(b, 0, height), 1);
    ulna_tensor *last = subtract(b, minimum(b, height, width), integer(b, 1));
    ulna_tensor *entries = gather(b, diagonal, -1, minimum(b, rows, last));
    ulna_tensor *is_diagonal = equal(b, rows, integer_range(b, 0, width));
    ulna_lowering_set_moved_output(op, 0, choose(b, is_diagonal, entries, rest));
}

static void lower_matrix_diag(ulna_source_op *op) {
    ulna_tensor *diagonal = ulna_lowering_stored(op, op->inputs[0]);
    ulna_tensor *side = dimensions(op->b, diagonal, -1, ULNA_MAX_RANK);
    build_diagonal(op, diagonal, ulna_lowering_zero(op, diagonal), side, side);
}

static void lower_matrix_set_diag(ulna_source_op *op) {
    ulna_tensor *x = ulna_lowering_stored(op, op->inputs[0]);
    build_diagonal(op, ulna_lowering_stored(op, op->inputs[1]), x, dimensions(op->b, x, -2, -1),
                   dimensions(op->b, x, -1, ULNA_MAX_RANK));
}

/* clang-format off */
const ulna_lowering ulna_scatter_lowerings[] = {
    ULNA_LOWERING(MATRIX_DIAG, 1, 1, lower_matrix_diag, 0),
    ULNA_LOWERING(MATRIX_SET_DIAG, 2, 1, lower_matrix_set_diag, 0),
    ULNA_LOWERING(SCATTER_ND, 3, 1, lower_scatter_nd, 0),
    ULNA_LOWERING(SEGMENT_SUM, 2, 1, lower_segment_sum, ULNA_SCATTER_ADD),
    ULNA_LOWERING(SPARSE_TO_DENSE, 4, 1, lower_sparse_to_dense, 0),
    ULNA_LOWERING(UNSORTED_SEGMENT_MAX, 3, 1, lower_unsorted_segment, ULNA_SCATTER_MAX),
    ULNA_LOWERING(UNSORTED_SEGMENT_MIN, 3, 1, lower_unsorted_segment, ULNA_SCATTER_MIN),
    ULNA_LOWERING(UNSORTED_SEGMENT_PROD, 3, 1, lower_unsorted_segment, ULNA_SCATTER_MUL),
    ULNA_LOWERING(UNSORTED_SEGMENT_SUM, 3, 1, lower_unsorted_segment, ULNA_SCATTER_ADD),
    {0},
};
/* clang-format on */
