/* Running a session on Python's arrays. */
#ifndef ULNA_PYTHON_RUN_H
#define ULNA_PYTHON_RUN_H

#include "session.h"

/* Arrays hold the types that NumPy lacks in wider ones. */
ulna_type array_type_for(ulna_type type);
/* For an array_session's `type_names`. */
PyObject *list_type_names(void);

/* Keeps the selected entry point's outputs out of the arena from its first memory plan on. */
void bind_placeholders(const array_session *self);
/* These copy one input, or a tuple of all, into the session's own memory. */
bool fill_input(const array_session *self, size_t index, PyObject *object);
bool copy_inputs(const array_session *self, PyObject *inputs);
PyObject *copy_to_array(const array_session *self, const ulna_value *value);
/* Takes a tuple of inputs, and gives a list of the outputs or, unless it `runs`, of their shapes as
 * far as those are known beforehand. `targets` is NULL, or a tuple with an array or None for each
 * output; one that does not fit is passed over. The caller holds the session's lock. */
PyObject *run_on_arrays(const array_session *self, PyObject *inputs, PyObject *targets, bool runs);

#endif
