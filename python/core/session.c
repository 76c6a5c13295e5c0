/* Sessions. A lock serializes the calls on each. */
#include "session.h"

#include "run.h"
#include "signals.h"

int to_session(PyObject *capsule, void *session) {
    return (*(array_session **)session = PyCapsule_GetPointer(capsule, "session")) != NULL;
}

ulna_session *create_alike(const array_session *self) {
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    ulna_session_options options = {
        sizeof options, self->threads, .cores = (const void *)PyBytes_AsString(self->cores),
        .core_count = (size_t)PyBytes_Size(self->cores) / sizeof(uint32_t), .seed = self->seed};
    ulna_error error;
    if (!to_model(self->model, &model) ||
        !succeeds(ulna_session_create(model, &options, &session, &error), &error))
        return NULL;
    ulna_session_set_timeout(session, self->timeout_ns);
    ulna_session_set_cancel_fn(session, has_handler_raised, NULL);
    return session;
}

/* Gives it a new session. One that a fork caught in use cannot be released safely, and is left. */
static bool start(array_session *self) {
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    if (!to_model(self->model, &model) || PySet_Clear(self->entered) < 0 ||
        !(session = create_alike(self)))
        return false;
    self->has_lost_state = self->session && has_state(model);
    self->session = session;
    return true;
}

static bool lock(array_session *self) {
    return (!lock_is_abandoned(&self->lock) || start(self)) && lock_acquire(&self->lock);
}

/* Passes `result` on. */
static PyObject *unlock(array_session *self, PyObject *result) {
    lock_release(&self->lock);
    return result;
}

static void release_session(PyObject *capsule) {
    array_session *self = PyCapsule_GetPointer(capsule, "session");
    if (!lock_is_abandoned(&self->lock))
        ulna_session_release(self->session);
    ulna_buffer_release(self->placeholder);
    ulna_runtime_release(self->runtime);
    lock_destroy(&self->lock);
    PyObject *objects[] = {self->model,      self->cores,  self->entered,
                           self->make_array, self->coerce, self->type_names};
    for (size_t i = 0; i < sizeof objects / sizeof(PyObject *); i++)
        Py_XDECREF(objects[i]);
    PyMem_Free(self);
}

static bool set_up(array_session *self) {
    if (!lock_init(&self->lock) || !(self->entered = PySet_New(NULL)))
        return false;
    self->type_names = list_type_names();
    ulna_error error;
    if (!self->type_names || !succeeds(ulna_runtime_create(NULL, &self->runtime, &error), &error))
        return false;
    ulna_buffer_desc empty = {sizeof empty, .runtime = self->runtime};
    return succeeds(ulna_buffer_create(&empty, &self->placeholder, &error), &error) && start(self);
}

FUNCTION(create_session) {
    Py_ssize_t threads = 0;
    unsigned long long timeout_ns = 0, seed = 0;
    PyObject *model = NULL, *cores = NULL, *make_array = NULL, *coerce = NULL;
    if (!PyArg_ParseTuple(args, "OnSKKOO", &model, &threads, &cores, &timeout_ns, &seed,
                          &make_array, &coerce))
        return NULL;
    array_session *self = PyMem_Malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, "session", release_session);
    if (!capsule) {
        PyMem_Free(self);
        return NULL;
    }
    *self = (array_session){
        .model = Py_NewRef(model),
        .cores = Py_NewRef(cores),
        .threads = (size_t)threads,
        .timeout_ns = timeout_ns,
        .seed = seed,
        .make_array = Py_NewRef(make_array),
        .coerce = Py_NewRef(coerce),
    };
    if (!set_up(self))
        Py_CLEAR(capsule);
    return capsule;
}

static bool select_signature(array_session *self, PyObject *signature) {
    const char *name = NULL;
    ulna_error error;
    if ((signature != Py_None && !PyArg_Parse(signature, "s", &name)) ||
        !succeeds(ulna_session_select_signature(self->session, name, &error), &error))
        return false;
    if (PySet_Contains(self->entered, signature) == 1)
        return true;
    bind_placeholders(self);
    return PySet_Add(self->entered, signature) == 0;
}

/* Locks the session, and selects an entry point. */
static array_session *enter(PyObject *capsule, PyObject *signature) {
    array_session *self = NULL;
    if (!to_session(capsule, &self) || !lock(self))
        return NULL;
    if (select_signature(self, signature))
        return self;
    unlock(self, NULL);
    return NULL;
}

static bool has_its_state(const array_session *self) {
    if (self->has_lost_state)
        PyErr_SetString(PyExc_RuntimeError,
                        "the process was forked while another thread was using the model's state, "
                        "so that is lost here; call reset() to start afresh");
    return !self->has_lost_state;
}

static Py_ssize_t index_of(const ulna_graph *graph) {
    size_t index = 0;
    while (ulna_graph_subgraph(graph, index) != graph)
        index++;
    return (Py_ssize_t)index;
}

/* Gives the entry point's subgraph, and then its inputs and its outputs, as (description, name in
 * the signature, present shape). */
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
    return unlock(self, Py_BuildValue("nNN", index_of(graph), inputs, outputs));
}

/* Takes (session, signature, inputs, runs), where the last may be a tuple of arrays for the
 * outputs. Every run comes this way, so no tuple is parsed. */
static PyObject *run(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    if (count != 4 || !PyTuple_Check(args[2]))
        return PyErr_Format(PyExc_TypeError, "run() takes a session, a name, a tuple and a bool");
    array_session *self = enter(args[0], args[1]);
    if (!self)
        return NULL;
    PyObject *targets = PyTuple_Check(args[3]) ? args[3] : NULL;
    bool runs = targets || args[3] == Py_True;
    return unlock(self, !runs || has_its_state(self) ? run_on_arrays(self, args[2], targets, runs)
                                                     : NULL);
}

void record_event(void *events, const ulna_profile_event *event) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (*(PyObject **)events)
        append(events,
               Py_BuildValue("NKKndnK", from_step(event->step, event->kernel),
                             (unsigned long long)event->start_ns,
                             (unsigned long long)event->duration_ns, (Py_ssize_t)event->depth,
                             event->operations, (Py_ssize_t)event->bytes,
                             (unsigned long long)event->reshape_ns));
    PyGILState_Release(state);
}

typedef struct recording {
    const array_session *session;
    PyObject *items;
} recording;

/* Records the tensors of the entry point that stand for one of the original graph. */
static ulna_status record_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                 const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    recording *r = user;
    if (tensor->origin == ULNA_UNKNOWN || tensor->graph != ulna_session_graph(r->session->session))
        return ULNA_OK;
    PyGILState_STATE state = PyGILState_Ensure();
    if (r->items)
        append(&r->items,
               Py_BuildValue("Ly#N", (long long)tensor->origin, tensor->origin_order,
                             (Py_ssize_t)value->shape.rank, copy_to_array(r->session, value)));
    PyGILState_Release(state);
    return ULNA_OK;
}

/* Takes (session, signature, inputs, observes). Gives the outputs, and a list of the steps' times
 * or else of (original id, order of axes, array). */
FUNCTION(run_watched) {
    PyObject *capsule = NULL, *signature = NULL, *inputs = NULL;
    int observes = 0;
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "OOO!p", &capsule, &signature, &PyTuple_Type, &inputs, &observes) ||
        !(self = enter(capsule, signature)))
        return NULL;
    recording r = {self, PyList_New(0)};
    if (observes)
        ulna_session_set_observer(self->session, record_tensor, &r);
    else
        ulna_session_set_profiler(self->session, record_event, &r.items);
    PyObject *outputs =
        r.items && has_its_state(self) ? run_on_arrays(self, inputs, NULL, true) : NULL;
    if (observes)
        ulna_session_set_observer(self->session, NULL, NULL);
    else
        ulna_session_set_profiler(self->session, NULL, NULL);
    return unlock(self, Py_BuildValue("NN", outputs, r.items));
}

FUNCTION(reset) {
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_session, &self) || !lock(self))
        return NULL;
    ulna_session_reset(self->session);
    self->has_lost_state = false;
    return unlock(self, Py_NewRef(Py_None));
}

FUNCTION(reset_variable) {
    array_session *self = NULL;
    int index = 0;
    if (!PyArg_ParseTuple(args, "O&i", to_session, &self, &index) || !lock(self))
        return NULL;
    ulna_error error;
    return unlock(self,
                  none_or_raise(ulna_session_reset_variable(self->session, index, &error), &error));
}

/* The target is new, so no other thread has it. */
FUNCTION(copy_state) {
    array_session *target = NULL, *source = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", to_session, &target, to_session, &source) || !lock(source))
        return NULL;
    target->has_lost_state = source->has_lost_state;
    ulna_error error;
    ulna_status status = ulna_session_copy_state(target->session, source->session, &error);
    return unlock(source, none_or_raise(status, &error));
}

FUNCTION(trim) {
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_session, &self) || !lock(self))
        return NULL;
    ulna_session_trim(self->session);
    return unlock(self, Py_NewRef(Py_None));
}

FUNCTION(cancel) {
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_session, &self))
        return NULL;
    ulna_session_cancel(self->session);
    Py_RETURN_NONE;
}

PyObject *from_memory_of(const ulna_session *session) {
    ulna_memory_report report = {.size = sizeof report};
    ulna_session_report_memory(session, &report);
    return Py_BuildValue("nnnn", (Py_ssize_t)report.weight_bytes, (Py_ssize_t)report.arena_bytes,
                         (Py_ssize_t)report.scratch_bytes, (Py_ssize_t)report.variable_bytes);
}

FUNCTION(memory) {
    array_session *self = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_session, &self) || !lock(self))
        return NULL;
    return unlock(self, from_memory_of(self->session));
}

PyMethodDef session_functions[] = {
    {"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
    EXPORT(create_session),
    EXPORT(session_ports),
    EXPORT(run_watched),
    EXPORT(reset),
    EXPORT(reset_variable),
    EXPORT(copy_state),
    EXPORT(trim),
    EXPORT(cancel),
    EXPORT(memory),
    {0},
};
