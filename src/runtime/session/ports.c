/* A session's inputs and outputs, as its user finds, sizes and fills them. */
#include <string.h>

#include "runtime/session.h"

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

ulna_status ulna_allocate_input(ulna_session *session, ulna_session_port *input,
                                const ulna_shape *shape) {
    ulna_status status =
        ulna_allocate_value(session, &input->memory, ULNA_FOR_INPUTS, &input->value, shape);
    if (status == ULNA_OK)
        memset(input->value.data, 0, input->value.size);
    else
        ulna_error_prefix(&session->error, "input '%s'", input->value.name);
    return status;
}

ulna_status ulna_init_entry(ulna_session *session, size_t graph_index) {
    if (session->entries[graph_index].frame)
        return ULNA_OK;
    ulna_frame *frame = &session->frames[graph_index];
    const ulna_graph *graph = frame->program->graph;
    size_t inputs = graph->input_count, count = inputs + graph->output_count;
    ulna_session_port *ports = ULNA_NEW(&session->arena, ulna_session_port, count);
    int64_t *by_address = ULNA_NEW(&session->arena, int64_t, count);
    if (!ports || !by_address)
        return ulna_out_of_memory(&session->error);
    for (size_t i = 0; i < count; i++) {
        const ulna_port *port = i < inputs ? &graph->inputs[i] : &graph->outputs[i - inputs];
        ports[i].value = ulna_tensor_value(port->tensor);
        ports[i].value.name = port->name;
        ports[i].slot = &frame->program->slots[port->tensor->id];
        ports[i].is_input = i < inputs;
        if (i < inputs) {
            ulna_shape shape = first_shape(port);
            ULNA_TRY(ulna_allocate_input(session, &ports[i], &shape));
        }
    }
    session->entries[graph_index] = (ulna_entry){
        .frame = frame,
        .inputs = ports,
        .outputs = ports + inputs,
        .input_count = inputs,
        .output_count = graph->output_count,
        .by_address = by_address,
    };
    return ULNA_OK;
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
    ULNA_TRY(ulna_require_session(session, error));
    const ulna_graph *graph = ulna_session_graph(session);
    const ulna_signature *signature =
        session->signature ? session->signature : &(ulna_signature){0};
    port_list list = {"input", graph->inputs, graph->input_count, signature->input_names,
                      signature->input_count};
    return find_port(list, name, index, error);
}

ulna_status ulna_session_find_output(const ulna_session *session, const char *name, size_t *index,
                                     ulna_error *error) {
    ULNA_TRY(ulna_require_session(session, error));
    const ulna_graph *graph = ulna_session_graph(session);
    const ulna_signature *signature =
        session->signature ? session->signature : &(ulna_signature){0};
    port_list list = {"output", graph->outputs, graph->output_count, signature->output_names,
                      signature->output_count};
    return find_port(list, name, index, error);
}

const ulna_value *ulna_session_input(const ulna_session *session, size_t index) {
    const ulna_entry *entry = session->selected;
    return index < entry->input_count ? &entry->inputs[index].value : NULL;
}

const ulna_value *ulna_session_output(const ulna_session *session, size_t index) {
    const ulna_entry *entry = session->selected;
    return index < entry->output_count ? &entry->outputs[index].value : NULL;
}

const ulna_shape *ulna_session_declared_shape(const ulna_session *session, size_t index) {
    const ulna_entry *entry = session->selected;
    return index < entry->input_count ? &entry->inputs[index].slot->tensor->shape : NULL;
}

const ulna_graph *ulna_session_graph(const ulna_session *session) {
    return session->selected->frame->program->graph;
}

const char *ulna_session_input_alias(const ulna_session *session, size_t index) {
    const ulna_signature *signature = session->signature;
    return signature && index < signature->input_count ? signature->input_names[index] : NULL;
}

const char *ulna_session_output_alias(const ulna_session *session, size_t index) {
    const ulna_signature *signature = session->signature;
    return signature && index < signature->output_count ? signature->output_names[index] : NULL;
}

ulna_status ulna_find_port(ulna_session *session, bool is_input, size_t index,
                           ulna_session_port **port, ulna_error *error) {
    ULNA_TRY(ulna_require_session(session, error));
    const ulna_entry *entry = session->selected;
    size_t count = is_input ? entry->input_count : entry->output_count;
    if (index >= count)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "there is no %s %zu: the model has %zu",
                         is_input ? "input" : "output", index, count);
    *port = is_input ? &entry->inputs[index] : &entry->outputs[index];
    return ULNA_OK;
}

ulna_status ulna_check_input_shape(const ulna_session_port *input, const ulna_shape *shape,
                                   ulna_error *error) {
    const ulna_shape *declared = &input->slot->tensor->shape;
    if (!ulna_shape_compatible(shape, declared))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "input '%s' has shape %s, so it cannot take %s", input->value.name,
                         ulna_shape_text(declared).text, ulna_shape_text(shape).text);
    return ulna_quant_check_shape(&input->value.quant, shape, error);
}

ulna_status ulna_session_resize_input(ulna_session *session, size_t index, const ulna_shape *shape,
                                      ulna_error *error) {
    ulna_session_port *input;
    ULNA_TRY(ulna_find_port(session, true, index, &input, error));
    if (!shape)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the shape is NULL");
    ULNA_TRY(ulna_shape_check(shape, error));
    ulna_value *value = &input->value;
    /* Programs for ONNX Runtime give a scalar as a vector of one element. */
    if (ulna_shape_equal(shape, &value->shape) ||
        (input->slot->tensor->shape.rank == 0 && ulna_shape_equal(shape, &(ulna_shape){1, {1}})))
        return ULNA_OK;
    ULNA_TRY(ulna_check_input_shape(input, shape, error));
    if (!input->buffer)
        return ulna_session_report(session, ulna_allocate_input(session, input, shape), error);
    ULNA_TRY(ulna_checked_size(session->model->runtime, value->type, shape, &value->size, error));
    value->shape = *shape;
    return ULNA_OK;
}

ulna_status ulna_session_set_input(ulna_session *session, size_t index, const void *data,
                                   size_t size, ulna_error *error) {
    ulna_session_port *input;
    ULNA_TRY(ulna_find_port(session, true, index, &input, error));
    const ulna_value *value = &input->value;
    if (input->buffer)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "input '%s' is bound to a buffer; write to that, or bind NULL",
                         value->name);
    if (size != value->size || (!data && size > 0))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "input '%s' is %s%s and takes %zu bytes, but was given %zu", value->name,
                         ulna_type_name(value->type), ulna_shape_text(&value->shape).text,
                         value->size, data ? size : 0);
    if (size > 0)
        memmove(value->data, data, size);
    return ULNA_OK;
}
