/* Running a session on Python's arrays. */
#ifndef ULNA_PYTHON_RUN_H
#define ULNA_PYTHON_RUN_H

#include "turns.h"

typedef struct array_session {
    ulna_session *session;
    turns turns; /* for any use of the session but to cancel its run */
    /* What it takes to replace the session, should a fork catch it in use. */
    PyObject *model, *cores;
    size_t threads;
    uint64_t timeout_ns, seed;
    bool has_lost_state; /* by such a fork, and has not been reset since */

    ulna_runtime *runtime;
    /* Empty, and bound between runs in place of the arrays, since unbinding would cost a plan. */
    ulna_buffer *placeholder;
    PyObject *entered;    /* the set of the signatures whose outputs have been bound to that */
    PyObject *make_array; /* (shape, type's name) -> array */
    PyObject *coerce;     /* (object, type's name, input's name) -> array that the input takes */
    PyObject *type_names; /* by ulna_type: of the arrays that hold it */
} array_session;

/* Arrays hold the types that NumPy lacks in wider ones. */
ulna_type array_type_for(ulna_type type);

/* Keeps the selected entry point's outputs out of the arena from its first plan on. */
void bind_placeholders(const array_session *self);
/* Takes a tuple of inputs, and gives a list of the outputs or, unless it `runs`, of their shapes as
 * far as those are known beforehand. It is the caller's turn. */
PyObject *run_on_arrays(const array_session *self, PyObject *inputs, bool runs);

#endif
