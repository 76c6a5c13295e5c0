#include "passes/support/order.h"

#include "passes/support/match.h"

ulna_order ulna_order_identity(int rank) {
    ulna_order order = {.rank = rank};
    for (int i = 0; i < rank; i++)
        order.axes[i] = i;
    return order;
}

ulna_order ulna_order_swap(int rank, int first) {
    ulna_order order = ulna_order_identity(rank);
    order.axes[first] = first + 1;
    order.axes[first + 1] = first;
    return order;
}

ulna_order ulna_order_inverse(ulna_order order) {
    ulna_order inverse = {.rank = order.rank};
    for (int i = 0; i < order.rank; i++)
        inverse.axes[order.axes[i]] = i;
    return inverse;
}

ulna_order ulna_order_compose(ulna_order first, ulna_order second) {
    for (int i = 0; i < second.rank; i++)
        second.axes[i] = first.axes[second.axes[i]];
    return second;
}

ulna_order ulna_order_without(ulna_order order, uint32_t dropped) {
    ulna_order rest = {0};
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

bool ulna_order_equal(ulna_order a, ulna_order b) {
    if (a.rank != b.rank)
        return false;
    for (int i = 0; i < a.rank; i++)
        if (a.axes[i] != b.axes[i])
            return false;
    return true;
}

bool ulna_order_is_identity(ulna_order order) {
    return ulna_order_equal(order, ulna_order_identity(order.rank));
}

bool ulna_order_moves_data(ulna_order order, const ulna_shape *shape) {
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

bool ulna_read_order(const ulna_node *node, ulna_order *order) {
    ulna_list list;
    if (node->inputs[0]->quant.count > 1 || !ulna_read_list(node->inputs[1], &list) ||
        list.count != node->inputs[0]->shape.rank)
        return false;
    uint32_t axes = 0;
    if (!ulna_read_axes(node->inputs[1], list.count, &axes) || axes != (1U << list.count) - 1)
        return false;
    *order = (ulna_order){.rank = list.count};
    for (int i = 0; i < list.count; i++)
        order->axes[i] = ulna_axis_index(list.at[i], list.count);
    return true;
}

ulna_tensor *ulna_build_order(ulna_rewriter *r, ulna_order order) {
    int64_t axes[ULNA_MAX_RANK] = {0};
    for (int i = 0; i < order.rank; i++)
        axes[i] = order.axes[i];
    return ulna_build_integers(&r->b, axes, (size_t)order.rank);
}

ulna_tensor *ulna_build_transpose(ulna_rewriter *r, ulna_tensor *x, ulna_order order) {
    if (ulna_order_is_identity(order))
        return x;
    return ULNA_BUILD(&r->b, ULNA_OP_TRANSPOSE, NULL, x, ulna_build_order(r, order));
}

bool ulna_replace_by_transpose(ulna_rewriter *r, ulna_node *node, ulna_tensor *x,
                               ulna_order order) {
    if (r->b.status != ULNA_OK)
        return true;
    ulna_inherit_origin(x, node->outputs[0], order);
    if (ulna_order_is_identity(order))
        return ulna_bypass(r, node, x);
    r->b.before = node;
    return ULNA_REPLACE(r, node, ULNA_OP_TRANSPOSE, NULL, x, ulna_build_order(r, order));
}

void ulna_inherit_origin(ulna_tensor *twin, const ulna_tensor *tensor, ulna_order order) {
    if (twin->origin != ULNA_UNKNOWN || tensor->origin == ULNA_UNKNOWN)
        return;
    twin->origin = tensor->origin;
    for (int i = 0; i < order.rank; i++)
        twin->origin_order[order.axes[i]] = tensor->origin_order[i];
}
