/* The list of all rows. */
#include "formats/onnx/lowering.h"

static const ulna_onnx_row *const tables[] = {
    ulna_onnx_activation_rows,
    ulna_onnx_attention_rows,
    ulna_onnx_control_rows,
    ulna_onnx_detection_rows,
    ulna_onnx_fused_attention_rows,
    ulna_onnx_elementwise_rows,
    ulna_onnx_generator_rows,
    ulna_onnx_index_rows,
    ulna_onnx_integer_matmul_rows,
    ulna_onnx_layout_rows,
    ulna_onnx_loss_rows,
    ulna_onnx_matrix_rows,
    ulna_onnx_normalization_rows,
    ulna_onnx_qlinear_rows,
    ulna_onnx_quantization_rows,
    ulna_onnx_recurrent_rows,
    ulna_onnx_reduce_rows,
    ulna_onnx_resize_rows,
    ulna_onnx_sampling_rows,
    ulna_onnx_sequence_rows,
    ulna_onnx_signal_rows,
    ulna_onnx_stateful_rows,
    ulna_onnx_window_rows,
    ulna_onnx_feature_rows,
    ulna_onnx_linear_model_rows,
    ulna_onnx_tree_rows,
};

const ulna_onnx_row *ulna_onnx_row_at(size_t index) {
    for (size_t i = 0; i < ULNA_COUNT_OF(tables); i++)
        for (const ulna_onnx_row *row = tables[i]; row->name; row++)
            if (index-- == 0)
                return row;
    return NULL;
}
