#include "backends/cpu/steps/elementwise/chain.h"

#include <string.h>

#include "backends/cpu/steps/elementwise/program.h"
#include "graph/graph.h"

int ulna_chain_slot(const ulna_chain *chain, const ulna_tensor *tensor) {
    for (size_t i = 0; i < chain->input_count; i++)
        if (chain->inputs[i] == tensor)
            return (int)i;
    for (size_t i = 0; i < chain->node_count; i++)
        if (chain->nodes[i]->outputs[0] == tensor)
            return (int)(chain->input_count + i);
    return -1;
}

/* Gives false if there are too many. */
static bool list_inputs(ulna_chain *chain) {
    chain->input_count = 0;
    for (size_t i = 0; i < chain->node_count; i++) {
        const ulna_node *node = chain->nodes[i];
        for (size_t slot = 0; slot < node->input_count; slot++) {
            if (ulna_chain_slot(chain, node->inputs[slot]) >= 0)
                continue;
            if (chain->input_count == ULNA_CHAIN_INPUTS)
                return false;
            chain->inputs[chain->input_count++] = node->inputs[slot];
        }
    }
    return true;
}

static bool can_join(const ulna_cpu_compiler *compiler, const ulna_node *node) {
    return ulna_cpu_is_uncovered(compiler, node) && ulna_program_can_run(node);
}

/* A result that its readers broadcast is better computed once, and stored. */
static bool can_stay_inside(const ulna_tensor *tensor, const ulna_tensor *result) {
    return tensor->output_count == 0 && tensor->use_count <= 2 * (size_t)ULNA_CHAIN_NODES &&
           ulna_shape_equal(&tensor->shape, &result->shape);
}

/* One of the readers of a node's result, if they could all join its chain. */
static const ulna_node *successor(const ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_tensor *tensor = node->outputs[0];
    ULNA_FOR_EACH_USE (use, tensor)
        if (!can_join(compiler, use->node) || !can_stay_inside(tensor, use->node->outputs[0]))
            return NULL;
    return tensor->first_use ? tensor->first_use->node : NULL;
}

static bool is_read_only_by(const ulna_tensor *tensor, const ulna_chain *chain) {
    ULNA_FOR_EACH_USE (use, tensor) {
        size_t i = 0;
        while (i < chain->node_count && chain->nodes[i] != use->node)
            i++;
        if (i == chain->node_count)
            return false;
    }
    return true;
}

/* Takes in the producer of one input. All its readers are in, so it can go first. */
static bool grow(const ulna_cpu_compiler *compiler, ulna_chain *chain) {
    for (size_t i = 0; i < chain->input_count && chain->node_count < ULNA_CHAIN_NODES; i++) {
        const ulna_tensor *input = chain->inputs[i];
        if (!can_join(compiler, input->producer) ||
            !can_stay_inside(input, ulna_chain_result(chain)) || !is_read_only_by(input, chain))
            continue;
        ulna_chain longer = {.nodes = {input->producer}, .node_count = chain->node_count + 1};
        memcpy(longer.nodes + 1, chain->nodes, chain->node_count * sizeof chain->nodes[0]);
        if (list_inputs(&longer)) {
            *chain = longer;
            return true;
        }
    }
    return false;
}

ulna_chain ulna_find_chain(const ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_node *next;
    for (int i = 1; i < ULNA_CHAIN_NODES && (next = successor(compiler, node)); i++)
        node = next;
    ulna_chain chain = {.nodes = {node}, .node_count = 1};
    list_inputs(&chain);
    while (grow(compiler, &chain))
        continue;
    return chain;
}
