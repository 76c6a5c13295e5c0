/* Operators on a detector's boxes. */
#include "formats/onnx/lowering.h"

static ulna_tensor *lower_non_max_suppression(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_non_max_suppression_attrs attrs = {.center_boxes =
                                                ulna_onnx_flag(n, "center_point_box", false)};
    ulna_tensor *most = ulna_onnx_unless_empty(n->inputs[2]);
    ulna_tensor *overlap = ulna_onnx_unless_empty(n->inputs[3]);
    ulna_tensor *inputs[] = {
        n->inputs[0],
        n->inputs[1],
        most ? most : ULNA_INTEGERS(b, 0),
        overlap ? overlap : number_like(b, n->inputs[1], 0),
        ulna_onnx_unless_empty(n->inputs[4]),
    };
    ulna_tensor *results[3] = {NULL};
    ulna_build_node(b, ULNA_OP_NON_MAX_SUPPRESSION, &attrs, inputs, ULNA_COUNT_OF(inputs), results,
                    3);
    return slice_between(b, results[0], 0, ULNA_INTEGERS(b, 0), as_vector(b, results[2]));
}

static ulna_tensor *lower_roi_align(ulna_onnx_node *n) {
    const char *mode = "coordinate_transformation_mode";
    bool is_shifted = (n->opset >= 16 || ulna_onnx_has(n, mode)) &&
                      !ULNA_ONNX_CHOICE(n, mode, "half_pixel", "output_half_pixel");
    ulna_roi_align_attrs attrs = {
        .size = {ulna_onnx_int(n, "output_height", 1), ulna_onnx_int(n, "output_width", 1)},
        .scale = ulna_onnx_float(n, "spatial_scale", 1),
        .samples = ulna_onnx_int(n, "sampling_ratio", 0),
        .half_pixel = is_shifted,
        .largest = ULNA_ONNX_CHOICE(n, "mode", "avg", "max"),
    };
    ulna_tensor *y =
        ULNA_BUILD(n->b, ULNA_OP_ROI_ALIGN, &attrs, to_channels_last(n->b, n->inputs[0], 4),
                   n->inputs[1], n->inputs[2]);
    return to_channels_first(n->b, y, 4, NULL);
}

const ulna_onnx_row ulna_onnx_detection_rows[] = {
    {"NonMaxSuppression", lower_non_max_suppression, 2, 5, 0},
    {"RoiAlign", lower_roi_align, 3, 3, 0},
    {0},
};
