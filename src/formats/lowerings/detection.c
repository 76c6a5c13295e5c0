/* Non-maximum suppression, and the post-processing of an SSD detector. */
#include "formats/lowerings/lowering.h"

/* Pads a vector with zeros to a length, which is a tensor of one element. */
static ulna_tensor *pad_to(const ulna_source_op *op, ulna_tensor *x, ulna_tensor *length) {
    ulna_builder *b = op->b;
    ulna_tensor *missing = subtract(b, JOIN_INTEGERS(b, length), shape_of(b, x));
    ulna_tensor *pads = JOIN_INTEGERS(b, ULNA_INTEGERS(b, 0), missing);
    return pad(b, ULNA_PAD_CONSTANT, x, unsqueeze(b, pads, 0), NULL);
}

typedef enum suppression {
    HARD,
    SOFT, /* takes a sigma, and gives the scores too */
} suppression;

static void lower_non_max_suppression(ulna_source_op *op) {
    enum {
        BOX_COLUMN = 2
    };
    ulna_builder *b = op->b;
    bool is_soft = op->lowering->kind == SOFT;
    ulna_tensor *max_count = op->inputs[2];
    ulna_tensor *inputs[] = {
        unsqueeze(b, op->inputs[0], 0),
        unsqueeze_axes(b, op->inputs[1], ULNA_INTEGERS(b, 0, 1)),
        max_count,
        op->inputs[3],
        op->inputs[4],
        is_soft ? op->inputs[5] : NULL,
    };
    ulna_tensor *results[] = {ulna_build_declare(b, ULNA_INT32, NULL), NULL,
                              ulna_lowering_output(op, is_soft ? 2 : 1)};
    ulna_non_max_suppression_attrs attrs = {.suppress_equal_iou = true};
    ulna_build_node(b, ULNA_OP_NON_MAX_SUPPRESSION, &attrs, inputs, ULNA_COUNT_OF(inputs), results,
                    ULNA_COUNT_OF(results));
    ulna_tensor *boxes = gather(b, results[0], 1, integer(b, BOX_COLUMN));
    ulna_lowering_set_output(op, 0, pad_to(op, boxes, max_count));
    if (is_soft)
        ulna_lowering_set_output(op, 1, pad_to(op, results[1], max_count));
}

static float required_option(const ulna_source_op *op, const char *name) {
    if (!ulna_has_option(op, name))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the option '%s' is missing", name);
    return ulna_option_float(op, name, 0);
}

static void lower_post_process(ulna_source_op *op) {
    ulna_detection_post_process_attrs attrs = {
        .class_count = ulna_option_int(op, "num_classes", 0),
        .max_detections = ulna_option_int(op, "max_detections", 0),
        .classes_per_detection = ulna_option_int(op, "max_classes_per_detection", 0),
        .per_class = ulna_option_bool(op, "use_regular_nms", false),
        .detections_per_class = ulna_option_int(op, "detections_per_class", 100),
        .score_threshold = ulna_option_float(op, "nms_score_threshold", 0),
        .iou_threshold = required_option(op, "nms_iou_threshold"),
        .scales = {required_option(op, "y_scale"), required_option(op, "x_scale"),
                   required_option(op, "h_scale"), required_option(op, "w_scale")},
    };
    ulna_tensor *outputs[4];
    for (size_t i = 0; i < ULNA_COUNT_OF(outputs); i++)
        outputs[i] = ulna_lowering_output(op, i);
    ulna_build_node(op->b, ULNA_OP_DETECTION_POST_PROCESS, &attrs, op->inputs, 3, outputs,
                    ULNA_COUNT_OF(outputs));
}

/* clang-format off */
const ulna_lowering ulna_detection_lowerings[] = {
    ULNA_LOWERING(NON_MAX_SUPPRESSION_V4, 5, 2, lower_non_max_suppression, HARD),
    ULNA_LOWERING(NON_MAX_SUPPRESSION_V5, 6, 3, lower_non_max_suppression, SOFT),
    ULNA_CUSTOM_LOWERING("TFLite_Detection_PostProcess", 3, 4, lower_post_process, 0),
    {0},
};
/* clang-format on */
