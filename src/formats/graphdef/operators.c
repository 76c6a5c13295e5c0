/* The table of operators, and short lowerings for those that differ from TFLite's. */
#include <math.h>
#include <string.h>

#include "formats/einsum.h"
#include "formats/graphdef/operators.h"
#include "graph/folding.h"

/* Values */

static void lower_constant(ulna_source_op *op) {
    const ulna_graphdef_op *fed = (const ulna_graphdef_op *)op;
    ulna_pb_field value = ulna_graphdef_read_attribute(op, "value");
    op->outputs[0] = ulna_graphdef_constant(op->b, fed->file->storage, value.bytes);
}

/* The selection has left Switch and Merge only the input that they pass on. */
static void lower_identity(ulna_source_op *op) {
    if (op->input_count != 1)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "it has %zu inputs instead of 1",
                        op->input_count);
    for (size_t i = 0; i < op->output_count; i++)
        op->outputs[i] = op->inputs[0];
}

/* This also lowers an inlined call, whose inputs have become its function's results. */
static void lower_identities(ulna_source_op *op) {
    for (size_t i = 0; i < op->output_count; i++)
        op->outputs[i] = op->inputs[i];
}

static void lower_ones_like(ulna_source_op *op) {
    ulna_tensor *x = op->inputs[0];
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_BROADCAST, NULL,
                    ulna_build_scalar(op->b, x->type, 1), shape_of(op->b, x));
}

static void lower_size(ulna_source_op *op) {
    ulna_reduce_attrs attrs = {.kind = ULNA_REDUCE_PRODUCT};
    ulna_tensor *dims = shape_of(op->b, op->inputs[0]);
    ulna_lowering_set_output(op, 0, ULNA_BUILD(op->b, ULNA_OP_REDUCE, &attrs, dims));
}

/* Arithmetic */

static void lower_unary(ulna_source_op *op) {
    ulna_lowering_set_output(op, 0,
                             unary(op->b, (ulna_unary_kind)op->lowering->kind, op->inputs[0]));
}

static void lower_binary(ulna_source_op *op) {
    ulna_binary_kind kind = (ulna_binary_kind)op->lowering->kind;
    ulna_lowering_set_output(op, 0, binary(op->b, kind, op->inputs[0], op->inputs[1]));
}

static bool never_broadcast(const ulna_shape *a, const ulna_shape *b) {
    for (int axis = 1; axis <= a->rank && axis <= b->rank; axis++) {
        int64_t left = a->dims[a->rank - axis], right = b->dims[b->rank - axis];
        if (left != 1 && right != 1 && left != right && left != ULNA_UNKNOWN &&
            right != ULNA_UNKNOWN)
            return true;
    }
    return false;
}

/* Python's == clears incompatible_shape_error. Tensors whose shapes do not broadcast then compare
 * unequal, and the result is one scalar. */
static void lower_equality(ulna_source_op *op) {
    if (ulna_option_bool(op, "incompatible_shape_error", true) ||
        !never_broadcast(&op->inputs[0]->shape, &op->inputs[1]->shape))
        lower_binary(op);
    else
        ulna_lowering_set_output(
            op, 0,
            ulna_build_scalar(op->b, ULNA_BOOL, op->lowering->kind == ULNA_BINARY_NOT_EQUAL));
}

static void lower_against_infinity(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    ulna_lowering_set_output(op, 0,
                             binary(b, (ulna_binary_kind)op->lowering->kind,
                                    unary(b, ULNA_UNARY_ABS, x),
                                    ulna_build_scalar(b, x->type, INFINITY)));
}

static void lower_erfc(ulna_source_op *op) {
    ulna_tensor *erf_of_x = unary(op->b, ULNA_UNARY_ERF, op->inputs[0]);
    ulna_lowering_set_output(op, 0, linear(op->b, erf_of_x, -1, 1));
}

static void lower_selu(ulna_source_op *op) {
    const float alpha = 1.67326324F, scale = 1.05070099F;
    ulna_tensor *elu = unary_with(op->b, ULNA_UNARY_ELU, op->inputs[0], alpha, 0);
    ulna_lowering_set_output(op, 0, linear(op->b, elu, scale, 0));
}

static void lower_clip(ulna_source_op *op) {
    ulna_tensor *capped = minimum(op->b, op->inputs[0], op->inputs[2]);
    ulna_lowering_set_output(op, 0, maximum(op->b, capped, op->inputs[1]));
}

static void lower_safe_division(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *zero = ulna_lowering_zero(op, op->inputs[1]);
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_SELECT, NULL,
                    equal(b, op->inputs[1], zero), zero, divide(b, op->inputs[0], op->inputs[1]));
}

static void lower_matmul(ulna_source_op *op) {
    ulna_matmul_attrs attrs = {.transpose_a = ulna_option_bool(op, "transpose_a", false),
                               .transpose_b = ulna_option_bool(op, "transpose_b", false)};
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_MATMUL, &attrs, op->inputs[0],
                    op->inputs[1]);
}

static void lower_einsum(ulna_source_op *op) {
    const ulna_pb_bytes text = ulna_graphdef_read_attribute(op, "equation").bytes;
    const char *equation =
        ulna_arena_text(op->arena, text.size ? (const char *)text.data : "", text.size);
    ulna_lowering_set_output(
        op, 0,
        equation ? ulna_build_einsum(op->b, op->arena, equation, op->inputs, op->input_count)
                 : ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory"));
}

/* Keeps so many diagonals below and above the main one, where a negative count means all. */
static void lower_band(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0], *is_kept[2];
    ulna_tensor *rows = unsqueeze(b, integer_range(b, 0, dimension(b, x, -2)), 1);
    ulna_tensor *columns = integer_range(b, 0, dimension(b, x, -1));
    for (int side = 0; side < 2; side++) {
        ulna_tensor *count = cast(b, op->inputs[1 + side], ULNA_INT64);
        ulna_tensor *distance = side ? subtract(b, columns, rows) : subtract(b, rows, columns);
        is_kept[side] = binary(b, ULNA_BINARY_OR, with_number(b, ULNA_BINARY_LESS, count, 0),
                               binary(b, ULNA_BINARY_LESS_EQUAL, distance, count));
    }
    ulna_lowering_set_output(op, 0,
                             zero_unless(b, binary(b, ULNA_BINARY_AND, is_kept[0], is_kept[1]), x));
}

static void lower_top_k(ulna_source_op *op) {
    ulna_pb_field index_type = ulna_graphdef_read_attribute(op, "index_type");
    ulna_tensor_desc descs[] = {op->output_descs[0], op->output_descs[1]};
    descs[1].type = index_type.number ? ulna_graphdef_type(op->b, index_type.value) : ULNA_INT32;
    const ulna_tensor_desc *declared = op->output_descs;
    op->output_descs = descs;
    ulna_lower_as(op, "TOPK_V2");
    op->output_descs = declared;
}

/* Unlike TFLite's, these give only as many indices as there are boxes left. */
static void lower_suppression(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *const *in = op->inputs;
    ulna_tensor *operands[] = {
        unsqueeze(b, in[0], 0),     reshape(b, in[1], ULNA_INTEGERS(b, 1, 1, -1)), in[2], in[3],
        ulna_lowering_input(op, 4),
    };
    ulna_tensor *results[3] = {0};
    ulna_tensor *rows = ulna_build_node(b, ULNA_OP_NON_MAX_SUPPRESSION, NULL, operands,
                                        ULNA_COUNT_OF(operands), results, ULNA_COUNT_OF(results));
    rows = slice_axes(b, rows, NULL, ULNA_INTEGERS(b, 0, 2),
                      JOIN_INTEGERS(b, results[2], ULNA_INTEGERS(b, 3)), NULL);
    ulna_lowering_set_output(op, 0, squeeze(b, rows, 1));
}

/* Conversions */

static void lower_cast(ulna_source_op *op) {
    ulna_type from = op->inputs[0]->type, to = op->output_descs[0].type;
    if (ulna_option_bool(op, "Truncate", false) && ulna_type_is_float(from) &&
        ulna_type_is_float(to) && ulna_type_bits(to) < ulna_type_bits(from))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "a cast that truncates floats, rather than round them, is not supported");
    ulna_lower_wrapping_cast(op);
}

static void lower_dequantize(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    if (!ulna_type_is_integer(x->type) || ulna_option_int(op, "axis", -1) != -1) {
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "it must take integers, with a single range");
        return;
    }
    float min = ulna_option_float(op, "min_range", 0), max = ulna_option_float(op, "max_range", 0);
    float lowest = (float)ulna_type_min(x->type), highest = (float)ulna_type_max(x->type);
    float scale = (max - min) / (highest - lowest), offset = min - lowest * scale;
    float first = lowest + (float)ulna_option_bool(op, "narrow_range", false);
    if (ulna_option_is(op, "mode", "SCALED")) {
        scale = lowest == 0 ? max / highest : fmaxf(min / first, max / highest);
        offset = 0;
    } else if (ulna_option_is(op, "mode", "MIN_FIRST")) {
        offset = scale == 0 ? min : (roundf(min / scale) - lowest) * scale;
    } else if (ulna_has_option(op, "mode") && !ulna_option_is(op, "mode", "MIN_COMBINED")) {
        ulna_build_fail(b, ULNA_ERROR_INVALID, "the mode is not MIN_COMBINED, MIN_FIRST or SCALED");
    }
    ulna_lowering_set_output(op, 0, linear(b, cast(b, x, ULNA_FLOAT32), scale, offset));
}

/* Layout */

typedef enum axis_place {
    AXIS_FIRST,
    AXIS_LAST,
} axis_place;

static void lower_concat(ulna_source_op *op) {
    size_t count = op->input_count - 1;
    bool is_axis_first = op->lowering->kind == AXIS_FIRST;
    double axis;
    ulna_build_fold(op->b, op->inputs[is_axis_first ? 0 : count]);
    if (!ulna_tensor_scalar(op->inputs[is_axis_first ? 0 : count], &axis) ||
        !(fabs(axis) <= INT32_MAX)) {
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "the axis must be one constant integer");
        return;
    }
    ulna_build_node(op->b, ULNA_OP_CONCAT, &(ulna_concat_attrs){(int32_t)axis},
                    op->inputs + is_axis_first, count,
                    (ulna_tensor *[]){ulna_lowering_output(op, 0)}, 1);
}

static void lower_mirror_pad(ulna_source_op *op) {
    bool reflects = ulna_option_is(op, "mode", "REFLECT");
    if (!reflects && !ulna_option_is(op, "mode", "SYMMETRIC"))
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the mode is neither REFLECT nor SYMMETRIC");
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_PAD,
                    &(ulna_pad_attrs){reflects ? ULNA_PAD_REFLECT : ULNA_PAD_SYMMETRIC},
                    op->inputs[0], op->inputs[1]);
}

static void lower_indexed(ulna_source_op *op) {
    if (ulna_option_is(op, "bad_indices_policy", "IGNORE"))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "bad_indices_policy=IGNORE is not supported: a stray index fails the run");
    ulna_lower_as(op, op->lowering->kind == ULNA_OP_GATHER_ND ? "GATHER_ND" : "SCATTER_ND");
}

/* SpaceToBatch and BatchToSpace, the forms before ND, have a square block as an attribute. */
static void lower_square_blocks(ulna_source_op *op) {
    int32_t side = ulna_option_int(op, "block_size", 0);
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), op->lowering->kind, NULL, op->inputs[0],
                    ULNA_INTEGERS(op->b, side, side), op->inputs[1]);
}

/* The table */

#define SHARED(tflite_name) .shared = #tflite_name
/* An operator of 0 outputs has one for each input. */
#define OWN(inputs, outputs, lower, kind) .lowering = {"", false, inputs, outputs, lower, kind}
#define UNARY(kind) OWN(1, 1, lower_unary, ULNA_UNARY_##kind)
#define IMAGE(inputs, lower, kind) OWN(inputs, 1, ulna_graphdef_lower_##lower, kind)
#define TYPED(attribute, type) .type_attribute = (attribute), .default_type = ULNA_##type
#define GIVES(type) TYPED("", type)
/* A dismissed attribute repeats what the inputs say, tells TensorFlow how to run or train the node,
 * or waives a check or an order that Ulna keeps all the same. */
#define DISMISS(...) .dismissed = ((const char *const[]){__VA_ARGS__, NULL})
#define CALL_ATTRIBUTES DISMISS("f", "Tin", "Tout", "config", "config_proto", "executor_type")
#define LIST(inputs, lower) OWN(inputs, 1, ulna_graphdef_lower_list_##lower, 0)
#define IF                                                                                         \
    OWN(1, 1, ulna_graphdef_lower_if, 0), .count_attribute = "Tout", DISMISS("Tin", "output_shapes")
#define WHILE                                                                                      \
    OWN(1, 0, ulna_graphdef_lower_while, 0), DISMISS("T", "output_shapes", "parallel_iterations")

/* clang-format off */
static const ulna_graphdef_row rows[] = {
    {"Abs", SHARED(ABS)},
    {"Acos", UNARY(ACOS)},
    {"Acosh", UNARY(ACOSH)},
    {"Add", SHARED(ADD)},
    {"AddN", SHARED(ADD_N), DISMISS("N")},
    {"AddV2", SHARED(ADD)},
    {"All", SHARED(REDUCE_ALL), GIVES(BOOL)},
    {"Any", SHARED(REDUCE_ANY), GIVES(BOOL)},
    {"ArgMax", SHARED(ARG_MAX), TYPED("output_type", INT64)},
    {"ArgMin", SHARED(ARG_MIN), TYPED("output_type", INT64)},
    {"Asin", UNARY(ASIN)},
    {"Asinh", UNARY(ASINH)},
    {"Assert", OWN(1, 1, ulna_graphdef_lower_assert, 0), GIVES(BOOL), DISMISS("T", "summarize")},
    {"Atan", UNARY(ATAN)},
    {"Atan2", SHARED(ATAN2)},
    {"Atanh", UNARY(ATANH)},
    {"AudioSpectrogram", SHARED(AudioSpectrogram), GIVES(FLOAT32)},
    {"AvgPool", IMAGE(1, average_pool, 2)},
    {"AvgPool3D", IMAGE(1, average_pool, 3)},
    {"BatchMatMul", SHARED(BATCH_MATMUL), DISMISS("grad_x", "grad_y")},
    {"BatchMatMulV2", SHARED(BATCH_MATMUL), DISMISS("grad_x", "grad_y")},
    {"BatchMatMulV3", SHARED(BATCH_MATMUL), TYPED("Tout", FLOAT32), DISMISS("grad_x", "grad_y")},
    {"BatchNormWithGlobalNormalization", IMAGE(5, global_batch_norm, 0)},
    {"BatchToSpace", OWN(2, 1, lower_square_blocks, ULNA_OP_BATCH_TO_SPACE)},
    {"BatchToSpaceND", SHARED(BATCH_TO_SPACE_ND)},
    {"BiasAdd", IMAGE(2, bias_add, 0)},
    {"BiasAddV1", IMAGE(2, bias_add, 0)},
    {"BroadcastTo", SHARED(BROADCAST_TO)},
    {"Cast", OWN(1, 1, lower_cast, 0), TYPED("DstT", FLOAT32)},
    {"Ceil", SHARED(CEIL)},
    {"CheckNumerics", OWN(1, 1, ulna_graphdef_lower_check_numerics, 0)},
    {"ClipByValue", OWN(3, 1, lower_clip, 0)},
    {"Concat", OWN(2, 1, lower_concat, AXIS_FIRST), DISMISS("N")},
    {"ConcatV2", OWN(2, 1, lower_concat, AXIS_LAST), DISMISS("N")},
    {"Const", OWN(0, 1, lower_constant, 0), TYPED("dtype", FLOAT32)},
    {"Conv2D", IMAGE(2, conv, 2), DISMISS("use_cudnn_on_gpu")},
    {"Conv2DBackpropInput", IMAGE(3, conv_transpose, 2), DISMISS("use_cudnn_on_gpu")},
    {"Conv3D", IMAGE(2, conv, 3)},
    {"Conv3DBackpropInputV2", IMAGE(3, conv_transpose, 3)},
    {"Cos", SHARED(COS)},
    {"Cosh", UNARY(COSH)},
    {"CropAndResize", IMAGE(4, crop_and_resize, 0), GIVES(FLOAT32)},
    {"Cumsum", SHARED(CUMSUM)},
    {"DepthToSpace", IMAGE(1, depth, ULNA_OP_DEPTH_TO_SPACE)},
    {"DepthwiseConv2dNative", IMAGE(2, depthwise, 0)},
    {"DepthwiseConv2dNativeBackpropInput", IMAGE(3, depthwise_transpose, 0)},
    {"Dequantize", OWN(3, 1, lower_dequantize, 0), TYPED("dtype", FLOAT32),
     .operand_options = {"min_range", "max_range"}},
    {"Div", SHARED(DIV)},
    {"DivNoNan", OWN(2, 1, lower_safe_division, 0)},
    {"Einsum", OWN(1, 1, lower_einsum, 0), DISMISS("N")},
    {"Elu", SHARED(ELU)},
    {"EnsureShape", OWN(1, 1, ulna_graphdef_lower_ensure_shape, 0)},
    {"Equal", OWN(2, 1, lower_equality, ULNA_BINARY_EQUAL), GIVES(BOOL)},
    {"Erf", UNARY(ERF)},
    {"Erfc", OWN(1, 1, lower_erfc, 0)},
    {"Exp", SHARED(EXP)},
    {"ExpandDims", SHARED(EXPAND_DIMS)},
    {"FakeQuantWithMinMaxArgs", SHARED(FAKE_QUANT), GIVES(FLOAT32)},
    {"FakeQuantWithMinMaxVars", SHARED(FAKE_QUANT), GIVES(FLOAT32), .operand_options = {"min",
     "max"}},
    {"Fill", SHARED(FILL)},
    {"Floor", SHARED(FLOOR)},
    {"FloorDiv", SHARED(FLOOR_DIV)},
    {"FloorMod", SHARED(FLOOR_MOD)},
    {"FusedBatchNorm", IMAGE(5, batch_norm, 0), DISMISS("exponential_avg_factor")},
    {"FusedBatchNormV2", IMAGE(5, batch_norm, 0), DISMISS("exponential_avg_factor")},
    {"FusedBatchNormV3", IMAGE(5, batch_norm, 0), DISMISS("exponential_avg_factor")},
    {"Gather", SHARED(GATHER), TYPED("Tparams", FLOAT32), DISMISS("validate_indices")},
    {"GatherNd", OWN(2, 1, lower_indexed, ULNA_OP_GATHER_ND), TYPED("Tparams", FLOAT32)},
    {"GatherV2", SHARED(GATHER), TYPED("Tparams", FLOAT32), .operand_options = {NULL, "axis"}},
    {"Greater", SHARED(GREATER), GIVES(BOOL)},
    {"GreaterEqual", SHARED(GREATER_EQUAL), GIVES(BOOL)},
    {"Identity", OWN(1, 1, lower_identity, 0)},
    {"IdentityN", OWN(1, 0, lower_identities, 0), DISMISS("T")},
    {"If", IF},
    {"Inv", UNARY(RECIPROCAL)},
    {"IsFinite", OWN(1, 1, lower_against_infinity, ULNA_BINARY_LESS), GIVES(BOOL)},
    {"IsInf", OWN(1, 1, lower_against_infinity, ULNA_BINARY_EQUAL), GIVES(BOOL)},
    {"IsNan", UNARY(IS_NAN), GIVES(BOOL)},
    {"LRN", IMAGE(1, local_response_norm, 0)},
    {"LeakyRelu", SHARED(LEAKY_RELU)},
    {"Less", SHARED(LESS), GIVES(BOOL)},
    {"LessEqual", SHARED(LESS_EQUAL), GIVES(BOOL)},
    {"Log", SHARED(LOG)},
    {"LogSoftmax", SHARED(LOG_SOFTMAX)},
    {"LogicalAnd", SHARED(LOGICAL_AND), GIVES(BOOL)},
    {"LogicalNot", SHARED(LOGICAL_NOT), GIVES(BOOL)},
    {"LogicalOr", SHARED(LOGICAL_OR), GIVES(BOOL)},
    {"MatMul", OWN(2, 1, lower_matmul, 0), DISMISS("grad_a", "grad_b")},
    {"MatrixBandPart", OWN(3, 1, lower_band, 0)},
    {"Max", SHARED(REDUCE_MAX)},
    {"MaxPool", IMAGE(1, max_pool, 2)},
    {"MaxPool3D", IMAGE(1, max_pool, 3)},
    {"MaxPoolV2", IMAGE(3, max_pool, 2), .operand_options = {"ksize", "strides"}},
    {"Maximum", SHARED(MAXIMUM)},
    {"Mean", SHARED(MEAN)},
    {"Merge", OWN(1, 1, lower_identity, 0), DISMISS("N")},
    {"Mfcc", SHARED(Mfcc), GIVES(FLOAT32)},
    {"Min", SHARED(REDUCE_MIN)},
    {"Minimum", SHARED(MINIMUM)},
    {"MirrorPad", OWN(2, 1, lower_mirror_pad, 0)},
    {"Mod", OWN(2, 1, lower_binary, ULNA_BINARY_REM)},
    {"Mul", SHARED(MUL)},
    {"Neg", SHARED(NEG)},
    {"NonMaxSuppressionV2", OWN(4, 1, lower_suppression, 0), GIVES(INT32)},
    {"NonMaxSuppressionV3", OWN(5, 1, lower_suppression, 0), GIVES(INT32)},
    {"NotEqual", OWN(2, 1, lower_equality, ULNA_BINARY_NOT_EQUAL), GIVES(BOOL)},
    {"OneHot", SHARED(ONE_HOT)},
    {"OnesLike", OWN(1, 1, lower_ones_like, 0)},
    {"Pack", SHARED(PACK), DISMISS("N")},
    {"Pad", SHARED(PAD)},
    {"PadV2", SHARED(PADV2)},
    {"PartitionedCall", OWN(0, 0, lower_identities, 0), CALL_ATTRIBUTES},
    {"Placeholder", TYPED("dtype", FLOAT32)},
    {"PlaceholderV2", TYPED("dtype", FLOAT32)},
    {"PlaceholderWithDefault", OWN(1, 1, lower_identity, 0), TYPED("dtype", FLOAT32),
     DISMISS("shape")},
    {"Pow", SHARED(POW)},
    {"PreventGradient", OWN(1, 1, lower_identity, 0), DISMISS("message")},
    {"Prod", SHARED(REDUCE_PROD)},
    {"Range", SHARED(RANGE), TYPED("Tidx", INT32)},
    {"Rank", SHARED(RANK), GIVES(INT32)},
    {"RealDiv", SHARED(DIV)},
    {"Reciprocal", UNARY(RECIPROCAL)},
    {"Relu", SHARED(RELU)},
    {"Relu6", SHARED(RELU6)},
    {"Reshape", SHARED(RESHAPE)},
    {"ResizeBicubic", IMAGE(2, bicubic, 0), GIVES(FLOAT32)},
    {"ResizeBilinear", IMAGE(2, bilinear, 0), GIVES(FLOAT32)},
    {"ResizeNearestNeighbor", SHARED(RESIZE_NEAREST_NEIGHBOR)},
    {"ReverseV2", SHARED(REVERSE_V2)},
    {"Rint", SHARED(ROUND)},
    {"Round", SHARED(ROUND)},
    {"Rsqrt", SHARED(RSQRT)},
    {"ScatterNd", OWN(3, 1, lower_indexed, ULNA_OP_SCATTER_ND)},
    {"Select", SHARED(SELECT)},
    {"SelectV2", SHARED(SELECT_V2)},
    {"Selu", OWN(1, 1, lower_selu, 0)},
    {"Shape", SHARED(SHAPE), TYPED("out_type", INT32)},
    {"Sigmoid", SHARED(LOGISTIC)},
    {"Sign", SHARED(SIGN)},
    {"Sin", SHARED(SIN)},
    {"Sinh", UNARY(SINH)},
    {"Size", OWN(1, 1, lower_size, 0), TYPED("out_type", INT32)},
    {"Slice", SHARED(SLICE)},
    {"Snapshot", OWN(1, 1, lower_identity, 0)},
    {"Softmax", SHARED(SOFTMAX)},
    {"Softplus", UNARY(SOFTPLUS)},
    {"Softsign", UNARY(SOFTSIGN)},
    {"SpaceToBatch", OWN(2, 1, lower_square_blocks, ULNA_OP_SPACE_TO_BATCH)},
    {"SpaceToBatchND", SHARED(SPACE_TO_BATCH_ND)},
    {"SpaceToDepth", IMAGE(1, depth, ULNA_OP_SPACE_TO_DEPTH)},
    {"Split", SHARED(SPLIT), .count_attribute = "num_split"},
    {"SplitV", SHARED(SPLIT_V), .count_attribute = "num_split"},
    {"Sqrt", SHARED(SQRT)},
    {"Square", SHARED(SQUARE)},
    {"SquaredDifference", SHARED(SQUARED_DIFFERENCE)},
    {"Squeeze", SHARED(SQUEEZE)},
    {"Stack", SHARED(PACK), DISMISS("N")}, /* as Arm NN reads it */
    {"StatefulPartitionedCall", OWN(0, 0, lower_identities, 0), CALL_ATTRIBUTES},
    {"StatelessIf", IF},
    {"StatelessWhile", WHILE},
    {"StopGradient", OWN(1, 1, lower_identity, 0)},
    {"StridedSlice", SHARED(STRIDED_SLICE)},
    {"Sub", SHARED(SUB)},
    {"Sum", SHARED(SUM)},
    {"Switch", OWN(1, 2, lower_identity, 0)},
    {"Tan", UNARY(TAN)},
    {"Tanh", SHARED(TANH)},
    {"TensorListFromTensor", LIST(1, from_tensor), GIVES(GRAPHDEF_LIST_TYPE)},
    {"TensorListGetItem", LIST(3, get_item), TYPED("element_dtype", FLOAT32)},
    {"TensorListReserve", LIST(2, reserve), GIVES(GRAPHDEF_LIST_TYPE)},
    {"TensorListSetItem", LIST(3, set_item), GIVES(GRAPHDEF_LIST_TYPE)},
    {"TensorListStack", LIST(2, stack), TYPED("element_dtype", FLOAT32)},
    {"Tile", SHARED(TILE)},
    {"TopKV2", OWN(2, 2, lower_top_k, 0), DISMISS("sorted")},
    {"Transpose", SHARED(TRANSPOSE)},
    {"Unpack", SHARED(UNPACK), .count_attribute = "num"},
    {"Where", SHARED(WHERE), GIVES(INT64)},
    {"While", WHILE},
    {"ZerosLike", SHARED(ZEROS_LIKE)},
};
/* clang-format on */

const ulna_graphdef_row *ulna_graphdef_row_at(size_t index) {
    return index < ULNA_COUNT_OF(rows) ? &rows[index] : NULL;
}

const ulna_graphdef_row *ulna_graphdef_find_row(const char *name) {
    for (size_t i = 0; i < ULNA_COUNT_OF(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    return NULL;
}
