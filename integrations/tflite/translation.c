#include "tflite/translation.h"

#include "tflite/parameters.h"
#include "tflite/tensors.h"

ulna_status tfl_open_translation(tfl_translation *t, const tfl_host *host, ulna_runtime *runtime,
                                 ulna_error *error) {
    *t = (tfl_translation){.host = host};
    t->values = ULNA_NEW(&t->arena, ulna_tensor *, host->tensor_count(host->context));
    return t->values ? ulna_graph_create(runtime, &t->graph, error) : ulna_out_of_memory(error);
}

void tfl_close_translation(tfl_translation *t) {
    ulna_graph_release(t->graph);
    ulna_arena_release(&t->arena);
}

ulna_status tfl_add_input(tfl_translation *t, int index, const ulna_shape *shape,
                          ulna_error *error) {
    tfl_tensor_view view = t->host->tensor(t->host->context, index);
    ulna_tensor_desc desc;
    ULNA_TRY(tfl_describe(&view, &t->arena, &desc, error));
    desc.shape = *shape;
    return ulna_graph_add_input(t->graph, &desc, &t->values[index], error);
}

const char *tfl_operator_name(const tfl_node_view *node) {
    const char *name =
        node->code == TFL_CUSTOM ? node->custom_name : ulna_tflite_builtin_name(node->code);
    return name ? name : "unknown";
}

/* The lowering's callbacks cast their argument to this. */
typedef struct delegated_op {
    ulna_source_op op;
    const tfl_node_view *node;
    tfl_release release;
} delegated_op;

static ulna_source_option find_option(const ulna_source_op *op, const char *name) {
    const delegated_op *s = (const delegated_op *)op;
    return tfl_find_parameter(op, s->node, s->release, name);
}

static void refuse_unread_options(const ulna_source_op *op) {
    const delegated_op *s = (const delegated_op *)op;
    tfl_refuse_unread_parameters(op, s->node, s->release);
}

static const char *name_function(const ulna_source_op *op, int64_t subgraph) {
    (void)subgraph;
    ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "a delegate cannot read its subgraph");
    return NULL;
}

static const ulna_feeder feeder = {find_option, refuse_unread_options, name_function};

static ulna_status load_constant(tfl_translation *t, int index, const tfl_tensor_view *view,
                                 ulna_error *error) {
    ulna_tensor_desc desc;
    ULNA_TRY(tfl_describe(view, &t->arena, &desc, error));
    if (!tfl_is_constant(view))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "the elements of tensor '%s' cannot be read: it is sparse, or too short",
                         desc.name);
    return tfl_add_constant(t->graph, view, desc, &t->values[index], error);
}

static ulna_status gather_inputs(tfl_translation *t, tfl_list list, ulna_source_op *op,
                                 ulna_error *error) {
    int32_t *variables = ULNA_NEW(&t->arena, int32_t, list.count);
    op->inputs = ULNA_NEW(&t->arena, ulna_tensor *, list.count);
    op->updates = ULNA_NEW(&t->arena, ulna_tensor *, list.count);
    op->variables = variables;
    op->input_count = list.count;
    if (!variables || !op->inputs || !op->updates)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < list.count; i++) {
        int index = list.items[i];
        variables[i] = ULNA_NO_VARIABLE;
        if (index == TFL_NO_TENSOR)
            continue;
        tfl_tensor_view view = t->host->tensor(t->host->context, index);
        if (!t->values[index])
            ULNA_TRY(load_constant(t, index, &view, error));
        op->inputs[i] = t->values[index];
        if (view.is_variable)
            variables[i] = index;
    }
    return ULNA_OK;
}

static ulna_status describe_all(tfl_translation *t, tfl_list list, const ulna_tensor_desc **result,
                                ulna_error *error) {
    ulna_tensor_desc *descs = ULNA_NEW(&t->arena, ulna_tensor_desc, list.count);
    if (!descs)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i] == TFL_NO_TENSOR)
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "one of its results is left out");
        tfl_tensor_view view = t->host->tensor(t->host->context, list.items[i]);
        ULNA_TRY(tfl_describe(&view, &t->arena, &descs[i], error));
        if (view.is_variable)
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "its result '%s' is a variable tensor",
                             descs[i].name);
    }
    *result = descs;
    return ULNA_OK;
}

ulna_status tfl_translate(tfl_translation *t, const tfl_node_view *node, ulna_error *error) {
    ulna_builder b = {t->graph, error, .name = tfl_operator_name(node)};
    delegated_op s = {
        .op = {ulna_find_lowering(b.name, node->code == TFL_CUSTOM), &b, &t->arena,
               .outputs = ULNA_NEW(&t->arena, ulna_tensor *, node->outputs.count),
               .output_count = node->outputs.count, .intermediate_count = node->intermediates.count,
               .feeder = &feeder, .custom_options = node->custom_options,
               .custom_options_size = (size_t)node->custom_options_size},
        .node = node,
        .release = t->host->release,
    };
    ulna_source_op *op = &s.op;
    if (!op->outputs)
        return ulna_out_of_memory(error);
    if (!op->lowering)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "the delegate lacks this operator");
    ULNA_TRY(describe_all(t, node->outputs, &op->output_descs, error));
    ULNA_TRY(describe_all(t, node->intermediates, &op->intermediates, error));
    ULNA_TRY(gather_inputs(t, node->inputs, op, error));
    if (op->output_count > 0)
        b.name = op->output_descs[0].name;
    ULNA_TRY(ulna_lower_op(op));

    for (size_t i = 0; i < op->output_count; i++)
        if (!op->outputs[i])
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "Ulna does not make its output %zu", i);
    for (size_t i = 0; i < op->output_count; i++)
        t->values[node->outputs.items[i]] = op->outputs[i];
    for (size_t i = 0; i < op->input_count; i++)
        if (op->updates[i])
            t->values[node->inputs.items[i]] = op->updates[i];
    return ULNA_OK;
}
