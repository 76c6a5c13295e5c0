#include "passes/passes.h"

ulna_status ulna_run_passes(ulna_graph *graph, ulna_error *error) {
    return ulna_graph_infer(graph, error);
}
