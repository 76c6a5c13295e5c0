/* Where a sliding window falls, and how convolution weights are laid out. */
#ifndef ULNA_OPS_WINDOW_GEOMETRY_H
#define ULNA_OPS_WINDOW_GEOMETRY_H

#include <ulna/geometry.h>

#include "graph/op.h"

/* The window in the attributes of a CONV, CONV_TRANSPOSE or POOL node. */
const ulna_window *ulna_window_of(const ulna_node *node);

/* For a shape of rank 3 to 5. */
ulna_weight_axes ulna_weight_axes_of(const ulna_shape *weights, ulna_weight_layout layout);

/* For a CONV, CONV_TRANSPOSE or POOL node and the known shapes that its rule accepted and gave.
 * `weights` is NULL for a pool. */
ulna_window_geometry ulna_window_geometry_of(const ulna_node *node, const ulna_shape *input,
                                             const ulna_shape *weights, const ulna_shape *output);

#endif
