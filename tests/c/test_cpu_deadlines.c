/* A deadline ends the cpu back end's steps that hide much work behind a small result, or behind one
 * row. Each would take many minutes, so if the deadline does not end it, the alarm does. */
#include <unistd.h>

#include "support/testing.h"

enum {
    TIMEOUT_NS = 20000000,
    ALARM_SECONDS = 30,
    LONG = 1 << 20,
};

/* The inputs are zeros. */
static void assert_interrupted(ulna_tensor *y, const char *kernels) {
    ulna_error error;
    add_output(y);
    runner run = open_runner(y->graph, (run_setup){.backends = "cpu", .skip_passes = true});
    assert_kernels(run.model, kernels);
    assert_ok(ulna_session_prepare(run.session, &error), &error);
    ulna_session_set_timeout(run.session, TIMEOUT_NS);
    alarm(ALARM_SECONDS);
    assert_fails(ulna_session_run(run.session, &error), &error, "passed its deadline");
    alarm(0);
    close_runner(run);
    ulna_graph_release(y->graph);
}

static ulna_tensor *add_conv(ulna_tensor *x, int64_t outputs, int64_t taps, int32_t groups) {
    ulna_tensor *weights =
        add_random(x->graph, F32, SHAPE(outputs, taps, x->shape.dims[2] / groups));
    return NODE(x->graph, ULNA_OP_CONV, INPUTS(x, weights), ATTRS(conv, .groups = groups));
}

TEST(a_block_ends_inside_a_row) {
    ulna_tensor *x = add_input(new_graph(), F32, SHAPE(1, LONG / 2, 4));
    assert_interrupted(add_conv(add_conv(x, 16, LONG / 8, 1), 16, 3, 16), "conv+depthwise");
    x = add_input(new_graph(), F32, SHAPE(1, LONG, 2));
    assert_interrupted(add_conv(x, 2, LONG / 2, 2), "depthwise");
}

TEST(a_resize_ends_although_it_keeps_little_of_each_row) {
    ulna_graph *graph = new_graph();
    assert_interrupted(
        NODE(graph, ULNA_OP_RESIZE,
             INPUTS(add_input(graph, F32, SHAPE(2, LONG)), INTEGERS(graph, 2 * LONG, 1)),
             ATTRS(resize, ULNA_RESIZE_LINEAR)),
        "resize_linear");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_ends_inside_a_row),
        cmocka_unit_test(a_resize_ends_although_it_keeps_little_of_each_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
