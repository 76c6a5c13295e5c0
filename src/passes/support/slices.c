#include "passes/support/slices.h"

#include <math.h>

#include "base/runtime.h"
#include "graph/match.h"
#include "passes/support/values.h"

/* The longest that a dynamic axis of a slice's input can be, within the limit on a tensor's size.
 * Exporters write "to the end" as 10^9 or the largest int32, which is usually more. */
static int64_t longest_axis(const ulna_node *slice, int axis) {
    const ulna_tensor *x = slice->inputs[0];
    uint64_t limit = x->graph->module->runtime->limits.tensor_bytes;
    double bytes = (double)ulna_type_bits(x->type) / 8;
    for (int other = 0; other < x->shape.rank; other++) {
        int64_t size = x->shape.dims[other];
        /* Another dynamic axis may be empty, and then there is no limit. Before a convolution or
         * matmul that is ignored: only the shape of an empty result could change, and the layers
         * that follow can be recognized. */
        if (size != ULNA_UNKNOWN)
            bytes *= (double)size;
        else if (other != axis && !ulna_feeds_conv_or_matmul(slice->outputs[0]))
            return INT64_MAX;
    }
    double longest = bytes > 0 ? ceil((double)limit / bytes) : INFINITY;
    return longest < 0x1p63 ? (int64_t)longest : INT64_MAX;
}

uint32_t ulna_sliced_axes(const ulna_node *node) {
    const ulna_shape *shape = &node->inputs[0]->shape;
    ulna_constant_list starts;
    ulna_constant_list ends;
    ulna_constant_list axes;
    ulna_constant_list strides;
    uint32_t sliced = 0;
    if (!ulna_read_constant_list(node->inputs[1], &starts) ||
        !ulna_read_constant_list(node->inputs[2], &ends) ||
        (node->inputs[3] && !ulna_read_constant_list(node->inputs[3], &axes)) ||
        (node->inputs[4] && !ulna_read_constant_list(node->inputs[4], &strides)) ||
        shape->rank == ULNA_UNKNOWN)
        return ulna_read_axes(node->inputs[3], shape->rank, &sliced) ? sliced : UINT32_MAX;
    for (int i = 0; i < starts.count; i++) {
        int axis = node->inputs[3] ? ulna_axis_index(axes.at[i], shape->rank) : i;
        int64_t size =
            shape->dims[axis] == ULNA_UNKNOWN ? longest_axis(node, axis) : shape->dims[axis];
        if ((starts.at[i] != 0 && starts.at[i] > -size) || ends.at[i] < size ||
            (node->inputs[4] && strides.at[i] != 1))
            sliced |= 1U << axis;
    }
    return sliced;
}
