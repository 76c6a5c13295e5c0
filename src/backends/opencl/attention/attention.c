/* ATTENTION, with the rearrangements that split its heads and join them again. */
#include "backends/opencl/attention/launch.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "graph/match.h"
#include "ops/layout/geometry.h"

/* Gives the order of a TRANSPOSE of attention's result, if it leaves the depth last. */
static bool read_order(const ulna_node *node, ulna_constant_list *order) {
    return node && node->op == ULNA_OP_TRANSPOSE &&
           ulna_read_constant_list(node->inputs[1], order) && order->count == ULNA_SCORE_RANK &&
           order->at[ULNA_SCORE_RANK - 1] == ULNA_SCORE_RANK - 1;
}

static bool fuse(ocl_step *step, const ocl_compiler *compiler) {
    ocl_fuse_sources(step, compiler, (const ulna_tensor *const *)step->node->inputs,
                     ULNA_ATTENTION_VALUE + 1);
    const ulna_tensor *result = step->node->outputs[0];
    const ulna_node *reader = ulna_tensor_sole_user(result);
    ulna_constant_list order;
    if (!read_order(reader, &order) || !ocl_is_uncovered(compiler, reader) ||
        !ocl_is_private(compiler, result) || !ulna_same_encoding(result, reader->outputs[0]))
        return true;
    step->nodes[step->node_count++] = reader;
    ocl_fuse_view(compiler, step);
    return false;
}

static void put_heads_first(const ulna_attention_attrs *attrs, int which, ocl_heads *set) {
    if (attrs->tokens_first[which])
        ocl_put_heads_first(set);
}

static ulna_status find_input(ocl_launch_list *list, int which, ocl_heads *set) {
    const ulna_node *node = list->step->node;
    set->shape = ocl_shape_of(list, node->inputs[which]);
    ULNA_TRY(ocl_trace_source(list, node->inputs[which], &set->place));
    put_heads_first(node->attrs, which, set);
    return ULNA_OK;
}

static ocl_heads find_result(const ocl_launch_list *list) {
    const ulna_node *node = list->step->node, *reader = ulna_tensor_sole_user(node->outputs[0]);
    ocl_heads set = {.shape = ocl_shape_of(list, node->outputs[0])};
    set.place.strides = ulna_dense_strides(&set.shape);
    if (reader && reader->op == ULNA_OP_TRANSPOSE && ocl_step_covers(list->step, reader)) {
        ocl_inputs inputs;
        ocl_read_inputs(list, reader, &inputs);
        const ulna_transposition t = ulna_transposition_of(reader, inputs.at);
        const ulna_shape stored = ocl_shape_of(list, reader->outputs[0]);
        const ulna_strides strides = ulna_dense_strides(&stored);
        for (int axis = 0; axis < stored.rank; axis++)
            set.place.strides.of[t.order[axis]] = strides.of[axis];
    }
    put_heads_first(node->attrs, ULNA_ATTENTION_RESULT, &set);
    return set;
}

static ulna_status launch_attention(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    ocl_attention a = {*(const ulna_attention_attrs *)node->attrs, .y = find_result(list)};
    ULNA_TRY(find_input(list, ULNA_ATTENTION_QUERY, &a.q));
    ULNA_TRY(find_input(list, ULNA_ATTENTION_KEY, &a.k));
    ULNA_TRY(find_input(list, ULNA_ATTENTION_VALUE, &a.v));
    for (int i = ULNA_ATTENTION_BIAS; i < ULNA_ATTENTION_INPUTS; i++)
        a.masks[i] = node->inputs[i];
    ocl_launch *launch;
    return ocl_add_attention(list, &a, &launch);
}

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    for (int i = ULNA_ATTENTION_MASK; i < ULNA_ATTENTION_INPUTS; i++)
        if (tensor == node->inputs[i])
            return true;
    return ocl_is_real(tensor);
}

const ocl_rule ocl_attention_rule = {
    .kernel = "attention",
    .reads = (1U << ULNA_ATTENTION_INPUTS) - 1,
    .takes = takes,
    .fuse = fuse,
    .add_launches = launch_attention,
};
