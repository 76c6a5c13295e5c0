/* Runtimes with the built-in back ends. */
#include "backends/backends.h"
#include "graph/graph.h"

static const ulna_backend *const built_in[] = {
#if ULNA_WITH_CPU
    &ulna_backend_cpu,
#endif
    &ulna_backend_reference,
#if ULNA_WITH_TOSA
    &ulna_backend_tosa,
#endif
};

ulna_status ulna_runtime_create(const ulna_runtime_options *options, ulna_runtime **runtime,
                                ulna_error *error) {
    if (!runtime)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the result is NULL");
    *runtime = NULL;
    ULNA_TRY(ulna_runtime_create_bare(options, runtime, error));
    ulna_status status = ULNA_OK;
    for (size_t i = 0; i < ULNA_COUNT_OF(built_in) && status == ULNA_OK; i++)
        status = ulna_runtime_register_backend(*runtime, built_in[i], error);
    if (status != ULNA_OK) {
        ulna_runtime_release(*runtime);
        *runtime = NULL;
    }
    return status;
}

ulna_status ulna_graph_create(ulna_runtime *runtime, ulna_graph **graph, ulna_error *error) {
    if (!graph)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the result is NULL");
    *graph = NULL;
    ulna_runtime *own = NULL;
    if (!runtime)
        ULNA_TRY(ulna_runtime_create(NULL, &own, error));
    runtime = runtime ? runtime : own;
    ulna_status status = ulna_graph_create_in(runtime, graph, error);
    ulna_runtime_explain(runtime, status, error);
    ulna_runtime_release(own);
    return status;
}
