#include "tflite/invoke.h"

#include <stdlib.h>
#include <string.h>

#include "graph/shape.h"
#include "tflite/compile.h"

static ulna_status resize(tfl_partition *p, int tensor, const ulna_shape *shape,
                          ulna_error *error) {
    tfl_ints *dims = malloc(sizeof *dims + (size_t)shape->rank * sizeof(int));
    if (!dims)
        return ulna_out_of_memory(error);
    bool is_in_range = true;
    dims->size = shape->rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        dims->data[axis] = (int)shape->dims[axis];
        is_in_range &= dims->data[axis] == shape->dims[axis];
    }
    if (!is_in_range)
        free(dims);
    else if (p->host.resize(p->host.context, tensor, dims) == TFL_OK)
        return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_LIMIT, "TFLite cannot give tensor %d the shape %s", tensor,
                     ulna_shape_text(shape).text);
}

static ulna_status size_output(tfl_partition *p, size_t index, ulna_error *error) {
    tfl_port *output = &p->outputs[index];
    const ulna_value *value = ulna_session_output(p->session, index);
    tfl_tensor_view view = tfl_tensor_at(p, output->tensor);
    if (view.is_variable)
        return ULNA_OK;
    const ulna_shape *shape = p->depends_on_data ? &output->declared : &value->shape;
    output->is_sized_late = !ulna_shape_is_known(shape);
    if (!output->is_sized_late)
        return resize(p, output->tensor, shape, error);
    if (!p->host.make_dynamic)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "the shape of '%s' depends on data, which this TFLite forbids a delegate",
                         value->name);
    if (view.allocation != TFL_DYNAMIC)
        p->host.make_dynamic(p->host.context, output->tensor);
    return ULNA_OK;
}

static ulna_status prepare(tfl_partition *p, ulna_error *error) {
    ULNA_TRY(tfl_compile(p, error));
    /* TFLite has yet to place the tensors, and may have freed the memory that is bound. */
    for (size_t i = 0; i < p->input_count; i++) {
        tfl_tensor_view view = tfl_tensor_at(p, p->inputs[i].tensor);
        ULNA_TRY(ulna_bind_client_input(p->session, i, &p->inputs[i].binding, &view.shape, NULL, 0,
                                        error));
    }
    for (size_t i = 0; i < p->output_count; i++)
        ULNA_TRY(ulna_bind_client_output(p->session, i, &p->outputs[i].binding, NULL, 0, error));
    if (!p->depends_on_data)
        ULNA_TRY(ulna_session_prepare(p->session, error));
    for (size_t i = 0; i < p->output_count; i++)
        ULNA_TRY(size_output(p, i, error));
    return ULNA_OK;
}

static ulna_status deliver_late(tfl_partition *p, size_t index, ulna_error *error) {
    int tensor = p->outputs[index].tensor;
    const ulna_value *value = ulna_session_output(p->session, index);
    ULNA_TRY(resize(p, tensor, &value->shape, error));
    void *data = tfl_tensor_at(p, tensor).data;
    if (value->size > 0 && !data)
        return ulna_out_of_memory(error);
    if (value->size > 0)
        memcpy(data, value->data, value->size);
    return ULNA_OK;
}

static ulna_status find_memory(const tfl_partition *p, const tfl_port *port, tfl_tensor_view *view,
                               ulna_error *error) {
    *view = tfl_tensor_at(p, port->tensor);
    if (!view->data && view->bytes > 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "tensor %d has no memory", port->tensor);
    return ULNA_OK;
}

static ulna_status invoke(tfl_partition *p, ulna_error *error) {
    tfl_tensor_view view;
    if (!p->session)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the partition was not prepared");
    for (size_t i = 0; i < p->input_count; i++) {
        ULNA_TRY(find_memory(p, &p->inputs[i], &view, error));
        ULNA_TRY(ulna_bind_client_input(p->session, i, &p->inputs[i].binding, &view.shape,
                                        view.data, view.bytes, error));
    }
    for (size_t i = 0; i < p->output_count; i++) {
        if (p->outputs[i].is_sized_late)
            continue;
        ULNA_TRY(find_memory(p, &p->outputs[i], &view, error));
        ULNA_TRY(ulna_bind_client_output(p->session, i, &p->outputs[i].binding, view.data,
                                         view.bytes, error));
    }
    ULNA_TRY(ulna_session_run(p->session, error));
    for (size_t i = 0; i < p->output_count; i++) {
        const char *why = ulna_session_why_output_copied(p->session, i);
        if (p->outputs[i].is_sized_late) {
            ULNA_TRY(deliver_late(p, i, error));
            why = "its shape depends on data";
        }
        if (why)
            tfl_log(p->settings, ULNA_LOG_DEBUG, "copied tensor %d: %s", p->outputs[i].tensor, why);
    }
    return ULNA_OK;
}

tfl_status tfl_prepare(tfl_partition *p) {
    ulna_error error;
    return p ? tfl_report(&p->host, prepare(p, &error), &error) : TFL_ERROR;
}

tfl_status tfl_invoke(tfl_partition *p) {
    ulna_error error;
    return p ? tfl_report(&p->host, invoke(p, &error), &error) : TFL_ERROR;
}
