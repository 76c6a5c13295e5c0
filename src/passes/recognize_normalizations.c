/* Recognizes normalizations and softmax that were written out with reductions. */
#include <math.h>

#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"

/* The tensor that was reduced, and the axes. `x` is NULL where a match fails. */
typedef struct reduction {
    ulna_tensor *x;
    uint32_t axes;
} reduction;

static bool same_reduction(reduction a, reduction b) {
    return a.x && a.x == b.x && a.axes == b.axes;
}

/* The producer of a float tensor, if it reads floats of the same type. */
static const ulna_node *float_producer(const ulna_tensor *tensor) {
    const ulna_node *node = tensor->producer;
    bool is_plain = node && node->input_count > 0 && node->inputs[0] && ulna_is_float(tensor) &&
                    ulna_same_encoding(node->inputs[0], tensor);
    return is_plain ? node : NULL;
}

/* Some exporters reduce axes away and put them back later. Reshapes keep a statistic's elements in
 * order, so only its last shape matters: see lines_up(). */
static const ulna_node *statistic_producer(const ulna_tensor *tensor) {
    const ulna_node *node = float_producer(tensor);
    return ulna_is_reshape(node) ? float_producer(node->inputs[0]) : node;
}

/* Matches a tensor that a REDUCE of this kind makes. */
static reduction reduction_of(const ulna_tensor *tensor, ulna_reduce_kind kind) {
    const ulna_node *node = statistic_producer(tensor);
    reduction s = {0};
    if (node && node->op == ULNA_OP_REDUCE &&
        ((const ulna_reduce_attrs *)node->attrs)->kind == kind && ulna_reduced_axes(node, &s.axes))
        s.x = node->inputs[0];
    return s;
}

/* Does each element of a statistic broadcast to just the elements that it was taken of? */
static bool lines_up(const ulna_rewriter *r, const ulna_tensor *statistic, reduction s) {
    if (!s.x || statistic->shape.rank == ULNA_UNKNOWN || statistic->shape.rank > s.x->shape.rank)
        return false;
    int rank = s.x->shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        ulna_extent kept = s.axes >> axis & 1 ? ulna_extent_of(1) : ulna_dimension(r, s.x, axis);
        if (!ulna_extent_equal(kept, ulna_dimension_from_end(r, statistic, rank - axis)))
            return false;
    }
    return true;
}

/* Matches a BINARY of x and a reduction of x. */
static reduction match_with_own_reduction(const ulna_rewriter *r, const ulna_node *node,
                                          ulna_reduce_kind kind) {
    reduction s = reduction_of(node->inputs[1], kind);
    return s.x == node->inputs[0] && lines_up(r, node->inputs[1], s) ? s : (reduction){0};
}

/* Matches x - mean(x). */
static reduction centred(const ulna_rewriter *r, const ulna_tensor *tensor) {
    const ulna_node *node = float_producer(tensor);
    return ulna_is_binary(node, ULNA_BINARY_SUB)
               ? match_with_own_reduction(r, node, ULNA_REDUCE_MEAN)
               : (reduction){0};
}

/* Matches a reduction of the squares of x. */
static reduction squares_of(const ulna_tensor *tensor, ulna_reduce_kind kind) {
    reduction s = reduction_of(tensor, kind);
    const ulna_node *square = s.x ? float_producer(s.x) : NULL;
    s.x = ulna_is_unary(square, ULNA_UNARY_SQUARE) ? square->inputs[0] : NULL;
    return s;
}

/* Is it the mean of the squared distances from the mean? */
static bool is_mean_deviation(const ulna_rewriter *r, const ulna_tensor *tensor, reduction s) {
    reduction terms = reduction_of(tensor, ULNA_REDUCE_MEAN);
    if (!terms.x || terms.axes != s.axes)
        return false;
    const ulna_node *node = float_producer(terms.x);
    if (ulna_is_binary(node, ULNA_BINARY_SQUARED_DIFFERENCE))
        return same_reduction(match_with_own_reduction(r, node, ULNA_REDUCE_MEAN), s);
    return ulna_is_unary(node, ULNA_UNARY_SQUARE) && same_reduction(centred(r, node->inputs[0]), s);
}

static bool is_variance(const ulna_rewriter *r, const ulna_tensor *tensor, reduction s) {
    const ulna_node *node = statistic_producer(tensor);
    if (ulna_is_unary(node, ULNA_UNARY_CLAMP)) {
        const ulna_unary_attrs *bounds = node->attrs;
        if (bounds->alpha != 0 || bounds->beta != INFINITY)
            return false;
        tensor = node->inputs[0];
        node = statistic_producer(tensor);
    }
    if (!ulna_is_binary(node, ULNA_BINARY_SUB))
        return is_mean_deviation(r, tensor, s);
    /* The mean square less the squared mean, either of x or, in Keras, of x - mean(x). */
    const ulna_node *square = statistic_producer(node->inputs[1]);
    if (!ulna_same_dimensions(r, node->inputs[0], node->inputs[1]) ||
        !ulna_is_unary(square, ULNA_UNARY_SQUARE))
        return false;
    reduction mean = reduction_of(square->inputs[0], ULNA_REDUCE_MEAN);
    if (same_reduction(mean, s))
        return same_reduction(squares_of(node->inputs[0], ULNA_REDUCE_MEAN), s);
    return mean.x && mean.axes == s.axes && same_reduction(centred(r, mean.x), s) &&
           is_mean_deviation(r, node->inputs[0], s);
}

/* scale / sqrt(variance + epsilon) */
typedef struct inverse_deviation {
    const ulna_tensor *root;
    const ulna_tensor *variance;
    double epsilon;
    ulna_tensor *scale; /* or NULL */
} inverse_deviation;

/* Matches it as a factor if `is_factor`, and otherwise its reciprocal as a divisor. */
static bool match_inverse_deviation(const ulna_tensor *tensor, bool is_factor,
                                    inverse_deviation *found) {
    const ulna_node *node = float_producer(tensor);
    *found = (inverse_deviation){0};
    if (is_factor && ulna_is_binary(node, ULNA_BINARY_MUL)) {
        size_t slot = node->inputs[0]->is_constant ? 0 : 1;
        found->scale = node->inputs[slot];
        tensor = node->inputs[1 - slot];
    }
    node = statistic_producer(tensor);
    if (!ulna_is_unary(node, is_factor ? ULNA_UNARY_RSQRT : ULNA_UNARY_SQRT))
        return false;
    found->root = tensor;
    found->variance = node->inputs[0];
    ulna_affine sum;
    if (ulna_match_affine(statistic_producer(found->variance), &sum) && sum.scale == 1) {
        found->variance = sum.x;
        found->epsilon = sum.shift;
    }
    return found->epsilon >= 0;
}

/* Is it a constant that back ends can take as a scale or bias? It may vary along the normalized
 * axes, or along one other axis. */
static bool is_parameter(const ulna_tensor *tensor, const ulna_tensor *x,
                         const ulna_normalize_attrs *attrs) {
    if (!tensor->is_constant || !ulna_same_encoding(tensor, x) || !ulna_broadcasts_into(tensor, x))
        return false;
    int varying = 0;
    bool is_inside = true;
    for (int i = 0; i < tensor->shape.rank; i++) {
        int axis = i + x->shape.rank - tensor->shape.rank;
        if (tensor->shape.dims[i] == 1)
            continue;
        varying++;
        is_inside &= axis >= ulna_axis_index(attrs->first_axis, x->shape.rank) &&
                     axis <= ulna_axis_index(attrs->last_axis, x->shape.rank);
    }
    return is_inside || varying == 1;
}

/* Finds the one range of neighbouring axes that was reduced, ignoring axes of size 1. */
static bool find_run(reduction s, int32_t *first, int32_t *last) {
    if (!s.x || s.axes == 0)
        return false;
    *first = __builtin_ctz(s.axes);
    *last = 31 - __builtin_clz(s.axes);
    for (int axis = *first; axis < *last; axis++)
        if (!(s.axes >> axis & 1) && s.x->shape.dims[axis] != 1)
            return false;
    return true;
}

static bool normalize(ulna_rewriter *r, ulna_node *node, ulna_normalize_kind kind, reduction s,
                      const inverse_deviation *by, ulna_tensor *bias) {
    ulna_normalize_attrs attrs = {kind, .epsilon = (float)by->epsilon};
    if (!lines_up(r, by->root, s) || !find_run(s, &attrs.first_axis, &attrs.last_axis) ||
        !ulna_same_encoding(s.x, node->outputs[0]) ||
        (s.x->type == ULNA_FLOAT64 && attrs.epsilon != by->epsilon) ||
        (by->scale && !is_parameter(by->scale, s.x, &attrs)) ||
        (bias && !is_parameter(bias, s.x, &attrs)))
        return false;
    return ULNA_REPLACE(r, node, ULNA_OP_NORMALIZE, &attrs, s.x, by->scale, bias);
}

/* (x - mean) / deviation, or x / root mean square; or either as a multiplication by the
 * reciprocal. */
static bool recognize_quotient(ulna_rewriter *r, ulna_node *node, size_t slot) {
    inverse_deviation by;
    ulna_tensor *top = node->inputs[1 - slot];
    if (!match_inverse_deviation(node->inputs[slot], ulna_is_binary(node, ULNA_BINARY_MUL), &by))
        return false;
    reduction s = centred(r, top);
    if (s.x && is_variance(r, by.variance, s))
        return normalize(r, node, ULNA_NORMALIZE_STANDARD, s, &by, NULL);
    s = squares_of(by.variance, ULNA_REDUCE_MEAN);
    return s.x == top && normalize(r, node, ULNA_NORMALIZE_RMS, s, &by, NULL);
}

/* x / max(length, epsilon) */
static bool recognize_unit_length(ulna_rewriter *r, ulna_node *node) {
    inverse_deviation by = {.root = node->inputs[1]};
    const ulna_node *length = statistic_producer(by.root);
    if (!ulna_is_unary(length, ULNA_UNARY_CLAMP))
        return false;
    const ulna_unary_attrs *bounds = length->attrs;
    length = statistic_producer(length->inputs[0]);
    if (!(bounds->alpha >= 0) || bounds->beta != INFINITY ||
        !ulna_is_unary(length, ULNA_UNARY_SQRT))
        return false;
    by.epsilon = bounds->alpha;
    reduction s = squares_of(length->inputs[0], ULNA_REDUCE_SUM);
    return s.x == node->inputs[0] && normalize(r, node, ULNA_NORMALIZE_L2, s, &by, NULL);
}

/* The other factor, if the tensor is `factor` times it. */
static const ulna_tensor *cofactor(const ulna_tensor *tensor, const ulna_tensor *factor) {
    const ulna_node *node = float_producer(tensor);
    if (!ulna_is_binary(node, ULNA_BINARY_MUL))
        return NULL;
    return node->inputs[0] == factor   ? node->inputs[1]
           : node->inputs[1] == factor ? node->inputs[0]
                                       : NULL;
}

/* Keras: x * k + (bias - mean * k), or x * k + -mean * k. Input `slot` is the first term. */
static bool recognize_distributed(ulna_rewriter *r, ulna_node *node, size_t slot) {
    const ulna_node *first = float_producer(node->inputs[slot]);
    const ulna_tensor *second = node->inputs[1 - slot];
    ulna_tensor *bias = NULL;
    if (ulna_is_binary(float_producer(second), ULNA_BINARY_SUB)) {
        bias = second->producer->inputs[0];
        second = second->producer->inputs[1];
    }
    for (size_t side = 0; side < 2 && ulna_is_binary(first, ULNA_BINARY_MUL); side++) {
        const ulna_tensor *mean = cofactor(second, first->inputs[side]);
        if (mean && !bias)
            mean = ulna_is_unary(float_producer(mean), ULNA_UNARY_NEG) ? mean->producer->inputs[0]
                                                                       : NULL;
        inverse_deviation by;
        if (!mean || !match_inverse_deviation(first->inputs[side], true, &by))
            continue;
        reduction s = reduction_of(mean, ULNA_REDUCE_MEAN);
        if (s.x == first->inputs[1 - side] && lines_up(r, mean, s) &&
            is_variance(r, by.variance, s))
            return normalize(r, node, ULNA_NORMALIZE_STANDARD, s, &by, bias);
    }
    return false;
}

/* Input `slot` scales or shifts the result of a NORMALIZE that can still take it in. */
static bool absorb_parameter(ulna_rewriter *r, ulna_node *node, size_t slot) {
    const ulna_node *norm = ulna_single_use_made_by(node->inputs[1 - slot], ULNA_OP_NORMALIZE);
    bool scales = ulna_is_binary(node, ULNA_BINARY_MUL);
    ulna_tensor *parameter = node->inputs[slot];
    if (!norm || !float_producer(norm->outputs[0]) || norm->inputs[2] ||
        (scales && norm->inputs[1]) || norm->inputs[0]->shape.rank == ULNA_UNKNOWN ||
        !is_parameter(parameter, norm->inputs[0], norm->attrs))
        return false;
    r->b.name = norm->name;
    return ULNA_REPLACE(r, node, ULNA_OP_NORMALIZE, norm->attrs, norm->inputs[0],
                        scales ? parameter : norm->inputs[1], scales ? NULL : parameter);
}

bool ulna_recognize_normalization(ulna_rewriter *r, ulna_node *node) {
    if (node->op != ULNA_OP_BINARY || !float_producer(node->outputs[0]))
        return false;
    if (ulna_is_binary(node, ULNA_BINARY_DIV))
        return recognize_quotient(r, node, 1) || recognize_unit_length(r, node);
    for (size_t slot = 0; slot < 2; slot++) {
        if (ulna_is_binary(node, ULNA_BINARY_MUL) &&
            (recognize_quotient(r, node, slot) || absorb_parameter(r, node, slot)))
            return true;
        if (ulna_is_binary(node, ULNA_BINARY_ADD) &&
            (recognize_distributed(r, node, slot) || absorb_parameter(r, node, slot)))
            return true;
    }
    return false;
}

/* Matches a `sum` whose terms are exp(x - max(x)), over the same one axis. Without that maximum the
 * exponentials overflow or vanish where SOFTMAX's do not. */
static reduction shifted_powers(const ulna_rewriter *r, reduction sum) {
    if (!sum.x || __builtin_popcount(sum.axes) != 1 ||
        !ulna_is_unary(float_producer(sum.x), ULNA_UNARY_EXP))
        return (reduction){0};
    const ulna_node *shift = float_producer(sum.x->producer->inputs[0]);
    if (!ulna_is_binary(shift, ULNA_BINARY_SUB))
        return (reduction){0};
    reduction largest = match_with_own_reduction(r, shift, ULNA_REDUCE_MAX);
    return largest.axes == sum.axes ? largest : (reduction){0};
}

/* Matches d - log(sum(exp(d))), and gives the sum's reduction. */
static reduction sum_under_log(const ulna_rewriter *r, const ulna_node *node) {
    const ulna_node *log = statistic_producer(node->inputs[1]);
    if (!ulna_is_unary(log, ULNA_UNARY_LOG))
        return (reduction){0};
    reduction sum = reduction_of(log->inputs[0], ULNA_REDUCE_SUM);
    const ulna_node *powers = lines_up(r, node->inputs[1], sum) ? float_producer(sum.x) : NULL;
    return powers && powers->inputs[0] == node->inputs[0] ? sum : (reduction){0};
}

/* exp(d) / sum(exp(d)), or its logarithm d - log(sum(exp(d))), where d is x - max(x). */
bool ulna_recognize_softmax(ulna_rewriter *r, ulna_node *node) {
    bool is_log = ulna_is_binary(node, ULNA_BINARY_SUB);
    if ((!is_log && !ulna_is_binary(node, ULNA_BINARY_DIV)) || !float_producer(node->outputs[0]))
        return false;
    reduction s = shifted_powers(r, is_log ? sum_under_log(r, node)
                                           : match_with_own_reduction(r, node, ULNA_REDUCE_SUM));
    if (!s.x)
        return false;
    ulna_softmax_attrs attrs = {.axis = __builtin_ctz(s.axes), .beta = 1, .log = is_log};
    return ULNA_REPLACE(r, node, ULNA_OP_SOFTMAX, &attrs, s.x);
}
