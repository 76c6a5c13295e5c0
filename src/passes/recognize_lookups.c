/* Recognizes an embedding that is written as one-hot vectors times a matrix. Also moves a unary
 * operator from the gathered rows of a constant table onto the table. */
#include "graph/match.h"
#include "passes/rules.h"

/* The indices are clamped, and a clamp's bounds are floats, which are exact only up to here. */
#define MAX_ROWS (1 << 24)

/* Is it 0, 1, 2... along its last axis, and has no other? */
static bool counts_up(const ulna_tensor *tensor, int64_t count) {
    if (!tensor->is_constant || ulna_shape_count(&tensor->shape) != count ||
        ulna_shape_last(&tensor->shape) != count)
        return false;
    ulna_value value = ulna_tensor_value(tensor);
    for (int64_t i = 0; i < count; i++)
        if (ulna_value_get(&value, i) != (double)i)
            return false;
    return true;
}

static bool is_index(const ulna_tensor *tensor) {
    return (tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64) && tensor->quant.count == 0 &&
           tensor->shape.rank != ULNA_UNKNOWN;
}

/* The indices, if the last axis of `vectors` is their one-hot form; else NULL. */
static ulna_tensor *build_indices(ulna_rewriter *r, const ulna_tensor *vectors, int64_t depth) {
    const ulna_node *node = vectors->producer;
    if (ulna_made_by(vectors, ULNA_OP_ONE_HOT)) {
        int axis = ((const ulna_one_hot_attrs *)node->attrs)->axis;
        bool matches = is_index(node->inputs[0]) && ulna_is_filled_with(node->inputs[2], 1) &&
                       ulna_is_filled_with(node->inputs[3], 0) &&
                       ulna_axis_index(axis, vectors->shape.rank) == vectors->shape.rank - 1;
        return matches ? node->inputs[0] : NULL;
    }
    const ulna_node *test = ulna_made_by(vectors, ULNA_OP_CAST) ? node->inputs[0]->producer : NULL;
    for (size_t slot = 0; slot < 2 && ulna_is_binary(test, ULNA_BINARY_EQUAL); slot++) {
        ulna_tensor *column = test->inputs[slot];
        if (is_index(column) && column->shape.rank == vectors->shape.rank &&
            ulna_shape_last(&column->shape) == 1 && counts_up(test->inputs[1 - slot], depth))
            return squeeze(&r->b, column, -1);
    }
    return NULL;
}

static bool recognize_embedding(ulna_rewriter *r, ulna_node *node) {
    const ulna_matmul_attrs *attrs = node->attrs;
    ulna_tensor *table = node->inputs[1];
    ulna_tensor *bias = node->inputs[2];
    int64_t rows = ulna_shape_last(&node->inputs[0]->shape);
    if (attrs->transpose_a || attrs->dynamic_range != ULNA_DYNAMIC_NONE || !table->is_constant ||
        table->shape.rank != 2 || rows <= 0 || rows > MAX_ROWS ||
        node->outputs[0]->type != ULNA_FLOAT32 || table->type != ULNA_FLOAT32 ||
        !ulna_is_float(node->inputs[0]) ||
        (bias && (!bias->is_constant || bias->type != ULNA_FLOAT32 || bias->shape.rank != 1)))
        return false;
    ulna_tensor *indices = build_indices(r, node->inputs[0], rows);
    /* The rows that are not picked count too, if zero times one of them is NaN. */
    if (!indices || !ulna_is_finite_constant(table)) {
        ulna_queue_if_unused(r, indices);
        return false;
    }
    ulna_builder *b = &r->b;
    if (attrs->transpose_b)
        table = TRANSPOSE(b, table, 1, 0);
    /* An index that is out of range picks nothing: a last row of zeros, from either side. */
    ulna_tensor *pads =
        ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {2, 2}}, (const int64_t[]){0, 1, 0, 0});
    table = pad(b, ULNA_PAD_CONSTANT, table, pads, NULL);
    table = bias ? add(b, table, bias) : table;
    return ULNA_REPLACE(r, node, ULNA_OP_GATHER, NULL, table, clamp(b, indices, -1, (float)rows));
}

/* This is done only if one run would apply the function to at least as many elements as the table
 * has. */
static bool apply_to_table(ulna_rewriter *r, ulna_node *node) {
    const ulna_node *gather = ulna_single_use_made_by(node->inputs[0], ULNA_OP_GATHER);
    if (!gather || !gather->inputs[0]->is_constant || gather->inputs[0]->type != ULNA_FLOAT32 ||
        node->outputs[0]->type != ULNA_FLOAT32)
        return false;
    const ulna_shape *shape = &node->outputs[0]->shape;
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (double)ulna_max(shape->dims[axis], 1);
    if (count < (double)ulna_shape_count(&gather->inputs[0]->shape))
        return false;
    ulna_tensor *table = ULNA_BUILD_INTO(&r->b, ulna_declare_like(r, node->outputs[0]),
                                         ULNA_OP_UNARY, node->attrs, gather->inputs[0]);
    return ULNA_REPLACE(r, node, ULNA_OP_GATHER, gather->attrs, table, gather->inputs[1]);
}

bool ulna_recognize_lookup(ulna_rewriter *r, ulna_node *node) {
    if (node->op == ULNA_OP_UNARY)
        return apply_to_table(r, node);
    return node->op == ULNA_OP_MATMUL && recognize_embedding(r, node);
}
