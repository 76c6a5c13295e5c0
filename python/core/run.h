/* Running a session on Python's arrays. */
#ifndef ULNA_PYTHON_RUN_H
#define ULNA_PYTHON_RUN_H

#include "session.h"

/* Arrays hold the types that NumPy lacks in wider ones. */
ulna_type array_type_for(ulna_type type);

/* Keeps the selected entry point's outputs out of the arena from its first memory plan on. */
void bind_placeholders(const array_session *self);
/* Copies a tuple of inputs into the session's own memory. */
bool copy_inputs(const array_session *self, PyObject *inputs);
/* Takes a tuple of inputs, and gives a list of the outputs or, unless it `runs`, of their shapes as
 * far as those are known beforehand. The caller holds the session's lock. */
PyObject *run_on_arrays(const array_session *self, PyObject *inputs, bool runs);

#endif
