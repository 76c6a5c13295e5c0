/* The kinds of layer in ArmnnSchema.fbs, and the fields of their descriptors. Unsigned fields are
 * read as signed. Those that a TFLite lowering reads have TFLite's names. */
#include "formats/armnn/layer.h"

/* clang-format off */
#define PADS INT(padLeft), INT(padRight), INT(padTop), INT(padBottom)
#define PADS_3D PADS, INT(padFront), INT(padBack)
#define STRIDES INT(strideX), INT(strideY)
#define LAYOUT BYTE(dataLayout)
#define CONVOLUTION PADS, STRIDES, INT(dilationX), INT(dilationY), FLAG(biasEnabled), LAYOUT
#define POOL_MODES BYTE(outputShapeRounding), BYTE(paddingMethod), LAYOUT
#define ALIGNMENT FLAG(alignCorners), FLAG(halfPixelCenters)
#define ORIGINS INT(concatAxis), INT(numViews), INT(numDimensions), NESTED(viewOrigins)
#define LSTM_PARTS FLAG(cifgEnabled), FLAG(peepholeEnabled), FLAG(projectionEnabled), \
    FLAG(layerNormEnabled)
#define LSTM INT(activationFunc), REAL(cellClip), REAL(projectionClip), LSTM_PARTS

#define PLAIN(name) {#name, NULL}
#define LAYER(name, ...) {#name, TABLE(name, __VA_ARGS__)}

static const ulna_armnn_kind kinds[] = {
    [1] = LAYER(Activation, BYTE(activationFunction), REAL(a), REAL(b)),
    PLAIN(Addition),
    LAYER(BatchToSpaceNd, INTS(blockShape), INTS(margins), LAYOUT),
    LAYER(BatchNormalization, REAL(eps), LAYOUT),
    PLAIN(Constant),
    LAYER(Convolution2d, CONVOLUTION),
    LAYER(DepthwiseConvolution2d, CONVOLUTION),
    LAYER(FullyConnected, FLAG(biasEnabled), FLAG(transposeWeightsMatrix), FLAG(constantWeights)),
    PLAIN(Input),
    [10] = PLAIN(Multiplication),
    PLAIN(Output),
    LAYER(Permute, INTS(dimMappings)),
    LAYER(Pooling2d, BYTE(poolType), PADS, INT(poolWidth), INT(poolHeight), STRIDES, POOL_MODES),
    LAYER(Reshape, INTS(targetShape)),
    LAYER(Softmax, REAL(beta), INT(axis)),
    LAYER(SpaceToBatchNd, INTS(blockShape), INTS(margins), LAYOUT),
    PLAIN(Division),
    PLAIN(Minimum),
    PLAIN(Equal),
    [20] = PLAIN(Maximum),
    LAYER(Normalization, BYTE(normChannelType), BYTE(normMethodType), INT(normSize), REAL(alpha),
        REAL(beta), REAL(k), LAYOUT),
    LAYER(Pad, INTS(padList), REAL(padValue), BYTE(paddingMode)),
    PLAIN(Rsqrt),
    PLAIN(Floor),
    PLAIN(Greater),
    LAYER(ResizeBilinear, INT(targetWidth), INT(targetHeight), LAYOUT, ALIGNMENT),
    PLAIN(Subtraction),
    LAYER(StridedSlice, INTS(begin), INTS(end), INTS(stride), INT(begin_mask), INT(end_mask),
        INT(shrink_axis_mask), INT(ellipsis_mask), INT(new_axis_mask), LAYOUT),
    LAYER(Gather, INT(axis)),
    [30] = LAYER(Mean, INTS(axis), FLAG(keepDims)),
    LAYER(Merger, ORIGINS),
    LAYER(L2Normalization, LAYOUT, REAL(eps)),
    LAYER(Splitter, NESTED(origins), NESTED(viewSizes), FLAG(hasAxis), INT(axis)),
    LAYER(DetectionPostProcess, INT(max_detections), INT(max_classes_per_detection),
        INT(detections_per_class), REAL(nms_score_threshold), REAL(nms_iou_threshold),
        INT(num_classes), FLAG(use_regular_nms), REAL(x_scale), REAL(y_scale), REAL(w_scale),
        REAL(h_scale)),
    LAYER(Lstm, LSTM),
    PLAIN(QuantizedLstm),
    PLAIN(Quantize),
    PLAIN(Dequantize),
    PLAIN(Merge),
    [40] = PLAIN(Switch),
    LAYER(Concat, ORIGINS),
    LAYER(SpaceToDepth, INT(blockSize), LAYOUT),
    PLAIN(Prelu),
    LAYER(TransposeConvolution2d, PADS, STRIDES, FLAG(biasEnabled), LAYOUT),
    LAYER(Resize, INT(targetHeight), INT(targetWidth), BYTE(method), LAYOUT, ALIGNMENT),
    LAYER(Stack, INT(axis), INT(numInputs), INTS(inputShape)),
    PLAIN(Abs),
    LAYER(ArgMinMax, BYTE(argMinMaxFunction), INT(axis)),
    LAYER(Slice, INTS(begin), INTS(size)),
    [50] = LAYER(DepthToSpace, INT(blockSize), LAYOUT),
    LAYER(InstanceNormalization, REAL(gamma), REAL(beta), REAL(eps), LAYOUT),
    LAYER(LogSoftmax, REAL(beta), INT(axis)),
    LAYER(Comparison, BYTE(operation)),
    LAYER(StandIn, INT(numInputs), INT(numOutputs)),
    LAYER(ElementwiseUnary, BYTE(operation)),
    LAYER(Transpose, INTS(dimMappings)),
    LAYER(QLstm, LSTM_PARTS, REAL(cellClip), REAL(projectionClip), REAL(inputIntermediateScale),
        REAL(forgetIntermediateScale), REAL(cellIntermediateScale), REAL(outputIntermediateScale),
        INT(hiddenStateZeroPoint), REAL(hiddenStateScale)),
    LAYER(Fill, REAL(value)),
    PLAIN(Rank),
    [60] = LAYER(LogicalBinary, BYTE(operation)),
    LAYER(Reduce, FLAG(keepDims), INTS(axis), BYTE(reduceOperation)),
    PLAIN(Cast),
    PLAIN(Shape),
    LAYER(UnidirectionalSequenceLstm, LSTM, FLAG(timeMajor)),
    LAYER(ChannelShuffle, INT(axis), INT(numGroups)),
    LAYER(Convolution3d, PADS_3D, STRIDES, INT(strideZ), INT(dilationX), INT(dilationY),
        INT(dilationZ), FLAG(biasEnabled), LAYOUT),
    LAYER(Pooling3d, BYTE(poolType), PADS_3D, INT(poolWidth), INT(poolHeight), INT(poolDepth),
        STRIDES, INT(strideZ), POOL_MODES),
    PLAIN(GatherNd),
    LAYER(BatchMatMul, FLAG(transposeX), FLAG(transposeY), FLAG(adjointX), FLAG(adjointY),
        BYTE(dataLayoutX), BYTE(dataLayoutY)),
    [70] = LAYER(ElementwiseBinary, BYTE(operation)),
    PLAIN(ReverseV2),
    LAYER(Tile, INTS(multiples)),
    LAYER(ScatterNd, BYTE(function), FLAG(inputEnabled), INT(axis), FLAG(axisEnabled)),
};
/* clang-format on */

const ulna_armnn_kind *ulna_armnn_kind_of(uint64_t number) {
    return number > 0 && number < ULNA_COUNT_OF(kinds) ? &kinds[number] : NULL;
}
