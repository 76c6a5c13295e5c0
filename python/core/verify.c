/* Verifying a model against the reference back end. */
#include <ulna/verify.h>

#include "run.h"
#include "signals.h"

typedef struct finding_list {
    PyObject *items;
    bool has_fault;
} finding_list;

static void add_finding(void *user, const ulna_finding *found) {
    static const char *const verdicts[] = {[ULNA_VERDICT_AGREES] = "ok",
                                           [ULNA_VERDICT_ILL_CONDITIONED] = "ill-conditioned",
                                           [ULNA_VERDICT_WRONG] = "wrong"};
    finding_list *findings = user;
    findings->has_fault |= found->verdict == ULNA_VERDICT_WRONG;
    const ulna_step_info *step = found->step;
    PyGILState_STATE state = PyGILState_Ensure();
    if (findings->items)
        append(&findings->items,
               Py_BuildValue("NNsdd", step ? from_step(step, step->kernel) : Py_NewRef(Py_None),
                             from_text(found->name), verdicts[found->verdict],
                             found->comparison->difference, found->comparison->allowed));
    PyGILState_Release(state);
}

static PyObject *verify_inputs(ulna_session *session, const ulna_graph *graph, double share) {
    finding_list findings = {.items = PyList_New(0)};
    if (!findings.items)
        return NULL;
    ulna_verify_options options = {sizeof options, share, add_finding, &findings};
    ulna_error error;
    ulna_status status;
    signal_watch watch;
    begin_watch(&watch);
    WITHOUT_GIL(status = ulna_session_verify(session, graph, &options, &error));
    PyObject *result = NULL;
    if (findings.items && (findings.has_fault || succeeds(status, &error)))
        result = Py_BuildValue("ON", findings.items,
                               from_text(findings.has_fault ? error.message : NULL));
    Py_XDECREF(findings.items);
    return end_watch(&watch, result);
}

/* Gives the findings, and a message if any is wrong. Verifying resets a session and needs its ports
 * unbound, so it has a session to itself. */
FUNCTION(verify) {
    ulna_graph *graph = NULL;
    array_session *original = NULL;
    const char *signature = NULL;
    PyObject *inputs = NULL, *result = NULL;
    double share = 0;
    if (!PyArg_ParseTuple(args, "O&O&zO!d", to_graph, &graph, to_session, &original, &signature,
                          &PyTuple_Type, &inputs, &share))
        return NULL;
    array_session fresh = *original;
    fresh.session = create_alike(original);
    ulna_error error;
    if (fresh.session &&
        succeeds(ulna_session_select_signature(fresh.session, signature, &error), &error) &&
        copy_inputs(&fresh, inputs))
        result = verify_inputs(fresh.session, graph, share);
    ulna_session_release(fresh.session);
    return result;
}

PyMethodDef verify_functions[] = {EXPORT(verify), {0}};
