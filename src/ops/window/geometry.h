/* Where a sliding window falls, and how convolution weights are laid out. */
#ifndef ULNA_OPS_WINDOW_GEOMETRY_H
#define ULNA_OPS_WINDOW_GEOMETRY_H

#include "graph/op.h"

/* One spatial axis, with defaults and automatic padding resolved. Output i reads the inputs
 * i * stride - pad_before + tap * dilation. In a transposed convolution the roles are swapped:
 * input i adds to those outputs. */
typedef struct ulna_window_axis {
    int64_t input, output;
    int64_t size, stride, dilation;
    int64_t pad_before, pad_after;
} ulna_window_axis;

/* The length of padded input that so many neighbouring windows cover. */
static inline int64_t ulna_window_span(const ulna_window_axis *axis, int64_t outputs) {
    return (outputs - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1;
}

/* How many taps of a window that begins at `start` lie before `position`. */
static inline int64_t ulna_window_taps_before(const ulna_window_axis *axis, int64_t start,
                                              int64_t position) {
    return ulna_min(ulna_divide_up(ulna_max(position - start, 0), axis->dilation), axis->size);
}

/* Always three axes: depth, height and width. Leading ones that an image lacks have size 1. */
typedef struct ulna_window_geometry {
    int64_t batch;
    int64_t input_channels, output_channels;
    int64_t groups; /* 1 for a pool */
    ulna_window_axis axes[3];
} ulna_window_geometry;

/* Sizes and element strides of the weights' axes, whatever their layout; padded to three spatial
 * axes in the same way. */
typedef struct ulna_weight_axes {
    int64_t outputs, output_stride;
    int64_t inputs, input_stride;
    int64_t sizes[3], strides[3];
} ulna_weight_axes;

/* For a shape of rank 3 to 5. */
ulna_weight_axes ulna_weight_axes_of(const ulna_shape *weights, ulna_weight_layout layout);

/* For a CONV, CONV_TRANSPOSE or POOL node and the known shapes that its rule accepted and gave.
 * `weights` is NULL for a pool. */
ulna_window_geometry ulna_window_geometry_of(const ulna_node *node, const ulna_shape *input,
                                             const ulna_shape *weights, const ulna_shape *output);

#endif
