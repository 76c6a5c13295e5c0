/* Resource variables. A handle never reaches the graph: it is resolved as the file is read. */
#include <string.h>

#include <ulna/state.h>

#include "formats/tflite/reader.h"

ulna_tflite_state *ulna_tflite_find_state(ulna_tflite_file *file, const char *name) {
    ulna_tflite_state *state = ulna_name_map_get(&file->states, name, strlen(name));
    if (state || !(state = ulna_tflite_allocate(file, 1, sizeof *state)))
        return state;
    *state = (ulna_tflite_state){name, .variable = ULNA_NO_VARIABLE};
    if (ulna_name_map_set(&file->states, &file->arena, name, strlen(name), state))
        return state;
    (void)ulna_out_of_memory(file->error);
    return NULL;
}

static ulna_status text_option(const ulna_tflite_operator *self, const char *name,
                               const char **text) {
    ulna_source_option option = ulna_tflite_read_option(&self->op, name);
    return ulna_tflite_text(self->scope->file,
                            (ulna_fb_vector){.data = option.data, .count = option.count}, text);
}

static ulna_status find_resource(const ulna_tflite_operator *self, ulna_tflite_state **state) {
    ulna_tflite_file *file = self->scope->file;
    const char *container;
    const char *shared_name;
    ULNA_TRY(text_option(self, "container", &container));
    ULNA_TRY(text_option(self, "shared_name", &shared_name));
    const char *name = ulna_arena_format(&file->arena, "%s:%s", container, shared_name);
    if (!name)
        return ulna_out_of_memory(file->error);
    *state = ulna_tflite_find_state(file, name);
    if (!*state)
        return file->error->status;
    (*state)->is_resource = true;
    return ULNA_OK;
}

static void lower_var_handle(ulna_source_op *op) {
    /* find_resource() reads these. */
    ULNA_DISMISS_OPTIONS(op, "container", "shared_name");
    ulna_tflite_operator *self = (ulna_tflite_operator *)op;
    op->b->status = find_resource(self, &self->result_states[0]);
}

/* Finds the variable whose handle is the first input. On first use it is made with the type and
 * quantization of `like`. */
static const ulna_tensor *variable_for(ulna_source_op *op, ulna_tensor_desc like,
                                       ulna_variable_attrs *attrs) {
    ulna_builder *b = op->b;
    ulna_tflite_state *state =
        op->input_count ? ((ulna_tflite_operator *)op)->arguments[0].state : NULL;
    if (!state || !state->is_resource)
        return ulna_build_fail(b, ULNA_ERROR_INVALID, "its first input is not a variable's handle");
    if (state->variable == ULNA_NO_VARIABLE) {
        like.name = state->name + (state->name[0] == ':');
        like.shape = state->has_shape ? state->shape : (ulna_shape){.rank = ULNA_UNKNOWN};
        like.data = NULL;
        b->status = ulna_graph_add_variable(b->graph, &like, &state->variable, b->error);
        if (b->status == ULNA_OK)
            b->graph->module->variables[state->variable]->variable_kind = ULNA_VARIABLE_LASTING;
    }
    attrs->variable = state->variable;
    return b->status == ULNA_OK ? b->graph->module->variables[state->variable] : NULL;
}

static void lower_read_variable(ulna_source_op *op) {
    ulna_variable_attrs attrs = {0};
    variable_for(op, op->output_descs[0], &attrs);
    ulna_lowering_set_moved_output(op, 0, read_variable(op->b, attrs.variable));
}

static void lower_assign_variable(ulna_source_op *op) {
    ulna_variable_attrs attrs = {0};
    ulna_tensor *value = ulna_lowering_input(op, 1);
    if (!value) {
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "input 1 is missing");
        return;
    }
    const ulna_tensor *variable = variable_for(op, ulna_tensor_describe(value), &attrs);
    if (!variable)
        return;
    value = ulna_lowering_relabel(op, value, value->type, &variable->quant);
    assign_variable(op->b, attrs.variable, value);
}

/* clang-format off */
const ulna_lowering ulna_tflite_variable_lowerings[] = {
    ULNA_LOWERING(ASSIGN_VARIABLE, 0, 0, lower_assign_variable, 0),
    ULNA_LOWERING(READ_VARIABLE, 0, 1, lower_read_variable, 0),
    ULNA_LOWERING(VAR_HANDLE, 0, 1, lower_var_handle, 0),
    {0},
};
/* clang-format on */

/* Finding the variables' shapes */

static ulna_status note_shape(ulna_tflite_scope *scope, ulna_fb_vector inputs, ulna_fb_vector list,
                              size_t position) {
    size_t handle;
    size_t value;
    ULNA_TRY(ulna_tflite_index(scope, inputs, 0, &handle));
    ULNA_TRY(ulna_tflite_index(scope, list, position, &value));
    ulna_tflite_state *state = scope->slots[handle].state;
    ulna_shape claim = ulna_tflite_claimed_shape(scope, value);
    if (state) {
        state->shape = state->has_shape ? ulna_shape_common(&state->shape, &claim) : claim;
        state->has_shape = true;
    }
    return ULNA_OK;
}

static ulna_status survey_operator(ulna_tflite_scope *scope, ulna_fb_table table) {
    const ulna_tflite_opcode *opcode = ulna_tflite_opcode_of(scope->file, table);
    if (!opcode || !opcode->lowering)
        return ULNA_OK;
    ulna_fb_vector inputs = ulna_fb_scalars(table, OPERATOR_INPUTS, 4);
    ulna_fb_vector outputs = ulna_fb_scalars(table, OPERATOR_OUTPUTS, 4);
    if (opcode->lowering->lower == lower_read_variable && inputs.count >= 1 && outputs.count >= 1)
        return note_shape(scope, inputs, outputs, 0);
    if (opcode->lowering->lower == lower_assign_variable && inputs.count >= 2)
        return note_shape(scope, inputs, inputs, 1);
    if (opcode->lowering->lower != lower_var_handle || outputs.count == 0)
        return ULNA_OK;
    size_t handle;
    ULNA_TRY(ulna_tflite_index(scope, outputs, 0, &handle));
    return find_resource(&(ulna_tflite_operator){.scope = scope, .table = table},
                         &scope->slots[handle].state);
}

ulna_status ulna_tflite_survey_resources(ulna_tflite_file *file) {
    for (size_t i = 0; i < file->subgraphs.count; i++) {
        ulna_tflite_scope scope;
        ULNA_TRY(ulna_tflite_open_scope(file, (int64_t)i, NULL, &scope));
        for (size_t j = 0; j < scope.operators.count; j++)
            ULNA_TRY(survey_operator(&scope, ulna_fb_child_at(scope.operators, j)));
    }
    return ULNA_OK;
}
