#include "backends/cpu/subnormals.h"

#include <math.h>

#include "graph/graph.h"
#include "graph/match.h"
#include "graph/shape.h"
#include "ops/support/magnitudes.h"

static bool is_subnormal_constant(const ulna_tensor *tensor) {
    return tensor && tensor->is_constant && tensor->type == ULNA_FLOAT32 &&
           ulna_magnitudes_of(tensor).smallest < FLT_MIN;
}

bool ulna_adds_subnormals(const ulna_node *node) {
    if (node->op == ULNA_OP_UNARY) {
        const ulna_unary_attrs *attrs = node->attrs;
        return fpclassify(attrs->alpha) == FP_SUBNORMAL || fpclassify(attrs->beta) == FP_SUBNORMAL;
    }
    for (size_t i = ulna_is_conv_or_matmul(node) ? 2 : 0; i < node->input_count; i++)
        if (is_subnormal_constant(node->inputs[i]))
            return true;
    return false;
}

bool ulna_may_hold_subnormals(const ulna_tensor *tensor) {
    enum {
        MAX_DISTANCE = 4 /* the residuals of a deep network lead back without end */
    };
    if (!tensor || tensor->is_constant)
        return is_subnormal_constant(tensor);
    for (int distance = 0; distance < MAX_DISTANCE; distance++) {
        const ulna_node *node = tensor->producer;
        if (!node)
            return !tensor->is_constant;
        bool is_elementwise = node->op >= ULNA_OP_UNARY && node->op <= ULNA_OP_CAST;
        if (!is_elementwise && node->op != ULNA_OP_TRANSPOSE && node->op != ULNA_OP_RESHAPE)
            return false;
        if (ulna_adds_subnormals(node))
            return true;
        tensor = node->inputs[node->inputs[0]->is_constant ? node->input_count - 1 : 0];
    }
    return false;
}

bool ulna_shows_subnormals(const ulna_tensor *tensor) {
    ULNA_FOR_EACH_USE (use, tensor)
        if (!ulna_is_conv_or_matmul(use->node))
            return true;
    return tensor->output_count > 0;
}
