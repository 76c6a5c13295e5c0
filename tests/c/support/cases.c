#include "support/cases.h"

#include "support/runs.h"

ulna_tensor *add_counting(ulna_graph *graph, encoding form, ulna_shape shape) {
    double reals[4096];
    int64_t count = ulna_shape_count(&shape);
    assert_in_range(count, 0, sizeof reals / sizeof *reals);
    for (int64_t i = 0; i < count; i++)
        reals[i] = (double)i;
    return add_constant(graph, form, shape, (real_list){(size_t)count, reals});
}

void assert_computes(ulna_tensor *tensor, ulna_shape shape, real_list expected) {
    size_t index = ulna_graph_output_count(tensor->graph);
    add_output(tensor);
    runner run = open_runner(tensor->graph, REFERENCE);
    run_once(run);
    assert_value(ulna_session_output(run.session, index), shape, expected);
    close_runner(run);
}

void assert_run_fails(ulna_tensor *tensor, const char *part_of_message) {
    add_output(tensor);
    runner run = open_runner(tensor->graph, REFERENCE);
    ulna_error error;
    assert_fails(ulna_session_run(run.session, &error), &error, part_of_message);
    close_runner(run);
}
