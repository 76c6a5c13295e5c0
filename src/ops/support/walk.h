/* Visiting the elements of tensors without dividing indices. */
#ifndef ULNA_OPS_SUPPORT_WALK_H
#define ULNA_OPS_SUPPORT_WALK_H

#include <ulna/geometry.h>

#include "graph/shape.h"

static inline ulna_strides ulna_dense_strides(const ulna_shape *shape) {
    ulna_strides strides = {{0}};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        strides.of[axis] = stride;
        stride *= shape->dims[axis];
    }
    return strides;
}

/* Runs its body at each position of a walk, which `index` counts. */
#define ULNA_FOR_EACH_POSITION(index, walk)                                                        \
    for (int64_t index = 0, index##_end = ulna_shape_count(&(walk)->shape); (index) < index##_end; \
         (index)++, ulna_walk_next(walk))

/* A tensor as `count` lines along one axis, or some neighbouring ones. Each line has `length`
 * elements, which lie `stride` apart. */
typedef struct ulna_lines {
    int64_t count, length, stride;
} ulna_lines;

static inline ulna_lines ulna_lines_of(const ulna_shape *shape, int first_axis, int last_axis) {
    int64_t stride = ulna_shape_span(shape, last_axis + 1, shape->rank);
    return (ulna_lines){.count = ulna_shape_span(shape, 0, first_axis) * stride,
                        .length = ulna_shape_span(shape, first_axis, last_axis + 1),
                        .stride = stride};
}

static inline int64_t ulna_line_start(const ulna_lines *lines, int64_t line) {
    return line / lines->stride * lines->length * lines->stride + line % lines->stride;
}

#endif
