/* No real network looks like this, but it is what tries the layout pass hardest. */
#include "graph/shape.h"
#include "support/random_layers.h"

enum {
    MOST_STRANDS = 24,
    HIGHEST_RANK = 6,
};

static int random_axis(const ulna_tensor *x) {
    return (int)random_between(0, x->shape.rank - 1);
}

static ulna_tensor *permute(const generator *g, ulna_tensor *x) {
    (void)g;
    ulna_shape order = {.rank = x->shape.rank};
    for (int i = 0; i < order.rank; i++) {
        int64_t place = one_in(3) ? i : random_between(0, i);
        order.dims[i] = order.dims[place];
        order.dims[place] = i;
    }
    return moved(ULNA_OP_TRANSPOSE, x, order);
}

/* Merges two axes, splits one, or adds or drops one of size 1. */
static ulna_tensor *regroup_axes(const generator *g, ulna_tensor *x) {
    int axis = random_axis(x);
    int64_t size = x->shape.dims[axis];
    bool has_room = x->shape.rank < HIGHEST_RANK;
    if (size == 1 && x->shape.rank > 1 && !g->is_dynamic && one_in(2))
        return SQUEEZE(x, axis);
    if (has_room && one_in(4))
        return UNSQUEEZE(x, axis + one_in(2));
    int64_t factor = size % 3 == 0 ? 3 : size % 2 == 0 ? 2 : 1;
    bool merges = axis + 1 < x->shape.rank && one_in(2);
    ulna_tensor *sizes[ULNA_MAX_RANK] = {NULL};
    size_t count = 0;
    for (int i = 0; i < x->shape.rank; i++) {
        if (i == axis && !merges && has_room) {
            sizes[count++] = one_in(2) ? SIZE(x, -1) : WITH(DIV, size_along(g, x, i), factor);
            sizes[count++] = SIZE(x, factor);
        } else if (i == axis + 1 && merges) {
            sizes[count - 1] = BINARY(MUL, sizes[count - 1], size_along(g, x, i));
        } else {
            sizes[count++] = size_along(g, x, i);
        }
    }
    return reshaped_to(x, NODE(g->graph, ULNA_OP_CONCAT, .inputs = sizes, .input_count = count));
}

static ulna_tensor *reduce(const generator *g, ulna_tensor *x) {
    ulna_shape axes = SHAPE(random_axis(x));
    if (one_in(2))
        axes.dims[axes.rank++] = random_axis(x) - x->shape.rank;
    ulna_reduce_kind kind = (ulna_reduce_kind)random_between(0, ULNA_REDUCE_MIN);
    if (kind == ULNA_REDUCE_SUM && ulna_shape_count(&x->shape) > 500)
        kind = ULNA_REDUCE_MEAN;
    bool keeps_axes = x->shape.rank < 3 || one_in(2);
    ulna_tensor *y =
        COMPUTE(g, ULNA_OP_REDUCE, INPUTS(x, list_for(x, axes)), ATTRS(reduce, kind, keeps_axes));
    if (keeps_axes && one_in(4))
        y = NODE(g->graph, ULNA_OP_BROADCAST, INPUTS(y, NODE(g->graph, ULNA_OP_SHAPE, INPUTS(x))));
    return keeps_axes && one_in(2) ? random_join(g, x, y) : y;
}

static ulna_tensor *pick_elements(const generator *g, ulna_tensor *x) {
    int axis = random_axis(x);
    double last = (double)x->shape.dims[axis] - 1;
    if (last > 0 && one_in(2))
        return split_of(x, axis, 2)[one_in(2)];
    ulna_shape shape = x->shape.rank > 1 && one_in(2) ? SCALAR : SHAPE(random_between(1, 3));
    ulna_tensor *indices = random_for(x, I64, shape, -last, last);
    return NODE(g->graph, ULNA_OP_GATHER, INPUTS(x, indices), ATTRS(gather, .axis = axis));
}

static ulna_tensor *repeat(const generator *g, ulna_tensor *x) {
    int axis = random_axis(x);
    ulna_shape repeats = {x->shape.rank, {1, 1, 1, 1, 1, 1}};
    repeats.dims[axis] = 2;
    return one_in(3) ? moved(ULNA_OP_TILE, x, repeats) : CONCAT(axis, x, random_activation(g, x));
}

static ulna_tensor *multiply(const generator *g, ulna_tensor *x) {
    return g->is_dynamic ? x : dense_to(g, x, random_between(1, 9));
}

/* `other`, transposed to the shape of `x`; or NULL if its dimensions are not the same ones. */
static ulna_tensor *align(ulna_tensor *other, const ulna_tensor *x) {
    ulna_shape order = {.rank = x->shape.rank};
    bool is_taken[ULNA_MAX_RANK] = {false};
    if (other->shape.rank != order.rank)
        return NULL;
    for (int axis = 0; axis < order.rank; axis++) {
        int from = 0;
        while (from < order.rank &&
               (is_taken[from] || other->shape.dims[from] != x->shape.dims[axis]))
            from++;
        if (from == order.rank)
            return NULL;
        is_taken[from] = true;
        order.dims[axis] = from;
    }
    return ulna_shape_equal(&other->shape, &x->shape) ? other
                                                      : moved(ULNA_OP_TRANSPOSE, other, order);
}

ulna_tensor *random_tangle(const generator *g, ulna_tensor *x) {
    ulna_tensor *strands[MOST_STRANDS] = {x};
    int64_t count = random_between(3, MOST_STRANDS);
    for (int64_t i = 1; i < count; i++) {
        ulna_tensor *earlier = strands[random_between(0, i - 1)];
        ulna_tensor *partner = one_in(2) ? align(earlier, x) : NULL;
        layer_fn *layer = PICK(layer_fn *, permute, permute, permute, permute, regroup_axes,
                               regroup_axes, regroup_axes, reduce, pick_elements, repeat, multiply,
                               random_activation, random_broadcast, random_normalization,
                               random_pad, random_slice, random_division, random_mask);
        if (ulna_shape_count(&x->shape) > g->most_elements)
            layer = pick_elements;
        if (partner && partner != x)
            x = one_in(4) ? CONCAT(random_axis(x), x, partner) : random_join(g, x, partner);
        else
            x = layer(g, one_in(8) ? earlier : x);
        if (one_in(12))
            add_output(x);
        strands[i] = x;
    }
    return x;
}
