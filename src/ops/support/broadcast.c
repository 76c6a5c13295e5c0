#include "ops/support/broadcast.h"

#include "ops/support/operands.h"

/* The dimension that lines up with `axis` of a shape of `rank` axes. */
static int64_t aligned_dim(const ulna_shape *shape, int rank, int axis) {
    int own_axis = axis - (rank - shape->rank);
    return own_axis < 0 ? 1 : shape->dims[own_axis];
}

ulna_status ulna_broadcast_shapes(const ulna_shape *a, const ulna_shape *b, ulna_shape *result,
                                  ulna_error *error) {
    ulna_shape shape = {.rank = a->rank > b->rank ? a->rank : b->rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t left = aligned_dim(a, shape.rank, axis);
        int64_t right = aligned_dim(b, shape.rank, axis);
        if (left == 1 || right == 1)
            shape.dims[axis] = left == 1 ? right : left;
        else if (ulna_dims_agree(left, right))
            shape.dims[axis] = ulna_dim_merge(left, right);
        else
            return ulna_refuse(error, "the shapes %s and %s do not broadcast together",
                               ulna_shape_text(a).text, ulna_shape_text(b).text);
    }
    *result = shape;
    return ULNA_OK;
}

ulna_status ulna_expect_broadcasts_to(const ulna_value *value, const char *what,
                                      const ulna_shape *target, ulna_error *error) {
    if (!value)
        return ULNA_OK;
    bool fits = value->shape.rank <= target->rank;
    for (int axis = 0; fits && axis < target->rank; axis++) {
        int64_t dim = aligned_dim(&value->shape, target->rank, axis);
        fits = dim == 1 || ulna_dims_agree(dim, target->dims[axis]);
    }
    if (!fits)
        return ulna_refuse(error, "%s has the shape %s, which does not broadcast to %s", what,
                           ulna_shape_text(&value->shape).text, ulna_shape_text(target).text);
    return ULNA_OK;
}

ulna_strides ulna_broadcast_strides(const ulna_shape *shape, int rank) {
    ulna_strides strides = {{0}};
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        int64_t dim = aligned_dim(shape, rank, axis);
        strides.of[axis] = dim == 1 ? 0 : stride;
        stride *= dim;
    }
    return strides;
}

ulna_walk ulna_broadcast_walk(const ulna_shape *result, const ulna_value *const *operands,
                              size_t count) {
    ulna_walk walk = {.shape = *result};
    for (size_t i = 0; i < count; i++)
        if (operands[i])
            walk.strides[i] = ulna_broadcast_strides(&operands[i]->shape, result->rank);
    return walk;
}
