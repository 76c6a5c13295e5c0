#include "nnapi/translation.h"

#include "nnapi/operations/signature.h"

typedef struct translation {
    const ANeuralNetworksModel *model;
    ulna_graph *graph;
    ulna_error *error;
    ulna_arena arena;
} translation;

static ulna_status describe(translation *t, uint32_t index, ulna_tensor_desc *desc) {
    const char *name = ulna_arena_format(&t->arena, "operand %u", index);
    *desc = nn_describe(&t->model->operands[index].type, name);
    return name ? ULNA_OK : ulna_out_of_memory(t->error);
}

/* Makes an operand that no operation writes. `argument` may be NULL. */
static ulna_status add_source(translation *t, uint32_t index, const nn_argument *argument,
                              ulna_tensor **tensor) {
    const nn_operand *operand = &t->model->operands[index];
    if (operand->lifetime == NN_OMITTED || (argument && !argument->data))
        return ULNA_OK;
    ulna_tensor_desc desc;
    ULNA_TRY(describe(t, index, &desc));
    if (argument)
        desc.shape = argument->shape;
    desc.borrow_data = operand->lifetime == NN_CONSTANT;
    desc.data = argument && operand->is_option ? argument->data : operand->data;
    return desc.data ? ulna_graph_add_constant(t->graph, &desc, tensor, t->error)
                     : ulna_graph_add_input(t->graph, &desc, tensor, t->error);
}

/* NNAPI has no tensors of rank 0: such a result has one axis. */
static void settle_output(ulna_source_op *op, size_t index, const nn_type *declared) {
    ulna_tensor **y = &op->outputs[index];
    if (op->b->status == ULNA_OK && (*y)->shape.rank == 0 && nn_is_tensor(declared->code))
        *y = unsqueeze(op->b, *y, 0);
    if (op->b->status == ULNA_OK && !ulna_shape_compatible(&(*y)->shape, &declared->shape))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "output %zu is %s, but is declared as %s", index,
                        ulna_shape_text(&(*y)->shape).text, ulna_shape_text(&declared->shape).text);
}

static void run_lowering(ulna_source_op *op) {
    const nn_source_op *self = (const nn_source_op *)op;
    const nn_operation *operation = self->operation;
    for (size_t i = 0; i < operation->inputs.count; i++) {
        if (!self->operands[i] && !operation->slots[i].is_optional)
            ulna_build_fail(op->b, ULNA_ERROR_INVALID, "input %zu cannot be left out", i);
        if (!operation->slots[i].name)
            op->inputs[op->input_count++] = self->operands[i];
    }
    bool is_channels_first = ulna_option_bool(op, "nchw", false);
    if (is_channels_first)
        op->inputs[0] = to_channels_last(op->b, op->inputs[0], 4);
    if (op->b->status != ULNA_OK)
        return;
    op->first_tensor_id = op->b->graph->tensor_count;
    if (operation->row->adapt)
        operation->row->adapt(op);
    else
        nn_lower_shared(op);
    if (is_channels_first)
        op->outputs[0] = to_channels_first(op->b, op->outputs[0], 4, NULL);
}

/* `values` is by operand, and holds those that are not constants. */
static ulna_status lower(translation *t, const nn_operation *operation, ulna_tensor **values) {
    if (!operation->slots)
        return ulna_fail(t->error, ULNA_ERROR_UNSUPPORTED, "Ulna lacks this operation");
    nn_list inputs = operation->inputs;
    nn_list outputs = operation->outputs;
    ulna_builder b = {.graph = t->graph, .error = t->error};
    ulna_tensor_desc *descs = ULNA_NEW(&t->arena, ulna_tensor_desc, outputs.count);
    const ulna_lowering own = {operation->row->name, .lower = run_lowering};
    nn_source_op self = {
        .op = {&own, &b, &t->arena, &nn_feeder,
               ULNA_NEW(&t->arena, ulna_tensor *, inputs.count + 1), .output_descs = descs,
               .outputs = ULNA_NEW(&t->arena, ulna_tensor *, outputs.count),
               .output_count = outputs.count},
        .operation = operation,
        .operands = ULNA_NEW(&t->arena, ulna_tensor *, inputs.count),
    };
    if (!descs || !self.op.inputs || !self.op.outputs || !self.operands)
        return ulna_out_of_memory(t->error);
    for (size_t i = 0; i < inputs.count; i++) {
        uint32_t index = inputs.items[i];
        if (!values[index] && t->model->operands[index].lifetime == NN_CONSTANT)
            ULNA_TRY(add_source(t, index, NULL, &values[index]));
        self.operands[i] = values[index];
    }
    for (size_t i = 0; i < outputs.count; i++)
        ULNA_TRY(describe(t, outputs.items[i], &descs[i]));
    b.name = descs[0].name;
    ULNA_TRY(ulna_lower_op(&self.op));
    for (size_t i = 0; i < outputs.count; i++) {
        settle_output(&self.op, i, &nn_operand_at(t->model, outputs, i)->type);
        values[outputs.items[i]] = self.op.outputs[i];
    }
    return b.status;
}

static ulna_status name_failure(translation *t, size_t index, ulna_status status) {
    if (status != ULNA_OK)
        ulna_error_prefix(t->error, "operation %zu (%s)", index,
                          t->model->operations[index].row->name);
    return status;
}

static ulna_status build(translation *t, const nn_argument *inputs) {
    const ANeuralNetworksModel *model = t->model;
    ulna_tensor **values = ULNA_NEW(&t->arena, ulna_tensor *, model->operand_count);
    if (!values)
        return ulna_out_of_memory(t->error);
    for (size_t i = 0; i < model->inputs.count; i++) {
        uint32_t index = model->inputs.items[i];
        ULNA_TRY(add_source(t, index, inputs ? &inputs[i] : NULL, &values[index]));
    }
    for (size_t i = 0; i < model->operation_count; i++) {
        size_t index = model->order[i];
        ULNA_TRY(name_failure(t, index, lower(t, &model->operations[index], values)));
    }
    for (size_t i = 0; i < model->outputs.count; i++)
        ULNA_TRY(ulna_graph_add_output(t->graph, values[model->outputs.items[i]], NULL, t->error));
    return ULNA_OK;
}

ulna_status nn_translate(const ANeuralNetworksModel *model, const nn_argument *inputs,
                         ulna_runtime *runtime, ulna_graph **graph, ulna_error *error) {
    ULNA_TRY(ulna_graph_create(runtime, graph, error));
    translation t = {model, *graph, .error = error};
    ulna_status status = build(&t, inputs);
    ulna_arena_release(&t.arena);
    if (status != ULNA_OK)
        ulna_graph_release(*graph);
    return status;
}

/* Does the operation need a shape or an option that only an execution will give? */
static bool must_wait(const ANeuralNetworksModel *model, const nn_operation *operation) {
    for (size_t i = 0; operation->slots && i < operation->inputs.count; i++) {
        const nn_operand *operand = nn_operand_at(model, operation->inputs, i);
        if ((operand->lifetime == NN_INPUT && operand->is_option) ||
            (operand->lifetime != NN_OMITTED && !ulna_shape_is_known(&operand->type.shape)))
            return true;
    }
    return false;
}

static ulna_status build_alone(translation *t, const nn_operation *operation) {
    ulna_tensor **values = ULNA_NEW(&t->arena, ulna_tensor *, t->model->operand_count);
    if (!values)
        return ulna_out_of_memory(t->error);
    for (size_t i = 0; operation->slots && i < operation->inputs.count; i++)
        ULNA_TRY(
            add_source(t, operation->inputs.items[i], NULL, &values[operation->inputs.items[i]]));
    return lower(t, operation, values);
}

ulna_status nn_try_operation(const ANeuralNetworksModel *model, size_t index, ulna_runtime *runtime,
                             ulna_error *error) {
    if (must_wait(model, &model->operations[index]))
        return ULNA_OK;
    translation t = {model, .error = error};
    ULNA_TRY(ulna_graph_create(runtime, &t.graph, error));
    ulna_status status = name_failure(&t, index, build_alone(&t, &model->operations[index]));
    ulna_graph_release(t.graph);
    ulna_arena_release(&t.arena);
    return status;
}
