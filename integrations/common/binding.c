#include "common/binding.h"

#include "base/status.h"

static ulna_status bind_port(ulna_session *session, bool is_input, size_t index,
                             ulna_client_binding *binding, const void *data, size_t size,
                             ulna_error *error) {
    if (size == 0)
        data = NULL;
    if (binding->data == data && (binding->size == size || !data))
        return ULNA_OK;
    ulna_buffer *buffer = NULL;
    ulna_buffer_desc desc = {.size = sizeof desc, .bytes = size};
    ulna_external memory = {sizeof memory, .pointer = (void *)data, .is_read_only = is_input};
    if (data)
        ULNA_TRY(ulna_buffer_import(&desc, &memory, &buffer, error));
    ulna_status status = is_input ? ulna_session_bind_input(session, index, buffer, 0, error)
                                  : ulna_session_bind_output(session, index, buffer, 0, error);
    ulna_buffer_release(buffer);
    if (status == ULNA_OK)
        *binding = (ulna_client_binding){data, size};
    return status;
}

ulna_status ulna_bind_client_input(ulna_session *session, size_t index,
                                   ulna_client_binding *binding, const ulna_shape *shape,
                                   const void *data, size_t size, ulna_error *error) {
    /* In this order, the session never allocates for an input that is bound. */
    ULNA_TRY(bind_port(session, true, index, binding, data, size, error));
    return ulna_session_resize_input(session, index, shape, error);
}

ulna_status ulna_bind_client_output(ulna_session *session, size_t index,
                                    ulna_client_binding *binding, void *data, size_t size,
                                    ulna_error *error) {
    return bind_port(session, false, index, binding, data, size, error);
}
