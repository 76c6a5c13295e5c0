/* Two things stand between a tensor that a step makes and one of the file. The passes may have
 * transposed it. And an importer lowers a layer to several nodes, such as a channels-last
 * convolution between two transposes, whose inner tensors the file does not have. */
#include "reports/dump.h"

#include "files/folder.h"
#include "files/npy.h"
#include "support/describe.h"
#include "support/text.h"
#include "support/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_FILE_STEM = 100 /* well within the 255 bytes that a file's name may have */
};

/* A tensor of the original graph, and how to make it from the value at hand. */
typedef struct counterpart {
    const ulna_tensor *tensor;
    uint8_t order[ULNA_MAX_RANK]; /* as in value_transpose() */
    bool is_reshaped;             /* after that, to the tensor's shape */
} counterpart;

static counterpart find_original(const tensor_dump *dump, const ulna_tensor *tensor, int32_t rank) {
    size_t subgraph = 0;
    while (ulna_graph_subgraph(dump->compiled, subgraph) != tensor->graph)
        subgraph++;
    counterpart found = {.tensor = ulna_graph_tensor(ulna_graph_subgraph(dump->graph, subgraph),
                                                     (size_t)tensor->origin)};
    for (int32_t axis = 0; axis < rank; axis++)
        found.order[tensor->origin_order[axis]] = (uint8_t)axis;
    return found;
}

/* The nodes and inner tensors of a lowering all bear their layer's name. */
static bool is_inner(const ulna_tensor *tensor) {
    if (!tensor->producer || !tensor->first_use || tensor->output_count > 0 || !*tensor->name)
        return false;
    for (const ulna_use *use = tensor->first_use; use; use = use->next)
        if (strcmp(use->node->name, tensor->name) != 0)
            return false;
    return strcmp(tensor->producer->name, tensor->name) == 0;
}

static bool follow_transpose(counterpart *found, const ulna_tensor *order, int32_t rank) {
    if (found->is_reshaped || !order || !order->is_constant)
        return false;
    ulna_value axes = {.type = order->type, .shape = order->shape, .data = (void *)order->data};
    counterpart before = *found;
    for (int32_t axis = 0; axis < rank; axis++)
        found->order[axis] = before.order[((int32_t)ulna_value_get(&axes, axis) + rank) % rank];
    return true;
}

/* Moves on from an inner tensor to the next one, if that holds the same elements. */
static bool follow(counterpart *found, int32_t rank) {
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

/* A file's number makes it unique, so that its name can be cut down to harmless characters. */
static void save(tensor_dump *dump, const counterpart *found, const ulna_value *value) {
    char *stem = text_format("%.*s", LONGEST_FILE_STEM, tensor_name(found->tensor));
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    char *path = text_format("%s/%04zu_%s.npy", dump->folder, dump->count++, stem);
    ulna_value original = value_transpose(value, found->order);
    if (found->is_reshaped)
        original.shape = found->tensor->shape;
    npy_write(path, &original);
    value_free(&original);
    free(path);
    free(stem);
}

static ulna_status dump_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                               const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    tensor_dump *dump = user;
    if (tensor->origin == ULNA_UNKNOWN)
        return ULNA_OK;
    counterpart found = find_original(dump, tensor, value->shape.rank);
    while (is_inner(found.tensor))
        if (!follow(&found, value->shape.rank))
            return ULNA_OK;
    /* Where a lowering's last nodes do run, each leads to the same tensor of the file. */
    if (found.tensor == dump->last_saved && tensor != dump->last_made)
        return ULNA_OK;
    save(dump, &found, value);
    dump->last_saved = found.tensor;
    dump->last_made = tensor;
    return ULNA_OK;
}

void dump_start(tensor_dump *dump, const ulna_model *model, ulna_session *session) {
    folder_create(dump->folder);
    dump->compiled = ulna_model_graph(model);
    ulna_session_set_observer(session, dump_tensor, dump);
}
