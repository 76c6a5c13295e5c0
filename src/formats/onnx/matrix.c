/* Matmuls and determinants. */
#include "formats/onnx/lowering.h"

static ulna_tensor *lower_matmul(ulna_onnx_node *n) {
    return matmul(n->b, n->inputs[0], n->inputs[1], false);
}

static ulna_matmul_attrs read_transposes(const ulna_onnx_node *n) {
    return (ulna_matmul_attrs){.transpose_a = ulna_onnx_flag(n, "transA", false),
                               .transpose_b = ulna_onnx_flag(n, "transB", false)};
}

/* Multiplies by an attribute, which is a float even if x holds integers. */
static ulna_tensor *scaled(const ulna_onnx_node *n, ulna_tensor *x, const char *name) {
    float factor = ulna_onnx_float(n, name, 1);
    if (!x || factor == 1)
        return x;
    return cast_like(n->b, times(n->b, as_working_float(n->b, x), factor), x);
}

static bool is_row_of(const ulna_tensor *x, int64_t length) {
    return x && length > 0 && count_of(x) == length && ulna_shape_last(&x->shape) == length;
}

static ulna_tensor *lower_gemm(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *weights = n->inputs[1];
    if (weights->shape.rank != 2 && weights->shape.rank != ULNA_UNKNOWN)
        return ulna_onnx_invalid(n, "input 1 is %s, not a matrix",
                                 ulna_shape_text(&weights->shape).text);
    ulna_matmul_attrs attrs = read_transposes(n);
    ulna_onnx_skip(n, "broadcast"); /* broadcasting was optional before opset 7 */
    ulna_tensor *term = ulna_onnx_float(n, "beta", 1) == 0 ? NULL : scaled(n, n->inputs[2], "beta");
    bool is_bias = ulna_onnx_float(n, "alpha", 1) == 1 && weights->shape.rank == 2 &&
                   is_row_of(term, weights->shape.dims[!attrs.transpose_b]);
    ulna_tensor *y =
        ULNA_BUILD(b, ULNA_OP_MATMUL, &attrs, x, weights, is_bias ? as_vector(b, term) : NULL);
    return is_bias ? y : add_optional(b, scaled(n, y, "alpha"), term);
}

static ulna_tensor *lower_fused_matmul(ulna_onnx_node *n) {
    if (ulna_onnx_flag(n, "transBatchA", false) || ulna_onnx_flag(n, "transBatchB", false))
        return ulna_onnx_unsupported(n, "transBatchA and transBatchB are not supported");
    ulna_matmul_attrs attrs = read_transposes(n);
    return scaled(n, ULNA_BUILD(n->b, ULNA_OP_MATMUL, &attrs, n->inputs[0], n->inputs[1]), "alpha");
}

static ulna_tensor *lower_grouped_matmul(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *groups = n->inputs[2];
    ulna_tensor *rows = unsqueeze(b, unsqueeze(b, n->inputs[0], 1), 1);
    ulna_tensor *y =
        matmul(b, rows, gather(b, n->inputs[1], 0, groups), ulna_onnx_flag(n, "transB", false));
    return add_optional(b, squeeze(b, y, 2),
                        n->inputs[3] ? gather(b, n->inputs[3], 0, groups) : NULL);
}

static ulna_tensor *lower_det(ulna_onnx_node *n) {
    return ULNA_BUILD(n->b, ULNA_OP_DETERMINANT, NULL, n->inputs[0]);
}

const ulna_onnx_row ulna_onnx_matrix_rows[] = {
    {"Det", lower_det, 1, 1, 0},
    {"Gemm", lower_gemm, 2, 3, 0},
    {"GroupedMatMul", lower_grouped_matmul, 3, 4, 0},
    {"MatMul", lower_matmul, 2, 2, 0},
    {"com.microsoft:FusedMatMul", lower_fused_matmul, 2, 2, 0},
    {0},
};
