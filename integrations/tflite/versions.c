#include "tflite/versions.h"

#include <string.h>

#include "base/numbers.h"

/* clang-format off */
#define V(name, version) {#name, version}

/* The highest version that LiteRT 2.4.1 runs, for the builtins where that is above 1. */
static const struct {
    const char *name;
    int version;
} newest[] = {
    V(ABS, 5), V(ADD, 6), V(ARG_MAX, 3), V(ARG_MIN, 3), V(AVERAGE_POOL_2D, 3), V(BATCH_MATMUL, 5),
    V(BATCH_TO_SPACE_ND, 4), V(BIDIRECTIONAL_SEQUENCE_LSTM, 3), V(BIDIRECTIONAL_SEQUENCE_RNN, 3),
    V(BROADCAST_TO, 5), V(CAST, 10), V(CONCATENATION, 7), V(CONV_2D, 8), V(COS, 2),
    V(DEPTHWISE_CONV_2D, 7), V(DEPTH_TO_SPACE, 2), V(DEQUANTIZE, 10), V(DIV, 2),
    V(DYNAMIC_UPDATE_SLICE, 6), V(EMBEDDING_LOOKUP, 6), V(EQUAL, 5), V(EXP, 2), V(FAKE_QUANT, 2),
    V(FILL, 5), V(FLOOR_DIV, 3), V(FLOOR_MOD, 2), V(FULLY_CONNECTED, 17), V(GATHER, 8),
    V(GATHER_ND, 6), V(GELU, 3), V(GREATER, 3), V(GREATER_EQUAL, 3), V(L2_NORMALIZATION, 2),
    V(LEAKY_RELU, 2), V(LESS, 3), V(LESS_EQUAL, 2), V(LOG, 2), V(LOGISTIC, 3), V(LOG_SOFTMAX, 2),
    V(LSTM, 4), V(MAXIMUM, 4), V(MAX_POOL_2D, 3), V(MEAN, 3), V(MINIMUM, 4), V(MIRROR_PAD, 3),
    V(MUL, 8), V(NOT_EQUAL, 4), V(PACK, 5), V(PAD, 6), V(PADV2, 6), V(QUANTIZE, 6), V(RANGE, 2),
    V(REDUCE_MAX, 3), V(REDUCE_MIN, 3), V(REDUCE_PROD, 2), V(RELU, 3), V(RELU6, 3),
    V(RESIZE_BILINEAR, 4), V(RESIZE_NEAREST_NEIGHBOR, 4), V(REVERSE_V2, 4), V(RNN, 3), V(RSQRT, 3),
    V(SELECT, 4), V(SELECT_V2, 2), V(SIGN, 2), V(SIN, 2), V(SLICE, 8), V(SOFTMAX, 4),
    V(SPACE_TO_BATCH_ND, 4), V(SPACE_TO_DEPTH, 2), V(SPARSE_TO_DENSE, 3), V(SPLIT, 5),
    V(SPLIT_V, 3), V(SQRT, 2), V(SQUARED_DIFFERENCE, 2), V(SQUEEZE, 2), V(STRIDED_SLICE, 8),
    V(SUB, 5), V(SUM, 2), V(SVDF, 4), V(TANH, 3), V(TILE, 3), V(TOPK_V2, 3), V(TRANSPOSE, 9),
    V(TRANSPOSE_CONV, 5), V(UNIDIRECTIONAL_SEQUENCE_LSTM, 4), V(UNIDIRECTIONAL_SEQUENCE_RNN, 3),
    V(UNPACK, 6), V(WHERE, 2),
};
/* clang-format on */

int tfl_newest_version(const char *builtin) {
    for (size_t i = 0; i < ULNA_COUNT_OF(newest); i++)
        if (strcmp(newest[i].name, builtin) == 0)
            return newest[i].version;
    return 1;
}
