/* Reading the nodes of a graph, and handing each to its lowering. */
#include "formats/onnx/file/reader.h"

enum {
    /* Lowerings may store this many outputs, even if the node lists fewer. */
    PADDED_OUTPUTS = 4,
};

static void read_node(ulna_onnx_node *n, ulna_onnx_scope *scope) {
    ulna_onnx_reader *r = n->reader;
    n->type = ulna_onnx_full_name(r, n->message, NODE_DOMAIN, NODE_TYPE, NODE_OVERLOAD);
    n->name = ulna_onnx_text_field(r, n->message, NODE_NAME);
    n->output_count = ulna_pb_count(n->message, NODE_OUTPUT);
    n->outputs = ulna_onnx_tensor_list(n, n->output_count + PADDED_OUTPUTS);
    n->results = ulna_onnx_allocate(n, n->output_count + 1, sizeof(ulna_onnx_value *));

    ulna_pb_cursor cursor = ulna_pb_open(n->message);
    ulna_pb_field name;
    for (size_t i = 0; ulna_onnx_next(r, &cursor, NODE_OUTPUT, &name); i++) {
        ulna_onnx_value *result =
            name.bytes.size > 0 ? ulna_onnx_define(r, scope, ulna_onnx_text(r, name.bytes)) : NULL;
        if (!result)
            continue;
        result->producer = n;
        result->index = i;
        n->results[i] = result;
        n->name = *n->name ? n->name : result->name;
    }
}

static void find_arguments(ulna_onnx_node *n) {
    ulna_onnx_reader *r = n->reader;
    /* A model's own definition comes first, unless it claims to be one of ONNX's. */
    bool is_defined = strchr(n->type, ':') && ulna_onnx_recall(&r->functions, n->type);
    n->row = is_defined ? NULL : ulna_onnx_recall(&r->rows, n->type);
    size_t count = ulna_pb_count(n->message, NODE_INPUT);
    size_t padding = !n->row                               ? 0
                     : n->row->max_inputs == ULNA_VARIADIC ? n->row->min_inputs + 2U
                                                           : n->row->max_inputs;
    n->inputs = ulna_onnx_tensor_list(n, count + padding);
    n->arguments = ulna_onnx_allocate(n, count + padding, sizeof(ulna_onnx_value *));
    ulna_pb_cursor cursor = ulna_pb_open(n->message);
    for (ulna_pb_field name; ulna_onnx_next(r, &cursor, NODE_INPUT, &name);)
        n->arguments[n->input_count++] = ulna_onnx_look_up(r, n->scope, name.bytes);
}

static void gather_inputs(ulna_onnx_node *n) {
    const int variant = n->row ? n->row->variant : 0;
    for (size_t i = 0; i < n->input_count; i++) {
        const bool takes_sequence =
            variant == ULNA_ONNX_TAKES_SEQUENCES || (variant == ULNA_ONNX_TAKES_SEQUENCE && i == 0);
        if (n->arguments[i] && !(takes_sequence && n->arguments[i]->sequence))
            n->inputs[i] = ulna_onnx_tensor_of(n->reader, n->arguments[i]);
    }
}

static void apply_row(ulna_onnx_node *n) {
    const ulna_onnx_row *row = n->row;
    if (n->opset < 1 && !strchr(row->name, ':'))
        ulna_onnx_invalid(n, "the model imports no opset of ONNX's own operators");
    for (size_t i = 0; i < row->min_inputs; i++)
        if (!n->arguments[i])
            ulna_onnx_invalid(n, "input %zu is missing", i);
    for (size_t i = row->max_inputs; i < n->input_count; i++)
        if (n->arguments[i])
            ulna_onnx_unsupported(n, "input %zu is not supported", i);
    gather_inputs(n);
    if (ulna_onnx_failed(n))
        return;
    n->outputs[0] = row->lower(n);
    ulna_onnx_refuse_unread_attributes(n);
}

/* The operator's attributes are the whole NodeProto. */
static void apply_custom_op(ulna_onnx_node *n) {
    gather_inputs(n);
    ulna_node_desc desc = {
        .op = ULNA_OP_CUSTOM,
        .name = n->name,
        .attrs = n->message.data,
        .attrs_size = n->message.size,
        .inputs = n->inputs,
        .input_count = n->input_count,
        .outputs = n->outputs,
        .output_count = n->output_count,
        .custom_name = n->type,
    };
    if (!ulna_onnx_failed(n))
        n->b->status = ulna_graph_insert_node(n->b->graph, &desc, NULL, NULL, n->b->error);
}

/* Gives each result a tensor of its own name, by which the user can ask for it. */
static void publish(ulna_onnx_node *n, size_t first_new_id) {
    ulna_builder *b = n->b;
    for (size_t i = 0; i < n->output_count && !ulna_onnx_failed(n); i++) {
        ulna_onnx_value *result = n->results[i];
        ulna_tensor *tensor = n->outputs[i];
        if (!result || !tensor)
            continue;
        if (tensor->id < first_new_id && tensor->is_constant)
            tensor = ulna_onnx_view_constant(b, tensor, tensor->type, tensor->shape, NULL);
        else if (tensor->id < first_new_id || tensor->is_input)
            tensor = bitcast(b, tensor, tensor->type, NULL);
        if (tensor)
            b->status = ulna_tensor_rename(tensor, result->name, b->error);
        result->tensor = tensor;
    }
}

static void name_node(const ulna_onnx_node *n) {
    if (ulna_onnx_failed(n))
        ulna_error_prefix(n->b->error, "node '%s' (%s)", n->name, n->type);
}

static void lower_node(ulna_onnx_node *n) {
    const char *enclosing_name = n->b->name;
    n->b->name = n->name;
    const ulna_onnx_function *function = ulna_onnx_recall(&n->reader->functions, n->type);
    ulna_onnx_read_attributes(n);
    /* Initializers are read first, so that they do not pass for the lowering's own tensors. */
    for (size_t i = 0; i < n->input_count; i++)
        if (n->arguments[i] && n->arguments[i]->owner)
            ulna_onnx_tensor_of(n->reader, n->arguments[i]);
    size_t first_new_id = n->b->graph->tensor_count;
    if (n->row)
        apply_row(n);
    else if (function)
        ulna_onnx_call_function(n, function);
    else
        apply_custom_op(n);
    publish(n, first_new_id);
    name_node(n);
    n->b->name = enclosing_name;
    n->is_lowered = true;
}

/* A node of the same graph that must be lowered first, or NULL. */
static ulna_onnx_node *next_dependency(ulna_onnx_node *n) {
    for (; n->ready_count < n->input_count; n->ready_count++) {
        const ulna_onnx_value *argument = n->arguments[n->ready_count];
        ulna_onnx_node *producer = argument ? argument->producer : NULL;
        if (producer && !producer->is_lowered && producer->scope == n->scope)
            return producer;
    }
    return NULL;
}

/* Files should list nodes in order, but some tools do not. `stack` has room for them all. */
static void lower_with_dependencies(ulna_onnx_node *last, ulna_onnx_node **stack) {
    size_t depth = 0;
    stack[depth++] = last;
    while (depth > 0 && !ulna_onnx_failed(last)) {
        ulna_onnx_node *n = stack[depth - 1];
        if (!n->is_waiting)
            find_arguments(n);
        n->is_waiting = true;
        ulna_onnx_node *dependency = ulna_onnx_failed(n) ? NULL : next_dependency(n);
        if (dependency && dependency->is_waiting)
            ulna_onnx_invalid(n, "depends on its own output");
        if (ulna_onnx_failed(n))
            name_node(n);
        else if (dependency)
            stack[depth++] = dependency;
        else
            lower_node(stack[--depth]);
    }
}

void ulna_onnx_lower_nodes(ulna_onnx_reader *r, ulna_onnx_scope *scope, ulna_pb_bytes message,
                           uint32_t number) {
    size_t count = ulna_pb_count(message, number);
    uint64_t limit = r->b.graph->module->runtime->limits.nodes;
    r->node_count += count;
    if (r->node_count > limit) {
        ulna_onnx_fail(r, ULNA_ERROR_LIMIT, "the model has more than %" PRIu64 " nodes", limit);
        return;
    }
    ulna_onnx_node *nodes = ulna_onnx_allocated(r, ULNA_NEW(&r->arena, ulna_onnx_node, count));
    ulna_onnx_node **stack = ulna_onnx_allocated(r, ULNA_NEW(&r->arena, ulna_onnx_node *, count));
    ulna_pb_cursor cursor = ulna_pb_open(message);
    ulna_pb_field field;
    for (size_t i = 0; ulna_onnx_next(r, &cursor, number, &field); i++) {
        nodes[i] = (ulna_onnx_node){
            .b = &r->b, .opset = scope->opset, .reader = r, .scope = scope, .message = field.bytes};
        read_node(&nodes[i], scope);
    }
    for (size_t i = 0; i < count && r->b.status == ULNA_OK; i++)
        if (!nodes[i].is_lowered)
            lower_with_dependencies(&nodes[i], stack);
}
