/* Chains of elementwise operations, which a back end runs in one pass over memory. An epilogue is a
 * chain whose first input is the result of a kernel, such as a GEMM, that it is fused into. */
#ifndef ULNA_GRAPH_CHAIN_H
#define ULNA_GRAPH_CHAIN_H

#include <ulna/graph.h>

/* Longer chains are split. A spelled-out GELU, the longest in common use, has 8 nodes. */
enum {
    ULNA_CHAIN_NODES = 16,
    ULNA_CHAIN_INPUTS = 11,
    ULNA_CHAIN_VALUES = ULNA_CHAIN_INPUTS + ULNA_CHAIN_NODES,
};

/* The nodes are in running order. Each reads inputs, which broadcast to the chain's result, and the
 * results of earlier nodes, so `silu(a) * b` has two nodes and the inputs a and b. Only the last
 * result is stored. The others keep their tensors' types: a back end rounds a quantized one as if
 * it had been stored. */
typedef struct ulna_chain {
    const ulna_node *nodes[ULNA_CHAIN_NODES];
    size_t node_count;
    const ulna_tensor *inputs[ULNA_CHAIN_INPUTS]; /* each once */
    size_t input_count;
} ulna_chain;

/* What a back end tells the matcher about itself. Each function gets `context`. */
typedef struct ulna_chain_rules {
    const void *context;
    size_t max_nodes;  /* at most ULNA_CHAIN_NODES */
    size_t max_inputs; /* at most ULNA_CHAIN_INPUTS, and more than any one node has */
    /* Is this an uncovered elementwise node that the back end can run in a chain? */
    bool (*can_run)(const void *context, const ulna_node *node);
    /* Optional. Will this node's result get an epilogue of its own? Without this, an epilogue takes
     * in no side branch, such as silu(a) where the kernel gives b. */
    bool (*awaits_epilogue)(const void *context, const ulna_node *node);
    /* Optional. Can the tensor pass from one operation to the next without being stored? */
    bool (*can_hold)(const void *context, const ulna_tensor *tensor);
    /* Optional. Any condition on an epilogue as a whole. If it fails, a shorter one is tried. */
    bool (*accepts_epilogue)(const void *context, const ulna_chain *epilogue);
} ulna_chain_rules;

/* The longest epilogue for a kernel's `result`, which is its first input. It may have no nodes. */
ulna_chain ulna_match_epilogue(const ulna_chain_rules *rules, const ulna_tensor *result);
/* A chain that ends at or soon after an elementwise node, which is alone if `can_run` refuses it.
 * If the chain fills up before it gets back to `node`, cover it and ask again. */
ulna_chain ulna_match_chain(const ulna_chain_rules *rules, const ulna_node *node);

/* A chain of exactly these nodes, which must fit. Its first input is `first`, unless that is NULL.
 */
ulna_chain ulna_chain_of(const ulna_tensor *first, const ulna_node *const *nodes, size_t count);

/* These two let a back end give the start of an epilogue to a fast path. */

/* The node that alone reads the first input, if its other operands are inputs too. Else NULL. */
const ulna_node *ulna_epilogue_front(const ulna_chain *epilogue);
/* Removes that node. Its result becomes the first input. */
void ulna_epilogue_pop(ulna_chain *epilogue);

static inline const ulna_tensor *ulna_chain_result(const ulna_chain *chain) {
    return chain->node_count > 0 ? chain->nodes[chain->node_count - 1]->outputs[0]
                                 : chain->inputs[0];
}

/* A chain's values are its inputs and then its nodes' results. Gives a tensor's index, or -1. */
int ulna_chain_index(const ulna_chain *chain, const ulna_tensor *tensor);

#endif
