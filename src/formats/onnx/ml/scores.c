#include "formats/onnx/ml/scores.h"

ulna_tensor *ulna_onnx_features(const ulna_onnx_node *n, ulna_type type) {
    ulna_tensor *x = cast(n->b, n->inputs[0], type);
    return x && x->shape.rank == 2 ? x : as_matrix(n->b, x, -1);
}

ulna_tensor *ulna_onnx_needed_floats(const ulna_onnx_node *n, const char *name) {
    ulna_onnx_require(n, name);
    return ulna_onnx_floats(n, name);
}

ulna_onnx_transform ulna_onnx_read_transform(const ulna_onnx_node *n) {
    return (ulna_onnx_transform)ULNA_ONNX_CHOICE(n, "post_transform", "NONE", "SOFTMAX", "LOGISTIC",
                                                 "SOFTMAX_ZERO", "PROBIT");
}

/* With Winitzki's approximation of the inverse error function, as ONNX's own implementations. */
static ulna_tensor *probit(ulna_builder *b, ulna_tensor *chances) {
    const float a = 0.147F;
    ulna_tensor *x = linear(b, chances, 2, -1);
    ulna_tensor *logarithm =
        unary(b, ULNA_UNARY_LOG, multiply(b, linear(b, x, -1, 1), linear(b, x, 1, 1)));
    ulna_tensor *half = linear(b, logarithm, 0.5F, 2 / ((float)M_PI * a));
    ulna_tensor *root =
        unary(b, ULNA_UNARY_SQRT, subtract(b, multiply(b, half, half), times(b, logarithm, 1 / a)));
    ulna_tensor *square = with_number(b, ULNA_BINARY_MAX, subtract(b, root, half), 0);
    return multiply(b, unary(b, ULNA_UNARY_SIGN, x),
                    unary(b, ULNA_UNARY_SQRT, times(b, square, 2)));
}

ulna_tensor *ulna_onnx_apply_transform(ulna_builder *b, ulna_onnx_transform transform,
                                       ulna_tensor *scores) {
    if (transform == ULNA_ONNX_NO_TRANSFORM)
        return scores;
    if (transform == ULNA_ONNX_LOGISTIC)
        return unary(b, ULNA_UNARY_SIGMOID, scores);
    if (transform == ULNA_ONNX_PROBIT)
        return probit(b, scores);
    if (transform == ULNA_ONNX_SOFTMAX_ZERO) /* which leaves zeros as they are */
        scores =
            choose(b, with_number(b, ULNA_BINARY_GREATER, unary(b, ULNA_UNARY_ABS, scores), 1e-7),
                   scores, number_like(b, scores, -INFINITY));
    const ulna_softmax_attrs attrs = {.axis = 1, .beta = 1};
    return ULNA_BUILD(b, ULNA_OP_SOFTMAX, &attrs, scores);
}

ulna_tensor *ulna_onnx_labels(const ulna_onnx_node *n, const char *name) {
    if (ulna_onnx_strings(n, "classlabels_strings", 0, NULL) > 0)
        return ulna_onnx_unsupported(n,
                                     "labels that are strings are not supported; train the model "
                                     "on numbers, such as those of LabelEncoder");
    ulna_onnx_require(n, name);
    return ulna_onnx_ints(n, name);
}

ulna_tensor *ulna_onnx_best_label(ulna_builder *b, ulna_tensor *labels, ulna_tensor *scores) {
    const ulna_arg_reduce_attrs attrs = {.nan_rank = ULNA_NAN_ONLY_FIRST};
    return gather(b, labels, 0, ULNA_BUILD(b, ULNA_OP_ARG_REDUCE, &attrs, scores, integer(b, 1)));
}

ulna_tensor *ulna_onnx_both_scores(ulna_builder *b, ulna_tensor *scores, float total) {
    return CONCAT(b, 1, linear(b, scores, -1, total), scores);
}
