/* Matmuls, determinants and inverses. */
#include "formats/einsum.h"
#include "formats/onnx/subgraph.h"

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

/* With that attribute set, an operand's rows are its first axis, before those of the batch. */
static ulna_tensor *batch_first(const ulna_onnx_node *n, ulna_tensor *x, const char *name) {
    if (!ulna_onnx_flag(n, name, false))
        return x;
    const int rank = ulna_onnx_rank(n, x);
    if (rank < 3)
        return ulna_onnx_invalid(n, "%s needs an operand of at least 3 axes", name);
    return transpose(n->b, x, permutation_moving(n->b, rank, 0, rank - 2));
}

static ulna_tensor *lower_fused_matmul(ulna_onnx_node *n) {
    ulna_matmul_attrs attrs = read_transposes(n);
    ulna_tensor *left = batch_first(n, n->inputs[0], "transBatchA");
    ulna_tensor *right = batch_first(n, n->inputs[1], "transBatchB");
    return scaled(n, ULNA_BUILD(n->b, ULNA_OP_MATMUL, &attrs, left, right), "alpha");
}

static ulna_tensor *lower_einsum(ulna_onnx_node *n) {
    ulna_onnx_require(n, "equation");
    ulna_arena arena = {.runtime = n->b->graph->module->runtime};
    ulna_tensor *y = ulna_build_einsum(n->b, &arena, ulna_onnx_string(n, "equation", ""), n->inputs,
                                       n->input_count);
    ulna_arena_release(&arena);
    return y;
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

/* Clears column `k` of each matrix but for the diagonal, after moving its largest element there. */
static ulna_tensor *eliminate_column(ulna_builder *b, ulna_tensor *matrices, ulna_tensor *k) {
    ulna_tensor *rows = unsqueeze(b, integer_range(b, 0, dimension(b, matrices, 1)), 1);
    ulna_tensor *column = gather(b, matrices, 2, as_vector(b, k));
    ulna_tensor *sizes =
        choose(b, less(b, rows, k), number_like(b, column, -1), unary(b, ULNA_UNARY_ABS, column));
    ulna_tensor *best = ULNA_BUILD(
        b, ULNA_OP_ARG_REDUCE, &(ulna_arg_reduce_attrs){.keep_dims = true}, sizes, integer(b, 1));
    ulna_tensor *order =
        choose(b, equal(b, rows, k), best, choose(b, equal(b, rows, best), k, rows));
    const ulna_gather_attrs by_matrix = {.axis = 1, .batch_dims = 1};
    matrices = ULNA_BUILD(b, ULNA_OP_GATHER, &by_matrix, matrices, squeeze(b, order, 2));
    column = gather(b, matrices, 2, as_vector(b, k));
    ulna_tensor *pivot_row =
        divide(b, gather(b, matrices, 1, as_vector(b, k)), gather(b, column, 1, as_vector(b, k)));
    return choose(b, equal(b, rows, k), pivot_row,
                  subtract(b, matrices, multiply(b, column, pivot_row)));
}

/* Gauss and Jordan's elimination, of each matrix with the identity beside it. */
static ulna_tensor *lower_inverse(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *size = dimension(b, x, -1);
    ulna_tensor *shape = CONCAT(b, 0, dimension_product(b, x, 0, -2), size, size);
    ulna_tensor *places = integer_range(b, 0, size);
    ulna_tensor *identity = cast(b, equal(b, unsqueeze(b, places, 1), places), ULNA_FLOAT64);
    ulna_tensor *matrices =
        CONCAT(b, 2, cast(b, reshape(b, x, shape), ULNA_FLOAT64), broadcast(b, identity, shape));
    ulna_onnx_loop loop = {.limit = size, .initial_states = &matrices, .state_count = 1};
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    ulna_tensor *next = eliminate_column(b, loop.states[0], loop.iteration);
    ulna_tensor **last = ulna_onnx_end_loop(&loop, loop.proceeds, &next, 1);
    if (!last)
        return NULL;
    ulna_tensor *y = slice_between(b, last[0], 2, size, ULNA_INTEGERS(b, INT64_MAX));
    return cast_like(b, reshape(b, y, shape_of(b, x)), x);
}

const ulna_onnx_row ulna_onnx_matrix_rows[] = {
    {"Det", lower_det, 1, 1, 0},
    {"Einsum", lower_einsum, 1, ULNA_VARIADIC, 0},
    {"Gemm", lower_gemm, 2, 3, 0},
    {"GroupedMatMul", lower_grouped_matmul, 3, 4, 0},
    {"MatMul", lower_matmul, 2, 2, 0},
    {"com.microsoft:FusedMatMul", lower_fused_matmul, 2, 2, 0},
    {"com.microsoft:Inverse", lower_inverse, 1, 1, 0},
    {0},
};
