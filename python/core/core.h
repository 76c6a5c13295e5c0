/* ulna._core: the C API as functions on capsules, for the classes of the Python package to wrap. It
 * keeps to Python's stable ABI and to the buffer protocol, so one build serves every Python from
 * 3.11 on and every NumPy.
 *
 * As in Python's own API, a result of NULL or false comes with an exception.
 */
#ifndef ULNA_PYTHON_CORE_H
#define ULNA_PYTHON_CORE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <ulna/inspect.h>
#include <ulna/memory.h>
#include <ulna/state.h>
#include <ulna/threads.h>

/* Begins a function of the module that takes a tuple of `args`. */
#define FUNCTION(name)                                                                             \
    static PyObject *name(__attribute__((unused)) PyObject *module, PyObject *args)
#define EXPORT(name)                                                                               \
    { #name, name, METH_VARARGS, NULL }

/* Releases the GIL around a statement. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *saved = PyEval_SaveThread();                                                \
        statement;                                                                                 \
        PyEval_RestoreThread(saved);                                                               \
    } while (0)

extern PyMethodDef runtime_functions[], graph_functions[], builder_functions[], model_functions[],
    session_functions[], generator_functions[], verify_functions[], quantize_functions[],
    metadata_functions[], operator_functions[];

/* convert.c */

/* Raises the error unless `status` is ULNA_OK. */
bool succeeds(ulna_status status, const ulna_error *error);
PyObject *none_or_raise(ulna_status status, const ulna_error *error);

/* From Python, for "O&" in PyArg_ParseTuple(). What they give lasts as long as the argument. */
int to_type(PyObject *name, void *type);
int to_shape(PyObject *sizes, void *shape); /* None stands for a dynamic rank or dimension */
int to_runtime(PyObject *capsule, void *runtime);
int to_thread_pool(PyObject *capsule, void *pool);
int to_graph(PyObject *capsule, void *graph);
int to_model(PyObject *capsule, void *model);
/* Takes a tuple of strings and Nones, or None for no strings. Free the result with PyMem_Free(). */
const char **to_texts(PyObject *tuple, size_t *count);

/* To Python, for "N" in Py_BuildValue(). */
PyObject *from_text(const char *text); /* None for NULL */
PyObject *from_shape(const ulna_shape *shape);
/* (name, type, shape, scales, zero points, axis, block size) */
PyObject *from_tensor(const ulna_tensor *tensor, const char *name);

/* (id, whether it is a constant, the above) */
PyObject *from_made_tensor(const ulna_tensor *tensor);

/* Appends an item and gives up the reference to it. After a failure `*list` is NULL. */
void append(PyObject **list, PyObject *item);

/* graph.c */

/* The capsule takes the graph over. */
PyObject *from_graph(ulna_graph *graph);

/* model.c */

bool has_state(const ulna_model *model);
/* (name, operators, back end, kernel, why it was declined) */
PyObject *from_step(const ulna_step_info *step, const char *kernel);

/* session.c */

/* A ulna_profile_fn that appends to the list at `*events`. After a failure that is NULL. */
void record_event(void *events, const ulna_profile_event *event);
/* The bytes of (weights, arenas, scratch, state). */
PyObject *from_memory_of(const ulna_session *session);

#endif
