/* Feeding a subgraph's operators to their lowerings. */
#include <inttypes.h>
#include <string.h>

#include "formats/tflite/reader.h"

enum {
    OMITTED = -1
};

ulna_status ulna_tflite_open_scope(ulna_tflite_file *file, int64_t index, ulna_graph *graph,
                                   ulna_tflite_scope *scope) {
    if ((uint64_t)index >= file->subgraphs.count)
        return ulna_tflite_corrupt(file, "it has no subgraph %" PRId64, index);
    ulna_fb_table table = ulna_fb_child_at(file->subgraphs, (size_t)index);
    *scope = (ulna_tflite_scope){
        .file = file,
        .graph = graph,
        .index = (size_t)index,
        .tensors = ulna_fb_children(table, SUBGRAPH_TENSORS),
        .inputs = ulna_fb_scalars(table, SUBGRAPH_INPUTS, 4),
        .outputs = ulna_fb_scalars(table, SUBGRAPH_OUTPUTS, 4),
        .operators = ulna_fb_children(table, SUBGRAPH_OPERATORS),
    };
    uint64_t entries =
        (uint64_t)scope->inputs.count + scope->outputs.count + scope->operators.count;
    ULNA_TRY(ulna_expansion_spend(&file->budget, (entries + 1) * sizeof(ulna_node), file->error));
    scope->slots = ulna_tflite_allocate(file, scope->tensors.count, sizeof *scope->slots);
    return scope->slots ? ULNA_OK : file->error->status;
}

ulna_status ulna_tflite_index(const ulna_tflite_scope *scope, ulna_fb_vector list, size_t position,
                              size_t *index) {
    int64_t given = ulna_fb_signed_at(list, position);
    if ((uint64_t)given >= scope->tensors.count)
        return ulna_tflite_corrupt(scope->file, "subgraph %zu has no tensor %" PRId64, scope->index,
                                   given);
    *index = (size_t)given;
    return ULNA_OK;
}

ulna_tflite_opcode *ulna_tflite_opcode_of(const ulna_tflite_file *file, ulna_fb_table operator) {
    uint64_t index = ulna_fb_unsigned(operator, OPERATOR_CODE, 4);
    return index < file->opcode_count ? &file->opcodes[index] : NULL;
}

/* Gives the present value of an entry of a list of tensors, and loads it on first use. */
static ulna_status fetch(ulna_tflite_scope *scope, ulna_fb_vector list, size_t position,
                         ulna_tflite_slot *slot) {
    size_t index;
    ULNA_TRY(ulna_tflite_index(scope, list, position, &index));
    if (!scope->slots[index].tensor && !scope->slots[index].state)
        ULNA_TRY(ulna_tflite_load(scope, index));
    *slot = scope->slots[index];
    if (!slot->state || slot->state->is_resource)
        return ULNA_OK;
    int32_t variable = slot->state->variable;
    ulna_builder b = {scope->graph, scope->file->error,
                      .name = scope->graph->module->variables[variable]->name};
    slot->tensor = read_variable(&b, variable);
    return b.status;
}

ulna_status ulna_tflite_result(ulna_tflite_scope *scope, size_t position,
                               ulna_tflite_slot *result) {
    return fetch(scope, scope->outputs, position, result);
}

/* Operators */

static ulna_status gather_inputs(ulna_tflite_operator *self) {
    ulna_tflite_file *file = self->scope->file;
    ulna_fb_vector list = ulna_fb_scalars(self->table, OPERATOR_INPUTS, 4);
    int32_t *variables = ulna_tflite_allocate(file, list.count, sizeof *variables);
    ulna_shape *claims = ulna_tflite_allocate(file, list.count, sizeof *claims);
    self->arguments = ulna_tflite_allocate(file, list.count, sizeof *self->arguments);
    self->op.inputs = (ulna_tensor **)ulna_tflite_allocate(file, list.count, sizeof(ulna_tensor *));
    if (!variables || !claims || !self->arguments || !self->op.inputs)
        return file->error->status;
    for (size_t i = 0; i < list.count; i++) {
        ulna_tflite_slot *slot = &self->arguments[i];
        int64_t index = ulna_fb_signed_at(list, i);
        if (index != OMITTED) {
            ULNA_TRY(fetch(self->scope, list, i, slot));
            claims[i] = ulna_tflite_claimed_shape(self->scope, (size_t)index);
        }
        self->op.inputs[i] = slot->tensor;
        variables[i] = slot->state ? slot->state->variable : ULNA_NO_VARIABLE;
    }
    self->op.variables = variables;
    self->op.claimed_shapes = claims;
    self->op.input_count = list.count;
    return ULNA_OK;
}

static ulna_status describe_all(ulna_tflite_scope *scope, ulna_fb_vector list,
                                const ulna_tensor_desc **result) {
    ulna_tensor_desc *descs = ulna_tflite_allocate(scope->file, list.count, sizeof *descs);
    if (!descs)
        return scope->file->error->status;
    for (size_t i = 0; i < list.count; i++) {
        size_t index;
        ULNA_TRY(ulna_tflite_index(scope, list, i, &index));
        ULNA_TRY(ulna_tflite_describe(scope, index, &descs[i]));
    }
    *result = descs;
    return ULNA_OK;
}

/* `outputs` has been checked by describe_all(). */
static ulna_status store_outputs(ulna_tflite_operator *self, ulna_fb_vector outputs) {
    ulna_tflite_scope *scope = self->scope;
    for (size_t i = 0; i < outputs.count; i++) {
        size_t index = ulna_fb_unsigned_at(outputs, i);
        ulna_tflite_slot *slot = &scope->slots[index];
        if (!ulna_fb_unsigned(ulna_fb_child_at(scope->tensors, index), TENSOR_IS_VARIABLE, 1)) {
            *slot = (ulna_tflite_slot){self->op.outputs[i], self->result_states[i]};
            continue;
        }
        ULNA_TRY(ulna_tflite_load(scope, index));
        assign_variable(self->op.b, slot->state->variable, self->op.outputs[i]);
    }
    return self->op.b->status;
}

static ulna_status lower_operator(ulna_tflite_operator *self) {
    ulna_tflite_file *file = self->scope->file;
    ulna_source_op *op = &self->op;
    ulna_fb_vector outputs = ulna_fb_scalars(self->table, OPERATOR_OUTPUTS, 4);
    ulna_fb_vector intermediates = ulna_fb_scalars(self->table, OPERATOR_INTERMEDIATES, 4);
    ulna_fb_vector options =
        ulna_tflite_bytes(self->table, OPERATOR_CUSTOM_OPTIONS, OPERATOR_CUSTOM_OPTIONS_OFFSET);
    ULNA_TRY(describe_all(self->scope, outputs, &op->output_descs));
    if (outputs.count)
        op->b->name = op->output_descs[0].name;
    ULNA_TRY(describe_all(self->scope, intermediates, &op->intermediates));
    ULNA_TRY(gather_inputs(self));
    ULNA_TRY(ulna_expansion_spend(&file->budget, options.count, file->error));
    /* Each input may take a node, and each node a copy of the name. */
    ULNA_TRY(ulna_expansion_spend(&file->budget, (uint64_t)op->input_count * strlen(op->b->name),
                                  file->error));
    op->outputs = (ulna_tensor **)ulna_tflite_allocate(file, outputs.count, sizeof(ulna_tensor *));
    self->result_states = (ulna_tflite_state **)ulna_tflite_allocate(file, outputs.count,
                                                                     sizeof(ulna_tflite_state *));
    if (!op->outputs || !self->result_states)
        return file->error->status;
    op->output_count = outputs.count;
    op->intermediate_count = intermediates.count;
    op->custom_options = options.data;
    op->custom_options_size = options.count;
    ULNA_TRY(ulna_lower_op(op));
    return store_outputs(self, outputs);
}

static ulna_source_option find_option(const ulna_source_op *op, const char *name) {
    ulna_tflite_file *file = ((const ulna_tflite_operator *)op)->scope->file;
    ulna_source_option option = ulna_tflite_read_option(op, name);
    if (option.count > 1 && op->b->status == ULNA_OK)
        op->b->status = ulna_expansion_spend(
            &file->budget, ulna_type_bytes(option.type, (int64_t)option.count), file->error);
    return option;
}

static const ulna_feeder feeder = {find_option, ulna_tflite_refuse_unread_options,
                                   ulna_tflite_name_function};

static ulna_status run_operator(ulna_tflite_scope *scope, ulna_fb_table table) {
    ulna_tflite_file *file = scope->file;
    const ulna_tflite_opcode *opcode = ulna_tflite_opcode_of(file, table);
    if (!opcode)
        return ulna_tflite_corrupt(file, "an operator's code is not in its list");
    if (!opcode->lowering)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED, "Ulna lacks the operator %s",
                         opcode->name);
    ulna_builder b = {scope->graph, file->error, .name = opcode->name};
    ulna_tflite_operator self = {
        .op = {opcode->lowering, &b, &file->arena, .feeder = &feeder},
        .scope = scope,
        .table = table,
    };
    ulna_status status = lower_operator(&self);
    if (status != ULNA_OK)
        ulna_error_prefix(file->error, "node '%s' (%s)", b.name, opcode->name);
    return status;
}

ulna_status ulna_tflite_run_scope(ulna_tflite_scope *scope) {
    ulna_tflite_file *file = scope->file;
    if (file->depth > file->main->module->runtime->limits.nesting)
        return ulna_fail(file->error, ULNA_ERROR_LIMIT,
                         "subgraphs call themselves, or nest deeper than %zu", file->depth - 1);
    file->depth++;
    for (size_t i = 0; i < scope->operators.count; i++)
        ULNA_TRY(run_operator(scope, ulna_fb_child_at(scope->operators, i)));
    file->depth--;
    return ULNA_OK;
}

/* Entry points */

/* Only files that mark known ranks can tell a scalar from a tensor of any rank. */
static bool marks_ranks(const ulna_tflite_scope *scope) {
    for (size_t i = 0; i < scope->tensors.count; i++)
        if (ulna_fb_unsigned(ulna_fb_child_at(scope->tensors, i), TENSOR_HAS_RANK, 1))
            return true;
    return false;
}

static ulna_status import_entry_point(ulna_tflite_scope *scope) {
    ulna_tflite_file *file = scope->file;
    bool ranks_are_marked = marks_ranks(scope);
    size_t index;
    for (size_t i = 0; i < scope->inputs.count; i++) {
        ULNA_TRY(ulna_tflite_index(scope, scope->inputs, i, &index));
        ULNA_TRY(ulna_tflite_add_input(scope, index, ranks_are_marked));
    }
    ULNA_TRY(ulna_tflite_run_scope(scope));
    for (size_t i = 0; i < scope->outputs.count; i++) {
        ulna_tflite_slot result;
        ulna_tensor_desc desc;
        ULNA_TRY(ulna_tflite_index(scope, scope->outputs, i, &index));
        ULNA_TRY(ulna_tflite_result(scope, i, &result));
        ULNA_TRY(ulna_tflite_describe(scope, index, &desc));
        if (!result.tensor)
            return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                             "output '%s' is a resource, which a user cannot read", desc.name);
        ULNA_TRY(ulna_graph_add_output(scope->graph, result.tensor, desc.name, file->error));
    }
    return ULNA_OK;
}

ulna_status ulna_tflite_entry_point(ulna_tflite_file *file, int64_t index, ulna_graph **graph) {
    ulna_tflite_scope scope;
    ULNA_TRY(ulna_tflite_open_scope(file, index, file->main, &scope));
    if (!file->entry_points[index]) {
        int32_t graph_index;
        if (file->depth > 0 || index != 0)
            ULNA_TRY(ulna_graph_add_subgraph(file->main, &scope.graph, &graph_index, file->error));
        ULNA_TRY(import_entry_point(&scope));
        file->entry_points[index] = scope.graph;
    }
    *graph = file->entry_points[index];
    return ULNA_OK;
}
