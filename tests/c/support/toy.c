#include "support/toy.h"

#include "graph/graph.h"

ulna_backend toy_backend(void) {
    return *ulna_plugin_entry(&(uint32_t){ULNA_PLUGIN_VERSION});
}

ulna_runtime *runtime_of(const ulna_graph *graph) {
    return graph->module->runtime;
}

void offer_backend(const ulna_graph *graph, ulna_backend backend) {
    ulna_error error;
    assert_ok(ulna_runtime_register_backend(runtime_of(graph), &backend, &error), &error);
}

run_setup on_toy(toy_memory memory) {
    static const char *const names[] = {
        [IN_HOST_MEMORY] = "host", [IN_SHARED_MEMORY] = "shared", [IN_PRIVATE_MEMORY] = "private"};
    return (run_setup){.backends = "toy,cpu", .options = {{"toy.memory", names[memory]}}};
}
