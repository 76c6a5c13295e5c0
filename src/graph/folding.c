#include "graph/folding.h"

enum {
    /* Far more than exporters write, and little enough for the stack. */
    LONGEST_CHAIN = 256
};

static bool fold(ulna_builder *b, ulna_tensor *x, int depth) {
    ulna_node *node = x->producer;
    if (x->is_constant || !node || depth == LONGEST_CHAIN || ulna_node_has_effects(node))
        return x->is_constant;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !fold(b, node->inputs[i], depth + 1))
            return false;
    /* Its shapes may depend on data that has only now become known. */
    b->status = ulna_node_infer(node, b->error);
    if (b->status == ULNA_OK && ulna_node_is_constant(node))
        b->status = ulna_node_fold(node, b->error);
    return b->status == ULNA_OK && x->is_constant;
}

bool ulna_build_fold(ulna_builder *b, ulna_tensor *x) {
    return b->status == ULNA_OK && x && fold(b, x, 0);
}
