/* Sliding windows and broadcasting, as Ulna's own back ends compute them.
 *
 * A plug-in gets these types from the functions at the end of ulna_host. They are passed by value,
 * so they never grow.
 */
#ifndef ULNA_GEOMETRY_H
#define ULNA_GEOMETRY_H

#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sliding windows */

/* One spatial axis, with defaults and automatic padding resolved. Output i reads the inputs
 * i * stride - pad_before + tap * dilation, for each tap below `size`. In a transposed convolution
 * the roles are swapped: input i adds to those outputs. */
typedef struct ulna_window_axis {
    int64_t input, output;
    int64_t size, stride, dilation;
    int64_t pad_before, pad_after;
} ulna_window_axis;

/* The length of padded input that the windows of so many neighbouring outputs cover. */
static inline int64_t ulna_window_span(const ulna_window_axis *axis, int64_t outputs) {
    return (outputs - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1;
}

/* How many taps of a window that begins at `start` lie before `position`. So the taps inside the
 * image run from the count before 0 up to the count before `axis->input`. */
static inline int64_t ulna_window_taps_before(const ulna_window_axis *axis, int64_t start,
                                              int64_t position) {
    int64_t distance = position - start > 0 ? position - start : 0;
    int64_t taps = distance / axis->dilation + (distance % axis->dilation != 0);
    return taps < axis->size ? taps : axis->size;
}

/* There are always three axes: depth, height and width. Leading ones that an image lacks have size
 * 1. */
typedef struct ulna_window_geometry {
    int64_t batch;
    int64_t input_channels, output_channels;
    int64_t groups; /* 1 for pooling */
    ulna_window_axis axes[3];
} ulna_window_geometry;

/* The lengths and element strides of a convolution's weights, whatever their layout. They have
 * three spatial axes in the same way. */
typedef struct ulna_weight_axes {
    int64_t outputs, output_stride;
    int64_t inputs, input_stride;
    int64_t sizes[3], strides[3];
} ulna_weight_axes;

/* Broadcasting */

/* For each axis, the count of elements from one index to the next. */
typedef struct ulna_strides {
    int64_t of[ULNA_MAX_RANK];
} ulna_strides;

#define ULNA_WALK_OPERANDS 3

/* An iterator over the positions of `shape` in row-major order. It keeps the element offset of the
 * present position under each set of strides. To make one, set `shape`, `strides` and any first
 * offsets, and zero the rest. */
typedef struct ulna_walk {
    ulna_shape shape;
    ulna_strides strides[ULNA_WALK_OPERANDS];
    int64_t offsets[ULNA_WALK_OPERANDS];
    int64_t position[ULNA_MAX_RANK];
} ulna_walk;

/* After the last position comes the first again. */
static inline void ulna_walk_next(ulna_walk *walk) {
    for (int axis = walk->shape.rank - 1; axis >= 0; axis--) {
        bool wraps = walk->position[axis] + 1 >= walk->shape.dims[axis];
        int64_t move = wraps ? -walk->position[axis] : 1;
        walk->position[axis] += move;
        for (int i = 0; i < ULNA_WALK_OPERANDS; i++)
            walk->offsets[i] += move * walk->strides[i].of[axis];
        if (!wraps)
            return;
    }
}

#ifdef __cplusplus
}
#endif

#endif
