/* The kinds of layer in ArmnnSchema.fbs, and the fields of their descriptors. Unsigned fields are
 * read as signed. Those that a TFLite lowering reads have TFLite's names. */
#include "formats/armnn/layer.h"

/* clang-format off */
#define PADS INT(padLeft), INT(padRight), INT(padTop), INT(padBottom)
#define PADS_3D PADS, INT(padFront), INT(padBack)
#define STRIDES INT(strideX), INT(strideY)
#define LAYOUT INT8(dataLayout)
#define CONVOLUTION PADS, STRIDES, INT(dilationX), INT(dilationY), BOOL(biasEnabled), LAYOUT
#define POOL_MODES INT8(outputShapeRounding), INT8(paddingMethod), LAYOUT
#define ALIGNMENT BOOL(alignCorners), BOOL(halfPixelCenters)
#define ORIGINS INT(concatAxis), INT(numViews), INT(numDimensions), NESTED(viewOrigins)
#define LSTM_PARTS BOOL(cifgEnabled), BOOL(peepholeEnabled), BOOL(projectionEnabled), \
    BOOL(layerNormEnabled)
#define LSTM INT(activationFunc), FLOAT(cellClip), FLOAT(projectionClip), LSTM_PARTS

#define PLAIN(name) {#name, NULL}
#define LAYER(name, ...) {#name, TABLE(name, __VA_ARGS__)}

static const ulna_armnn_kind kinds[] = {
    [1] = LAYER(Activation, INT8(activationFunction), FLOAT(a), FLOAT(b)),
    PLAIN(Addition),
    LAYER(BatchToSpaceNd, INTS(blockShape), INTS(margins), LAYOUT),
    LAYER(BatchNormalization, FLOAT(eps), LAYOUT),
    PLAIN(Constant),
    LAYER(Convolution2d, CONVOLUTION),
    LAYER(DepthwiseConvolution2d, CONVOLUTION),
    LAYER(FullyConnected, BOOL(biasEnabled), BOOL(transposeWeightsMatrix), BOOL(constantWeights)),
    PLAIN(Input),
    [10] = PLAIN(Multiplication),
    PLAIN(Output),
    LAYER(Permute, INTS(dimMappings)),
    LAYER(Pooling2d, INT8(poolType), PADS, INT(poolWidth), INT(poolHeight), STRIDES, POOL_MODES),
    LAYER(Reshape, INTS(targetShape)),
    LAYER(Softmax, FLOAT(beta), INT(axis)),
    LAYER(SpaceToBatchNd, INTS(blockShape), INTS(margins), LAYOUT),
    PLAIN(Division),
    PLAIN(Minimum),
    PLAIN(Equal),
    [20] = PLAIN(Maximum),
    LAYER(Normalization, INT8(normChannelType), INT8(normMethodType), INT(normSize), FLOAT(alpha),
        FLOAT(beta), FLOAT(k), LAYOUT),
    LAYER(Pad, INTS(padList), FLOAT(padValue), INT8(paddingMode)),
    PLAIN(Rsqrt),
    PLAIN(Floor),
    PLAIN(Greater),
    LAYER(ResizeBilinear, INT(targetWidth), INT(targetHeight), LAYOUT, ALIGNMENT),
    PLAIN(Subtraction),
    LAYER(StridedSlice, INTS(begin), INTS(end), INTS(stride), INT(begin_mask), INT(end_mask),
        INT(shrink_axis_mask), INT(ellipsis_mask), INT(new_axis_mask), LAYOUT),
    LAYER(Gather, INT(axis)),
    [30] = LAYER(Mean, INTS(axis), BOOL(keepDims)),
    LAYER(Merger, ORIGINS),
    LAYER(L2Normalization, LAYOUT, FLOAT(eps)),
    LAYER(Splitter, NESTED(origins), NESTED(viewSizes), BOOL(hasAxis), INT(axis)),
    LAYER(DetectionPostProcess, INT(max_detections), INT(max_classes_per_detection),
        INT(detections_per_class), FLOAT(nms_score_threshold), FLOAT(nms_iou_threshold),
        INT(num_classes), BOOL(use_regular_nms), FLOAT(x_scale), FLOAT(y_scale), FLOAT(w_scale),
        FLOAT(h_scale)),
    LAYER(Lstm, LSTM),
    PLAIN(QuantizedLstm),
    PLAIN(Quantize),
    PLAIN(Dequantize),
    PLAIN(Merge),
    [40] = PLAIN(Switch),
    LAYER(Concat, ORIGINS),
    LAYER(SpaceToDepth, INT(blockSize), LAYOUT),
    PLAIN(Prelu),
    LAYER(TransposeConvolution2d, PADS, STRIDES, BOOL(biasEnabled), LAYOUT),
    LAYER(Resize, INT(targetHeight), INT(targetWidth), INT8(method), LAYOUT, ALIGNMENT),
    LAYER(Stack, INT(axis), INT(numInputs), INTS(inputShape)),
    PLAIN(Abs),
    LAYER(ArgMinMax, INT8(argMinMaxFunction), INT(axis)),
    LAYER(Slice, INTS(begin), INTS(size)),
    [50] = LAYER(DepthToSpace, INT(blockSize), LAYOUT),
    LAYER(InstanceNormalization, FLOAT(gamma), FLOAT(beta), FLOAT(eps), LAYOUT),
    LAYER(LogSoftmax, FLOAT(beta), INT(axis)),
    LAYER(Comparison, INT8(operation)),
    LAYER(StandIn, INT(numInputs), INT(numOutputs)),
    LAYER(ElementwiseUnary, INT8(operation)),
    LAYER(Transpose, INTS(dimMappings)),
    LAYER(QLstm, LSTM_PARTS, FLOAT(cellClip), FLOAT(projectionClip), FLOAT(inputIntermediateScale),
        FLOAT(forgetIntermediateScale), FLOAT(cellIntermediateScale),
        FLOAT(outputIntermediateScale),
        INT(hiddenStateZeroPoint), FLOAT(hiddenStateScale)),
    LAYER(Fill, FLOAT(value)),
    PLAIN(Rank),
    [60] = LAYER(LogicalBinary, INT8(operation)),
    LAYER(Reduce, BOOL(keepDims), INTS(axis), INT8(reduceOperation)),
    PLAIN(Cast),
    PLAIN(Shape),
    LAYER(UnidirectionalSequenceLstm, LSTM, BOOL(timeMajor)),
    LAYER(ChannelShuffle, INT(axis), INT(numGroups)),
    LAYER(Convolution3d, PADS_3D, STRIDES, INT(strideZ), INT(dilationX), INT(dilationY),
        INT(dilationZ), BOOL(biasEnabled), LAYOUT),
    LAYER(Pooling3d, INT8(poolType), PADS_3D, INT(poolWidth), INT(poolHeight), INT(poolDepth),
        STRIDES, INT(strideZ), POOL_MODES),
    PLAIN(GatherNd),
    LAYER(BatchMatMul, BOOL(transposeX), BOOL(transposeY), BOOL(adjointX), BOOL(adjointY),
        INT8(dataLayoutX), INT8(dataLayoutY)),
    [70] = LAYER(ElementwiseBinary, INT8(operation)),
    PLAIN(ReverseV2),
    LAYER(Tile, INTS(multiples)),
    LAYER(ScatterNd, INT8(function), BOOL(inputEnabled), INT(axis), BOOL(axisEnabled)),
};
/* clang-format on */

const ulna_armnn_kind *ulna_armnn_kind_of(uint64_t number) {
    return number > 0 && number < ULNA_COUNT_OF(kinds) ? &kinds[number] : NULL;
}
