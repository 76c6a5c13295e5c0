/* Sessions. Calls on one take turns. */
#include "run.h"

static int to_session(PyObject *capsule, void *session) {
    return (*(array_session **)session = PyCapsule_GetPointer(capsule, "session")) != NULL;
}

static void lock(const array_session *self) {
    if (!PyThread_acquire_lock(self->lock, NOWAIT_LOCK))
        WITHOUT_GIL(PyThread_acquire_lock(self->lock, WAIT_LOCK));
}

/* Passes `result` on. */
static PyObject *unlock(const array_session *self, PyObject *result) {
    PyThread_release_lock(self->lock);
    return result;
}

static void release_session(PyObject *capsule) {
    array_session *self = PyCapsule_GetPointer(capsule, "session");
    ulna_session_release(self->session);
    ulna_buffer_release(self->placeholder);
    ulna_runtime_release(self->runtime);
    if (self->lock)
        PyThread_free_lock(self->lock);
    Py_XDECREF(self->make_array);
    Py_XDECREF(self->coerce);
    Py_XDECREF(self->type_names);
    PyMem_Free(self);
}

static bool set_up(array_session *self, ulna_model *model, const ulna_session_options *options) {
    self->lock = PyThread_allocate_lock();
    self->type_names = self->lock ? PyList_New(0) : PyErr_NoMemory();
    for (ulna_type type = 0; self->type_names && type <= ULNA_COMPLEX64; type++)
        append(&self->type_names, from_text(ulna_type_name(array_type_for(type))));
    ulna_error error;
    if (!self->type_names || !succeeds(ulna_runtime_create(NULL, &self->runtime, &error), &error))
        return false;
    ulna_buffer_desc empty = {sizeof empty, .runtime = self->runtime};
    return succeeds(ulna_buffer_create(&empty, &self->placeholder, &error), &error) &&
           succeeds(ulna_session_create(model, options, &self->session, &error), &error);
}

FUNCTION(create_session) {
    ulna_model *model = NULL;
    Py_ssize_t threads = 0, cores_size = 0;
    const char *cores = NULL;
    PyObject *make_array = NULL, *coerce = NULL;
    if (!PyArg_ParseTuple(args, "O&ny#OO", to_model, &model, &threads, &cores, &cores_size,
                          &make_array, &coerce))
        return NULL;
    ulna_session_options options = {sizeof options, (size_t)threads, .cores = (const void *)cores,
                                    .core_count = (size_t)cores_size / sizeof(uint32_t)};
    array_session *self = PyMem_Calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, "session", release_session);
    if (!capsule) {
        PyMem_Free(self);
        return NULL;
    }
    self->make_array = Py_NewRef(make_array);
    self->coerce = Py_NewRef(coerce);
    if (!set_up(self, model, &options))
        Py_CLEAR(capsule);
    return capsule;
}

/* Takes the lock, and selects an entry point. */
static array_session *enter(PyObject *capsule, PyObject *signature) {
    array_session *self = NULL;
    const char *name = NULL;
    if (!to_session(capsule, &self) ||
        (signature != Py_None && !PyArg_Parse(signature, "s", &name)))
        return NULL;
    lock(self);
    ulna_error error;
    if (succeeds(ulna_session_select_signature(self->session, name, &error), &error))
        return self;
    unlock(self, NULL);
    return NULL;
}

/* Gives the inputs and the outputs, as (description, name in the signature, present shape). */
FUNCTION(session_ports) {
    PyObject *capsule = NULL, *signature = NULL;
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "OO", &capsule, &signature) || !(self = enter(capsule, signature)))
        return NULL;
    const ulna_session *session = self->session;
    const ulna_graph *graph = ulna_session_graph(session);
    PyObject *inputs = PyList_New(0), *outputs = PyList_New(0);
    const ulna_value *value = NULL;
    for (size_t i = 0; inputs && (value = ulna_session_input(session, i)); i++)
        append(&inputs, Py_BuildValue("NNN", from_tensor(ulna_graph_input(graph, i), value->name),
                                      from_text(ulna_session_input_alias(session, i)),
                                      from_shape(&value->shape)));
    for (size_t i = 0; inputs && outputs && (value = ulna_session_output(session, i)); i++)
        append(&outputs, Py_BuildValue("NNN", from_tensor(ulna_graph_output(graph, i), value->name),
                                       from_text(ulna_session_output_alias(session, i)),
                                       from_shape(&value->shape)));
    return unlock(self, Py_BuildValue("NN", inputs, outputs));
}

/* Takes (session, signature, inputs, runs). Every run comes this way, so no tuple is parsed. */
static PyObject *run(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    if (count != 4 || !PyTuple_Check(args[2]))
        return PyErr_Format(PyExc_TypeError, "run() takes a session, a name, a tuple and a bool");
    array_session *self = enter(args[0], args[1]);
    return self ? unlock(self, run_on_arrays(self, args[2], args[3] == Py_True)) : NULL;
}

static void record_event(void *events, const ulna_profile_event *event) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (*(PyObject **)events)
        append(events,
               Py_BuildValue("NKKndn", from_step(event->step, event->kernel),
                             (unsigned long long)event->start_ns,
                             (unsigned long long)event->duration_ns, (Py_ssize_t)event->depth,
                             event->operations, (Py_ssize_t)event->bytes));
    PyGILState_Release(state);
}

FUNCTION(profile) {
    PyObject *capsule = NULL, *signature = NULL, *inputs = NULL;
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "OOO!", &capsule, &signature, &PyTuple_Type, &inputs) ||
        !(self = enter(capsule, signature)))
        return NULL;
    PyObject *events = PyList_New(0);
    ulna_session_set_profiler(self->session, record_event, &events);
    PyObject *outputs = events ? run_on_arrays(self, inputs, true) : NULL;
    ulna_session_set_profiler(self->session, NULL, NULL);
    if (!outputs)
        Py_CLEAR(events);
    Py_XDECREF(outputs);
    return unlock(self, events);
}

static PyObject *call_on_session(PyObject *args, void (*function)(ulna_session *), bool locks) {
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_session, &self))
        return NULL;
    if (locks)
        lock(self);
    function(self->session);
    return locks ? unlock(self, Py_NewRef(Py_None)) : Py_NewRef(Py_None);
}

FUNCTION(reset) {
    return call_on_session(args, ulna_session_reset, true);
}

FUNCTION(trim) {
    return call_on_session(args, ulna_session_trim, true);
}

FUNCTION(cancel) {
    return call_on_session(args, ulna_session_cancel, false);
}

FUNCTION(set_timeout) {
    array_session *self = NULL;
    unsigned long long nanoseconds = 0;
    if (!PyArg_ParseTuple(args, "O&K", to_session, &self, &nanoseconds))
        return NULL;
    lock(self);
    ulna_session_set_timeout(self->session, nanoseconds);
    return unlock(self, Py_NewRef(Py_None));
}

FUNCTION(memory) {
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_session, &self))
        return NULL;
    lock(self);
    ulna_memory_report report = {.size = sizeof report};
    ulna_session_report_memory(self->session, &report);
    return unlock(
        self, Py_BuildValue("nnnn", (Py_ssize_t)report.weight_bytes, (Py_ssize_t)report.arena_bytes,
                            (Py_ssize_t)report.scratch_bytes, (Py_ssize_t)report.variable_bytes));
}

PyMethodDef session_functions[] = {
    {"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
    EXPORT(create_session),
    EXPORT(session_ports),
    EXPORT(profile),
    EXPORT(reset),
    EXPORT(trim),
    EXPORT(cancel),
    EXPORT(set_timeout),
    EXPORT(memory),
    {0},
};
