/* Reductions, and the search for a maximum. */
#include <math.h>

#include "formats/tosa/import/lowering.h"

static ulna_tensor *lower_reduce(ulna_tosa_node *n) {
    return reduce_axis(n->b, (ulna_reduce_kind)n->kind, n->inputs[0], ulna_tosa_axis(n), true);
}

/* The extreme of the numbers, which is infinite where there are only NaNs. */
static ulna_tensor *extreme_number(const ulna_tosa_node *n, ulna_reduce_kind kind) {
    ulna_tensor *x = n->inputs[0];
    ulna_tensor *neutral =
        ulna_build_scalar(n->b, x->type, kind == ULNA_REDUCE_MAX ? -INFINITY : INFINITY);
    return reduce_axis(n->b, kind, ulna_tosa_replace_nan(n->b, x, neutral), ulna_tosa_axis(n),
                       true);
}

static ulna_tensor *lower_extreme(ulna_tosa_node *n) {
    if (!ulna_tosa_ignores_nan(n, 1))
        return lower_reduce(n);
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    ulna_tensor *are_all_nan =
        reduce_axis(b, ULNA_REDUCE_MIN, unary(b, ULNA_UNARY_IS_NAN, x), ulna_tosa_axis(n), true);
    return choose(b, are_all_nan, ulna_build_scalar(b, x->type, NAN),
                  extreme_number(n, (ulna_reduce_kind)n->kind));
}

static ulna_tensor *lower_argmax(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    if (ulna_tosa_ignores_nan(n, 1))
        x = equal(b, x, extreme_number(n, ULNA_REDUCE_MAX));
    return ULNA_BUILD_INTO(b, ulna_build_declare(b, ULNA_INT32, NULL), ULNA_OP_ARG_REDUCE, NULL, x,
                           ulna_build_scalar(b, ULNA_INT32, ulna_tosa_axis(n)));
}

const ulna_tosa_row ulna_tosa_reduce_rows[] = {
    {TOSA_ARGMAX, lower_argmax, 0, ULNA_TOSA_CENTRED},
    {TOSA_REDUCE_ALL, lower_reduce, ULNA_REDUCE_MIN, 0},
    {TOSA_REDUCE_ANY, lower_reduce, ULNA_REDUCE_MAX, 0},
    {TOSA_REDUCE_MAX, lower_extreme, ULNA_REDUCE_MAX, 0},
    {TOSA_REDUCE_MIN, lower_extreme, ULNA_REDUCE_MIN, 0},
    {TOSA_REDUCE_PRODUCT, lower_reduce, ULNA_REDUCE_PRODUCT, 0},
    {TOSA_REDUCE_SUM, lower_reduce, ULNA_REDUCE_SUM, 0},
    {0},
};
