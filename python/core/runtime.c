/* Runtimes, thread pools, and what the library can do. */
#include "signals.h"

static void log_warning(void *user, ulna_log_level level, const char *message) {
    (void)user;
    if (level != ULNA_LOG_WARNING)
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *logging = PyImport_ImportModule("logging");
    PyObject *logger = logging ? PyObject_CallMethod(logging, "getLogger", "s", "ulna") : NULL;
    PyObject *done =
        logger ? PyObject_CallMethod(logger, "warning", "sN", "%s", from_text(message)) : NULL;
    if (!done)
        end_call_with_exception();
    Py_XDECREF(done);
    Py_XDECREF(logger);
    Py_XDECREF(logging);
    PyGILState_Release(state);
}

static void release_runtime(PyObject *capsule) {
    ulna_runtime_release(PyCapsule_GetPointer(capsule, "runtime"));
}

FUNCTION(create_runtime) {
    ulna_limits limits = {.size = sizeof limits};
    ulna_runtime_options options = {sizeof options, .log = log_warning, .limits = &limits};
    ulna_runtime *runtime = NULL;
    ulna_error error;
    if (!PyArg_ParseTuple(args, "y(KKKKK)", &options.plugin_path, &limits.tensor_bytes,
                          &limits.memory_bytes, &limits.nodes, &limits.nesting,
                          &limits.loop_iterations) ||
        !succeeds(ulna_runtime_create(&options, &runtime, &error), &error))
        return NULL;
    return PyCapsule_New(runtime, "runtime", release_runtime);
}

static void release_thread_pool(PyObject *capsule) {
    ulna_thread_pool_release(PyCapsule_GetPointer(capsule, "thread pool"));
}

FUNCTION(create_thread_pool) {
    Py_ssize_t threads = 0;
    if (!PyArg_ParseTuple(args, "n", &threads))
        return NULL;
    ulna_thread_pool_options options = {sizeof options, .threads = (size_t)threads};
    ulna_thread_pool *pool = NULL;
    ulna_error error;
    if (!succeeds(ulna_thread_pool_create(&options, &pool, &error), &error))
        return NULL;
    return PyCapsule_New(pool, "thread pool", release_thread_pool);
}

FUNCTION(version) {
    (void)args;
    return from_text(ulna_version());
}

FUNCTION(backends) {
    ulna_runtime *runtime = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_runtime, &runtime))
        return NULL;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < ulna_runtime_backend_count(runtime); i++) {
        char hardware[512] = "";
        if (ulna_runtime_describe_backend(runtime, i, hardware, sizeof hardware, NULL) == ULNA_OK)
            append(&list, Py_BuildValue("NN", from_text(ulna_runtime_backend_name(runtime, i)),
                                        from_text(hardware)));
    }
    return list;
}

static PyObject *from_attr(const ulna_attr_info *attr) {
    PyObject *choices = PyList_New(0);
    for (size_t i = 0; choices && attr->kind == ULNA_ATTR_ENUM && attr->choices[i]; i++)
        append(&choices, from_text(attr->choices[i]));
    return Py_BuildValue("sOIIN", attr->name, attr->kind == ULNA_ATTR_FLOAT ? Py_True : Py_False,
                         attr->offset, attr->count, choices);
}

FUNCTION(operators) {
    (void)args;
    PyObject *list = PyList_New(0);
    for (size_t index = 0; list && ulna_op_at(index); index++) {
        ulna_op op = ulna_op_at(index);
        PyObject *attrs = PyList_New(0);
        for (size_t i = 0; attrs && ulna_op_attr(op, i); i++)
            append(&attrs, from_attr(ulna_op_attr(op, i)));
        append(&list, Py_BuildValue("siN", ulna_op_name(op), op, attrs));
    }
    return list;
}

PyMethodDef runtime_functions[] = {
    EXPORT(create_runtime), EXPORT(create_thread_pool), EXPORT(version),
    EXPORT(backends),       EXPORT(operators),          {0},
};
