/* The one rule for windows that are too large for optimized kernels.
 *
 * A file may state any stride, dilation or padding, though no real network comes near these limits.
 * Within them, a kernel may index taps in 32 bits and keep a window's whole span in a buffer. */
#ifndef ULNA_OPS_WINDOW_OUTSIZE_H
#define ULNA_OPS_WINDOW_OUTSIZE_H

#include <stdlib.h>

#include "ops/window/geometry.h"

enum {
    /* Along one axis. Kernels multiply a stride by the size of a row, which must not overflow. */
    ULNA_MAX_WINDOW_STRIDE = 1 << 14,
    /* The pixels that dilation puts between the taps of one axis. A padded buffer holds them. */
    ULNA_MAX_WINDOW_GAPS = 1 << 16,
    /* The taps of one window, and the phases of a transposed convolution, each of which takes an
     * iteration for every output or a kernel launch. */
    ULNA_MAX_WINDOW_TAPS = 1 << 20,
    /* The taps times the dilations and padding. It leaves half of an int32 for the image itself. */
    ULNA_MAX_WINDOW_REACH = 1 << 30,
};

/* This part of the rule is all that a kernel needs if it looks up each tap in 64 bits. */
static inline bool ulna_strides_are_outsize(const ulna_window *window) {
    int64_t phases = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (window->strides[axis] > ULNA_MAX_WINDOW_STRIDE)
            return true;
        phases *= ulna_max(window->strides[axis], 1);
    }
    return phases > ULNA_MAX_WINDOW_TAPS;
}

/* `axis` counts as in the node's attributes. One that the image lacks has at most one tap. */
static inline int64_t ulna_window_taps_along(const ulna_node *node, int axis) {
    if (node->op == ULNA_OP_POOL)
        return ((const ulna_pool_attrs *)node->attrs)->size[axis];
    const ulna_shape *weights = &node->inputs[1]->shape;
    ulna_weight_layout layout = ((const ulna_conv_attrs *)node->attrs)->weight_layout;
    int axes = weights->rank - 2;
    return axis < axes ? ulna_weight_axes_of(weights, layout).sizes[3 - axes + axis] : 1;
}

/* For a POOL, or for a CONV or CONV_TRANSPOSE whose weights have a static shape. */
static inline bool ulna_window_is_outsize(const ulna_node *node) {
    const ulna_window *window = ulna_window_of(node);
    double taps = 1, reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        double size = (double)ulna_max(ulna_window_taps_along(node, axis), 1);
        int64_t dilation = ulna_max(window->dilations[axis], 1);
        if ((size - 1) * (double)(dilation - 1) > ULNA_MAX_WINDOW_GAPS)
            return true;
        taps *= size;
        reach +=
            (double)(dilation + llabs(window->pads_before[axis]) + llabs(window->pads_after[axis]));
    }
    return ulna_strides_are_outsize(window) || taps > ULNA_MAX_WINDOW_TAPS ||
           taps * reach > ULNA_MAX_WINDOW_REACH;
}

#endif
