/* Making named tensors the inputs or outputs of a graph. */
#include <string.h>

#include "graph/graph.h"

static ulna_status find(const ulna_graph *graph, const char *name, ulna_tensor **found,
                        ulna_error *error) {
    *found = NULL;
    for (size_t i = 0; name && !*found && i < graph->input_count + graph->output_count; i++) {
        const ulna_port *port =
            i < graph->input_count ? &graph->inputs[i] : &graph->outputs[i - graph->input_count];
        if (strcmp(port->name, name) == 0)
            *found = port->tensor;
    }
    /* A lowering's intermediate tensors may carry its name too. The result is computed last. */
    for (const ulna_node *node = graph->last_node; name && node && !*found; node = node->previous)
        for (size_t i = 0; !*found && i < node->output_count; i++)
            if (strcmp(node->outputs[i]->name, name) == 0)
                *found = node->outputs[i];
    for (size_t id = graph->tensor_count; name && !*found && id-- > 0;)
        if (graph->tensors[id]->is_constant && strcmp(graph->tensors[id]->name, name) == 0)
            *found = graph->tensors[id];
    /* Reports show a step by its node's name, which then stands for the node's first output. */
    for (const ulna_node *node = graph->last_node; name && node && !*found; node = node->previous)
        if (node->name && node->output_count > 0 && strcmp(node->name, name) == 0)
            *found = node->outputs[0];
    if (!*found)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the model has no tensor named '%s'",
                         name ? name : "");
    return ULNA_OK;
}

static ulna_status cut_outputs(ulna_graph *graph, const ulna_load_options *options,
                               ulna_error *error) {
    ulna_tensor **tensors = ULNA_NEW(&graph->module->arena, ulna_tensor *, options->output_count);
    if (!tensors)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < options->output_count; i++)
        ULNA_TRY(find(graph, options->outputs[i], &tensors[i], error));
    ulna_graph_clear_outputs(graph);
    for (size_t i = 0; i < options->output_count; i++)
        ULNA_TRY(ulna_graph_add_output(graph, tensors[i], options->outputs[i], error));
    return ULNA_OK;
}

static ulna_status cut_inputs(ulna_graph *graph, const ulna_load_options *options,
                              ulna_error *error) {
    size_t old_count = graph->input_count;
    for (size_t i = 0; i < options->input_count; i++) {
        ulna_tensor *old, *input;
        ULNA_TRY(find(graph, options->inputs[i], &old, error));
        ulna_tensor_desc desc = ulna_tensor_describe(old);
        ULNA_TRY(ulna_graph_add_input(graph, &desc, &input, error));
        ulna_tensor_replace_uses(old, input);
    }
    ulna_graph_remove_dead_nodes(graph);
    for (size_t i = 0; i < old_count; i++) {
        ulna_tensor *old = graph->inputs[i].tensor;
        if (old->use_count > 0 || old->output_count > 0)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "the outputs also depend on '%s'; name it as an input too", old->name);
        old->is_input = false;
    }
    graph->input_count -= old_count;
    memmove(graph->inputs, graph->inputs + old_count, graph->input_count * sizeof(ulna_port));
    return ulna_graph_infer(graph, error);
}

ulna_status ulna_graph_cut(ulna_graph *graph, const ulna_load_options *options, ulna_error *error) {
    if (options->input_count == 0 && options->output_count == 0)
        return ULNA_OK;
    /* The signatures' names no longer match the ports. */
    graph->module->signature_count = 0;
    graph->module->signature_names = (ulna_name_map){0};
    if (options->output_count > 0)
        ULNA_TRY(cut_outputs(graph, options, error));
    if (options->input_count > 0)
        ULNA_TRY(cut_inputs(graph, options, error));
    ulna_graph_remove_dead_nodes(graph);
    return ULNA_OK;
}
