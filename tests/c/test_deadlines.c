/* A deadline ends a step that would take from minutes to days. If one does not, the alarm does. */
#include <unistd.h>

#include "support/expressions.h"
#include "support/programs.h"

enum {
    TIMEOUT_NS = 20000000,
    ALARM_SECONDS = 60,
    LONG = 1 << 21,
};

static ulna_error error;

/* The inputs are zeros. */
static void assert_interrupted(ulna_tensor *y) {
    const run_setup setups[] = {REFERENCE, {.backends = "cpu"}, {.backends = "cpu", .threads = 3}};
    add_output(y);
    for (size_t i = 0; i < sizeof setups / sizeof *setups; i++) {
        runner run = open_runner(y->graph, setups[i]);
        alarm(ALARM_SECONDS);
        assert_ok(ulna_session_prepare(run.session, &error), &error);
        ulna_session_set_timeout(run.session, TIMEOUT_NS);
        assert_fails(ulna_session_run(run.session, &error), &error, "passed its deadline");
        alarm(0);
        close_runner(run);
    }
    ulna_graph_release(y->graph);
}

static ulna_tensor *new_input(ulna_shape shape) {
    return add_input(new_graph(), F32, shape);
}

TEST(convolutions_end) {
    for (int32_t groups = 1; groups <= 2; groups++) {
        ulna_tensor *x = new_input(SHAPE(1, 1, LONG, 2));
        ulna_tensor *weights = add_random(x->graph, F32, SHAPE(2, 1, LONG / 8, 2 / groups));
        assert_interrupted(
            NODE(x->graph, ULNA_OP_CONV, INPUTS(x, weights), ATTRS(conv, .groups = groups)));
    }
    ulna_tensor *x = new_input(SHAPE(1, 1, LONG, 1));
    ulna_tensor *weights = add_random(x->graph, F32, SHAPE(1, 1, LONG / 8, 1));
    assert_interrupted(NODE(x->graph, ULNA_OP_CONV_TRANSPOSE, INPUTS(x, weights)));
}

TEST(attention_ends) {
    ulna_tensor *x = new_input(SHAPE(1, 1, LONG, 2));
    assert_interrupted(
        NODE(x->graph, ULNA_OP_ATTENTION, INPUTS(x, x, x), ATTRS(attention, .scale = 1)));
}

TEST(a_pool_ends) {
    ulna_tensor *x = new_input(SHAPE(1, 1, LONG, 1));
    assert_interrupted(NODE(x->graph, ULNA_OP_POOL, INPUTS(x), ATTRS(pool, .size = {1, LONG / 8})));
}

TEST(local_response_normalisation_ends) {
    ulna_tensor *x = new_input(SHAPE(1, 1, 1, LONG));
    assert_interrupted(NODE(x->graph, ULNA_OP_LOCAL_RESPONSE_NORM, INPUTS(x),
                            ATTRS(local_response_norm, .size = LONG, .bias = 1)));
}

TEST(aligning_regions_ends) {
    ulna_tensor *x = new_input(SHAPE(1, 2, 2, 1));
    ulna_tensor *boxes = add_input(x->graph, F32, SHAPE(1, 4));
    ulna_tensor *images = add_input(x->graph, I64, SHAPE(1));
    assert_interrupted(NODE(x->graph, ULNA_OP_ROI_ALIGN, INPUTS(x, boxes, images),
                            ATTRS(roi_align, .size = {512, 512}, .scale = 1, .samples = 4096)));
}

/* Boxes of no size never overlap, so each is compared with all before it. */
TEST(suppression_ends) {
    ulna_tensor *boxes = new_input(SHAPE(1, LONG / 2, 4));
    ulna_tensor *scores = add_input(boxes->graph, F32, SHAPE(1, 1, LONG / 2));
    ulna_tensor *most = add_integers(boxes->graph, SCALAR, (int64_t[]){LONG});
    assert_interrupted(NODE(boxes->graph, ULNA_OP_NON_MAX_SUPPRESSION, INPUTS(boxes, scores, most),
                            .result_count = 3));
}

TEST(a_recurrent_layer_ends) {
    ulna_tensor *x = new_input(SHAPE(1 << 15, 1, 1));
    ulna_tensor *weights = add_random(x->graph, F32, SHAPE(2048, 1));
    ulna_tensor *recurrent = add_random(x->graph, F32, SHAPE(2048, 2048));
    assert_interrupted(NODE(x->graph, ULNA_OP_RECURRENT, INPUTS(x, weights, recurrent),
                            ATTRS(recurrent, .candidate_activation.kind = ULNA_UNARY_TANH)));
}

TEST(a_matrix_product_ends) {
    ulna_tensor *x = new_input(SHAPE(4096, 4096));
    assert_interrupted(matmul_of(x, x));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_end),
        cmocka_unit_test(attention_ends),
        cmocka_unit_test(a_pool_ends),
        cmocka_unit_test(local_response_normalisation_ends),
        cmocka_unit_test(aligning_regions_ends),
        cmocka_unit_test(suppression_ends),
        cmocka_unit_test(a_recurrent_layer_ends),
        cmocka_unit_test(a_matrix_product_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
