/* The profiler and the observer. */
#include <stdio.h>

#include "support/programs.h"

static ulna_error error;

typedef struct events {
    size_t count;
    ulna_profile_event at[16];
} events;

static void record(void *user, const ulna_profile_event *event) {
    events *heard = user;
    assert_true(heard->count < 16);
    heard->at[heard->count++] = *event;
}

TEST(the_profiler_hears_of_work_and_of_nesting) {
    ulna_graph *graph = new_graph();
    ulna_tensor *product =
        NODE(graph, ULNA_OP_MATMUL,
             INPUTS(add_input(graph, F32, SHAPE(2, 3)), add_random(graph, F32, SHAPE(3, 5))));
    add_output(add_doubling_loop(product, add_constant(graph, I32, SCALAR, REALS(1))));
    runner run = finish_graph(graph, REFERENCE);
    events heard = {0};
    ulna_session_set_profiler(run.session, record, &heard);
    run_once(run);

    assert_int_equal(heard.count, 6);
    const ulna_profile_event *first = &heard.at[0], *loop = &heard.at[5];
    assert_string_equal(first->kernel, "reference:matmul");
    assert_ptr_equal(first->step, ulna_model_step(run.model, first->step->index));
    assert_true(first->operations == 2 * 2 * 3 * 5);
    assert_int_equal(first->type, ULNA_FLOAT32);
    assert_int_equal(first->bytes, 4 * (6 + 15 + 10));
    assert_string_equal(loop->step->backend, "runtime");
    assert_int_equal(loop->depth, 0);
    for (size_t i = 1; i < 5; i++) {
        assert_int_equal(heard.at[i].depth, 1);
        assert_in_range(heard.at[i].start_ns, loop->start_ns, loop->start_ns + loop->duration_ns);
    }
    ulna_session_set_profiler(run.session, NULL, NULL);
    run_once(run);
    assert_int_equal(heard.count, 6);
    close_runner(run);
}

typedef struct sightings {
    size_t count;
    double first_elements[8];
    size_t overwrite, fail; /* the sighting, counted from 1, at which to do so */
} sightings;

static ulna_status watch(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                         const ulna_value *value, ulna_error *failure) {
    sightings *seen = user;
    assert_ptr_equal(tensor->producer, step->nodes[step->node_count - 1]);
    assert_true(seen->count < 8);
    seen->first_elements[seen->count++] = ulna_value_get(value, 0);
    if (seen->count == seen->overwrite)
        ulna_value_set(value, 0, 100);
    snprintf(failure->message, sizeof failure->message, "seen enough");
    return seen->count == seen->fail ? ULNA_ERROR_IO : ULNA_OK;
}

/* -(reshape(x) + 1), and its shape. */
static runner open_observed(sightings *seen) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(ULNA_UNKNOWN));
    x = NODE(graph, ULNA_OP_RESHAPE, INPUTS(x, INTEGERS(graph, -1, 1)));
    add_output(unary(ULNA_UNARY_NEG, plus(x, 1)));
    add_output(NODE(graph, ULNA_OP_SHAPE, INPUTS(x)));
    runner run = finish_graph(graph, REFERENCE);
    feed_input(run, 0, SHAPE(2), REALS(5, 6));
    run_once(run);
    ulna_session_set_observer(run.session, watch, seen);
    return run;
}

TEST(the_observer_sees_every_tensor) {
    sightings seen = {0};
    runner run = open_observed(&seen);
    assert_value(run_once(run), SHAPE(2, 1), REALS(-6, -7));
    assert_int_equal(seen.count, 4);
    assert_memory_equal(seen.first_elements, ((double[]){2, 5, 6, -6}), 4 * sizeof(double));
    close_runner(run);
}

TEST(what_the_observer_writes_reaches_later_steps_but_not_the_input) {
    sightings seen = {.overwrite = 2};
    runner run = open_observed(&seen);
    assert_value(run_once(run), SHAPE(2, 1), REALS(-101, -7));
    assert_value(ulna_session_input(run.session, 0), SHAPE(2), REALS(5, 6));
    close_runner(run);
}

TEST(the_observer_can_end_a_run) {
    sightings seen = {.fail = 3};
    runner run = open_observed(&seen);
    assert_fails(ulna_session_run(run.session, &error), &error, "(binary): seen enough");
    assert_int_equal(error.status, ULNA_ERROR_IO);
    assert_int_equal(seen.count, 3);
    close_runner(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_profiler_hears_of_work_and_of_nesting),
        cmocka_unit_test(the_observer_sees_every_tensor),
        cmocka_unit_test(what_the_observer_writes_reaches_later_steps_but_not_the_input),
        cmocka_unit_test(the_observer_can_end_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
