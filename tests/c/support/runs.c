#include "support/runs.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "support/graphs.h"
#include "support/random.h"

runner open_runner(const ulna_graph *graph, run_setup setup) {
    ulna_model_options model_options = {
        .size = sizeof model_options,
        .backends = setup.backends,
        .options = setup.options,
        .threads = setup.threads ? setup.threads : 1,
        .fast_math = setup.fast_math,
        .skip_passes = setup.skip_passes,
        .cache_path = setup.cache_path,
        .pins = &setup.pin,
        .pin_count = setup.pin.node != NULL,
    };
    while (model_options.option_count < ULNA_COUNT_OF(setup.options) &&
           setup.options[model_options.option_count].key)
        model_options.option_count++;
    ulna_session_options session_options = {.size = sizeof session_options,
                                            .threads = model_options.threads};
    runner run = {0};
    ulna_error error;
    assert_ok(ulna_graph_compile(graph, &model_options, &run.model, &error), &error);
    assert_ok(ulna_session_create(run.model, &session_options, &run.session, &error), &error);
    return run;
}

void close_runner(runner run) {
    ulna_session_release(run.session);
    ulna_model_release(run.model);
}

void resize_input(runner run, size_t index, ulna_shape shape) {
    ulna_error error;
    assert_ok(ulna_session_resize_input(run.session, index, &shape, &error), &error);
}

void feed_input(runner run, size_t index, ulna_shape shape, real_list reals) {
    resize_input(run, index, shape);
    fill_reals(ulna_session_input(run.session, index), reals);
}

void copy_inputs(runner to, runner from) {
    for (size_t i = 0; i < ulna_session_input_count(from.session); i++) {
        const ulna_value *input = ulna_session_input(from.session, i);
        ulna_error error;
        resize_input(to, i, input->shape);
        assert_ok(ulna_session_set_input(to.session, i, input->data, input->size, &error), &error);
    }
}

const ulna_value *run_once(runner run) {
    ulna_error error;
    assert_ok(ulna_session_run(run.session, &error), &error);
    return ulna_session_output(run.session, 0);
}

void assert_same_inputs(runner actual, runner expected) {
    for (size_t i = 0; i < ulna_session_input_count(actual.session); i++) {
        const ulna_value *input = ulna_session_input(actual.session, i);
        if (memcmp(input->data, ulna_session_input(expected.session, i)->data, input->size) != 0)
            fail_test("the run changed input %zu", i);
    }
}

void assert_runners_agree(runner actual, runner expected, double tolerance) {
    for (size_t i = 0; i < ulna_session_input_count(actual.session); i++)
        fill_random(ulna_session_input(actual.session, i));
    copy_inputs(expected, actual);
    if (!run_once(actual) || !run_once(expected))
        fail_test("the graph has no outputs to compare");
    for (size_t i = 0; i < ulna_session_output_count(expected.session); i++)
        assert_values_agree(ulna_session_output(actual.session, i),
                            ulna_session_output(expected.session, i), tolerance);
    assert_same_inputs(actual, expected);
}

void assert_matches_reference(const ulna_graph *graph, run_setup setup) {
    runner actual = open_runner(graph, setup);
    runner expected = open_runner(graph, REFERENCE);
    if (setup.kernels)
        assert_kernels(actual.model, setup.kernels);
    assert_runners_agree(actual, expected, setup.tolerance > 0 ? setup.tolerance : 1e-5);
    close_runner(actual);
    close_runner(expected);
}

void assert_kernels(const ulna_model *model, const char *pattern) {
    char names[1024] = "";
    for (size_t i = 0; i < ulna_model_step_count(model); i++) {
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", i > 0 ? " " : "",
                 ulna_model_step(model, i)->kernel);
    }
    if (fnmatch(pattern, names, 0) != 0)
        fail_test("the kernels are \"%s\", not \"%s\"", names, pattern);
}
