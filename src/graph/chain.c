/* A chain is found from its end: first forwards to a node that could be the last, and then
 * backwards through each producer whose result only the chain reads. */
#include "graph/chain.h"

#include <string.h>

#include "graph/graph.h"

static int node_index(const ulna_chain *chain, const ulna_node *node) {
    for (size_t i = 0; i < chain->node_count; i++)
        if (chain->nodes[i] == node)
            return (int)i;
    return -1;
}

int ulna_chain_index(const ulna_chain *chain, const ulna_tensor *tensor) {
    for (size_t i = 0; i < chain->input_count; i++)
        if (chain->inputs[i] == tensor)
            return (int)i;
    int index = node_index(chain, tensor->producer);
    return index < 0 ? -1 : (int)chain->input_count + index;
}

/* Lists what the nodes read from outside, after `first` unless that is NULL. Gives false if there
 * are more than `limit`. */
static bool list_inputs(ulna_chain *chain, const ulna_tensor *first, size_t limit) {
    chain->inputs[0] = first;
    chain->input_count = first != NULL;
    for (size_t i = 0; i < chain->node_count; i++) {
        const ulna_node *node = chain->nodes[i];
        for (size_t slot = 0; slot < node->input_count; slot++) {
            if (ulna_chain_index(chain, node->inputs[slot]) >= 0)
                continue;
            if (chain->input_count == limit)
                return false;
            chain->inputs[chain->input_count++] = node->inputs[slot];
        }
    }
    return true;
}

ulna_chain ulna_chain_of(const ulna_tensor *first, const ulna_node *const *nodes, size_t count) {
    ulna_chain chain = {.node_count = count};
    memcpy(chain.nodes, nodes, count * sizeof chain.nodes[0]);
    list_inputs(&chain, first, ULNA_CHAIN_INPUTS);
    return chain;
}

/* A result that its readers broadcast is better computed once, and stored. The bound on its uses
 * only saves looking through them. */
static bool can_stay_inside(const ulna_chain_rules *rules, const ulna_tensor *tensor,
                            const ulna_tensor *result) {
    return tensor->output_count == 0 && tensor->use_count <= 2 * (size_t)ULNA_CHAIN_NODES &&
           ulna_shape_equal(&tensor->shape, &result->shape) &&
           (!rules->can_hold || rules->can_hold(rules->context, tensor));
}

/* One of the readers of a tensor, if they could all join its chain. */
static const ulna_node *successor(const ulna_chain_rules *rules, const ulna_tensor *tensor) {
    ULNA_FOR_EACH_USE (use, tensor)
        if (!rules->can_run(rules->context, use->node) ||
            !can_stay_inside(rules, tensor, use->node->outputs[0]))
            return NULL;
    return tensor->first_use ? tensor->first_use->node : NULL;
}

static bool is_internal(const ulna_chain_rules *rules, const ulna_chain *chain,
                        const ulna_tensor *tensor) {
    if (!can_stay_inside(rules, tensor, ulna_chain_result(chain)))
        return false;
    ULNA_FOR_EACH_USE (use, tensor)
        if (node_index(chain, use->node) < 0)
            return false;
    return true;
}

/* Takes in the producer of one input. All its readers are in, so it can go first. */
static bool grow(const ulna_chain_rules *rules, ulna_chain *chain, const ulna_tensor *first) {
    for (size_t i = 0; i < chain->input_count && chain->node_count < rules->max_nodes; i++) {
        const ulna_tensor *input = chain->inputs[i];
        if (input == first || !input->producer ||
            !rules->can_run(rules->context, input->producer) || !is_internal(rules, chain, input))
            continue;
        ulna_chain longer = {.nodes = {input->producer}, .node_count = chain->node_count + 1};
        memcpy(longer.nodes + 1, chain->nodes, chain->node_count * sizeof chain->nodes[0]);
        if (list_inputs(&longer, first, rules->max_inputs)) {
            *chain = longer;
            return true;
        }
    }
    return false;
}

static ulna_chain chain_ending_at(const ulna_chain_rules *rules, const ulna_node *last,
                                  const ulna_tensor *first) {
    ulna_chain chain = ulna_chain_of(first, &last, 1);
    while (grow(rules, &chain, first))
        continue;
    return chain;
}

ulna_chain ulna_match_chain(const ulna_chain_rules *rules, const ulna_node *node) {
    const ulna_node *next;
    if (!rules->can_run(rules->context, node))
        return ulna_chain_of(NULL, &node, 1);
    for (size_t i = 1; i < rules->max_nodes && (next = successor(rules, node->outputs[0])); i++)
        node = next;
    return chain_ending_at(rules, node, NULL);
}

/* Epilogues */

/* Has a node that does not depend on the first input got an operand from a kernel that could run it
 * in an epilogue of its own? */
static bool belongs_elsewhere(const ulna_chain_rules *rules, const ulna_chain *chain,
                              const ulna_node *node) {
    for (size_t slot = 0; slot < node->input_count; slot++) {
        const ulna_tensor *operand = node->inputs[slot];
        if (operand->producer && rules->awaits_epilogue(rules->context, operand->producer) &&
            is_internal(rules, chain, operand))
            return true;
    }
    return false;
}

/* In `a + relu(b)`, where a and b are both convolutions, the ReLU is left to b's fast path. So if
 * any side branch belongs to another kernel, only the nodes that depend on the first input stay.
 * Gives false if they have too many inputs. */
static bool leave_side_branches(const ulna_chain_rules *rules, ulna_chain *chain) {
    ulna_chain trunk = {.inputs = {chain->inputs[0]}, .input_count = 1};
    bool must_leave = false;
    for (size_t i = 0; i < chain->node_count; i++) {
        const ulna_node *node = chain->nodes[i];
        bool is_dependent = false;
        for (size_t slot = 0; slot < node->input_count; slot++)
            is_dependent |= ulna_chain_index(&trunk, node->inputs[slot]) >= 0;
        if (is_dependent)
            trunk.nodes[trunk.node_count++] = node;
        else
            must_leave |= !rules->awaits_epilogue || belongs_elsewhere(rules, chain, node);
    }
    if (!must_leave)
        return true;
    *chain = trunk;
    return list_inputs(chain, trunk.inputs[0], rules->max_inputs);
}

ulna_chain ulna_match_epilogue(const ulna_chain_rules *rules, const ulna_tensor *result) {
    const ulna_node *ends[ULNA_CHAIN_NODES];
    size_t count = 0;
    for (const ulna_tensor *tensor = result;
         count < rules->max_nodes && (ends[count] = successor(rules, tensor));)
        tensor = ends[count++]->outputs[0];
    while (count > 0) {
        ulna_chain chain = chain_ending_at(rules, ends[--count], result);
        if (is_internal(rules, &chain, result) && leave_side_branches(rules, &chain) &&
            (!rules->accepts_epilogue || rules->accepts_epilogue(rules->context, &chain)))
            return chain;
    }
    return (ulna_chain){.inputs = {result}, .input_count = 1};
}

const ulna_node *ulna_epilogue_front(const ulna_chain *epilogue) {
    const ulna_node *node = ulna_tensor_sole_user(epilogue->inputs[0]);
    if (epilogue->node_count == 0 || !node)
        return NULL;
    for (size_t slot = 0; slot < node->input_count; slot++)
        if (node_index(epilogue, node->inputs[slot]->producer) >= 0)
            return NULL;
    return node;
}

void ulna_epilogue_pop(ulna_chain *epilogue) {
    const ulna_node *front = ulna_epilogue_front(epilogue);
    epilogue->node_count--;
    for (size_t i = 0, kept = 0; i <= epilogue->node_count; i++)
        if (epilogue->nodes[i] != front)
            epilogue->nodes[kept++] = epilogue->nodes[i];
    list_inputs(epilogue, front->outputs[0], ULNA_CHAIN_INPUTS);
}
