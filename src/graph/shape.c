#include "graph/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"

ulna_shape ulna_dynamic_shape(int rank) {
    ulna_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = ULNA_UNKNOWN;
    return shape;
}

ulna_shape_string ulna_shape_text(const ulna_shape *shape) {
    if (shape->rank < 0 || shape->rank > ULNA_MAX_RANK)
        return (ulna_shape_string){"[...]"};
    ulna_shape_string string = {"["};
    char *end = string.text + 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis > 0)
            *end++ = ',';
        if (shape->dims[axis] == ULNA_UNKNOWN)
            *end++ = '?';
        else
            end += snprintf(end, 21, "%" PRId64, shape->dims[axis]);
    }
    *end = ']';
    return string;
}

int64_t ulna_shape_span(const ulna_shape *shape, int first, int end) {
    int64_t product = 1;
    for (int axis = first; axis < end; axis++)
        if (shape->dims[axis] < 0 || !ulna_checked_multiply(product, shape->dims[axis], &product))
            return ULNA_UNKNOWN;
    return product;
}

int64_t ulna_shape_count(const ulna_shape *shape) {
    bool has_rank = shape->rank >= 0 && shape->rank <= ULNA_MAX_RANK;
    return has_rank ? ulna_shape_span(shape, 0, shape->rank) : ULNA_UNKNOWN;
}

bool ulna_shape_equal(const ulna_shape *a, const ulna_shape *b) {
    if (a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return true;
}

bool ulna_shape_compatible(const ulna_shape *a, const ulna_shape *b) {
    if (a->rank != b->rank)
        return a->rank == ULNA_UNKNOWN || b->rank == ULNA_UNKNOWN;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis] && a->dims[axis] >= 0 && b->dims[axis] >= 0)
            return false;
    return true;
}

ulna_shape ulna_shape_common(const ulna_shape *a, const ulna_shape *b) {
    ulna_shape common = {.rank = a->rank == b->rank ? a->rank : ULNA_UNKNOWN};
    for (int axis = 0; axis < common.rank; axis++)
        common.dims[axis] = a->dims[axis] == b->dims[axis] ? a->dims[axis] : ULNA_UNKNOWN;
    return common;
}

ulna_status ulna_shape_check(const ulna_shape *shape, ulna_error *error) {
    if (shape->rank < ULNA_UNKNOWN || shape->rank > ULNA_MAX_RANK)
        return ulna_fail(error, ULNA_ERROR_LIMIT, "rank %d is outside 0 to %d", shape->rank,
                         ULNA_MAX_RANK);
    /* Zeros are left out, so that strides cannot overflow in an empty tensor either. The factor
     * leaves room to count bits. */
    int64_t bits = 64;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < ULNA_UNKNOWN)
            return ulna_fail(error, ULNA_ERROR_INVALID, "shape %s has a negative dimension",
                             ulna_shape_text(shape).text);
        if (!ulna_checked_multiply(bits, ulna_max(shape->dims[axis], 1), &bits))
            return ulna_fail(error, ULNA_ERROR_LIMIT, "shape %s has too many elements",
                             ulna_shape_text(shape).text);
    }
    return ULNA_OK;
}
