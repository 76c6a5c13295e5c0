/* Two things stand between a tensor that a step makes and one of the file. The passes may have
 * transposed it. And an importer lowers a layer to several nodes, such as a channels-last
 * convolution between two transposes, whose inner tensors the file does not have. */
#include <string.h>
#include <ulna/verify.h>

/* The nodes and inner tensors of a lowering all bear their layer's name. */
static bool is_inner(const ulna_tensor *tensor) {
    if (!tensor->producer || !tensor->first_use || tensor->output_count > 0 || !*tensor->name)
        return false;
    for (const ulna_use *use = tensor->first_use; use; use = use->next)
        if (strcmp(use->node->name, tensor->name) != 0)
            return false;
    return strcmp(tensor->producer->name, tensor->name) == 0;
}

static bool follow_transpose(ulna_counterpart *found, const ulna_tensor *order, int32_t rank) {
    if (found->is_reshaped || !order || !order->is_constant)
        return false;
    ulna_value axes = {.type = order->type, .shape = order->shape, .data = (void *)order->data};
    ulna_counterpart before = *found;
    for (int32_t axis = 0; axis < rank; axis++)
        found->order[axis] = before.order[((int32_t)ulna_value_get(&axes, axis) + rank) % rank];
    return true;
}

/* Moves on from an inner tensor to the next one, if that holds the same elements. */
static bool follow(ulna_counterpart *found, int32_t rank) {
    const ulna_node *node = found->tensor->first_use->node;
    if (found->tensor->use_count > 1 || node->inputs[0] != found->tensor)
        return false;
    found->tensor = node->outputs[0];
    if (node->op == ULNA_OP_TRANSPOSE)
        return follow_transpose(found, node->inputs[1], rank);
    found->is_reshaped = true;
    return (node->op == ULNA_OP_RESHAPE || node->op == ULNA_OP_SQUEEZE ||
            node->op == ULNA_OP_UNSQUEEZE) &&
           ulna_shape_count(&found->tensor->shape) != ULNA_UNKNOWN;
}

ulna_counterpart ulna_graph_find_counterpart(const ulna_graph *original, int64_t origin,
                                             const uint8_t *origin_order, int32_t rank) {
    ulna_counterpart found = {.tensor =
                                  origin < 0 ? NULL : ulna_graph_tensor(original, (size_t)origin)};
    if (!found.tensor ||
        (found.tensor->shape.rank != rank && found.tensor->shape.rank != ULNA_UNKNOWN))
        return (ulna_counterpart){0};
    for (int32_t axis = 0; axis < rank; axis++)
        found.order[origin_order[axis]] = (uint8_t)axis;
    while (is_inner(found.tensor))
        if (!follow(&found, rank))
            return (ulna_counterpart){0};
    return found;
}
