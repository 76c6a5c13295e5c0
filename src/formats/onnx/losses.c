/* The two losses, which exported models use to score a given answer. */
#include "formats/onnx/lowering.h"

enum {
    MEAN,
    SUM,
    NONE,
};

static ulna_tensor *negative_log_likelihood(const ulna_onnx_node *n, ulna_tensor *logs) {
    ulna_builder *b = n->b;
    ulna_tensor *targets = cast(b, n->inputs[1], ULNA_INT64);
    ulna_tensor *counts = broadcast(b, ulna_build_scalar(b, ULNA_BOOL, 1), shape_of(b, targets));
    if (ulna_onnx_has(n, "ignore_index")) {
        ulna_tensor *ignored = ULNA_INTEGERS(b, ulna_onnx_int64(n, "ignore_index", 0));
        counts = binary(b, ULNA_BINARY_NOT_EQUAL, targets, ignored);
        targets = zero_unless(b, counts, targets);
    }
    ulna_tensor *picked = squeeze(b, gather_elements(b, logs, 1, unsqueeze(b, targets, 1)), 1);
    ulna_tensor *weights =
        n->inputs[2] ? gather(b, n->inputs[2], 0, targets) : number_like(b, logs, 1);
    ulna_tensor *losses = zero_unless(b, counts, times(b, multiply(b, picked, weights), -1));

    int reduction = ULNA_ONNX_CHOICE(n, "reduction", "mean", "sum", "none");
    if (reduction == NONE)
        return losses;
    ulna_tensor *total = reduce(b, ULNA_REDUCE_SUM, losses, NULL, false);
    if (reduction == SUM)
        return total;
    return divide(b, total,
                  reduce(b, ULNA_REDUCE_SUM, zero_unless(b, counts, weights), NULL, false));
}

static ulna_tensor *lower_negative_log_likelihood(ulna_onnx_node *n) {
    return negative_log_likelihood(n, n->inputs[0]);
}

static ulna_tensor *lower_cross_entropy(ulna_onnx_node *n) {
    ulna_softmax_attrs attrs = {.axis = 1, .beta = 1, .log = true};
    n->outputs[1] = ULNA_BUILD(n->b, ULNA_OP_SOFTMAX, &attrs, n->inputs[0]);
    return negative_log_likelihood(n, n->outputs[1]);
}

const ulna_onnx_row ulna_onnx_loss_rows[] = {
    {"NegativeLogLikelihoodLoss", lower_negative_log_likelihood, 2, 3, 0},
    {"SoftmaxCrossEntropyLoss", lower_cross_entropy, 2, 3, 0},
    {0},
};
