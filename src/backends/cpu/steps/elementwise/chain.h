/* Finding elementwise nodes that can run in one pass. */
#ifndef ULNA_CPU_STEPS_ELEMENTWISE_CHAIN_H
#define ULNA_CPU_STEPS_ELEMENTWISE_CHAIN_H

#include "backends/cpu/steps/nest.h"

enum {
    ULNA_CHAIN_NODES = 16,
    ULNA_CHAIN_INPUTS = ULNA_NEST_OPERANDS - 1,
};

/* Nodes in running order. Only the last one's result is read by any other node. */
typedef struct ulna_chain {
    const ulna_node *nodes[ULNA_CHAIN_NODES];
    size_t node_count;
    const ulna_tensor *inputs[ULNA_CHAIN_INPUTS]; /* each once */
    size_t input_count;
} ulna_chain;

/* A chain of the open nodes at or soon after `node`, which must be one that a program can run. It
 * may end before it gets back to `node`. */
ulna_chain ulna_find_chain(const ulna_cpu_compiler *compiler, const ulna_node *node);

static inline const ulna_tensor *ulna_chain_result(const ulna_chain *chain) {
    return chain->nodes[chain->node_count - 1]->outputs[0];
}

/* A tensor's place among the inputs followed by the nodes' results, or -1. */
int ulna_chain_slot(const ulna_chain *chain, const ulna_tensor *tensor);

#endif
