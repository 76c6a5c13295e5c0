#include "tools/reference.h"

#include "runtime/session.h"

ulna_status ulna_create_reference_session(const ulna_graph *graph, const ulna_session *tested,
                                          ulna_session **session, ulna_error *error) {
    ulna_model_options compiling = {.size = sizeof compiling,
                                    .backends = "reference",
                                    .skip_passes = true,
                                    .timeout_ns = tested->timeout_ns,
                                    .keep_mapped = true};
    ulna_model *model = NULL;
    ULNA_TRY(ulna_graph_compile(graph, &compiling, &model, error));
    ulna_session_options running = {.size = sizeof running, .threads = 1, .seed = tested->seed};
    ulna_status status = ulna_session_create(model, &running, session, error);
    ulna_model_release(model);
    ULNA_TRY(status);
    ulna_session_set_timeout(*session, tested->timeout_ns);
    ulna_session_set_cancel_fn(*session, tested->interruption.ask, tested->interruption.user);
    return ULNA_OK;
}
