#include "common/loan.h"

#include "base/status.h"

static ulna_status lend(ulna_session *session, bool is_input, size_t index, ulna_loan *loan,
                        const void *data, size_t size, ulna_error *error) {
    if (size == 0)
        data = NULL;
    if (loan->data == data && (loan->size == size || !data))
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
        *loan = (ulna_loan){data, size};
    return status;
}

ulna_status ulna_lend_input(ulna_session *session, size_t index, ulna_loan *loan,
                            const ulna_shape *shape, const void *data, size_t size,
                            ulna_error *error) {
    /* In this order, the session never allocates for an input that is bound. */
    ULNA_TRY(lend(session, true, index, loan, data, size, error));
    return ulna_session_resize_input(session, index, shape, error);
}

ulna_status ulna_lend_output(ulna_session *session, size_t index, ulna_loan *loan, void *data,
                             size_t size, ulna_error *error) {
    return lend(session, false, index, loan, data, size, error);
}
