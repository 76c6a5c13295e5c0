#include "backends/opencl/gemm/siblings.h"

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"

enum {
    MAX_DISTANCE = 16 /* in nodes, which keeps matching linear */
};

/* Siblings have no epilogues, and one saves more than a launch. */
static bool could_have_epilogue(const ulna_node *node) {
    const ulna_node *reader = ulna_tensor_sole_user(node->outputs[0]);
    return reader && ocl_rule_of(reader) == &ocl_elementwise_rule;
}

static void add_sibling(ocl_step *step, const ulna_node *node) {
    step->siblings[step->sibling_count++] = node;
    step->results[step->result_count++] = node->outputs[0];
}

/* Gives the index of a result that the node reads, or -1. */
static int find_result(const ocl_step *step, const ulna_node *node) {
    for (size_t slot = 0; slot < node->input_count; slot++)
        for (size_t i = 0; i < step->result_count; i++)
            if (node->inputs[slot] == step->results[i])
                return (int)i;
    return -1;
}

/* A step takes the place of its last node, so no other node before that may read its results. */
bool ocl_fuse_siblings(ocl_step *step, const ocl_compiler *compiler, ocl_sibling_test *alike) {
    if (could_have_epilogue(step->node))
        return false;
    ocl_step merged = *step;
    add_sibling(&merged, step->node);
    const ulna_node *node = step->node->next;
    for (int i = 0; i < MAX_DISTANCE && node; i++, node = node->next) {
        const int read = find_result(&merged, node);
        if (read >= 0 && node != ocl_fusable_view_of(compiler, merged.results[read]))
            break;
        if (read >= 0)
            merged.results[read] = node->outputs[0];
        else if (merged.sibling_count < OCL_MAX_SIBLINGS && ocl_is_uncovered(compiler, node) &&
                 ocl_rule_of(node) == step->rule && node->inputs[0] == step->node->inputs[0] &&
                 !could_have_epilogue(node) && alike(step->node, node))
            add_sibling(&merged, node);
        else
            continue;
        merged.nodes[merged.node_count++] = node;
    }
    if (merged.sibling_count > 1)
        *step = merged;
    return merged.sibling_count > 1;
}
