/* Matmuls and convolutions of integers, with dynamic quantization, and with weight-only
 * quantization. */
#include "formats/onnx/quantization.h"
#include "formats/onnx/subgraph.h"
#include "formats/onnx/window.h"

static bool is_conv(const ulna_onnx_node *n) {
    return strcmp(n->row->name, "ConvInteger") == 0;
}

/* The axis of the weights that may have several zero points or scales. */
static int32_t weights_axis(const ulna_onnx_node *n) {
    return is_conv(n) ? 0 : -1;
}

static ulna_tensor *conv_or_matmul(const ulna_onnx_node *n, ulna_tensor *x, ulna_tensor *weights,
                                   ulna_tensor *bias, ulna_dynamic_range range) {
    if (is_conv(n))
        return ulna_onnx_conv(n, x, weights, bias, range, NULL);
    return ULNA_BUILD(n->b, ULNA_OP_MATMUL, &(ulna_matmul_attrs){.dynamic_range = range}, x,
                      weights, bias);
}

static ulna_tensor *centred(const ulna_onnx_node *n, size_t slot, int32_t axis) {
    ulna_tensor *x = cast(n->b, n->inputs[slot], ULNA_INT32);
    ulna_tensor *zero_point =
        ulna_onnx_align(n, n->inputs[slot + 2], x, &(ulna_onnx_encoding){.axis = axis});
    return zero_point ? subtract(n->b, x, cast_like(n->b, zero_point, x)) : x;
}

static ulna_tensor *lower_integer_conv_or_matmul(ulna_onnx_node *n) {
    return conv_or_matmul(n, centred(n, 0, -2), centred(n, 1, weights_axis(n)), NULL,
                          ULNA_DYNAMIC_NONE);
}

/* Dynamic quantization. ONNX Runtime's quantizer writes a matmul as
 *
 *     q, scale, zero = DynamicQuantizeLinear(x)
 *     y = Cast(MatMulInteger(q, weights, zero, weights_zero)) * (scale * weights_scale)
 *
 * and may add a convolution's bias before the cast, as integers that it computes from the scales.
 */

static const ulna_onnx_node *integer_node_of(const ulna_onnx_value *value) {
    const ulna_onnx_node *matmul = ulna_onnx_made_by(value, "MatMulInteger", 0);
    return matmul ? matmul : ulna_onnx_made_by(value, "ConvInteger", 0);
}

/* `bias` stays NULL if nothing is added. */
static const ulna_onnx_node *integer_node_under(const ulna_onnx_value *value, ulna_tensor **bias) {
    const ulna_onnx_node *cast = ulna_onnx_made_by(value, "Cast", 0);
    if (!cast || type_of(value->tensor) != ULNA_FLOAT32)
        return NULL;
    const ulna_onnx_node *sum = ulna_onnx_made_by(cast->arguments[0], "Add", 0);
    if (!sum)
        return integer_node_of(cast->arguments[0]);
    *bias = sum->inputs[1];
    return integer_node_of(sum->arguments[0]);
}

/* What the quantizer's scale is multiplied by, or NULL. */
static ulna_tensor *factor_of_scale(const ulna_onnx_value *value, const ulna_onnx_node *quantizer) {
    const ulna_onnx_node *mul = ulna_onnx_made_by(value, "Mul", 0);
    for (size_t side = 0; mul && side < 2; side++)
        if (ulna_onnx_made_by(mul->arguments[side], "DynamicQuantizeLinear", 1) == quantizer)
            return mul->inputs[!side];
    return NULL;
}

static ulna_tensor *match_dynamic_quantization(const ulna_onnx_node *mul, size_t side) {
    ulna_tensor *bias = NULL;
    const ulna_onnx_node *n = integer_node_under(mul->arguments[side], &bias);
    const ulna_onnx_node *quantizer =
        n ? ulna_onnx_made_by(n->arguments[0], "DynamicQuantizeLinear", 0) : NULL;
    if (!quantizer || ulna_onnx_made_by(n->arguments[2], "DynamicQuantizeLinear", 2) != quantizer)
        return NULL;
    ulna_tensor *weights = n->inputs[1];
    ulna_onnx_encoding encoding = {factor_of_scale(mul->arguments[!side], quantizer), n->inputs[3],
                                   .axis = weights_axis(n)};
    /* A vector of scales meets the result's last axis, which only in a matrix is the weights'. */
    bool is_matrix = !is_conv(n) && weights->shape.rank == 2;
    if (!encoding.scale || encoding.scale->shape.rank > 1 || !weights->is_constant ||
        !ulna_onnx_is_static(&encoding, is_matrix ? weights : NULL))
        return NULL;
    ulna_tensor *y =
        conv_or_matmul(n, ulna_onnx_capture_here(mul, quantizer->inputs[0]),
                       ulna_onnx_attach(mul, weights, &encoding), NULL, ULNA_DYNAMIC_TENSOR);
    if (!bias)
        return y;
    ulna_tensor *real_bias = cast(mul->b, ulna_onnx_capture_here(mul, bias), ULNA_FLOAT32);
    return add(mul->b, y, multiply(mul->b, real_bias, mul->inputs[!side]));
}

ulna_tensor *ulna_onnx_fuse_dynamic_quantization(const ulna_onnx_node *mul) {
    ulna_tensor *y = match_dynamic_quantization(mul, 0);
    return y ? y : match_dynamic_quantization(mul, 1);
}

/* The same pattern, as ONNX Runtime's optimizer fuses it into one node. */

static ulna_tensor *lower_dynamic_quantize_matmul(ulna_onnx_node *n) {
    ulna_onnx_encoding encoding = {ulna_onnx_fold_now(n->b, n->inputs[2]),
                                   ulna_onnx_fold_now(n->b, n->inputs[3]), .axis = -1};
    if (!ulna_onnx_is_static(&encoding, n->inputs[1]))
        return ulna_onnx_unsupported(n,
                                     "the weights' scale and zero point must be constant vectors");
    return conv_or_matmul(n, n->inputs[0], ulna_onnx_attach(n, n->inputs[1], &encoding),
                          n->inputs[4], ULNA_DYNAMIC_TENSOR);
}

ulna_tensor *ulna_onnx_dequantized_matmul(const ulna_onnx_node *n, size_t scales,
                                          size_t zero_points, ulna_tensor *bias) {
    ulna_onnx_encoding left = {n->inputs[scales], n->inputs[zero_points], .axis = -2};
    ulna_onnx_encoding right = {n->inputs[scales + 1], n->inputs[zero_points + 1], .axis = -1};
    const ulna_onnx_node *quantizer =
        ulna_onnx_made_by(n->arguments[0], "DynamicQuantizeLinear", 0);
    if (quantizer &&
        ulna_onnx_made_by(n->arguments[scales], "DynamicQuantizeLinear", 1) == quantizer &&
        ulna_onnx_made_by(n->arguments[zero_points], "DynamicQuantizeLinear", 2) == quantizer &&
        ulna_onnx_is_static(&right, n->inputs[1]))
        return conv_or_matmul(n, ulna_onnx_capture_here(n, quantizer->inputs[0]),
                              ulna_onnx_attach(n, n->inputs[1], &right), bias, ULNA_DYNAMIC_TENSOR);
    ulna_type type = left.scale->type;
    return conv_or_matmul(n, ulna_onnx_dequantize(n, n->inputs[0], &left, type),
                          ulna_onnx_dequantize(n, n->inputs[1], &right, type), bias,
                          ULNA_DYNAMIC_NONE);
}

static ulna_tensor *lower_matmul_integer_to_float(ulna_onnx_node *n) {
    return ulna_onnx_dequantized_matmul(n, 2, 4, n->inputs[6]);
}

/* Weights in blocks */

/* A table that is tied to an output layer is a reshape of that layer's weights. */
static ulna_tensor *before_reshape(ulna_tensor *x) {
    return ulna_is_reshape(x->producer) ? x->producer->inputs[0] : x;
}

/* The bytes of a constant as a matrix of `type`. */
static ulna_tensor *constant_matrix(const ulna_onnx_node *n, size_t slot, ulna_type type,
                                    int64_t rows, int64_t columns) {
    ulna_tensor *x = before_reshape(n->inputs[slot]);
    if (!ulna_build_fold(n->b, x))
        return ulna_onnx_unsupported(n, "input %zu must be a constant", slot);
    ulna_shape shape = {2, {rows, columns}};
    int64_t count = ulna_shape_count(&shape);
    if (count < 0 || count > INT64_MAX / 64 ||
        ulna_type_bytes(type, count) != ulna_tensor_value(x).size)
        return ulna_onnx_invalid(n, "input %zu is %s%s, which does not hold %s%s", slot,
                                 ulna_type_name(x->type), ulna_shape_text(&x->shape).text,
                                 ulna_type_name(type), ulna_shape_text(&shape).text);
    return ulna_onnx_view_constant(n->b, x, type, shape, NULL);
}

/* The zero points are packed like the weights, and each row is padded to a whole byte. */
static ulna_tensor *block_zero_points(const ulna_onnx_node *n, ulna_type type, int64_t rows,
                                      int64_t blocks) {
    if (!n->inputs[3])
        return ulna_build_scalar(n->b, ULNA_INT32, type == ULNA_UINT4 ? 8 : 128);
    if (n->inputs[3]->type != ULNA_UINT8)
        return ulna_onnx_unsupported(n, "zero points of %s are not supported",
                                     ulna_type_name(n->inputs[3]->type));
    ulna_tensor *padded =
        constant_matrix(n, 3, type, rows, ulna_round_up(blocks, type == ULNA_UINT4 ? 2 : 1));
    padded = ulna_onnx_fold_now(n->b, cast(n->b, padded, ULNA_UINT8));
    return ulna_onnx_fold_now(n->b, slice(n->b, padded, 1, 0, blocks));
}

static ulna_tensor *lower_matmul_n_bits(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    int32_t depth = ulna_onnx_positive(n, "K"), rows = ulna_onnx_positive(n, "N");
    int32_t block_size = ulna_onnx_positive(n, "block_size"), bits = ulna_onnx_int(n, "bits", 4);
    /* The level is the lowest precision that the input may be given, and 4 is 8 bits. */
    const bool rounds_input =
        ulna_onnx_int(n, "accuracy_level", 0) == 4 && block_size % ULNA_DYNAMIC_BLOCK_LENGTH == 0;
    if (bits != 4 && bits != 8)
        return ulna_onnx_unsupported(n, "weights of %d bits are not supported", bits);
    if (ulna_onnx_flag(n, "weight_prepacked", false))
        return ulna_onnx_unsupported(n, "weights that are packed for CUDA are not supported");
    if (n->inputs[4])
        return ulna_onnx_unsupported(n, "the input g_idx is not supported");

    ulna_type type = bits == 4 ? ULNA_UINT4 : ULNA_UINT8;
    int64_t blocks = ulna_divide_up(depth, block_size), padded_depth = blocks * block_size;
    ulna_tensor *weights = constant_matrix(n, 1, type, rows, padded_depth);
    ulna_onnx_encoding encoding = {constant_matrix(n, 2, n->inputs[2]->type, rows, blocks),
                                   block_zero_points(n, type, rows, blocks), 1, block_size};
    ulna_tensor *x = n->inputs[0];
    if (padded_depth > depth)
        x = pad_axes(b, ULNA_PAD_CONSTANT, x, ULNA_INTEGERS(b, -1), ULNA_INTEGERS(b, 0),
                     ULNA_INTEGERS(b, padded_depth - depth), NULL);
    const ulna_matmul_attrs attrs = {.transpose_b = true,
                                     .dynamic_range =
                                         rounds_input ? ULNA_DYNAMIC_BLOCKS : ULNA_DYNAMIC_NONE};
    return ULNA_BUILD(b, ULNA_OP_MATMUL, &attrs, x, ulna_onnx_attach(n, weights, &encoding),
                      n->inputs[5]);
}

/* A table of embeddings whose rows are in blocks. Bytes may hold pairs of weights, which then have
 * the zero points of MatMulNBits. */
static ulna_tensor *lower_gather_block_quantized(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *table = n->inputs[0];
    int32_t bits = ulna_onnx_int(n, "bits", 4);
    ulna_onnx_encoding encoding = {ulna_onnx_fold_now(b, n->inputs[2]),
                                   ulna_onnx_fold_now(b, n->inputs[3]),
                                   ulna_onnx_axis(n, table, ulna_onnx_int(n, "quantize_axis", 1)),
                                   ulna_onnx_int(n, "block_size", 128)};
    if (table->type != ULNA_UINT8 || !ulna_shape_is_known(&table->shape))
        ulna_build_fold(b, table);
    if (table->type == ULNA_UINT8) {
        if (!ulna_shape_is_known(&table->shape) || table->shape.rank != 2 || encoding.axis != 1 ||
            (bits != 4 && bits != 8) || encoding.block_size < 1)
            return ulna_onnx_unsupported(n, "bytes must be a constant matrix of 4 or 8 bits, with "
                                            "blocks along its rows");
        ulna_type type = bits == 4 ? ULNA_UINT4 : ULNA_UINT8;
        int64_t rows = table->shape.dims[0], depth = table->shape.dims[1] * (8 / bits);
        table = constant_matrix(n, 0, type, rows, depth);
        encoding.zero_point =
            block_zero_points(n, type, rows, ulna_divide_up(depth, encoding.block_size));
    }
    if (ulna_onnx_failed(n) || !ulna_onnx_is_static(&encoding, table))
        return ulna_onnx_unsupported(n, "its scales and zero points must be constants that fit");
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, encoding.scale->type, NULL), ULNA_OP_GATHER,
                           &(ulna_gather_attrs){.axis = ulna_onnx_int(n, "gather_axis", 0)},
                           ulna_onnx_attach(n, table, &encoding), n->inputs[1]);
}

const ulna_onnx_row ulna_onnx_integer_matmul_rows[] = {
    {"ConvInteger", lower_integer_conv_or_matmul, 2, 4, 0},
    {"MatMulInteger", lower_integer_conv_or_matmul, 2, 4, 0},
    {"com.microsoft:DynamicQuantizeMatMul", lower_dynamic_quantize_matmul, 3, 5, 0},
    {"com.microsoft:GatherBlockQuantized", lower_gather_block_quantized, 3, 4, 0},
    {"com.microsoft:MatMulIntegerToFloat", lower_matmul_integer_to_float, 4, 7, 0},
    {"com.microsoft:MatMulNBits", lower_matmul_n_bits, 3, 6, 0},
    {0},
};
