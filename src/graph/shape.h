/* Shapes, some of whose dimensions may be unknown. */
#ifndef ULNA_GRAPH_SHAPE_H
#define ULNA_GRAPH_SHAPE_H

#include "base/status.h"

/* The shape of `rank` dynamic dimensions. The rank may be ULNA_UNKNOWN too. */
ulna_shape ulna_dynamic_shape(int rank);

/* For messages: "[1,?,3]". `ulna_shape_text(&shape).text` lasts for the enclosing statement. */
typedef struct ulna_shape_string {
    char text[ULNA_MAX_RANK * 21 + 3];
} ulna_shape_string;
ulna_shape_string ulna_shape_text(const ulna_shape *shape);

static inline bool ulna_shape_is_known(const ulna_shape *shape) {
    return ulna_shape_count(shape) != ULNA_UNKNOWN;
}

/* The last dimension, or 1 for a scalar. */
static inline int64_t ulna_shape_last(const ulna_shape *shape) {
    return shape->rank > 0 ? shape->dims[shape->rank - 1] : shape->rank == 0 ? 1 : ULNA_UNKNOWN;
}

/* An axis that is known to be in range, counted from the start. */
static inline int ulna_axis_index(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

/* The same rank and dimensions, an unknown one being equal only to another. */
bool ulna_shape_equal(const ulna_shape *a, const ulna_shape *b);
/* Could the two turn out equal? */
bool ulna_shape_compatible(const ulna_shape *a, const ulna_shape *b);
/* The most specific shape that both fit: dynamic wherever they differ. */
ulna_shape ulna_shape_common(const ulna_shape *a, const ulna_shape *b);
/* The product of dimensions [first, end), or ULNA_UNKNOWN. */
int64_t ulna_shape_span(const ulna_shape *shape, int first, int end);

/* Checks rank and dimensions, and that the known ones can be multiplied without overflow. */
ulna_status ulna_shape_check(const ulna_shape *shape, ulna_error *error);

#endif
