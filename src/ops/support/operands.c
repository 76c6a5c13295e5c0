#include "ops/support/operands.h"

ulna_shape ulna_shape_without(const ulna_shape *shape, uint32_t mask, bool keep_dims) {
    ulna_shape rest = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!(mask >> axis & 1U))
            rest.dims[rest.rank++] = shape->dims[axis];
        else if (keep_dims)
            rest.dims[rest.rank++] = 1;
    }
    return rest;
}

ulna_status ulna_expect_result_rank(int rank, ulna_error *error) {
    if (rank > ULNA_MAX_RANK)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "the result would have more than %d axes",
                         ULNA_MAX_RANK);
    return ULNA_OK;
}

ulna_status ulna_append_dims(ulna_shape *shape, const ulna_shape *from, int first, int end,
                             ulna_error *error) {
    ULNA_TRY(ulna_expect_result_rank(shape->rank + end - first, error));
    for (int axis = first; axis < end; axis++)
        shape->dims[shape->rank++] = from->dims[axis];
    return ULNA_OK;
}

ulna_status ulna_dim_add(int64_t a, int64_t b, int64_t *sum, ulna_error *error) {
    if (a == ULNA_UNKNOWN || b == ULNA_UNKNOWN)
        *sum = ULNA_UNKNOWN;
    else if (!ulna_checked_add(a, b, sum))
        return ulna_refuse(error, "the size %" PRId64 " + %" PRId64 " overflows", a, b);
    return ULNA_OK;
}

ulna_status ulna_dim_multiply(int64_t a, int64_t b, int64_t *product, ulna_error *error) {
    if (a == ULNA_UNKNOWN || b == ULNA_UNKNOWN)
        *product = ULNA_UNKNOWN;
    else if (!ulna_checked_multiply(a, b, product))
        return ulna_refuse(error, "the size %" PRId64 " * %" PRId64 " overflows", a, b);
    return ULNA_OK;
}

ulna_status ulna_dim_divide(int64_t dim, int64_t parts, const char *what, int64_t *quotient,
                            ulna_error *error) {
    if (dim == ULNA_UNKNOWN || parts == ULNA_UNKNOWN) {
        *quotient = ULNA_UNKNOWN;
        return ULNA_OK;
    }
    if (parts <= 0 || dim % parts != 0)
        return ulna_refuse(error, "%s (%" PRId64 ") must be a multiple of %" PRId64, what, dim,
                           parts);
    *quotient = dim / parts;
    return ULNA_OK;
}

ulna_status ulna_expect_rank(const ulna_value *value, const char *what, int lowest, int highest,
                             ulna_error *error) {
    if (value->shape.rank >= lowest && value->shape.rank <= highest)
        return ULNA_OK;
    if (lowest == highest)
        return ulna_refuse(error, "%s must have %d axes, not the shape %s", what, lowest,
                           ulna_shape_text(&value->shape).text);
    return ulna_refuse(error, "%s must have %d to %d axes, not the shape %s", what, lowest, highest,
                       ulna_shape_text(&value->shape).text);
}

ulna_status ulna_expect_count(const ulna_value *value, const char *what, int64_t count,
                              ulna_error *error) {
    if (!value || ulna_dims_agree(ulna_shape_count(&value->shape), count))
        return ULNA_OK;
    return ulna_refuse(error, "%s must have %" PRId64 " element%s, not the shape %s", what, count,
                       count == 1 ? "" : "s", ulna_shape_text(&value->shape).text);
}

ulna_status ulna_expect_integers(const ulna_value *value, const char *what, ulna_error *error) {
    if (!value || ulna_type_is_integer(value->type))
        return ULNA_OK;
    return ulna_refuse(error, "%s must have an integer type, not %s", what,
                       ulna_type_name(value->type));
}

int64_t ulna_integer_at(const ulna_value *value, int64_t index) {
    int64_t integer = ulna_value_get_integer(value, index);
    return integer < 0 && value->type == ULNA_UINT64 ? INT64_MAX : integer;
}

ulna_status ulna_read_int_list(const ulna_value *value, const char *what, int count,
                               ulna_int_list *list, ulna_error *error) {
    ULNA_TRY(ulna_expect_integers(value, what, error));
    ULNA_TRY(ulna_expect_count(value, what, count, error));
    const int capacity = (int)ULNA_COUNT_OF(list->at);
    int64_t length = ulna_dim_merge(ulna_shape_count(&value->shape), count);
    if (length > capacity)
        return ulna_refuse(error, "%s has %" PRId64 " entries, but tensors have at most %d axes",
                           what, length, ULNA_MAX_RANK);
    list->count = (int)length;
    list->is_known = ulna_has_data(value);
    for (int i = 0; i < capacity; i++)
        list->at[i] = list->is_known && i < length ? ulna_integer_at(value, i) : ULNA_UNKNOWN;
    return ULNA_OK;
}

ulna_status ulna_read_sizes(const ulna_value *value, const char *what, int count,
                            ulna_int_list *list, ulna_error *error) {
    ULNA_TRY(ulna_read_int_list(value, what, count, list, error));
    for (int i = 0; list->is_known && i < list->count; i++)
        if (list->at[i] < 0)
            return ulna_refuse(error, "%s cannot be negative, but has %" PRId64, what, list->at[i]);
    return ULNA_OK;
}

ulna_status ulna_shape_from_list(const ulna_int_list *list, ulna_shape *shape, ulna_error *error) {
    ULNA_TRY(ulna_expect_result_rank(list->count, error));
    *shape = (ulna_shape){.rank = list->count};
    for (int axis = 0; axis < list->count; axis++)
        shape->dims[axis] = list->at[axis];
    return ULNA_OK;
}

ulna_status ulna_resolve_axis(int64_t axis, int rank, int *index, ulna_error *error) {
    if (axis < -rank || axis >= rank)
        return ulna_refuse(error, "axis %" PRId64 " is out of range for rank %d", axis, rank);
    *index = ulna_axis_index(axis, rank);
    return ULNA_OK;
}

ulna_status ulna_read_axis(const ulna_value *value, int rank, int *index, ulna_error *error) {
    ulna_int_list axis;
    ULNA_TRY(ulna_read_int_list(value, "the axis", 1, &axis, error));
    /* An unknown axis reads as -1, which is in range unless there is no axis at all. */
    ULNA_TRY(ulna_resolve_axis(axis.at[0], rank, index, error));
    if (!axis.is_known && rank > 1)
        *index = ULNA_UNKNOWN;
    return ULNA_OK;
}

ulna_status ulna_axis_mask(const ulna_int_list *axes, int rank, bool allow_repeats, uint32_t *mask,
                           ulna_error *error) {
    *mask = 0;
    for (int i = 0; i < axes->count; i++) {
        int axis;
        ULNA_TRY(ulna_resolve_axis(axes->at[i], rank, &axis, error));
        if (!allow_repeats && (*mask >> axis & 1U))
            return ulna_refuse(error, "axis %d is listed twice", axis);
        *mask |= 1U << axis;
    }
    return ULNA_OK;
}

ulna_status ulna_reserve_scratch(ulna_call *call, int64_t count, size_t element_size) {
    size_t size;
    if (count == ULNA_UNKNOWN)
        return ULNA_OK;
    if (!ulna_checked_multiply(count, element_size, &size) ||
        !ulna_checked_add(call->scratch_size, size, &call->scratch_size))
        return ulna_fail(call->error, ULNA_ERROR_LIMIT, "it needs too much working memory");
    return ULNA_OK;
}

ulna_status ulna_infer_same_shape(ulna_call *call) {
    call->outputs[0]->shape = call->inputs[0]->shape;
    return ULNA_OK;
}

double ulna_count_input_elements(const ulna_call *call) {
    return (double)ulna_shape_count(&call->inputs[0]->shape);
}
