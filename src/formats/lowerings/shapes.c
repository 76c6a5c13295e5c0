/* What a lowering may know of shapes while the model loads. */
#include "formats/lowerings/lowering.h"

/* What inference knows of `x`, filled in with what the model claims. A false claim does no harm:
 * the nodes that are built on it check their operands. */
static ulna_shape best_shape(const ulna_source_op *op, const ulna_tensor *x) {
    ulna_shape shape = x->shape;
    size_t index = 0;
    while (index < op->input_count && op->inputs[index] != x)
        index++;
    if (index == op->input_count || !op->claimed_shapes)
        return shape;
    const ulna_shape *claim = &op->claimed_shapes[index];
    if (shape.rank == ULNA_UNKNOWN)
        return *claim;
    for (int axis = 0; axis < shape.rank && shape.rank == claim->rank; axis++)
        if (shape.dims[axis] == ULNA_UNKNOWN)
            shape.dims[axis] = claim->dims[axis];
    return shape;
}

int ulna_lowering_rank(const ulna_source_op *op, const ulna_tensor *x) {
    if (op->b->status != ULNA_OK)
        return 0;
    int rank = best_shape(op, x).rank;
    if (rank == ULNA_UNKNOWN)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "the rank of '%s' must be known", x->name);
    return rank == ULNA_UNKNOWN ? 0 : rank;
}

int64_t ulna_lowering_dim(const ulna_source_op *op, const ulna_tensor *x, int axis) {
    if (op->b->status != ULNA_OK)
        return ULNA_UNKNOWN;
    ulna_shape shape = best_shape(op, x);
    axis += axis < 0 ? shape.rank : 0;
    return axis >= 0 && axis < shape.rank ? shape.dims[axis] : ULNA_UNKNOWN;
}

int64_t ulna_lowering_static_dim(const ulna_source_op *op, const ulna_tensor *x, int axis) {
    int64_t dim = ulna_lowering_dim(op, x, axis);
    if (dim == ULNA_UNKNOWN && op->b->status == ULNA_OK)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "'%s' is %s, but needs a static axis %d",
                        x->name, ulna_shape_text(&x->shape).text, axis);
    return dim == ULNA_UNKNOWN ? 1 : dim;
}

ulna_tensor *ulna_lowering_declared_shape(const ulna_source_op *op, size_t index) {
    ulna_shape shape = op->output_descs[index].shape;
    /* Files that do not mark ranks declare a scalar thus. */
    if (shape.rank == ULNA_UNKNOWN)
        shape.rank = 0;
    if (!ulna_shape_is_known(&shape))
        return ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                               "output %zu needs a static shape, not %s", index,
                               ulna_shape_text(&shape).text);
    return ulna_build_integers(op->b, shape.dims, (size_t)shape.rank);
}

ulna_tensor *ulna_lowering_zero(const ulna_source_op *op, const ulna_tensor *like) {
    if (op->b->status != ULNA_OK)
        return NULL;
    if (like->quant.count == 0)
        return ulna_build_constant(op->b, like->type, (ulna_shape){0}, &(uint64_t){0});
    ulna_tensor *stored = ulna_build_scalar(op->b, like->type, like->quant.zero_points[0]);
    return ulna_lowering_relabel(op, stored, like->type, &like->quant);
}
