/* What no format's tests reach of the detection operators. */
#include "support/testing.h"

/* The largest byte is then the worst score. */
GRAPH_TEST(scores_may_have_a_negative_scale) {
    ulna_tensor *encodings = add_input(graph, F32, SHAPE(1, 1, 4));
    ulna_tensor *scores =
        add_constant(graph, QUANTIZED(ULNA_INT8, -0.25F, 0), SHAPE(1, 1, 2), REALS(0.25, 0.75));
    ulna_tensor *anchors = add_constant(graph, F32, SHAPE(1, 4), REALS(0, 0, 1, 1));
    ulna_tensor *boxes =
        NODE(graph, ULNA_OP_DETECTION_POST_PROCESS, INPUTS(encodings, scores, anchors),
             ATTRS(detection_post_process, .class_count = 2, .max_detections = 1,
                   .classes_per_detection = 1, .score_threshold = 0.5F, .iou_threshold = 0.5F,
                   .scales = {1, 1, 1, 1}),
             .result_count = 4);
    assert_computes(boxes->producer->outputs[2], SHAPE(1, 1), REALS(0.75));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_may_have_a_negative_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
