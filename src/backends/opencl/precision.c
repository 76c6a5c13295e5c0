#include "backends/opencl/precision.h"

#include "graph/match.h"
#include "ops/support/types.h"

enum {
    MAX_DISTANCE = 3 /* in nodes, which is enough to get from a token's position to its angles */
};

/* Positions and counts soon pass 2,048, where float16 starts to skip integers. */
static bool comes_from_integers(const ulna_tensor *tensor, int distance) {
    const ulna_node *node = tensor->producer;
    if (ulna_is_conversion(node))
        return ulna_tensor_is_plain(node->inputs[0]) && ulna_type_bits(node->inputs[0]->type) > 8;
    if (distance == 0 || !(ulna_is_reshape(node) || (node && node->op == ULNA_OP_BINARY)))
        return false;
    return comes_from_integers(node->inputs[0], distance - 1) ||
           (node->op == ULNA_OP_BINARY && comes_from_integers(node->inputs[1], distance - 1));
}

/* These readers need more than three digits: of an angle, of a place in a picture, or to round. */
static bool is_read_closely(const ulna_tensor *tensor) {
    ULNA_FOR_EACH_USE (use, tensor)
        if (ulna_is_unary(use->node, ULNA_UNARY_SIN) || ulna_is_unary(use->node, ULNA_UNARY_COS) ||
            (use->node->op == ULNA_OP_GRID_SAMPLE && use->slot == 1) ||
            (use->node->op == ULNA_OP_CAST && ulna_rounds_to_integer(use->node)))
            return true;
    return false;
}

ulna_type ocl_stored_type(const ocl_compiler *compiler, const ulna_tensor *tensor) {
    const bool is_narrowed = compiler->backend->fast_math && tensor->type == ULNA_FLOAT32 &&
                             ocl_is_private(compiler, tensor) && !is_read_closely(tensor) &&
                             !comes_from_integers(tensor, MAX_DISTANCE);
    return is_narrowed ? ULNA_FLOAT16 : tensor->type;
}
