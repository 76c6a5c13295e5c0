#include "nnapi/operations/table.h"

#include "nnapi/operations/adapters.h"
#include "nnapi/operations/recurrent.h"

#define BIT(code) (1U << ANEURALNETWORKS_TENSOR_##code)
#define FLOATS (BIT(FLOAT32) | BIT(FLOAT16))
#define QUANT8 (BIT(QUANT8_ASYMM) | BIT(QUANT8_ASYMM_SIGNED))
#define USUAL (FLOATS | QUANT8)
#define NUMBERS (USUAL | BIT(INT32))
#define BOOLS BIT(BOOL8)
#define ANY UINT32_MAX

/* clang-format off */
#define STRIDES " i:stride_w i:stride_h "
#define IMPLICIT " i:padding" STRIDES
#define EXPLICIT " i:padding_left i:padding_right i:padding_top i:padding_bottom" STRIDES
#define PADDED(before, after) before IMPLICIT after " > T | " before EXPLICIT after " > T"
#define CONV_END "i:fuse [ b:nchw [ i:dilation_w_factor i:dilation_h_factor"
#define POOL PADDED("T", "i:filter_width i:filter_height i:fuse [ b:nchw")
#define RESIZE_END " [ b:nchw [ b:align_corners [ b:half_pixel_centers > T"
#define RESIZE "T i:width i:height" RESIZE_END " | T f:width_scale f:height_scale" RESIZE_END
#define ARITHMETIC "T T i:fuse > T"
#define REDUCTION "T I b:keep_dims > T"
#define LSTM_START "T ?T T3 ?T T3 ?T4 T3 ?T2 T2 i:fused_activation_function f:cell_clip f:proj_clip"

#define ROW(name, shared, types, signature, adapt) \
    [ANEURALNETWORKS_##name] = {#name, signature, types, #shared, adapt}
#define RENAMED(name, shared, types, signature) ROW(name, shared, types, signature, NULL)
#define SAME(name, types, signature) ROW(name, name, types, signature, NULL)
#define ADAPTED(name, types, signature, adapt) ROW(name, name, types, signature, adapt)
#define MISSING(name) ROW(name, name, 0, NULL, NULL)

static const nn_row rows[] = {
    SAME(ABS, FLOATS | BIT(INT32), "T > T"),
    SAME(ADD, NUMBERS, ARITHMETIC),
    RENAMED(ARGMAX, ARG_MAX, NUMBERS, "T i > I"),
    RENAMED(ARGMIN, ARG_MIN, NUMBERS, "T i > I"),
    SAME(AVERAGE_POOL_2D, USUAL, POOL),
    SAME(BATCH_MATMUL, NUMBERS, "T T b:adj_x b:adj_y > T"),
    ADAPTED(BATCH_TO_SPACE_ND, USUAL, "T I [ b:nchw > T", nn_adapt_batch_to_space),
    ADAPTED(BIDIRECTIONAL_SEQUENCE_RNN, FLOATS,
        "T9 ?T3 i:fused_activation_function b:time_major b:merge_outputs > T [ T [ T [ T",
        nn_adapt_bidirectional_rnn),
    ADAPTED(CAST, ANY, "A > A", nn_adapt_cast),
    ADAPTED(CHANNEL_SHUFFLE, USUAL, "T i:groups i:axis > T", nn_adapt_channel_shuffle),
    ADAPTED(CONCATENATION, USUAL, "T+ i:axis > T", nn_adapt_concatenation),
    SAME(CONV_2D, USUAL, PADDED("T W B", CONV_END)),
    SAME(DEPTHWISE_CONV_2D, USUAL, PADDED("T W B", "i:depth_multiplier " CONV_END)),
    SAME(DEPTH_TO_SPACE, USUAL, "T i:block_size [ b:nchw > T"),
    SAME(DEQUANTIZE, QUANT8 | BIT(QUANT8_SYMM) | BIT(QUANT8_SYMM_PER_CHANNEL), "T > R"),
    ADAPTED(DIV, FLOATS | BIT(INT32), ARITHMETIC, nn_adapt_divide),
    SAME(ELU, FLOATS, "T f:alpha > T"),
    SAME(EMBEDDING_LOOKUP, NUMBERS, "I T > T"),
    SAME(EQUAL, NUMBERS | BOOLS, "T T > L"),
    SAME(EXP, FLOATS, "T > T"),
    SAME(EXPAND_DIMS, NUMBERS, "T i > T"),
    SAME(FILL, FLOATS | BIT(INT32), "I v > T"),
    SAME(FLOOR, FLOATS, "T > T"),
    SAME(FULLY_CONNECTED, USUAL, "T T B i:fuse > T"),
    SAME(GATHER, NUMBERS, "T i:axis I > T"),
    SAME(GREATER, NUMBERS | BOOLS, "T T > L"),
    SAME(GREATER_EQUAL, NUMBERS | BOOLS, "T T > L"),
    ROW(GROUPED_CONV_2D, CONV_2D, USUAL, PADDED("T W B", "i:groups i:fuse b:nchw"),
        nn_adapt_grouped_conv),
    SAME(HARD_SWISH, USUAL, "T > T"),
    SAME(HASHTABLE_LOOKUP, NUMBERS, "I I T > T U"),
    ADAPTED(INSTANCE_NORMALIZATION, FLOATS, "T f f f:epsilon b:nchw > T", nn_adapt_instance_norm),
    SAME(L2_NORMALIZATION, USUAL, "T [ i:axis > T"),
    SAME(L2_POOL_2D, FLOATS, POOL),
    SAME(LESS, NUMBERS | BOOLS, "T T > L"),
    SAME(LESS_EQUAL, NUMBERS | BOOLS, "T T > L"),
    ADAPTED(LOCAL_RESPONSE_NORMALIZATION, FLOATS, "T i:radius f:bias f:alpha f:beta [ i:axis > T",
        nn_adapt_local_response_norm),
    SAME(LOG, FLOATS, "T > T"),
    SAME(LOGICAL_AND, BOOLS, "T T > T"),
    SAME(LOGICAL_NOT, BOOLS, "T > T"),
    SAME(LOGICAL_OR, BOOLS, "T T > T"),
    SAME(LOGISTIC, USUAL, "T > T"),
    SAME(LOG_SOFTMAX, FLOATS, "T f:beta i:axis > T"),
    ADAPTED(LSTM, FLOATS, LSTM_START " [ ?T4 > T4", nn_adapt_lstm),
    SAME(MAXIMUM, NUMBERS, "T T > T"),
    SAME(MAX_POOL_2D, USUAL, POOL),
    SAME(MEAN, USUAL, "T I i:keep_dims > T"),
    SAME(MINIMUM, NUMBERS, "T T > T"),
    SAME(MIRROR_PAD, NUMBERS, "T I i:mode > T"),
    SAME(MUL, NUMBERS, ARITHMETIC),
    SAME(NEG, FLOATS | BIT(INT32), "T > T"),
    SAME(NOT_EQUAL, NUMBERS | BOOLS, "T T > L"),
    SAME(PACK, NUMBERS, "i:axis T+ > T"),
    SAME(PAD, USUAL, "T I > T"),
    ROW(PAD_V2, PADV2, USUAL, "T I v > T", nn_adapt_pad),
    SAME(POW, FLOATS, "T T > T"),
    SAME(PRELU, USUAL, "T T > T"),
    SAME(QUANTIZE, FLOATS, "T > Q"),
    ROW(QUANTIZED_16BIT_LSTM, LSTM, BIT(QUANT8_ASYMM), "T9 I4 H T > H T",
        nn_adapt_quantized_16bit_lstm),
    ROW(QUANTIZED_LSTM, LSTM, BIT(QUANT8_ASYMM_SIGNED),
        "T ?S S3 ?S S3 ?H3 ?I I3 ?S ?I T H ?H4 ?x:cell_clip ?x:proj_clip x:input_scale "
        "x:forget_scale x:cell_scale x:output_scale i:hidden_zero_point x:hidden_scale > T H T",
        nn_adapt_quantized_lstm),
    SAME(RANK, ANY, "A > i"),
    SAME(REDUCE_ALL, BOOLS, REDUCTION),
    SAME(REDUCE_ANY, BOOLS, REDUCTION),
    SAME(REDUCE_MAX, USUAL, REDUCTION),
    SAME(REDUCE_MIN, USUAL, REDUCTION),
    SAME(REDUCE_PROD, FLOATS, REDUCTION),
    RENAMED(REDUCE_SUM, SUM, FLOATS, REDUCTION),
    SAME(RELU, USUAL, "T > T"),
    RENAMED(RELU1, RELU_N1_TO_1, USUAL, "T > T"),
    SAME(RELU6, USUAL, "T > T"),
    SAME(RESHAPE, NUMBERS, "T I > T"),
    ADAPTED(RESIZE_BILINEAR, USUAL, RESIZE, nn_adapt_resize),
    ADAPTED(RESIZE_NEAREST_NEIGHBOR, USUAL, RESIZE, nn_adapt_resize),
    RENAMED(REVERSE, REVERSE_V2, NUMBERS, "T I > T"),
    ADAPTED(RNN, FLOATS, "T5 i:fused_activation_function > T T", nn_adapt_rnn),
    SAME(RSQRT, USUAL, "T > T"),
    ADAPTED(SELECT, NUMBERS, "L T T > T", nn_adapt_select),
    SAME(SIN, FLOATS, "T > T"),
    SAME(SLICE, NUMBERS, "T I I > T"),
    SAME(SOFTMAX, USUAL, "T f:beta [ i:axis > T"),
    SAME(SPACE_TO_BATCH_ND, USUAL, "T I I [ b:nchw > T"),
    SAME(SPACE_TO_DEPTH, USUAL, "T i:block_size [ b:nchw > T"),
    ADAPTED(SPLIT, NUMBERS, "T i i:num_splits > T+", nn_adapt_split),
    SAME(SQRT, FLOATS, "T > T"),
    SAME(SQUEEZE, USUAL, "T ?I:squeeze_dims > T"),
    ADAPTED(STRIDED_SLICE, USUAL, "T I3 i:begin_mask i:end_mask i:dropped_mask > T",
        nn_adapt_strided_slice),
    SAME(SUB, NUMBERS, ARITHMETIC),
    ADAPTED(SVDF, FLOATS, "T3 ?T T i:rank i:fused_activation_function > T T", nn_adapt_svdf),
    SAME(TANH, USUAL, "T > T"),
    SAME(TILE, NUMBERS, "T I > T"),
    SAME(TOPK_V2, NUMBERS, "T i > T I"),
    ADAPTED(TRANSPOSE, USUAL, "T ?I > T", nn_adapt_transpose),
    ROW(TRANSPOSE_CONV_2D, TRANSPOSE_CONV, USUAL,
        "T W B I" IMPLICIT "i:fuse b:nchw > T | T W B" EXPLICIT "i:fuse b:nchw > T",
        nn_adapt_transpose_conv),
    ADAPTED(UNIDIRECTIONAL_SEQUENCE_LSTM, FLOATS, LSTM_START " b:time_major ?T4 > T [ T T",
        nn_adapt_sequence_lstm),
    ADAPTED(UNIDIRECTIONAL_SEQUENCE_RNN, FLOATS,
        "T5 i:fused_activation_function i:time_major > T [ T", nn_adapt_sequence_rnn),

    MISSING(AXIS_ALIGNED_BBOX_TRANSFORM),
    MISSING(BIDIRECTIONAL_SEQUENCE_LSTM),
    MISSING(BOX_WITH_NMS_LIMIT),
    MISSING(DETECTION_POSTPROCESSING),
    MISSING(GENERATE_PROPOSALS),
    MISSING(HEATMAP_MAX_KEYPOINT),
    MISSING(IF),
    MISSING(LSH_PROJECTION),
    MISSING(RANDOM_MULTINOMIAL),
    MISSING(ROI_ALIGN),
    MISSING(ROI_POOLING),
    MISSING(WHILE),
};
/* clang-format on */

const nn_row *nn_find_row(int32_t code) {
    return (size_t)code < ULNA_COUNT_OF(rows) ? &rows[code] : NULL;
}
