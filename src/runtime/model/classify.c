/* Telling what each node depends on, and which nodes are shape arithmetic.
 *
 * Shape arithmetic runs on reference kernels while a session is reshaped, so it must be cheap. It
 * is the operators that read shapes, small integer tensors computed from those, and short lists of
 * any type from which a shape is computed. Every other node is a step of a back end.
 */
#include "runtime/model.h"

enum {
    /* The elements of a small tensor. Pads, the longest shape operand, have 2 * ULNA_MAX_RANK. */
    SMALL_COUNT = 64,
};

static bool reads_only_shapes(const ulna_node *node) {
    return ulna_node_def(node)->flags & ULNA_OP_READS_SHAPES;
}

static ulna_dependence dependence_of(const ulna_program *program, const ulna_node *node) {
    if (node->custom || (ulna_node_has_effects(node) && node->op != ULNA_OP_ASSERT))
        return ULNA_ON_DATA;
    if (reads_only_shapes(node))
        return ULNA_ON_SHAPES;
    ulna_dependence most = ULNA_ON_CONSTANTS;
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (!input || input->is_constant)
            continue;
        if (!input->producer)
            return ULNA_ON_DATA;
        if (program->nodes[input->producer->id].dependence > most)
            most = program->nodes[input->producer->id].dependence;
    }
    return most;
}

static bool is_small(const ulna_tensor *tensor) {
    return ulna_shape_is_known(&tensor->shape) && ulna_shape_count(&tensor->shape) <= SMALL_COUNT;
}

static bool is_small_integer(const ulna_tensor *tensor) {
    return is_small(tensor) && tensor->quant.count == 0 &&
           (ulna_type_is_integer(tensor->type) || tensor->type == ULNA_BOOL);
}

/* A list is small but for one dynamic dimension, as the shape of a tensor of dynamic rank is. */
static bool may_be_list(const ulna_tensor *tensor) {
    ulna_shape shape = tensor->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] == ULNA_UNKNOWN) {
            shape.dims[axis] = 1;
            break;
        }
    }
    return shape.rank == ULNA_UNKNOWN ||
           (ulna_shape_is_known(&shape) && ulna_shape_count(&shape) <= SMALL_COUNT);
}

static bool all_are(bool (*test)(const ulna_tensor *), ulna_tensor *const *tensors, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tensors[i] && !test(tensors[i]))
            return false;
    return true;
}

static bool operands_are(bool (*test)(const ulna_tensor *), const ulna_node *node) {
    return all_are(test, node->inputs, node->input_count) &&
           all_are(test, node->outputs, node->output_count);
}

/* Are the node's inputs all constants, or outputs of nodes that are marked in `marks`, by id? */
static bool reads_only_marked(const ulna_node *node, const bool *marks) {
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (input && input->producer && !marks[input->producer->id])
            return false;
    }
    return true;
}

/* An operator that counts its own operations may do far more than a pass over its outputs. */
static bool is_cheap(const ulna_node *node) {
    return ulna_node_def(node)->operations
               ? operands_are(may_be_list, node)
               : all_are(may_be_list, node->outputs, node->output_count);
}

bool ulna_reshaping_reads(const ulna_program *program, const ulna_node *node, size_t input) {
    return ulna_node_needs_data_for_shape(node, input) ||
           (program->nodes[node->id].is_shape_arithmetic && !reads_only_shapes(node));
}

/* An assertion about shapes is evaluated while reshaping, so that it fails ahead of the shape rules
 * that it guards. */
static bool is_needed_when_reshaping(const ulna_program *program, const ulna_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_FOR_EACH_USE (use, node->outputs[i])
            if (ulna_reshaping_reads(program, use->node, use->slot))
                return true;
    return node->op == ULNA_OP_ASSERT;
}

bool ulna_classify_nodes(ulna_program *program, ulna_arena *temporary) {
    const ulna_graph *graph = program->graph;
    bool *marks = ULNA_NEW(temporary, bool, graph->next_node_id);
    if (!marks)
        return false;
    /* Mark the nodes that could be evaluated cheaply while reshaping. */
    for (const ulna_node *node = graph->first_node; node; node = node->next) {
        ulna_node_info *info = &program->nodes[node->id];
        info->dependence = dependence_of(program, node);
        marks[node->id] =
            info->dependence != ULNA_ON_DATA &&
            (reads_only_shapes(node) || (reads_only_marked(node, marks) && is_cheap(node)));
    }
    /* Those that a shape needs are shape arithmetic, or else they would cut the program. */
    for (const ulna_node *node = graph->last_node; node; node = node->previous)
        program->nodes[node->id].is_shape_arithmetic =
            marks[node->id] && is_needed_when_reshaping(program, node);
    /* So are small integers, which are not worth a step. Only shape arithmetic stays marked. */
    for (const ulna_node *node = graph->first_node; node; node = node->next) {
        ulna_node_info *info = &program->nodes[node->id];
        info->is_shape_arithmetic |=
            marks[node->id] && (reads_only_shapes(node) || (reads_only_marked(node, marks) &&
                                                            operands_are(is_small_integer, node)));
        marks[node->id] = info->is_shape_arithmetic;
    }
    return true;
}
