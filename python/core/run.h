/* Running a session on Python's arrays. */
#ifndef ULNA_PYTHON_RUN_H
#define ULNA_PYTHON_RUN_H

#include "core.h"

typedef struct array_session {
    ulna_session *session;
    PyThread_type_lock lock; /* held for any use of the session but to cancel its run */
    ulna_runtime *runtime;
    /* Empty, and bound between runs in place of the arrays, since unbinding would cost a plan. */
    ulna_buffer *placeholder;
    PyObject *make_array; /* (shape, type's name) -> array */
    PyObject *coerce;     /* (object, type's name, input's name) -> array that the input takes */
    PyObject *type_names; /* by ulna_type: of the arrays that hold it */
} array_session;

/* Arrays hold the types that NumPy lacks in wider ones. */
ulna_type array_type_for(ulna_type type);

/* Takes a tuple of inputs, and gives a list of the outputs or, unless it `runs`, of their shapes as
 * far as those are known beforehand. The lock is held. */
PyObject *run_on_arrays(const array_session *self, PyObject *inputs, bool runs);

#endif
