/* Linear models, and support vector machines, which are linear in their kernels. */
#include "formats/onnx/ml/scores.h"
#include "formats/onnx/subgraph.h"

/* A constant vector as a constant matrix of so many rows. */
static ulna_tensor *with_rows(const ulna_onnx_node *n, ulna_tensor *list, int64_t rows) {
    if (rows < 1 || count_of(list) % rows != 0)
        return ulna_onnx_invalid(n, "%" PRId64 " coefficients do not make %" PRId64 " rows",
                                 count_of(list), rows);
    return ulna_onnx_view_constant(n->b, list, ULNA_FLOAT32,
                                   (ulna_shape){2, {rows, count_of(list) / rows}}, NULL);
}

static ulna_tensor *linear_scores(const ulna_onnx_node *n, int64_t count, ulna_tensor *intercepts) {
    ulna_tensor *weights = with_rows(n, ulna_onnx_needed_floats(n, "coefficients"), count);
    return add_optional(n->b, matmul(n->b, ulna_onnx_features(n, ULNA_FLOAT32), weights, true),
                        ulna_onnx_unless_empty(intercepts));
}

static ulna_tensor *lower_linear_regressor(ulna_onnx_node *n) {
    ulna_tensor *scores =
        linear_scores(n, ulna_onnx_int(n, "targets", 1), ulna_onnx_floats(n, "intercepts"));
    return ulna_onnx_apply_transform(n->b, ulna_onnx_read_transform(n), scores);
}

static ulna_tensor *lower_linear_classifier(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_onnx_skip(n, "multi_class"); /* it tells how the model was trained */
    ulna_tensor *labels = ulna_onnx_labels(n, "classlabels_ints");
    ulna_tensor *intercepts = ulna_onnx_floats(n, "intercepts");
    const int64_t count = count_of(count_of(intercepts) > 0 ? intercepts : labels);
    const ulna_onnx_transform transform = ulna_onnx_read_transform(n);
    ulna_tensor *scores = linear_scores(n, count, intercepts);
    if (count != 1 || count_of(labels) != 2) {
        n->outputs[1] = ulna_onnx_apply_transform(b, transform, scores);
        return ulna_onnx_best_label(b, labels, scores);
    }
    n->outputs[1] = ulna_onnx_apply_transform(
        b, transform, ulna_onnx_both_scores(b, scores, transform == ULNA_ONNX_NO_TRANSFORM));
    return ulna_onnx_best_label(b, labels, ulna_onnx_both_scores(b, scores, 0));
}

/* Support vector machines */

/* [rows, vectors]: the kernel of each row with each support vector. */
static ulna_tensor *kernels_of(const ulna_onnx_node *n, int64_t vector_count) {
    /* clang-format off */
    enum { LINEAR, POLYNOMIAL, RADIAL, SIGMOID };
    /* clang-format on */
    ulna_builder *b = n->b;
    const int kind = ULNA_ONNX_CHOICE(n, "kernel_type", "LINEAR", "POLY", "RBF", "SIGMOID");
    ulna_tensor *parameters = ulna_onnx_floats(n, "kernel_params");
    ulna_tensor *vectors =
        with_rows(n, ulna_onnx_needed_floats(n, "support_vectors"), vector_count);
    ulna_tensor *x = ulna_onnx_features(n, ULNA_FLOAT32);
    if (kind == LINEAR)
        return matmul(b, x, vectors, true);
    if (count_of(parameters) != 3)
        return ulna_onnx_invalid(n, "kernel_params must be gamma, coef0 and a degree");
    ulna_tensor *gamma = element(b, parameters, 0);
    if (kind != RADIAL) {
        ulna_tensor *y =
            add(b, multiply(b, matmul(b, x, vectors, true), gamma), element(b, parameters, 1));
        return kind == SIGMOID ? unary(b, ULNA_UNARY_TANH, y)
                               : binary(b, ULNA_BINARY_POW, y, element(b, parameters, 2));
    }
    /* |x - v|^2 = |x|^2 - 2 x.v + |v|^2. The terms nearly cancel, so they are float64. */
    x = cast(b, x, ULNA_FLOAT64);
    vectors = cast(b, vectors, ULNA_FLOAT64);
    ulna_tensor *squares =
        add(b, reduce_axis(b, ULNA_REDUCE_SUM, multiply(b, x, x), 1, true),
            reduce_axis(b, ULNA_REDUCE_SUM, multiply(b, vectors, vectors), 1, false));
    ulna_tensor *nearness = subtract(b, matmul(b, times(b, x, 2), vectors, true), squares);
    return unary(b, ULNA_UNARY_EXP, multiply(b, cast(b, nearness, ULNA_FLOAT32), gamma));
}

/* For a machine with no support vectors, which is a linear model. */
static ulna_tensor *scores_without_kernel(const ulna_onnx_node *n, int64_t count,
                                          ulna_tensor *rho) {
    ulna_onnx_skip(n, "kernel_type");
    ulna_onnx_skip(n, "kernel_params");
    ulna_onnx_skip(n, "support_vectors");
    return linear_scores(n, count, slice(n->b, rho, 0, 0, 1));
}

static ulna_tensor *lower_svm_regressor(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    const int32_t vector_count = ulna_onnx_int(n, "n_supports", 0);
    ulna_tensor *rho = ulna_onnx_needed_floats(n, "rho"), *y;
    if (vector_count > 0) {
        ulna_tensor *weights = with_rows(n, ulna_onnx_needed_floats(n, "coefficients"), 1);
        y = add(b, matmul(b, kernels_of(n, vector_count), weights, true), element(b, rho, 0));
    } else {
        y = scores_without_kernel(n, 1, rho);
    }
    if (ulna_onnx_flag(n, "one_class", false))
        y = choose(b, with_number(b, ULNA_BINARY_GREATER, y, 0), number_like(b, y, 1),
                   number_like(b, y, -1));
    return ulna_onnx_apply_transform(b, ulna_onnx_read_transform(n), y);
}

/* A classifier holds a duel for each pair of classes. These list the two classes of each. */
typedef struct duels {
    int64_t class_count, count;
    ulna_tensor *firsts, *seconds;
} duels;

static duels list_duels(const ulna_onnx_node *n, int64_t class_count, int64_t count) {
    duels d = {class_count, count, NULL, NULL};
    if (class_count < 2 || class_count > INT32_MAX || class_count * (class_count - 1) / 2 != count)
        ulna_onnx_invalid(n, "rho needs an entry for each pair of classes");
    int64_t *firsts = ulna_onnx_allocate(n, (size_t)count, sizeof *firsts);
    int64_t *seconds = ulna_onnx_allocate(n, (size_t)count, sizeof *seconds);
    if (ulna_onnx_failed(n))
        return d;
    for (int64_t first = 0, duel = 0; first < class_count; first++) {
        for (int64_t second = first + 1; second < class_count; second++, duel++) {
            firsts[duel] = first;
            seconds[duel] = second;
        }
    }
    d.firsts = ulna_build_integers(n->b, firsts, (size_t)count);
    d.seconds = ulna_build_integers(n->b, seconds, (size_t)count);
    return d;
}

/* [rows, duels]. Vectors are grouped by class, and each has a coefficient for every other class. */
static ulna_tensor *duel_scores(const ulna_onnx_node *n, const duels *d, ulna_tensor *counts,
                                ulna_tensor *rho) {
    ulna_builder *b = n->b;
    ulna_tensor *coefficients =
        with_rows(n, ulna_onnx_needed_floats(n, "coefficients"), d->class_count - 1);
    if (ulna_onnx_failed(n))
        return NULL;
    const int64_t vector_count = coefficients->shape.dims[1];
    ulna_tensor *ends = ULNA_BUILD(b, ULNA_OP_CUMULATE, NULL, counts, integer(b, 0));
    ulna_tensor *is_past = binary(b, ULNA_BINARY_LESS_EQUAL, unsqueeze(b, ends, 1),
                                  integer_range(b, 0, integer(b, vector_count)));
    ulna_tensor *classes = reduce_axis(b, ULNA_REDUCE_SUM, cast(b, is_past, ULNA_INT64), 0, false);
    ulna_tensor *weights = choose(b, equal(b, classes, unsqueeze(b, d->firsts, 1)),
                                  gather(b, coefficients, 0, plus(b, d->seconds, -1)),
                                  zero_unless(b, equal(b, classes, unsqueeze(b, d->seconds, 1)),
                                              gather(b, coefficients, 0, d->firsts)));
    return add(b, matmul(b, kernels_of(n, vector_count), ulna_onnx_fold_now(b, weights), true),
               rho);
}

/* [rows, classes, classes]: what each class gets from its duel with each other. */
static ulna_tensor *duel_table(ulna_builder *b, const duels *d, ulna_tensor *for_firsts) {
    ulna_tensor *rows = dimension(b, for_firsts, 0), *side = ULNA_INTEGERS(b, d->class_count);
    ulna_tensor *places = CONCAT(b, 0, add(b, multiply(b, d->firsts, side), d->seconds),
                                 add(b, multiply(b, d->seconds, side), d->firsts));
    ulna_tensor *shares = CONCAT(b, 1, for_firsts, linear(b, for_firsts, -1, 1));
    ulna_tensor *table =
        scatter_elements(b, ULNA_SCATTER_REPLACE,
                         zeros(b, ULNA_FLOAT32, CONCAT(b, 0, rows, multiply(b, side, side))), 1,
                         broadcast(b, places, shape_of(b, shares)), shares);
    return reshape(b, table, CONCAT(b, 0, rows, side, side));
}

/* The chances p of the classes that best explain those of the duels: the second method of Wu, Lin
 * and Weng, which minimizes p'Qp. It stops early, as LIBSVM does, and so must take the same steps.
 * Each iteration improves one class, and a row's error is judged before each round of those. */
static ulna_tensor *couple_chances(const ulna_onnx_node *n, int64_t count, ulna_tensor *table) {
    ulna_builder *b = n->b;
    const int64_t most_rounds = 100;
    ulna_tensor *classes = integer_range(b, 0, integer(b, count));
    ulna_tensor *losses = TRANSPOSE(b, table, 0, 2, 1);
    ulna_tensor *diagonal = reduce_axis(b, ULNA_REDUCE_SUM, multiply(b, losses, losses), 2, true);
    ulna_tensor *q = choose(b, equal(b, unsqueeze(b, classes, 1), classes), diagonal,
                            times(b, multiply(b, table, losses), -1));
    ulna_tensor *states[] = {
        broadcast(b, number_like(b, q, 1 / (double)count), shape_of(b, diagonal)),
        zeros(b, ULNA_BOOL, shape_of(b, slice(b, diagonal, 1, 0, 1)))};
    ulna_onnx_loop loop = {
        .limit = integer(b, most_rounds * count), .initial_states = states, .state_count = 2};
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    ulna_tensor *p = loop.states[0], *qp = matmul(b, ulna_onnx_capture_here(n, q), p, false);
    ulna_tensor *errors =
        subtract(b, reduce_axis(b, ULNA_REDUCE_SUM, multiply(b, p, qp), 1, true), qp);
    ulna_tensor *turn = with_number(b, ULNA_BINARY_MOD, loop.iteration, (double)count);
    ulna_tensor *worst = reduce_axis(b, ULNA_REDUCE_MAX, unary(b, ULNA_UNARY_ABS, errors), 1, true);
    ulna_tensor *is_done =
        choose(b, with_number(b, ULNA_BINARY_EQUAL, turn, 0),
               with_number(b, ULNA_BINARY_LESS, worst, 0.005 / (double)count), loop.states[1]);
    ulna_tensor *is_busy = unary(b, ULNA_UNARY_NOT, is_done);
    ulna_tensor *has_turn = equal(b, unsqueeze(b, ulna_onnx_capture_here(n, classes), 1), turn);
    ulna_tensor *change = zero_unless(b, binary(b, ULNA_BINARY_AND, is_busy, has_turn),
                                      divide(b, errors, ulna_onnx_capture_here(n, diagonal)));
    p = divide(b, add(b, p, change), plus(b, reduce_axis(b, ULNA_REDUCE_SUM, change, 1, true), 1));
    ulna_tensor **last = ulna_onnx_end_loop(&loop, reduce(b, ULNA_REDUCE_MAX, is_busy, NULL, false),
                                            (ulna_tensor *[]){p, is_done}, 2);
    return last ? squeeze(b, last[0], 2) : NULL;
}

static ulna_tensor *lower_svm_classifier(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *labels = ulna_onnx_labels(n, "classlabels_ints");
    ulna_tensor *counts = ulna_onnx_ints(n, "vectors_per_class");
    ulna_tensor *rho = ulna_onnx_needed_floats(n, "rho");
    ulna_tensor *slopes = ulna_onnx_floats(n, "prob_a"), *offsets = ulna_onnx_floats(n, "prob_b");
    const ulna_onnx_transform transform = ulna_onnx_read_transform(n);
    if (count_of(counts) == 0) {
        ulna_tensor *scores = scores_without_kernel(n, count_of(labels), rho);
        n->outputs[1] = ulna_onnx_apply_transform(b, transform, scores);
        return ulna_onnx_best_label(b, labels, scores);
    }
    if (count_of(counts) != count_of(labels) || count_of(slopes) != count_of(offsets))
        return ulna_onnx_invalid(n, "its lists do not fit together");
    const duels d = list_duels(n, count_of(labels), count_of(rho));
    ulna_tensor *scores = duel_scores(n, &d, counts, rho);
    ulna_tensor *wins = cast(b, with_number(b, ULNA_BINARY_GREATER, scores, 0), ULNA_FLOAT32);
    ulna_tensor *votes = reduce_axis(b, ULNA_REDUCE_SUM, duel_table(b, &d, wins), 2, false);
    if (count_of(slopes) > 0) {
        const float least = 1e-7F;
        ulna_tensor *odds = times(b, add(b, multiply(b, scores, slopes), offsets), -1);
        ulna_tensor *chances = clamp(b, unary(b, ULNA_UNARY_SIGMOID, odds), least, 1 - least);
        scores = couple_chances(n, d.class_count, duel_table(b, &d, chances));
    } else if (d.count == 1) {
        scores = ulna_onnx_both_scores(b, scores, 0);
    }
    n->outputs[1] = ulna_onnx_apply_transform(b, transform, scores);
    return ulna_onnx_best_label(b, labels, votes);
}

const ulna_onnx_row ulna_onnx_linear_model_rows[] = {
    {"ai.onnx.ml:LinearClassifier", lower_linear_classifier, 1, 1, 0},
    {"ai.onnx.ml:LinearRegressor", lower_linear_regressor, 1, 1, 0},
    {"ai.onnx.ml:SVMClassifier", lower_svm_classifier, 1, 1, 0},
    {"ai.onnx.ml:SVMRegressor", lower_svm_regressor, 1, 1, 0},
    {0},
};
