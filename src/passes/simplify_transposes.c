/* Merges transposes, moves them past reshapes, and turns those that move no data into reshapes. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/transposes.h"

bool ulna_merge_transposes(ulna_rewriter *r, ulna_node *node) {
    ulna_permutation second;
    ulna_permutation first;
    if (!ulna_match_transpose(node, &second))
        return false;
    const ulna_node *earlier = node->inputs[0]->producer;
    if (ulna_match_transpose(earlier, &first))
        return ulna_replace_by_transpose(r, node, earlier->inputs[0],
                                         ulna_permutation_compose(first, second));
    return ulna_permutation_is_identity(second) && ulna_bypass(r, node, node->inputs[0]);
}

bool ulna_transpose_to_reshape(ulna_rewriter *r, ulna_node *node) {
    ulna_permutation order;
    if (!ulna_match_transpose(node, &order) ||
        ulna_permutation_moves_data(order, &node->inputs[0]->shape))
        return false;
    ulna_tensor *x = node->inputs[0];
    if (ulna_replace_by_reshape(r, node, x))
        return true;

    int64_t old_places[ULNA_MAX_RANK] = {0};
    int64_t new_places[ULNA_MAX_RANK] = {0};
    size_t count = 0;
    for (int axis = 0; axis < order.rank; axis++) {
        if (x->shape.dims[order.axes[axis]] == 1) {
            old_places[count] = order.axes[axis];
            new_places[count++] = axis;
        }
    }
    ulna_tensor *squeezed = squeeze_axes(&r->b, x, ulna_build_integers(&r->b, old_places, count));
    return ULNA_REPLACE(r, node, ULNA_OP_UNSQUEEZE, NULL, squeezed,
                        ulna_build_integers(&r->b, new_places, count));
}

static int skip_ones(const ulna_shape *shape, int axis) {
    while (axis < shape->rank && shape->dims[axis] == 1)
        axis++;
    return axis;
}

/* Finds the fewest axes of `y`, from `first`, that hold `size` elements. Gives their end, or 0. */
static int end_of_span(const ulna_rewriter *r, const ulna_tensor *y, int first, ulna_extent size) {
    for (int end = first + 1; end <= y->shape.rank; end++)
        if (ulna_extent_equal(ulna_dimension_span(r, y, first, end), size))
            return end;
    return 0;
}

/* A reshape regroups runs of axes. If each run of the transposed tensor was a run of x as well,
 * this gives for each axis of y where its run starts in x. */
static bool locate_runs(const ulna_rewriter *r, const ulna_node *transpose, ulna_permutation order,
                        const ulna_tensor *y, int places[ULNA_MAX_RANK]) {
    const ulna_shape *x = &transpose->inputs[0]->shape;
    const ulna_tensor *t = transpose->outputs[0];
    int next = 0; /* axis of y */
    for (int first = skip_ones(&t->shape, 0); first < order.rank;) {
        int last = first;
        int end = 0;
        while (!(end = end_of_span(r, y, next, ulna_dimension_span(r, t, first, last + 1)))) {
            int following = skip_ones(&t->shape, last + 1);
            if (following == order.rank ||
                order.axes[following] != skip_ones(x, order.axes[last] + 1))
                return false;
            last = following;
        }
        /* An axis of size 1 stays with the axis before it. */
        for (; next < end; next++)
            places[next] = y->shape.dims[next] != 1 ? order.axes[first]
                           : next > 0               ? places[next - 1]
                                                    : -1;
        first = skip_ones(&t->shape, last + 1);
    }
    if (skip_ones(&y->shape, next) != y->shape.rank)
        return false;
    for (; next < y->shape.rank; next++)
        places[next] = next > 0 ? places[next - 1] : -1;
    return true;
}

bool ulna_sink_transpose_past_reshape(ulna_rewriter *r, ulna_node *node) {
    const ulna_node *transpose = ulna_is_reshape(node) ? node->inputs[0]->producer : NULL;
    const ulna_tensor *y = node->outputs[0];
    ulna_permutation order;
    int places[ULNA_MAX_RANK] = {0};
    if (!ulna_match_transpose(transpose, &order) || y->shape.rank == ULNA_UNKNOWN ||
        !locate_runs(r, transpose, order, y, places))
        return false;
    /* Sorting the axes of y by place gives the shape that x can take as it lies. */
    ulna_permutation sunk = {.rank = y->shape.rank};
    ulna_extents wanted = {.count = y->shape.rank};
    for (int axis = 0; axis < sunk.rank; axis++) {
        for (int other = 0; other < sunk.rank; other++)
            sunk.axes[axis] +=
                places[other] < places[axis] || (places[other] == places[axis] && other < axis);
        wanted.at[sunk.axes[axis]] = ulna_dimension(r, y, axis);
    }
    if (!ulna_permutation_is_identity(sunk) && !ulna_single_use_producer(node->inputs[0]))
        return false;
    /* Dynamic dimensions that a reshape has merged can only be recovered from its input. */
    ulna_tensor *x = transpose->inputs[0];
    ulna_tensor *reshaped = ulna_build_reshape(r, x, &wanted);
    if (!reshaped && ulna_is_reshape(x->producer) && x->producer->inputs[0]->shape.rank > 0)
        reshaped = ulna_build_reshape(r, x->producer->inputs[0], &wanted);
    return reshaped && ulna_replace_by_transpose(r, node, reshaped, sunk);
}
