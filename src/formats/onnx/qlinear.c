/* The QLinear operators. Each lists its operands as a tensor, a scale and a zero point. They become
 * plain operators on quantized tensors or, if a scale is computed, on floats. */
#include "formats/onnx/quantization.h"
#include "formats/onnx/window.h"

typedef struct qlinear {
    const ulna_onnx_node *n;
    bool is_static;
    ulna_onnx_encoding result;
    ulna_type result_type;
} qlinear;

static ulna_onnx_encoding encoding_at(const ulna_onnx_node *n, size_t slot, int32_t axis) {
    return (ulna_onnx_encoding){n->inputs[slot], n->inputs[slot + 1], .axis = axis};
}

/* `count` operands start at input `first`, and the result's scale is at `result_slot`. With
 * `has_weights`, the second operand may have several scales. */
static qlinear begin(const ulna_onnx_node *n, size_t first, size_t count, size_t result_slot,
                     bool has_weights) {
    qlinear q = {.n = n, .result = encoding_at(n, result_slot, 1)};
    q.result_type = type_of(q.result.zero_point ? q.result.zero_point : n->inputs[first]);
    q.is_static = !q.result.scale || ulna_onnx_is_static(&q.result, NULL);
    for (size_t i = 0, slot = first; i < count; i++, slot += 3) {
        if (slot + 1 >= n->input_count || !n->inputs[slot] || !n->inputs[slot + 1]) {
            ulna_onnx_invalid(n, "input %zu or its scale is missing", slot);
            break;
        }
        ulna_onnx_encoding encoding = encoding_at(n, slot + 1, 0);
        q.is_static &=
            ulna_onnx_is_static(&encoding, has_weights && i == 1 ? n->inputs[slot] : NULL);
    }
    return q;
}

static qlinear begin_unary(const ulna_onnx_node *n) {
    if (!n->inputs[3])
        ulna_onnx_invalid(n, "input 3 is missing");
    return begin(n, 0, 1, 3, false);
}

static ulna_tensor *decoded(const qlinear *q, ulna_tensor *x, const ulna_onnx_encoding *encoding) {
    return q->is_static && ulna_onnx_is_static(encoding, x)
               ? ulna_onnx_attach(q->n, x, encoding)
               : ulna_onnx_dequantize(q->n, x, encoding, ULNA_FLOAT32);
}

/* `axis` is that of its scales, if it has several. */
static ulna_tensor *operand(const qlinear *q, size_t slot, int32_t axis) {
    ulna_onnx_encoding encoding = encoding_at(q->n, slot + 1, axis);
    return ulna_onnx_failed(q->n) ? NULL : decoded(q, q->n->inputs[slot], &encoding);
}

static ulna_tensor *output(const qlinear *q) {
    if (!q->is_static || !q->result.scale)
        return ulna_build_declare(q->n->b, ULNA_FLOAT32, NULL);
    return ulna_onnx_declare_encoded(q->n, q->result_type, &q->result);
}

static ulna_tensor *quantize_result(const qlinear *q, ulna_tensor *y) {
    if (!q->result.scale)
        return y;
    return q->is_static ? bitcast(q->n->b, y, q->result_type, NULL)
                        : ulna_onnx_quantize(q->n, y, &q->result, q->result_type);
}

/* A bias's scale is the product of the input's and the weights'. */
static ulna_tensor *bias_at(const qlinear *q, size_t slot) {
    const ulna_onnx_node *n = q->n;
    ulna_builder *b = n->b;
    if (!n->inputs[slot])
        return NULL;
    ulna_tensor *scale = multiply(b, as_vector(b, n->inputs[1]), as_vector(b, n->inputs[4]));
    ulna_onnx_encoding encoding = {.scale = ulna_onnx_fold_now(b, scale), .axis = -1};
    return ulna_onnx_failed(n) ? NULL : decoded(q, n->inputs[slot], &encoding);
}

static ulna_tensor *lower_conv(ulna_onnx_node *n) {
    qlinear q = begin(n, 0, 2, 6, true);
    return quantize_result(&q, ulna_onnx_conv(n, operand(&q, 0, 1), operand(&q, 3, 0),
                                              bias_at(&q, 8), ULNA_DYNAMIC_NONE, output(&q)));
}

static ulna_tensor *lower_matmul(ulna_onnx_node *n) {
    qlinear q = begin(n, 0, 2, 6, true);
    q.result.axis = -2;
    return quantize_result(&q, ULNA_BUILD_INTO(n->b, output(&q), ULNA_OP_MATMUL, NULL,
                                               operand(&q, 0, -2), operand(&q, 3, -1)));
}

static ulna_tensor *lower_gemm(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_matmul_attrs attrs = {.transpose_a = ulna_onnx_flag(n, "transA", false),
                               .transpose_b = ulna_onnx_flag(n, "transB", false)};
    float alpha = ulna_onnx_float(n, "alpha", 1);
    int axis = ulna_onnx_axis(n, n->inputs[3], !attrs.transpose_b);
    const ulna_tensor *term = n->inputs[6];
    bool is_bias =
        !term || (term->shape.rank == 1 && count_of(term) == n->inputs[3]->shape.dims[axis]);
    qlinear q = begin(n, 0, 2, 7, true);
    q.is_static &= alpha == 1 && is_bias && q.result.scale;
    ulna_tensor *y = ULNA_BUILD_INTO(b, output(&q), ULNA_OP_MATMUL, &attrs, operand(&q, 0, 0),
                                     operand(&q, 3, axis), is_bias ? bias_at(&q, 6) : NULL);
    return quantize_result(&q,
                           times(b, add_optional(b, y, is_bias ? NULL : bias_at(&q, 6)), alpha));
}

static ulna_tensor *lower_binary(ulna_onnx_node *n) {
    if (!n->inputs[6])
        return ulna_onnx_invalid(n, "input 6 is missing");
    qlinear q = begin(n, 0, 2, 6, false);
    ulna_binary_attrs attrs = {(ulna_binary_kind)n->row->variant};
    return quantize_result(&q, ULNA_BUILD_INTO(n->b, output(&q), ULNA_OP_BINARY, &attrs,
                                               operand(&q, 0, 1), operand(&q, 3, 1)));
}

static ulna_tensor *lower_where(ulna_onnx_node *n) {
    qlinear q = begin(n, 1, 2, 7, false);
    q.is_static = false;
    return quantize_result(&q, choose(n->b, n->inputs[0], operand(&q, 1, 1), operand(&q, 4, 1)));
}

static ulna_tensor *lower_unary(ulna_onnx_node *n) {
    qlinear q = begin_unary(n);
    ulna_unary_attrs attrs = {.kind = (ulna_unary_kind)n->row->variant};
    if (attrs.kind == ULNA_UNARY_LEAKY_RELU)
        attrs.alpha = ulna_onnx_float(n, "alpha", 0.01F);
    return quantize_result(
        &q, ULNA_BUILD_INTO(n->b, output(&q), ULNA_OP_UNARY, &attrs, operand(&q, 0, 1)));
}

static ulna_tensor *lower_softmax(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    qlinear q = begin_unary(n);
    ulna_tensor *x = operand(&q, 0, 1);
    ulna_softmax_attrs attrs = {ulna_onnx_int(n, "axis", -1), .beta = 1};
    if (ulna_onnx_positive(n, "opset") >= 13)
        return quantize_result(&q, ULNA_BUILD_INTO(b, output(&q), ULNA_OP_SOFTMAX, &attrs, x));
    ulna_tensor *rows = as_matrix(b, x, attrs.axis);
    attrs.axis = 1;
    ulna_tensor *y = ULNA_BUILD_INTO(b, output(&q), ULNA_OP_SOFTMAX, &attrs, rows);
    return quantize_result(&q, reshape(b, y, shape_of(b, x)));
}

static ulna_tensor *lower_average_pool(ulna_onnx_node *n) {
    qlinear q = begin_unary(n);
    return quantize_result(&q, ulna_onnx_average_pool(n, operand(&q, 0, 1),
                                                      ulna_onnx_flag(n, "channels_last", false),
                                                      output(&q)));
}

static ulna_tensor *lower_global_average_pool(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    qlinear q = begin_unary(n);
    ulna_tensor *axes = plus(b, integer_range(b, 2, rank_of(b, n->inputs[0])),
                             ulna_onnx_flag(n, "channels_last", false) ? -1 : 0);
    ulna_reduce_attrs attrs = {ULNA_REDUCE_MEAN, .keep_dims = true};
    return quantize_result(
        &q, ULNA_BUILD_INTO(b, output(&q), ULNA_OP_REDUCE, &attrs, operand(&q, 0, 1), axes));
}

static ulna_tensor *lower_concat(ulna_onnx_node *n) {
    size_t count = n->input_count / 3;
    ulna_onnx_require(n, "axis");
    qlinear q = begin(n, 2, count, 0, false);
    ulna_tensor **parts = ulna_onnx_tensor_list(n, count);
    for (size_t i = 0; parts && i < count; i++)
        parts[i] = operand(&q, 2 + 3 * i, 1);
    ulna_concat_attrs attrs = {ulna_onnx_int(n, "axis", 0)};
    return quantize_result(&q, ulna_build_node(n->b, ULNA_OP_CONCAT, &attrs, parts, count,
                                               (ulna_tensor *[]){output(&q)}, 1));
}

static ulna_tensor *lower_reduce_mean(ulna_onnx_node *n) {
    qlinear q = begin_unary(n);
    ulna_reduce_attrs attrs = {ULNA_REDUCE_MEAN, ulna_onnx_flag(n, "keepdims", true)};
    return quantize_result(&q, ULNA_BUILD_INTO(n->b, output(&q), ULNA_OP_REDUCE, &attrs,
                                               operand(&q, 0, 0),
                                               ulna_onnx_unless_empty(ulna_onnx_ints(n, "axes"))));
}

const ulna_onnx_row ulna_onnx_qlinear_rows[] = {
    {"QLinearConv", lower_conv, 8, 9, 0},
    {"QLinearMatMul", lower_matmul, 8, 8, 0},
    {"com.microsoft:QGemm", lower_gemm, 6, 9, 0},
    {"com.microsoft:QLinearAdd", lower_binary, 2, 8, ULNA_BINARY_ADD},
    {"com.microsoft:QLinearAveragePool", lower_average_pool, 2, 5, 0},
    {"com.microsoft:QLinearConcat", lower_concat, 4, ULNA_VARIADIC, 0},
    {"com.microsoft:QLinearGlobalAveragePool", lower_global_average_pool, 2, 5, 0},
    {"com.microsoft:QLinearLeakyRelu", lower_unary, 2, 5, ULNA_UNARY_LEAKY_RELU},
    {"com.microsoft:QLinearMul", lower_binary, 2, 8, ULNA_BINARY_MUL},
    {"com.microsoft:QLinearReduceMean", lower_reduce_mean, 2, 5, 0},
    {"com.microsoft:QLinearSigmoid", lower_unary, 2, 5, ULNA_UNARY_SIGMOID},
    {"com.microsoft:QLinearSoftmax", lower_softmax, 2, 5, 0},
    {"com.microsoft:QLinearWhere", lower_where, 9, 9, 0},
    {0},
};
