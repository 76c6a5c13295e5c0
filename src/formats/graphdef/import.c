/* Importing a frozen GraphDef: the part of it that lies between its inputs and outputs. */
#include <string.h>

#include "formats/format.h"
#include "formats/graphdef/operators.h"
#include "formats/graphdef/selection.h"

/* Up to this version, a placeholder of unknown shape was written as a scalar. */
#define LAST_AMBIGUOUS_PRODUCER 21

static bool is_placeholder(const ulna_graphdef_node *node) {
    return ULNA_GRAPHDEF_IS(node, "Placeholder", "PlaceholderV2");
}

static ulna_status name_node(const ulna_builder *b, const ulna_graphdef_node *node) {
    if (b->status != ULNA_OK)
        ulna_error_prefix(b->error, "node '%s' (%s)", node->name, node->op);
    return b->status;
}

/* Operators that Ulna lacks */

static const char *advice_for(const ulna_graphdef_node *node) {
    if (ULNA_GRAPHDEF_IS(node, "Variable", "VariableV2", "VarHandleOp", "ReadVariableOp"))
        return "the graph is not frozen: replace its variables with "
               "convert_variables_to_constants_v2(), or in TensorFlow 1 with "
               "convert_variables_to_constants()";
    return NULL;
}

static ulna_status check_operators(const ulna_graphdef_selection *selection, ulna_error *error) {
    ulna_name_map missing = {0};
    const char *advice = NULL;
    for (size_t i = 0; i < selection->order_count; i++) {
        ulna_graphdef_node *node = selection->order[i];
        size_t length = strlen(node->op);
        if (ulna_graphdef_find_row(node->op) || ulna_name_map_get(&missing, node->op, length))
            continue;
        if (missing.count == 0)
            ulna_error_set(error, ULNA_ERROR_UNSUPPORTED, "unsupported operators:");
        ulna_error_append(error, "%s %s", missing.count ? "," : "", node->op);
        /* Half of the message is kept for the other operators, and the advice. */
        if (strlen(error->message) + strlen(node->name) < sizeof error->message / 2)
            ulna_error_append(error, " (node '%s')", node->name);
        if (!ulna_name_map_set(&missing, &selection->file->arena, node->op, length, node))
            return ulna_out_of_memory(error);
        advice = advice ? advice : advice_for(node);
    }
    if (missing.count == 0)
        return ULNA_OK;
    ulna_error_append(error, "; %s",
                      advice ? advice : "name inputs after them, or outputs before them");
    return ULNA_ERROR_UNSUPPORTED;
}

/* Nodes */

static ulna_tensor *value_of(const ulna_graphdef_selection *selection, ulna_builder *b,
                             ulna_graphdef_edge edge) {
    const ulna_graphdef_port *feed = ulna_graphdef_feed(selection, edge);
    const ulna_graphdef_node_state *state = &selection->states[edge.node->position];
    if (feed)
        return feed->tensor;
    if (edge.index < state->output_count)
        return state->outputs[edge.index];
    return ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "'%s' (%s) gives no output %zu",
                           edge.node->name, edge.node->op, edge.index);
}

/* Builds a condition that is true if a run skips the branch that a node lies in. Gives NULL if it
 * lies in none. */
static ulna_tensor *is_left_out(const ulna_graphdef_selection *selection, ulna_builder *b,
                                const ulna_graphdef_node *node) {
    ulna_tensor *any = NULL;
    for (ulna_graphdef_edge guard = selection->states[node->position].guard; guard.node;
         guard = selection->states[guard.node->position].guard) {
        ulna_tensor *is_other =
            binary(b, ULNA_BINARY_NOT_EQUAL, value_of(selection, b, guard.node->edges[1]),
                   ulna_build_scalar(b, ULNA_BOOL, (double)guard.index));
        any = any ? binary(b, ULNA_BINARY_OR, any, is_other) : is_other;
    }
    return any;
}

static ulna_status lower_node(const ulna_graphdef_selection *selection,
                              const ulna_graphdef_node *node, ulna_graph *graph,
                              ulna_error *error) {
    ulna_arena *arena = &selection->file->arena;
    ulna_builder b = {graph, error, .name = node->name};
    ulna_graphdef_op fed = {
        .op = {.b = &b,
               .arena = arena,
               .inputs = ULNA_NEW(arena, ulna_tensor *, node->input_count)},
        .row = ulna_graphdef_find_row(node->op),
        .node = node,
        .file = selection->file,
    };
    if (!fed.op.inputs)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < node->input_count; i++)
        if (ulna_graphdef_uses(selection, node, i))
            fed.op.inputs[fed.op.input_count++] = value_of(selection, &b, node->edges[i]);
    if (ulna_graphdef_is_check(node))
        fed.is_left_out = is_left_out(selection, &b, node);
    if (b.status == ULNA_OK && ulna_graphdef_lower(&fed) == ULNA_OK) {
        selection->states[node->position].outputs = fed.op.outputs;
        selection->states[node->position].output_count = fed.op.output_count;
    }
    return name_node(&b, node);
}

/* Inputs */

/* What a node's attributes say of one of its outputs. */
static ulna_tensor_desc describe(const ulna_graphdef_file *file, ulna_builder *b,
                                 ulna_graphdef_edge edge) {
    ulna_tensor_desc desc = {sizeof desc, .shape.rank = ULNA_UNKNOWN};
    if (edge.index == 0 || ULNA_GRAPHDEF_IS(edge.node, "Split", "SplitV", "Unpack", "Switch"))
        desc.type = ulna_graphdef_result_type(b, edge.node);
    ulna_pb_field shape = ulna_graphdef_attribute(edge.node, "shape");
    if (shape.number == ULNA_GRAPHDEF_SHAPE &&
        (shape.bytes.size > 0 || file->producer > LAST_AMBIGUOUS_PRODUCER))
        desc.shape = ulna_graphdef_shape(b, shape.bytes);

    ulna_pb_cursor notes = ulna_pb_open(ulna_graphdef_attribute(edge.node, "_output_shapes").bytes);
    for (size_t i = 0; ulna_pb_find(&notes, ULNA_GRAPHDEF_SHAPE, &shape); i++)
        if (i == edge.index && desc.shape.rank == ULNA_UNKNOWN)
            desc.shape = ulna_graphdef_shape(b, shape.bytes);
    return desc;
}

/* The type that the readers of an edge expect, for when its own node does not tell. */
static ulna_type type_expected(const ulna_graphdef_selection *selection, ulna_builder *b,
                               ulna_graphdef_edge edge) {
    for (size_t i = 0; i < selection->order_count; i++) {
        const ulna_graphdef_node *reader = selection->order[i];
        ulna_pb_field type =
            ulna_graphdef_attribute(reader, ULNA_GRAPHDEF_IS(reader, "Cast") ? "SrcT" : "T");
        bool starts_with_data = !ULNA_GRAPHDEF_IS(reader, "Concat", "Fill", "OneHot", "ScatterNd",
                                                  "Select", "SelectV2", "Split") &&
                                !strstr(reader->op, "BackpropInput");
        if (reader->input_count > 0 && reader->edges[0].node == edge.node &&
            reader->edges[0].index == edge.index && starts_with_data &&
            type.number == ULNA_GRAPHDEF_TYPE)
            return ulna_graphdef_type(b, type.value);
    }
    return ULNA_TYPE_UNKNOWN;
}

static ulna_status add_input(const ulna_graphdef_selection *selection, ulna_graphdef_port *port,
                             const ulna_tensor *model, ulna_graph *graph, ulna_error *error) {
    ulna_builder b = {graph, error, .name = port->name};
    ulna_tensor_desc desc =
        model ? ulna_tensor_describe(model) : describe(selection->file, &b, port->edge);
    desc.name = port->name;
    if (desc.type == ULNA_TYPE_UNKNOWN)
        desc.type = type_expected(selection, &b, port->edge);
    if (desc.type == ULNA_TYPE_UNKNOWN)
        ulna_build_fail(&b, ULNA_ERROR_ARGUMENT,
                        "the file does not give its type; name a later node as the input");
    if (b.status == ULNA_OK)
        b.status = ulna_graph_add_input(graph, &desc, &port->tensor, error);
    return name_node(&b, port->edge.node);
}

static ulna_status add_placeholder(const ulna_graphdef_selection *selection,
                                   ulna_graphdef_node *node, ulna_graph *graph, ulna_error *error) {
    if (selection->input_count > 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the outputs also depend on '%s'; name it as an input too", node->name);
    ulna_graphdef_port *port = ULNA_NEW(&selection->file->arena, ulna_graphdef_port, 1);
    if (!port)
        return ulna_out_of_memory(error);
    *port = (ulna_graphdef_port){node->name, .edge.node = node};
    selection->states[node->position].outputs = &port->tensor;
    selection->states[node->position].output_count = 1;
    return add_input(selection, port, NULL, graph, error);
}

/* Lowers a selection whose named inputs are made. Placeholders that nothing needs are inputs only
 * if `is_whole`. */
static ulna_status lower_selection(const ulna_graphdef_selection *selection, bool is_whole,
                                   ulna_graph *graph, ulna_error *error) {
    ULNA_TRY(check_operators(selection, error));
    for (size_t i = 0; i < selection->file->node_count; i++)
        if (is_placeholder(selection->file->nodes[i]) &&
            (is_whole || selection->states[i].is_needed))
            ULNA_TRY(add_placeholder(selection, selection->file->nodes[i], graph, error));
    for (size_t i = 0; i < selection->order_count; i++)
        if (!is_placeholder(selection->order[i]))
            ULNA_TRY(lower_node(selection, selection->order[i], graph, error));
    return ULNA_OK;
}

/* A named input takes the type and shape of what it replaces, if Ulna could have computed that. */
static ulna_status add_named_input(const ulna_graphdef_selection *selection,
                                   ulna_graphdef_port *port, ulna_graph *graph, ulna_error *error) {
    ulna_graph *trial;
    ULNA_TRY(ulna_graph_create_in(graph->module->runtime, &trial, error));
    ulna_error obstacle = {0};
    ulna_graphdef_selection before = {selection->file, .outputs = port, .output_count = 1};
    const ulna_tensor *model = NULL;
    ulna_status status = ULNA_OK;
    if (!ULNA_GRAPHDEF_IS(port->edge.node, "PlaceholderWithDefault") &&
        ulna_graphdef_select(&before, &obstacle) == ULNA_OK &&
        lower_selection(&before, false, trial, &obstacle) == ULNA_OK) {
        ulna_builder b = {trial, error, .name = port->name};
        model = value_of(&before, &b, port->edge);
        status = b.status;
    }
    if (obstacle.status == ULNA_ERROR_MEMORY)
        status = ulna_out_of_memory(error);
    if (status == ULNA_OK)
        status = add_input(selection, port, model, graph, error);
    ulna_graph_release(trial);
    return status;
}

/* Outputs */

static ulna_status add_outputs(const ulna_graphdef_selection *selection, bool are_named,
                               ulna_graph *graph, ulna_error *error) {
    for (size_t i = 0; i < selection->output_count; i++) {
        const ulna_graphdef_port *port = &selection->outputs[i];
        const ulna_graphdef_node_state *state = &selection->states[port->edge.node->position];
        ulna_builder b = {graph, error, .name = port->name};
        ulna_tensor *value = value_of(selection, &b, port->edge);
        ULNA_TRY(b.status);
        ULNA_TRY(ulna_graph_add_output(graph, value, port->name, error));
        for (size_t j = 1; !are_named && j < state->output_count; j++) {
            const char *name = ulna_arena_format(&selection->file->arena, "%s:%zu", port->name, j);
            if (!name)
                return ulna_out_of_memory(error);
            ULNA_TRY(ulna_graph_add_output(graph, state->outputs[j], name, error));
        }
    }
    return ULNA_OK;
}

/* Functions */

static ulna_status lower_function(ulna_graphdef_file *file, ulna_pb_bytes name, ulna_graph *graph,
                                  ulna_error *error) {
    ulna_graphdef_node *call;
    ULNA_TRY(ulna_graphdef_read_function(file, name, graph->input_count, &call, error));
    ulna_graphdef_selection selection = {
        file, ULNA_NEW(&file->arena, ulna_graphdef_port, graph->input_count), graph->input_count,
        ULNA_NEW(&file->arena, ulna_graphdef_port, call->input_count),
        .output_count = call->input_count};
    if (!selection.inputs || !selection.outputs)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < selection.input_count; i++)
        selection.inputs[i] =
            (ulna_graphdef_port){call->name, {file->nodes[i], 0}, graph->inputs[i].tensor};
    for (size_t i = 0; i < selection.output_count; i++)
        selection.outputs[i] = (ulna_graphdef_port){call->name, .edge = {call, i}};
    ULNA_TRY(ulna_graphdef_select(&selection, error));
    ULNA_TRY(lower_selection(&selection, false, graph, error));
    return add_outputs(&selection, true, graph, error);
}

ulna_status ulna_graphdef_import_function(const ulna_graphdef_file *caller, ulna_pb_bytes name,
                                          ulna_graph *graph, ulna_error *error) {
    ulna_runtime *runtime = graph->module->runtime;
    if (!caller->library || caller->depth >= runtime->limits.nesting)
        return ulna_fail(error, ULNA_ERROR_LIMIT, "its functions are missing, or nest too deeply");
    ulna_graphdef_file file = {caller->library, caller->depth + 1, caller->storage,
                               .arena.runtime = runtime, .producer = caller->producer};
    const ulna_status status = lower_function(&file, name, graph, error);
    ulna_arena_release(&file.arena);
    return status;
}

/* The whole graph */

static ulna_status find_ports(ulna_graphdef_file *file, const char *const *names, size_t count,
                              ulna_graphdef_port **ports, ulna_error *error) {
    if (count > 0 && !(*ports = ULNA_NEW(&file->arena, ulna_graphdef_port, count)))
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const char *name = names[i] ? names[i] : "";
        (*ports)[i] =
            (ulna_graphdef_port){name, .edge = ulna_graphdef_find(file, name, strlen(name))};
        if (!(*ports)[i].edge.node)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the model has no node named '%s'", name);
    }
    return ULNA_OK;
}

static ulna_status translate(ulna_graphdef_file *file, const ulna_load_options *options,
                             ulna_graph *graph, ulna_error *error) {
    ulna_graphdef_selection selection = {file, .input_count = options->input_count,
                                         .output_count = options->output_count};
    ULNA_TRY(ulna_graphdef_read(file, error));
    ULNA_TRY(find_ports(file, options->inputs, selection.input_count, &selection.inputs, error));
    ULNA_TRY(find_ports(file, options->outputs, selection.output_count, &selection.outputs, error));
    ULNA_TRY(ulna_graphdef_select(&selection, error));
    for (size_t i = 0; i < selection.input_count; i++) {
        if (ulna_graphdef_feed(&selection, selection.inputs[i].edge) != &selection.inputs[i])
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "'%s' is named as an input twice",
                             selection.inputs[i].name);
        ULNA_TRY(add_named_input(&selection, &selection.inputs[i], graph, error));
    }
    ULNA_TRY(lower_selection(&selection, options->input_count + options->output_count == 0, graph,
                             error));
    ULNA_TRY(add_outputs(&selection, options->output_count > 0, graph, error));
    ulna_graph_remove_dead_nodes(graph);
    return ULNA_OK;
}

static ulna_status import(const ulna_source *source, ulna_graph *graph, ulna_error *error) {
    ulna_graphdef_file file = {.storage = source->storage, .arena.runtime = graph->module->runtime};
    ulna_status status = translate(&file, source->options, graph, error);
    ulna_arena_release(&file.arena);
    return status;
}

static const char *operator_at(size_t index) {
    const ulna_graphdef_row *row = ulna_graphdef_row_at(index);
    return row ? row->name : NULL;
}

const ulna_format ulna_format_graphdef = {
    .name = "graphdef",
    .recognize = ulna_graphdef_recognize,
    .import = import,
    .cuts_graph = true,
    .operator_at = operator_at,
};
