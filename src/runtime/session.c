/* The public face of a session: its life, its inputs and outputs, and its runs. */
#include "runtime/session.h"

#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/workers.h"

/* Passes the session's error on to the caller. */
static ulna_status report(const ulna_session *session, ulna_status status, ulna_error *error) {
    if (status != ULNA_OK)
        ulna_error_set(error, status, "%s", session->error.message);
    return status;
}

static ulna_entry *selected_entry(const ulna_session *session) {
    return &session->entries[session->selected->index];
}

static ulna_shape first_shape(const ulna_port *port) {
    const ulna_shape *declared = &port->tensor->shape;
    bool has_hint = port->hint.rank != ULNA_UNKNOWN && ulna_shape_compatible(&port->hint, declared);
    ulna_shape shape = declared->rank != ULNA_UNKNOWN ? *declared
                       : has_hint                     ? port->hint
                                                      : (ulna_shape){0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == ULNA_UNKNOWN)
            shape.dims[axis] = has_hint && port->hint.dims[axis] >= 0 ? port->hint.dims[axis] : 1;
    return shape;
}

static ulna_status resize(ulna_session *session, ulna_held_value *input, const ulna_shape *shape) {
    ulna_status status =
        ulna_reserve_for(session, &input->memory, ULNA_FOR_INPUTS, &input->value, shape);
    if (status == ULNA_OK)
        memset(input->value.data, 0, input->value.size);
    else
        ulna_error_prefix(&session->error, "input '%s'", input->value.name);
    return status;
}

static ulna_status open_entry(ulna_session *session, const ulna_graph *graph) {
    if (session->entries[graph->index].inputs)
        return ULNA_OK;
    ulna_entry entry = {
        .inputs = ULNA_NEW(&session->arena, ulna_held_value, graph->input_count),
        .outputs = ULNA_NEW(&session->arena, ulna_value, graph->output_count),
    };
    if (!entry.inputs || !entry.outputs)
        return ulna_out_of_memory(&session->error);
    for (size_t i = 0; i < graph->input_count; i++) {
        entry.inputs[i].value = ulna_tensor_value(graph->inputs[i].tensor);
        entry.inputs[i].value.name = graph->inputs[i].name;
        ulna_shape shape = first_shape(&graph->inputs[i]);
        ULNA_TRY(resize(session, &entry.inputs[i], &shape));
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        entry.outputs[i] = ulna_tensor_value(graph->outputs[i].tensor);
        entry.outputs[i].name = graph->outputs[i].name;
    }
    session->entries[graph->index] = entry;
    return ULNA_OK;
}

static ulna_status select_entry(ulna_session *session, const char *name) {
    const ulna_module *module = session->model->graph->module;
    const ulna_signature *signature = NULL;
    for (size_t i = 0; i < module->signature_count && !signature; i++)
        if (name ? strcmp(module->signatures[i].name, name) == 0 : module->signatures[i].graph == 0)
            signature = &module->signatures[i];
    if (name && !signature) {
        ulna_error_set(&session->error, ULNA_ERROR_ARGUMENT, "the model has no signature '%s'",
                       name);
        for (size_t i = 0; i < module->signature_count; i++)
            ulna_error_append(&session->error, "%s '%s'", i ? "," : "; it has",
                              module->signatures[i].name);
        return ULNA_ERROR_ARGUMENT;
    }
    const ulna_graph *graph = module->graphs[signature ? signature->graph : 0];
    ULNA_TRY(open_entry(session, graph));
    session->selected = graph;
    session->signature = signature;
    return ULNA_OK;
}

static ulna_status set_up(ulna_session *session, const ulna_session_options *options) {
    const ulna_module *module = session->model->graph->module;
    session->workers = ulna_workers_create(options->threads);
    session->frames = ULNA_NEW(&session->arena, ulna_frame, module->graph_count);
    session->entries = ULNA_NEW(&session->arena, ulna_entry, module->graph_count);
    session->variables = ULNA_NEW(&session->arena, ulna_held_value, module->variable_count);
    if (!session->workers || !session->frames || !session->entries || !session->variables)
        return ulna_out_of_memory(&session->error);
    for (size_t i = 0; i < module->graph_count; i++)
        ULNA_TRY(ulna_frame_init(&session->frames[i], session, &session->model->programs[i]));
    ULNA_TRY(ulna_reset_variables(session));
    return select_entry(session, NULL);
}

ulna_status ulna_session_create(ulna_model *model, const ulna_session_options *options,
                                ulna_session **session, ulna_error *error) {
    if (!model || !session)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the model or the result is NULL");
    *session = NULL;
    ulna_session_options full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_session_options, &full, options, error));
    ulna_session *made = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    atomic_fetch_add(&model->references, 1);
    made->model = model;
    ulna_status status = report(made, set_up(made, &full), error);
    if (status == ULNA_OK)
        *session = made;
    else
        ulna_session_release(made);
    return status;
}

void ulna_session_release(ulna_session *session) {
    if (!session)
        return;
    ulna_workers_destroy(session->workers);
    ulna_release_reserves(session);
    ulna_model_release(session->model);
    ulna_arena_release(&session->arena);
    free(session);
}

static ulna_status require_session(const ulna_session *session, ulna_error *error) {
    return session ? ULNA_OK : ulna_fail(error, ULNA_ERROR_ARGUMENT, "the session is NULL");
}

ulna_status ulna_session_select_signature(ulna_session *session, const char *name,
                                          ulna_error *error) {
    ULNA_TRY(require_session(session, error));
    return report(session, select_entry(session, name), error);
}

size_t ulna_session_input_count(const ulna_session *session) {
    return session->selected->input_count;
}

size_t ulna_session_output_count(const ulna_session *session) {
    return session->selected->output_count;
}

typedef struct port_list {
    const char *kind;
    const ulna_port *ports;
    size_t count;
    const char *const *aliases;
    size_t alias_count;
} port_list;

static ulna_status find_port(port_list list, const char *name, size_t *index, ulna_error *error) {
    if (!name || !index)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the name or the result is NULL");
    for (*index = 0; *index < list.alias_count; ++*index)
        if (list.aliases[*index] && strcmp(list.aliases[*index], name) == 0)
            return ULNA_OK;
    for (*index = 0; *index < list.count; ++*index)
        if (strcmp(list.ports[*index].name, name) == 0)
            return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_ARGUMENT, "the model has no %s named '%s'", list.kind, name);
    for (size_t i = 0; i < list.count; i++)
        ulna_error_append(error, "%s '%s'", i ? "," : "; it has", list.ports[i].name);
    return ULNA_ERROR_ARGUMENT;
}

ulna_status ulna_session_find_input(const ulna_session *session, const char *name, size_t *index,
                                    ulna_error *error) {
    ULNA_TRY(require_session(session, error));
    const ulna_signature *signature =
        session->signature ? session->signature : &(ulna_signature){0};
    port_list list = {"input", session->selected->inputs, session->selected->input_count,
                      signature->input_names, signature->input_count};
    return find_port(list, name, index, error);
}

ulna_status ulna_session_find_output(const ulna_session *session, const char *name, size_t *index,
                                     ulna_error *error) {
    ULNA_TRY(require_session(session, error));
    const ulna_signature *signature =
        session->signature ? session->signature : &(ulna_signature){0};
    port_list list = {"output", session->selected->outputs, session->selected->output_count,
                      signature->output_names, signature->output_count};
    return find_port(list, name, index, error);
}

const ulna_value *ulna_session_input(const ulna_session *session, size_t index) {
    return index < session->selected->input_count ? &selected_entry(session)->inputs[index].value
                                                  : NULL;
}

const ulna_value *ulna_session_output(const ulna_session *session, size_t index) {
    return index < session->selected->output_count ? &selected_entry(session)->outputs[index]
                                                   : NULL;
}

const ulna_shape *ulna_session_declared_shape(const ulna_session *session, size_t index) {
    const ulna_tensor *input = ulna_graph_input(session->selected, index);
    return input ? &input->shape : NULL;
}

static ulna_status find_held_input(ulna_session *session, size_t index, ulna_held_value **input,
                                   ulna_error *error) {
    ULNA_TRY(require_session(session, error));
    if (index >= session->selected->input_count)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "there is no input %zu: the model has %zu",
                         index, session->selected->input_count);
    *input = &selected_entry(session)->inputs[index];
    return ULNA_OK;
}

ulna_status ulna_session_resize_input(ulna_session *session, size_t index, const ulna_shape *shape,
                                      ulna_error *error) {
    ulna_held_value *input;
    ULNA_TRY(find_held_input(session, index, &input, error));
    if (!shape)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the shape is NULL");
    ULNA_TRY(ulna_shape_check(shape, error));
    if (ulna_shape_equal(shape, &input->value.shape))
        return ULNA_OK;
    const ulna_shape *declared = ulna_session_declared_shape(session, index);
    if (!ulna_shape_compatible(shape, declared))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "input '%s' has shape %s, so it cannot take %s", input->value.name,
                         ulna_shape_text(declared).text, ulna_shape_text(shape).text);
    ULNA_TRY(ulna_quant_check_shape(&input->value.quant, shape, error));
    return report(session, resize(session, input, shape), error);
}

ulna_status ulna_session_set_input(ulna_session *session, size_t index, const void *data,
                                   size_t size, ulna_error *error) {
    ulna_held_value *input;
    ULNA_TRY(find_held_input(session, index, &input, error));
    const ulna_value *value = &input->value;
    if (size != value->size || (!data && size > 0))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "input '%s' is %s%s and takes %zu bytes, but was given %zu", value->name,
                         ulna_type_name(value->type), ulna_shape_text(&value->shape).text,
                         value->size, data ? size : 0);
    if (size > 0)
        memmove(value->data, data, size);
    return ULNA_OK;
}

static ulna_status prepare_first_segment(ulna_frame *frame) {
    return ulna_prepare_segment(frame, 0);
}

/* Calls `action` on the selected frame with the session's inputs, and publishes its outputs. */
static ulna_status enter(ulna_session *session, ulna_status (*action)(ulna_frame *),
                         ulna_error *error) {
    ULNA_TRY(require_session(session, error));
    const ulna_graph *graph = session->selected;
    ulna_frame *frame = &session->frames[graph->index];
    const ulna_entry *entry = selected_entry(session);
    for (size_t i = 0; i < graph->input_count; i++)
        ULNA_TRY(report(session, ulna_frame_bind_input(frame, i, &entry->inputs[i].value), error));
    session->loop_iterations = 0;
    session->error.message[0] = '\0';
    ulna_workers_check_fork(session->workers);

    ulna_float_mode callers_mode = ulna_float_mode_enter();
    ulna_status status = action(frame);
    ulna_float_mode_restore(callers_mode);

    for (size_t i = 0; i < graph->output_count; i++) {
        entry->outputs[i] = *ulna_frame_output(frame, i);
        entry->outputs[i].name = graph->outputs[i].name;
    }
    return report(session, status, error);
}

ulna_status ulna_session_prepare(ulna_session *session, ulna_error *error) {
    return enter(session, prepare_first_segment, error);
}

ulna_status ulna_session_run(ulna_session *session, ulna_error *error) {
    return enter(session, ulna_frame_run, error);
}

void ulna_session_reset(ulna_session *session) {
    /* It cannot fail: each variable has had room for its initial value from the start. */
    if (session)
        ulna_reset_variables(session);
}
