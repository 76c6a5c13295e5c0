/* Operators that move elements. */
#include "formats/tosa/import/lowering.h"

/* A shape operand that has `per_axis` entries for each axis, none below `lowest`. */
static ulna_tensor *sizes(const ulna_tosa_node *n, size_t input, const char *what, int per_axis,
                          int64_t lowest, int64_t *values) {
    int count = ulna_tosa_result(n)->shape.rank * per_axis;
    ulna_tosa_constants(n, input, what, count, values);
    for (int i = 0; i < count; i++)
        if (values[i] < lowest || values[i] > INT32_MAX)
            return ulna_tosa_invalid(n, "%s cannot be %" PRId64, what, values[i]);
    return n->inputs[input];
}

static bool keeps_rank(const ulna_tosa_node *n) {
    if (n->inputs[0]->shape.rank == 0)
        ulna_tosa_invalid(n, "the input cannot be a scalar");
    return ulna_tosa_expect_rank(n, 0, ulna_tosa_result(n)->shape.rank);
}

static ulna_tensor *lower_concat(ulna_tosa_node *n) {
    ulna_concat_attrs attrs = {n->op == TOSA_CONCAT ? ulna_tosa_axis(n) : 0};
    return ulna_build_node(n->b, ULNA_OP_CONCAT, &attrs, n->inputs, n->input_count, n->outputs, 1);
}

static ulna_tensor *lower_pad(ulna_tosa_node *n) {
    int64_t pads[2 * ULNA_MAX_RANK];
    if (!keeps_rank(n) || !sizes(n, 1, "the padding", 2, 0, pads))
        return NULL;
    ulna_shape pairs = {2, {n->inputs[0]->shape.rank, 2}};
    return pad(n->b, ULNA_PAD_CONSTANT, n->inputs[0],
               ulna_build_constant(n->b, ULNA_INT64, pairs, pads), n->inputs[2]);
}

/* Converters from other formats leave a -1 for what remains. */
static ulna_tensor *lower_reshape(ulna_tosa_node *n) {
    ulna_shape shape = {.rank = ulna_tosa_result(n)->shape.rank};
    sizes(n, 1, "the shape", 1, -1, shape.dims);
    return ulna_tosa_reshaped(n->b, n->inputs[0], shape);
}

static ulna_tensor *lower_reverse(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    return slice_axes(b, n->inputs[0], ULNA_INTEGERS(b, ulna_tosa_axis(n)), ULNA_INTEGERS(b, -1),
                      ULNA_INTEGERS(b, INT64_MIN), ULNA_INTEGERS(b, -1));
}

static ulna_tensor *lower_slice(ulna_tosa_node *n) {
    const ulna_shape *shape = &n->inputs[0]->shape;
    int64_t starts[ULNA_MAX_RANK] = {0}, ends[ULNA_MAX_RANK] = {0};
    if (!keeps_rank(n) || !sizes(n, 1, "the start", 1, 0, starts) ||
        !sizes(n, 2, "the size", 1, 1, ends))
        return NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        ends[axis] += starts[axis];
        if (ends[axis] > shape->dims[axis])
            return ulna_tosa_invalid(n, "it reaches past the end of axis %d", axis);
    }
    return slice_axes(n->b, n->inputs[0], NULL, n->inputs[1],
                      ulna_build_integers(n->b, ends, (size_t)shape->rank), NULL);
}

static ulna_tensor *lower_tile(ulna_tosa_node *n) {
    int64_t repeats[ULNA_MAX_RANK];
    if (!keeps_rank(n))
        return NULL;
    return tile(n->b, n->inputs[0], sizes(n, 1, "the multiples", 1, 1, repeats));
}

static ulna_tensor *lower_transpose(ulna_tosa_node *n) {
    int32_t order[ULNA_MAX_RANK], rank = n->inputs[0]->shape.rank;
    keeps_rank(n);
    ulna_tosa_ints(n, 0, "perms", 0, (size_t)rank, order);
    return transpose(n->b, n->inputs[0],
                     ulna_build_constant(n->b, ULNA_INT32, (ulna_shape){1, {rank}}, order));
}

static ulna_tensor *lower_gather(ulna_tosa_node *n) {
    ulna_tosa_expect_rank(n, 0, 3);
    ulna_tosa_expect_rank(n, 1, 2);
    ulna_gather_attrs attrs = {.axis = 1, .batch_dims = 1};
    return ULNA_BUILD(n->b, ULNA_OP_GATHER, &attrs, n->inputs[0], n->inputs[1]);
}

static ulna_tensor *lower_scatter(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    if (!ulna_tosa_expect_rank(n, 0, 3) || !ulna_tosa_expect_rank(n, 1, 2))
        return NULL;
    const int64_t *whole = n->inputs[0]->shape.dims;
    ulna_shape updates = {3, {whole[0], n->inputs[1]->shape.dims[1], whole[2]}};
    if (!ulna_shape_equal(&n->inputs[2]->shape, &updates) || updates.dims[1] > whole[1])
        return ulna_tosa_invalid(n, "the shapes of its inputs disagree");
    ulna_tensor *column =
        ulna_tosa_reshaped(b, n->inputs[1], (ulna_shape){3, {whole[0], updates.dims[1], 1}});
    ulna_tensor *indices = broadcast(b, column, ulna_build_integers(b, updates.dims, 3));
    return scatter_elements(b, ULNA_SCATTER_REPLACE, n->inputs[0], 1, indices, n->inputs[2]);
}

static ulna_tensor *lower_dim(ulna_tosa_node *n) {
    return ULNA_INTEGERS(n->b, n->inputs[0]->shape.dims[ulna_tosa_axis(n)]);
}

const ulna_tosa_row ulna_tosa_layout_rows[] = {
    {TOSA_CONCAT, lower_concat, 0, 0},
    {TOSA_CONCAT_SHAPE, lower_concat, 0, 0},
    {TOSA_DIM, lower_dim, 0, ULNA_TOSA_CENTRED},
    {TOSA_GATHER, lower_gather, 0, 0},
    {TOSA_PAD, lower_pad, 0, 0},
    {TOSA_RESHAPE, lower_reshape, 0, ULNA_TOSA_CENTRED},
    {TOSA_REVERSE, lower_reverse, 0, ULNA_TOSA_CENTRED},
    {TOSA_SCATTER, lower_scatter, 0, 0},
    {TOSA_SLICE, lower_slice, 0, ULNA_TOSA_CENTRED},
    {TOSA_TILE, lower_tile, 0, ULNA_TOSA_CENTRED},
    {TOSA_TRANSPOSE, lower_transpose, 0, ULNA_TOSA_CENTRED},
    {0},
};
