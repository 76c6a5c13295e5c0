/* The public way to add a node: it takes either layout, and a failure leaves no trace. */
#include <string.h>

#include "graph/expressions/layout.h"

/* Wraps the node in transposes, which the layout pass cancels between neighbours. */
static ulna_status add_channels_first(ulna_graph *graph, const ulna_node_desc *desc,
                                      ulna_arena *arena, ulna_error *error) {
    if (desc->input_count == 0 || !desc->inputs || !desc->inputs[0] || desc->output_count == 0 ||
        !desc->outputs)
        return ulna_fail(error, ULNA_ERROR_INVALID, "needs an input and an output");
    ulna_tensor **inputs = ulna_arena_copy(arena, desc->inputs, desc->input_count, sizeof(void *));
    ulna_tensor **outputs =
        ulna_arena_copy(arena, desc->outputs, desc->output_count, sizeof(void *));
    if (!inputs || !outputs)
        return ulna_out_of_memory(error);

    ulna_builder b = {.graph = graph, .error = error, .name = desc->name};
    int rank = inputs[0]->shape.rank;
    ulna_tensor *declared = outputs[0];
    inputs[0] = to_channels_last(&b, inputs[0], rank);
    outputs[0] = declared ? ulna_build_declare(&b, declared->type, &declared->quant) : NULL;
    ULNA_TRY(b.status);

    ulna_node_desc inner = *desc;
    inner.inputs = inputs;
    inner.outputs = outputs;
    ULNA_TRY(ulna_graph_insert_node(graph, &inner, NULL, NULL, error));
    outputs[0] = to_channels_first(&b, outputs[0], rank, declared);
    ULNA_TRY(b.status);
    memcpy(desc->outputs, outputs, desc->output_count * sizeof(void *));
    return ULNA_OK;
}

static ulna_status add(ulna_graph *graph, const ulna_node_desc *desc, ulna_arena *arena,
                       ulna_error *error) {
    ULNA_TRY(ulna_graph_check_unsealed(graph, error));
    if (desc->layout == ULNA_CHANNELS_LAST)
        return ulna_graph_insert_node(graph, desc, NULL, NULL, error);
    const ulna_op_def *def = ulna_op_lookup(desc->op);
    if (desc->layout != ULNA_CHANNELS_FIRST || !def || !(def->flags & ULNA_OP_ON_IMAGES))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "layout %d does not apply to this operator",
                         (int)desc->layout);
    return add_channels_first(graph, desc, arena, error);
}

static ulna_status add_or_undo(ulna_graph *graph, const ulna_node_desc *desc, ulna_arena *arena,
                               ulna_error *error) {
    size_t count = desc->outputs ? desc->output_count : 0;
    ulna_tensor *before = ULNA_NEW(arena, ulna_tensor, count);
    if (!before)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        if (desc->outputs[i])
            before[i] = *desc->outputs[i];
    const ulna_node *last = graph->last_node;

    ulna_status status = add(graph, desc, arena, error);
    if (status == ULNA_OK)
        return ULNA_OK;
    while (graph->last_node != last)
        ulna_node_remove(graph->last_node);
    for (size_t i = 0; i < count; i++)
        if (desc->outputs[i])
            *desc->outputs[i] = before[i];
    return status;
}

ulna_status ulna_graph_add_node(ulna_graph *graph, const ulna_node_desc *desc, ulna_error *error) {
    ulna_node_desc full;
    if (!graph || !desc)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph or description is NULL");
    ULNA_TRY(ULNA_READ_SIZED(ulna_node_desc, &full, desc, error));
    ulna_arena arena = {.runtime = graph->module->runtime};
    ulna_status status = add_or_undo(graph, &full, &arena, error);
    ulna_arena_release(&arena);
    const ulna_op_def *def = ulna_op_lookup(full.op);
    if (status != ULNA_OK)
        ulna_error_prefix(error, "node '%s' (%s)", full.name ? full.name : "",
                          def ? def->name : "?");
    return status;
}
