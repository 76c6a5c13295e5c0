#include "ops/index/addressing.h"

#include "ops/support/operands.h"
#include "ops/support/walk.h"

ulna_status ulna_read_index(const ulna_value *indices, int64_t entry, int64_t length,
                            bool no_negatives, int64_t *position, ulna_error *error) {
    int64_t index = ulna_integer_at(indices, entry);
    if (index < (no_negatives ? 0 : -length) || index >= length)
        return ulna_refuse(error, "index %" PRId64 " is out of range for an axis of %" PRId64,
                           index, length);
    *position = index < 0 ? index + length : index;
    return ULNA_OK;
}

ulna_status ulna_read_length(const ulna_value *lengths, int64_t entry, int64_t longest,
                             int64_t *length, ulna_error *error) {
    *length = ulna_integer_at(lengths, entry);
    if (*length < 0 || *length > longest)
        return ulna_refuse(error, "the length %" PRId64 " is outside 0 to %" PRId64, *length,
                           longest);
    return ULNA_OK;
}

ulna_status ulna_resolve_batch_dims(const ulna_call *call, int32_t batch_dims, int *count) {
    const ulna_shape *x = &call->inputs[0]->shape;
    const ulna_shape *indices = &call->inputs[1]->shape;
    *count = ulna_axis_index(batch_dims, indices->rank);
    bool fits = *count >= 0 && *count <= indices->rank && *count <= x->rank;
    for (int axis = 0; fits && axis < *count; axis++)
        fits = ulna_dims_agree(x->dims[axis], indices->dims[axis]);
    if (!fits)
        return ulna_refuse(call->error,
                           "the input %s and the indices %s do not share %d batch axes",
                           ulna_shape_text(x).text, ulna_shape_text(indices).text, batch_dims);
    return ULNA_OK;
}

ulna_status ulna_infer_addressed_slices(const ulna_call *call, int32_t batch_dims,
                                        ulna_shape *shape) {
    const ulna_shape *x = &call->inputs[0]->shape;
    const ulna_value *indices = call->inputs[1];
    int batch;
    ULNA_TRY(ulna_expect_integers(indices, "the indices", call->error));
    ULNA_TRY(ulna_resolve_batch_dims(call, batch_dims, &batch));
    ULNA_TRY(ulna_expect_rank(indices, "the indices", batch + 1, ULNA_MAX_RANK, call->error));
    int64_t coordinates = ulna_shape_last(&indices->shape);
    if (coordinates > x->rank - batch)
        return ulna_refuse(call->error, "an index has %" PRId64 " coordinates, too many for %s",
                           coordinates, ulna_shape_text(x).text);
    *shape = ulna_dynamic_shape(ULNA_UNKNOWN);
    if (coordinates == ULNA_UNKNOWN)
        return ULNA_OK;
    shape->rank = 0;
    ULNA_TRY(ulna_append_dims(shape, &indices->shape, 0, indices->shape.rank - 1, call->error));
    return ulna_append_dims(shape, x, batch + (int)coordinates, x->rank, call->error);
}

ulna_status ulna_visit_addressed_slices(const ulna_call *call, int32_t batch_dims,
                                        bool no_negatives, ulna_address_fn *visit) {
    const ulna_shape *x = &call->inputs[0]->shape;
    const ulna_value *indices = call->inputs[1];
    int batch = ulna_axis_index(batch_dims, indices->shape.rank);
    int coordinates = (int)ulna_shape_last(&indices->shape);
    int64_t count = ulna_shape_span(&indices->shape, 0, indices->shape.rank - 1);
    int64_t per_batch = ulna_shape_span(&indices->shape, batch, indices->shape.rank - 1);
    int64_t size = ulna_shape_span(x, batch + coordinates, x->rank);
    for (int64_t i = 0; i < count; i++) {
        int64_t slice = i / per_batch;
        for (int c = 0; c < coordinates; c++) {
            int64_t length = x->dims[batch + c];
            int64_t position;
            ULNA_TRY(ulna_read_index(indices, i * coordinates + c, length, no_negatives, &position,
                                     call->error));
            slice = slice * length + position;
        }
        visit(call, slice * size, i * size, size);
    }
    return ULNA_OK;
}

ulna_status ulna_check_addressed_elements(const ulna_call *call, int32_t axis) {
    const ulna_shape *x = &call->inputs[0]->shape;
    const ulna_value *indices = call->inputs[1];
    int indexed;
    ULNA_TRY(ulna_expect_integers(indices, "the indices", call->error));
    ULNA_TRY(ulna_resolve_axis(axis, x->rank, &indexed, call->error));
    ULNA_TRY(ulna_expect_rank(indices, "the indices", x->rank, x->rank, call->error));
    for (int i = 0; i < x->rank; i++)
        if (i != indexed && x->dims[i] != ULNA_UNKNOWN && indices->shape.dims[i] > x->dims[i])
            return ulna_refuse(call->error, "the indices %s reach past the input %s along axis %d",
                               ulna_shape_text(&indices->shape).text, ulna_shape_text(x).text, i);
    return ULNA_OK;
}

ulna_status ulna_visit_addressed_elements(const ulna_call *call, int32_t axis, bool no_negatives,
                                          ulna_address_fn *visit) {
    const ulna_shape *x = &call->inputs[0]->shape;
    const ulna_value *indices = call->inputs[1];
    int indexed = ulna_axis_index(axis, x->rank);
    ulna_walk walk = {.shape = indices->shape, .strides[0] = ulna_dense_strides(x)};
    int64_t stride = walk.strides[0].of[indexed];
    walk.strides[0].of[indexed] = 0;
    ULNA_FOR_EACH_POSITION (i, &walk) {
        int64_t position;
        ULNA_TRY(
            ulna_read_index(indices, i, x->dims[indexed], no_negatives, &position, call->error));
        visit(call, walk.offsets[0] + position * stride, i, 1);
    }
    return ULNA_OK;
}
