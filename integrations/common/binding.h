/* A client's memory, bound to one input or output of a session. */
#ifndef ULNA_INTEGRATIONS_COMMON_BINDING_H
#define ULNA_INTEGRATIONS_COMMON_BINDING_H

#include <ulna/memory.h>

/* It records what is bound now, so that binding the same memory again costs nothing. It starts
 * zeroed. */
typedef struct ulna_client_binding {
    const void *data;
    size_t size;
} ulna_client_binding;

ulna_status ulna_bind_client_input(ulna_session *session, size_t index,
                                   ulna_client_binding *binding, const ulna_shape *shape,
                                   const void *data, size_t size, ulna_error *error);
/* With no `data`, the output returns to the session's own memory. */
ulna_status ulna_bind_client_output(ulna_session *session, size_t index,
                                    ulna_client_binding *binding, void *data, size_t size,
                                    ulna_error *error);

#endif
