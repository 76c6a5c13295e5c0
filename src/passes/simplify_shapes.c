/* Merges reshapes, and gives them constant shapes in place of shape arithmetic. */
#include "graph/match.h"
#include "passes/rules.h"
#include "passes/support/extents.h"
#include "passes/support/transposes.h"

static bool simplify_reshape(ulna_rewriter *r, ulna_node *node) {
    const ulna_node *earlier = node->inputs[0]->producer;
    if (ulna_is_reshape(earlier) && ulna_replace_by_reshape(r, node, earlier->inputs[0]))
        return true;
    return node->op == ULNA_OP_RESHAPE && !node->inputs[1]->is_constant &&
           ulna_replace_by_reshape(r, node, node->inputs[0]);
}

/* Is it a BROADCAST of a scalar, to sizes that are surely not negative? */
static bool fills_a_shape(const ulna_rewriter *r, const ulna_node *node) {
    ulna_extents sizes;
    if (!node || node->op != ULNA_OP_BROADCAST || node->inputs[0]->shape.rank != 0 ||
        node->inputs[1]->shape.rank != 1 || !ulna_elements(r, node->inputs[1], &sizes))
        return false;
    for (int i = 0; i < sizes.count; i++)
        if (!sizes.at[i].is_traced || sizes.at[i].factor < 0)
            return false;
    return true;
}

/* Moves a SHAPE to an earlier tensor, so that it neither keeps a tensor alive nor counts as a
 * reader in a pattern. */
static bool simplify_shape(ulna_rewriter *r, ulna_node *node) {
    const ulna_tensor *x = node->inputs[0];
    const ulna_node *producer = x->producer;
    ulna_permutation order;
    if (ulna_match_transpose(producer, &order)) {
        ulna_tensor *shape = ULNA_BUILD_INTO(&r->b, ulna_declare_like(r, node->outputs[0]),
                                             ULNA_OP_SHAPE, NULL, producer->inputs[0]);
        return ULNA_REPLACE(r, node, ULNA_OP_GATHER, NULL, shape, ulna_build_permutation(r, order));
    }
    if (fills_a_shape(r, producer))
        return ULNA_REPLACE(r, node, ULNA_OP_CAST, NULL, producer->inputs[1]);
    bool is_conversion = ulna_made_by(x, ULNA_OP_CONVERT) || ulna_made_by(x, ULNA_OP_BITCAST);
    return is_conversion && ulna_same_dimensions(r, x, producer->inputs[0]) &&
           ulna_replace_input(r, node, 0, producer->inputs[0]);
}

/* Is it a GATHER of the only index that an axis has? */
static bool gathers_everything(const ulna_node *node) {
    const ulna_gather_attrs *attrs = node->attrs;
    const ulna_shape *shape = &node->inputs[0]->shape;
    double index = 0;
    return ulna_is_data_movement(node) && shape->rank > 0 && attrs->batch_dims == 0 &&
           shape->dims[ulna_axis_index(attrs->axis, shape->rank)] == 1 &&
           ulna_tensor_scalar(node->inputs[1], &index) &&
           (index == 0 || (index == -1 && !attrs->no_negatives));
}

bool ulna_simplify_shapes(ulna_rewriter *r, ulna_node *node) {
    if (node->op == ULNA_OP_SHAPE)
        return simplify_shape(r, node);
    if (node->op == ULNA_OP_GATHER)
        return gathers_everything(node) && ulna_replace_by_reshape(r, node, node->inputs[0]);
    return ulna_is_reshape(node) && simplify_reshape(r, node);
}

/* TensorFlow may leave even an input's rank dynamic. A convolution that reads it allows only one
 * rank. */
bool ulna_infer_input_rank(ulna_rewriter *r, ulna_node *node) {
    ulna_tensor *x = node->op == ULNA_OP_CONV ? node->inputs[0] : NULL;
    int rank = x ? node->inputs[1]->shape.rank : ULNA_UNKNOWN;
    if (rank == ULNA_UNKNOWN || r->b.graph->index != 0 || !x->is_input ||
        x->shape.rank != ULNA_UNKNOWN)
        return false;
    x->shape.rank = rank;
    for (int axis = 0; axis < rank; axis++)
        x->shape.dims[axis] = ULNA_UNKNOWN;
    return true;
}
