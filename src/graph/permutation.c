#include "graph/permutation.h"

#include "graph/match.h"

ulna_permutation ulna_permutation_identity(int rank) {
    ulna_permutation order = {.rank = rank};
    for (int i = 0; i < rank; i++)
        order.axes[i] = i;
    return order;
}

ulna_permutation ulna_permutation_swap(int rank, int first) {
    ulna_permutation order = ulna_permutation_identity(rank);
    order.axes[first] = first + 1;
    order.axes[first + 1] = first;
    return order;
}

ulna_permutation ulna_permutation_inverse(ulna_permutation order) {
    ulna_permutation inverse = {.rank = order.rank};
    for (int i = 0; i < order.rank; i++)
        inverse.axes[order.axes[i]] = i;
    return inverse;
}

ulna_permutation ulna_permutation_compose(ulna_permutation first, ulna_permutation second) {
    for (int i = 0; i < second.rank; i++)
        second.axes[i] = first.axes[second.axes[i]];
    return second;
}

ulna_permutation ulna_permutation_without(ulna_permutation order, uint32_t dropped) {
    ulna_permutation rest = {0};
    for (int i = 0; i < order.rank; i++) {
        if (dropped >> i & 1)
            continue;
        int axis = order.axes[i];
        for (int j = 0; j < order.rank; j++)
            axis -= (dropped >> j & 1) && order.axes[j] < order.axes[i];
        rest.axes[rest.rank++] = axis;
    }
    return rest;
}

bool ulna_permutation_equal(ulna_permutation a, ulna_permutation b) {
    if (a.rank != b.rank)
        return false;
    for (int i = 0; i < a.rank; i++)
        if (a.axes[i] != b.axes[i])
            return false;
    return true;
}

bool ulna_permutation_is_identity(ulna_permutation order) {
    return ulna_permutation_equal(order, ulna_permutation_identity(order.rank));
}

bool ulna_permutation_moves_data(ulna_permutation order, const ulna_shape *shape) {
    int previous = 0;
    for (int i = 0; i < order.rank; i++) {
        int axis = order.axes[i] - (order.rank - shape->rank);
        if (axis < 0 || shape->dims[axis] == 1)
            continue;
        if (axis < previous)
            return true;
        previous = axis;
    }
    return false;
}

bool ulna_read_permutation(const ulna_node *node, ulna_permutation *order) {
    ulna_constant_list list;
    if (node->inputs[0]->quant.count > 1 || !ulna_read_constant_list(node->inputs[1], &list) ||
        list.count != node->inputs[0]->shape.rank)
        return false;
    uint32_t axes = 0;
    if (!ulna_read_axes(node->inputs[1], list.count, &axes) || axes != (1U << list.count) - 1)
        return false;
    *order = (ulna_permutation){.rank = list.count};
    for (int i = 0; i < list.count; i++)
        order->axes[i] = ulna_axis_index(list.at[i], list.count);
    return true;
}
