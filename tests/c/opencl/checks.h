/* Comparing the opencl back end with the reference. */
#ifndef ULNA_TESTS_OPENCL_CHECKS_H
#define ULNA_TESTS_OPENCL_CHECKS_H

#include <string.h>

#include "support/expressions.h"
#include "support/testing.h"
#include "support/variants.h"

#define INT8 QUANTIZED(ULNA_INT8, 0.0131F, -7)
#define WIDE_INT8 QUANTIZED(ULNA_INT8, 0.11F, 5)
#define DYNAMIC ULNA_UNKNOWN

static inline size_t count_device_steps(const ulna_model *model) {
    size_t count = 0;
    for (size_t i = 0; i < ulna_model_step_count(model); i++)
        count += strcmp(ulna_model_step(model, i)->backend, "opencl") == 0;
    return count;
}

static inline void check_with(const ulna_graph *graph, size_t steps, run_setup setup) {
    setup.backends = "opencl";
    setup.skip_passes = true;
    runner actual = open_runner(graph, setup), expected = open_runner(graph, REFERENCE);
    assert_int_equal(count_device_steps(actual.model), steps);
    assert_runners_agree(actual, expected, setup.fast_math ? 4e-3 : 1e-5);
    close_runner(actual);
    close_runner(expected);
}

/* Makes a tensor the last output of its graph, which is to take `steps`, and releases the graph. */
#define CHECK(tensor, steps, ...) check_output(tensor, steps, (run_setup){__VA_ARGS__})
static inline void check_output(ulna_tensor *tensor, size_t steps, run_setup setup) {
    add_output(tensor);
    check_with(tensor->graph, steps, setup);
    ulna_graph_release(tensor->graph);
}

#define USUAL .threads = 1
#define OPTION(key, value) .options = {{"opencl." key, value}}

static inline ulna_tensor *input(encoding form, ulna_shape shape) {
    return add_input(new_graph(), form, shape);
}

#endif
