/* Reductions, scans and rankings along axes. */
#include "formats/onnx/subgraph.h"

/* The axes, or NULL for all. */
static ulna_tensor *reduced_axes(const ulna_onnx_node *n) {
    ulna_tensor *axes = ulna_onnx_ints_or_input(n, "axes", 1);
    if (ulna_onnx_flag(n, "noop_with_empty_axes", false))
        return axes ? axes : ulna_build_integers(n->b, NULL, 0);
    if (count_of(axes) != ULNA_UNKNOWN)
        return ulna_onnx_unless_empty(axes);
    /* The list may turn out empty, and then stands for all. */
    ulna_builder *b = n->b;
    ulna_tensor *is_empty = with_number(b, ULNA_BINARY_EQUAL, shape_of(b, axes), 0);
    ulna_tensor *added = zero_unless(b, is_empty, rank_of(b, n->inputs[0]));
    return CONCAT(b, 0, axes, integer_range(b, 0, added));
}

static ulna_tensor *reduce_as_told(const ulna_onnx_node *n, ulna_reduce_kind kind, ulna_tensor *x) {
    return reduce(n->b, kind, x, reduced_axes(n), ulna_onnx_flag(n, "keepdims", true));
}

static ulna_tensor *lower_reduce(ulna_onnx_node *n) {
    return reduce_as_told(n, (ulna_reduce_kind)n->row->variant, n->inputs[0]);
}

static ulna_tensor *lower_sum_of(ulna_onnx_node *n) {
    ulna_tensor *terms = unary(n->b, (ulna_unary_kind)n->row->variant, n->inputs[0]);
    return reduce_as_told(n, ULNA_REDUCE_SUM, terms);
}

static ulna_tensor *lower_reduce_l2(ulna_onnx_node *n) {
    ulna_tensor *squares = unary(n->b, ULNA_UNARY_SQUARE, as_working_float(n->b, n->inputs[0]));
    ulna_tensor *sum = reduce_as_told(n, ULNA_REDUCE_SUM, squares);
    return cast_like(n->b, unary(n->b, ULNA_UNARY_SQRT, sum), n->inputs[0]);
}

static ulna_tensor *lower_reduce_log_sum(ulna_onnx_node *n) {
    ulna_tensor *sum = reduce_as_told(n, ULNA_REDUCE_SUM, as_working_float(n->b, n->inputs[0]));
    return cast_like(n->b, unary(n->b, ULNA_UNARY_LOG, sum), n->inputs[0]);
}

static ulna_tensor *log_sum_exp(ulna_builder *b, ulna_tensor *x, ulna_tensor *axes,
                                bool keep_dims) {
    ulna_tensor *largest = reduce(b, ULNA_REDUCE_MAX, x, axes, true);
    ulna_tensor *size = unary(b, ULNA_UNARY_ABS, largest);
    ulna_tensor *shift = zero_unless(b, with_number(b, ULNA_BINARY_LESS, size, INFINITY), largest);
    ulna_tensor *terms = unary(b, ULNA_UNARY_EXP, subtract(b, x, shift));
    ulna_tensor *sum = reduce(b, ULNA_REDUCE_SUM, terms, axes, true);
    ulna_tensor *y = add(b, unary(b, ULNA_UNARY_LOG, sum), shift);
    return keep_dims ? y : reduce(b, ULNA_REDUCE_SUM, y, axes, false);
}

static ulna_tensor *lower_reduce_log_sum_exp(ulna_onnx_node *n) {
    ulna_tensor *y = log_sum_exp(n->b, as_working_float(n->b, n->inputs[0]), reduced_axes(n),
                                 ulna_onnx_flag(n, "keepdims", true));
    return cast_like(n->b, y, n->inputs[0]);
}

/* Iteration k joins every element with the one 2^k places back. */
static ulna_tensor *lower_log_cum_sum_exp(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    int axis = ulna_onnx_axis(n, n->inputs[0], ulna_onnx_int(n, "axis", 0));
    ulna_tensor *first[] = {as_working_float(b, n->inputs[0]), ULNA_INTEGERS(b, 1)};
    ulna_onnx_loop loop = {.initial_states = first, .state_count = 2};
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    ulna_tensor *x = loop.states[0], *reach = loop.states[1];
    ulna_tensor *length = dimension(b, x, axis);
    ulna_tensor *padded = pad_axes(b, ULNA_PAD_CONSTANT, x, ULNA_INTEGERS(b, axis), reach,
                                   ULNA_INTEGERS(b, 0), number_like(b, x, -INFINITY));
    ulna_tensor *earlier = slice_between(b, padded, axis, ULNA_INTEGERS(b, 0), length);
    ulna_tensor *pairs = CONCAT(b, 0, unsqueeze(b, x, 0), unsqueeze(b, earlier, 0));
    ulna_tensor *next[] = {log_sum_exp(b, pairs, ULNA_INTEGERS(b, 0), false), times(b, reach, 2)};
    ulna_tensor **last = ulna_onnx_end_loop(&loop, less(b, next[1], length), next, 2);
    return last ? cast_like(b, last[0], n->inputs[0]) : NULL;
}

static ulna_tensor *spatial_axes(ulna_builder *b, ulna_tensor *x) {
    return integer_range(b, 2, rank_of(b, x));
}

static ulna_tensor *lower_global_pool(ulna_onnx_node *n) {
    ulna_tensor *x = n->inputs[0];
    return reduce(n->b, (ulna_reduce_kind)n->row->variant, x, spatial_axes(n->b, x), true);
}

static ulna_tensor *lower_global_lp_pool(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    double p = ulna_onnx_has(n, "p") ? ulna_onnx_positive(n, "p") : 2;
    ulna_tensor *x = unary(b, ULNA_UNARY_ABS, cast(b, n->inputs[0], ULNA_FLOAT64));
    ulna_tensor *sum =
        reduce(b, ULNA_REDUCE_SUM, with_number(b, ULNA_BINARY_POW, x, p), spatial_axes(b, x), true);
    return cast_like(b, with_number(b, ULNA_BINARY_POW, sum, 1 / p), n->inputs[0]);
}

static ulna_tensor *lower_arg_reduce(ulna_onnx_node *n) {
    ulna_arg_reduce_attrs attrs = {
        .smallest = n->row->variant,
        .keep_dims = ulna_onnx_flag(n, "keepdims", true),
        .last_index = ulna_onnx_flag(n, "select_last_index", false),
        .nan_rank = ULNA_NAN_ONLY_FIRST,
    };
    return ULNA_BUILD(n->b, ULNA_OP_ARG_REDUCE, &attrs, n->inputs[0],
                      ULNA_INTEGERS(n->b, ulna_onnx_int(n, "axis", 0)));
}

static ulna_tensor *lower_cumulate(ulna_onnx_node *n) {
    ulna_cumulate_attrs attrs = {
        .product = n->row->variant,
        .exclusive = ulna_onnx_flag(n, "exclusive", false),
        .reverse = ulna_onnx_flag(n, "reverse", false),
    };
    return ULNA_BUILD(n->b, ULNA_OP_CUMULATE, &attrs, n->inputs[0], n->inputs[1]);
}

static ulna_tensor *lower_top_k(ulna_onnx_node *n) {
    ulna_top_k_attrs attrs = {.axis = ulna_onnx_int(n, "axis", -1),
                              .smallest = !ulna_onnx_flag(n, "largest", true)};
    ulna_onnx_skip(n, "sorted"); /* without it, any order will do */
    ulna_tensor *k = n->inputs[1] ? n->inputs[1] : ULNA_INTEGERS(n->b, ulna_onnx_positive(n, "k"));
    return ulna_build_node(n->b, ULNA_OP_TOP_K, &attrs, (ulna_tensor *[]){n->inputs[0], k}, 2,
                           n->outputs, 2);
}

const ulna_onnx_row ulna_onnx_reduce_rows[] = {
    {"ArgMax", lower_arg_reduce, 1, 1, false},
    {"ArgMin", lower_arg_reduce, 1, 1, true},
    {"CumProd", lower_cumulate, 2, 2, true},
    {"CumSum", lower_cumulate, 2, 2, false},
    {"GlobalAveragePool", lower_global_pool, 1, 1, ULNA_REDUCE_MEAN},
    {"GlobalLpPool", lower_global_lp_pool, 1, 1, 0},
    {"GlobalMaxPool", lower_global_pool, 1, 1, ULNA_REDUCE_MAX},
    {"LogCumSumExp", lower_log_cum_sum_exp, 1, 1, 0},
    {"ReduceL1", lower_sum_of, 1, 2, ULNA_UNARY_ABS},
    {"ReduceL2", lower_reduce_l2, 1, 2, 0},
    {"ReduceLogSum", lower_reduce_log_sum, 1, 2, 0},
    {"ReduceLogSumExp", lower_reduce_log_sum_exp, 1, 2, 0},
    {"ReduceMax", lower_reduce, 1, 2, ULNA_REDUCE_MAX},
    {"ReduceMean", lower_reduce, 1, 2, ULNA_REDUCE_MEAN},
    {"ReduceMin", lower_reduce, 1, 2, ULNA_REDUCE_MIN},
    {"ReduceProd", lower_reduce, 1, 2, ULNA_REDUCE_PRODUCT},
    {"ReduceSum", lower_reduce, 1, 2, ULNA_REDUCE_SUM},
    {"ReduceSumSquare", lower_sum_of, 1, 2, ULNA_UNARY_SQUARE},
    {"TopK", lower_top_k, 1, 2, 0},
    {0},
};
