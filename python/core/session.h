/* What a session's capsule holds. */
#ifndef ULNA_PYTHON_SESSION_H
#define ULNA_PYTHON_SESSION_H

#include "lock.h"

typedef struct array_session {
    ulna_session *session;
    object_lock lock; /* for any use of the session but to cancel its run */
    /* What it takes to create another like it. These never change. */
    PyObject *model, *cores;
    size_t threads;
    uint64_t timeout_ns, seed;
    bool has_lost_state; /* a fork caught it in use, and it has not been reset since */

    ulna_runtime *runtime;
    /* An empty buffer, which is bound between runs in place of the arrays. Unbinding them would
     * make the session plan its memory again. */
    ulna_buffer *placeholder;
    PyObject *entered;    /* the set of the signatures whose outputs have been bound to that */
    PyObject *make_array; /* (shape, type's name) -> array */
    PyObject *coerce;     /* (object, type's name, input's name) -> array that the input takes */
    PyObject *type_names; /* by ulna_type: the name of the NumPy type that holds it */
} array_session;

/* For "O&" in PyArg_ParseTuple(). */
int to_session(PyObject *capsule, void *session);
/* A new session with the same model and options, for the caller to release. */
ulna_session *create_alike(const array_session *self);

#endif
