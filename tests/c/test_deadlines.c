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

/* `fill`, if there is one, is given the first input. All else is zeros. */
static void assert_interrupted_on(ulna_tensor *y, void (*fill)(const ulna_value *)) {
    const run_setup setups[] = {REFERENCE, {.backends = "cpu"}, {.backends = "cpu", .threads = 3}};
    add_output(y);
    for (size_t i = 0; i < sizeof setups / sizeof *setups; i++) {
        runner run = open_runner(y->graph, setups[i]);
        alarm(ALARM_SECONDS);
        assert_ok(ulna_session_prepare(run.session, &error), &error);
        if (fill)
            fill(ulna_session_input(run.session, 0));
        ulna_session_set_timeout(run.session, TIMEOUT_NS);
        assert_fails(ulna_session_run(run.session, &error), &error, "passed its deadline");
        alarm(0);
        close_runner(run);
    }
    ulna_graph_release(y->graph);
}

static void assert_interrupted(ulna_tensor *y) {
    assert_interrupted_on(y, NULL);
}

/* For work on constants, which comes before the steps. */
static void assert_preparing_is_interrupted(ulna_tensor *y) {
    add_output(y);
    alarm(ALARM_SECONDS);
    runner run = open_runner(y->graph, (run_setup){.backends = "cpu"});
    ulna_session_set_timeout(run.session, TIMEOUT_NS);
    assert_fails(ulna_session_run(run.session, &error), &error, "passed its deadline");
    alarm(0);
    close_runner(run);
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

TEST(local_response_normalization_ends) {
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

TEST(small_constants_that_hide_work_wait_for_the_run) {
    ulna_tensor *x = add_random(new_graph(), F32, SHAPE(1, 2, 2, 1));
    ulna_tensor *boxes = add_random(x->graph, F32, SHAPE(1, 4));
    ulna_tensor *y = NODE(x->graph, ULNA_OP_ROI_ALIGN, INPUTS(x, boxes, INTEGERS(x->graph, 0)),
                          ATTRS(roi_align, .size = {8, 8}, .scale = 1, .samples = 4096));
    assert_null(y->data);
    assert_preparing_is_interrupted(y);
}

/* Boxes of no size never overlap, so each is compared with all before it. */
TEST(suppression_ends) {
    ulna_tensor *boxes = new_input(SHAPE(1, LONG / 2, 4));
    ulna_tensor *scores = add_input(boxes->graph, F32, SHAPE(1, 1, LONG / 2));
    ulna_tensor *most = add_integers(boxes->graph, SCALAR, (int64_t[]){LONG});
    assert_interrupted(NODE(boxes->graph, ULNA_OP_NON_MAX_SUPPRESSION, INPUTS(boxes, scores, most),
                            .result_count = 3));
}

static ulna_tensor *detections(int64_t images, int32_t boxes, int32_t classes, bool per_class) {
    ulna_tensor *encodings = new_input(SHAPE(images, boxes, 4));
    ulna_tensor *scores = add_input(encodings->graph, F32, SHAPE(images, boxes, classes));
    ulna_tensor *anchors = add_input(encodings->graph, F32, SHAPE(boxes, 4));
    return NODE(
        encodings->graph, ULNA_OP_DETECTION_POST_PROCESS, INPUTS(encodings, scores, anchors),
        ATTRS(detection_post_process, .class_count = classes, .max_detections = boxes + 1,
              .classes_per_detection = 1, .per_class = per_class, .detections_per_class = boxes + 1,
              .iou_threshold = 0.5F, .scales = {1, 1, 1, 1}),
        .result_count = 4);
}

TEST(detection_ends) {
    assert_interrupted(detections(1, LONG / 4, 1, false));
    assert_interrupted(detections(1, LONG / 4, 1, true));
    assert_interrupted(detections(LONG / 16, 0, LONG, true));
}

TEST(a_recurrent_layer_ends) {
    ulna_tensor *x = new_input(SHAPE(1 << 15, 1, 1));
    ulna_tensor *weights = add_random(x->graph, F32, SHAPE(2048, 1));
    ulna_tensor *recurrent = add_random(x->graph, F32, SHAPE(2048, 2048));
    assert_interrupted(NODE(x->graph, ULNA_OP_RECURRENT, INPUTS(x, weights, recurrent),
                            ATTRS(recurrent, .candidate_activation.kind = ULNA_UNARY_TANH)));
}

TEST(an_integer_lstm_ends) {
    const int64_t units = 2048, rows = 4 * units;
    const encoding bytes = QUANTIZED(ULNA_INT8, 0.01F, 0);
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, bytes, SHAPE(1 << 16, 1, 1));
    ulna_tensor *weights = add_random(graph, bytes, SHAPE(rows, 1));
    ulna_tensor *recurrent = add_random(graph, bytes, SHAPE(rows, units));
    ulna_tensor *bias = add_random(graph, QUANTIZED(ULNA_INT32, 1e-4F, 0), SHAPE(rows));
    ulna_tensor *hidden = add_input(graph, bytes, SHAPE(1, units));
    ulna_tensor *cell = add_input(graph, QUANTIZED(ULNA_INT16, 0x1p-11F, 0), SHAPE(1, units));
    assert_interrupted(NODE(graph, ULNA_OP_INTEGER_LSTM,
                            INPUTS(x, weights, recurrent, bias, hidden, cell),
                            ATTRS(integer_lstm, .product_scale = 0.01F)));
}

/* An LSTM whose projection has no outputs, on a sequence that ends at once. */
GRAPH_TEST(empty_steps_take_no_time) {
    ulna_tensor *x = add_input(graph, F32, SHAPE(INT64_C(1) << 50, 1, 0));
    ulna_tensor *weights = add_random(graph, F32, SHAPE(4, 0));
    ulna_tensor *projection = add_random(graph, F32, SHAPE(0, 1));
    ulna_tensor *y = NODE(
        graph, ULNA_OP_RECURRENT,
        INPUTS(x, weights, weights, NULL, NULL, NULL, INTEGERS(graph, 0), NULL, NULL, projection),
        ATTRS(recurrent, ULNA_CELL_LSTM), .result_count = 3);
    alarm(ALARM_SECONDS);
    assert_computes(y->producer->outputs[2], SHAPE(1, 1), REALS(0));
    alarm(0);
}

TEST(a_matrix_product_ends) {
    ulna_tensor *x = new_input(SHAPE(4096, 4096));
    assert_interrupted(matmul_of(x, x));
}

/* Zeros would leave nothing to eliminate. */
TEST(a_determinant_ends) {
    ulna_tensor *x = add_input(new_graph(), QUANTIZED(ULNA_INT8, 0.01F, 0), SHAPE(5000, 5000));
    assert_interrupted_on(NODE(x->graph, ULNA_OP_DETERMINANT, INPUTS(x)), fill_random);
}

TEST(resizing_ends) {
    ulna_tensor *x = new_input(SHAPE(LONG / 4));
    ulna_tensor *scales = VECTOR(x->graph, F32, 1e-6);
    assert_interrupted(NODE(x->graph, ULNA_OP_RESIZE, INPUTS(x, INTEGERS(x->graph, LONG), scales),
                            ATTRS(resize, ULNA_RESIZE_LINEAR, .antialias = true)));

    x = new_input(SHAPE(4, 4, 4, 4, 4, 4, 4, 4));
    assert_interrupted(NODE(x->graph, ULNA_OP_RESIZE,
                            INPUTS(x, INTEGERS(x->graph, 7, 7, 7, 7, 7, 7, 7, 7)),
                            ATTRS(resize, ULNA_RESIZE_CUBIC, .cubic_coefficient = -0.75F)));
}

TEST(sampling_a_grid_ends) {
    ulna_tensor *x = new_input(SHAPE(1, 4, 4, 4, 4, 4, 4, 1));
    ulna_tensor *grid = add_input(x->graph, F32, SHAPE(1, 1, 1, 1, 1, 1, LONG, 6));
    assert_interrupted(
        NODE(x->graph, ULNA_OP_GRID_SAMPLE, INPUTS(x, grid), ATTRS(grid_sample, ULNA_GRID_CUBIC)));
}

/* It is the shape rule that takes long here. The negation puts that off until the run. */
TEST(counting_distinct_values_ends) {
    ulna_tensor *x = new_input(SHAPE(2 * LONG));
    assert_interrupted_on(NODE(x->graph, ULNA_OP_UNIQUE, INPUTS(UNARY(NEG, x))), fill_random);
}

TEST(a_long_constants_distinct_values_are_counted_by_the_run) {
    ulna_tensor *x = add_random(new_graph(), F32, SHAPE(2 * LONG));
    ulna_tensor *y = NODE(x->graph, ULNA_OP_UNIQUE, INPUTS(x));
    assert_shape(&y->shape, SHAPE(ULNA_UNKNOWN));
    assert_preparing_is_interrupted(y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_end),
        cmocka_unit_test(attention_ends),
        cmocka_unit_test(a_pool_ends),
        cmocka_unit_test(local_response_normalization_ends),
        cmocka_unit_test(aligning_regions_ends),
        cmocka_unit_test(small_constants_that_hide_work_wait_for_the_run),
        cmocka_unit_test(suppression_ends),
        cmocka_unit_test(a_recurrent_layer_ends),
        cmocka_unit_test(a_matrix_product_ends),
        cmocka_unit_test(an_integer_lstm_ends),
        cmocka_unit_test(empty_steps_take_no_time),
        cmocka_unit_test(detection_ends),
        cmocka_unit_test(a_determinant_ends),
        cmocka_unit_test(resizing_ends),
        cmocka_unit_test(sampling_a_grid_ends),
        cmocka_unit_test(counting_distinct_values_ends),
        cmocka_unit_test(a_long_constants_distinct_values_are_counted_by_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
