/* Matmuls with block weights, and what rides in them: the RMS norm before, siblings, and a gate. */
#include <string.h>

#include "backends/opencl/blocks/matrix.h"
#include "backends/opencl/gemm/normalization.h"
#include "backends/opencl/gemm/siblings.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rows.h"
#include "backends/opencl/steps/rules.h"
#include "graph/match.h"
#include "ops/reduce/normalize.h"

static const ocl_kernel rounding_kernel = {"round_blocks",
                                           {ocl_source_block_rows, ocl_source_round_blocks}};
static const ocl_kernel matmul_kernel = {
    "block_matmul",
    {ocl_source_rows, ocl_source_blocks, ocl_source_block_rows, ocl_source_block_matmul}};

enum {
    TOKENS_AT_ONCE = 8,
    UNROLLED_RUNS = 2, /* for one token, which has too little arithmetic to hide a load */
    /* If each work group rounds the one row again, a launch is saved. That pays up to so many
     * weights, and the row must fit in local memory. */
    MAX_WEIGHTS_TO_ROUND_AGAIN = 1 << 22,
    MAX_DEPTH_TO_ROUND_AGAIN = 8192,
};

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    const ulna_matmul_attrs *attrs = node->attrs;
    ocl_block_format format;
    if (attrs->transpose_a || !attrs->transpose_b || !ocl_describe_blocks(node->inputs[1], &format))
        return ocl_decline(reason, "rows are rounded in blocks only for constant block weights");
    return ULNA_OK;
}

static bool are_alike(const ulna_node *first, const ulna_node *other) {
    ocl_block_format a, b;
    return ocl_describe_blocks(first->inputs[1], &a) && ocl_describe_blocks(other->inputs[1], &b) &&
           memcmp(&a, &b, sizeof a) == 0;
}

/* activation(x * gate) * (x * up), where the step's node is either product. They are two siblings
 * with one result. */
static bool fuse_gate(ocl_step *step, const ocl_compiler *compiler) {
    const ulna_node *product = ulna_tensor_sole_user(step->node->outputs[0]);
    if (product && product->op == ULNA_OP_UNARY)
        product = ulna_tensor_sole_user(product->outputs[0]);
    if (!ulna_is_binary(product, ULNA_BINARY_MUL) || !ocl_is_uncovered(compiler, product))
        return false;
    const size_t slot = ulna_made_by(product->inputs[0], ULNA_OP_UNARY) ? 0 : 1;
    const ulna_node *activation = ulna_single_use_made_by(product->inputs[slot], ULNA_OP_UNARY);
    const ulna_node *up = ulna_single_use_producer(product->inputs[1 - slot]);
    const ulna_node *gate = activation ? ulna_single_use_producer(activation->inputs[0]) : NULL;
    const ulna_node *nodes[] = {gate, up, activation, product};
    for (int i = 0; i < 3; i++)
        if (!nodes[i] || !ocl_can_take_in(compiler, nodes[i]->outputs[0]) ||
            !ulna_is_float(nodes[i]->outputs[0]))
            return false;
    if (ocl_rule_of(gate) != step->rule || ocl_rule_of(up) != step->rule ||
        gate->inputs[0] != up->inputs[0] || !are_alike(gate, up) ||
        gate->inputs[1]->shape.dims[0] != up->inputs[1]->shape.dims[0])
        return false;
    step->node = step->siblings[0] = up;
    step->siblings[1] = gate;
    step->sibling_count = 2;
    for (step->node_count = 0; step->node_count < ULNA_COUNT_OF(nodes); step->node_count++)
        step->nodes[step->node_count] = nodes[step->node_count];
    step->epilogue = ulna_chain_of(up->outputs[0], nodes + 2, 2);
    return true;
}

static bool fuse(ocl_step *step, const ocl_compiler *compiler) {
    const bool has_siblings =
        fuse_gate(step, compiler) || ocl_fuse_siblings(step, compiler, are_alike);
    const ulna_node *norm = ulna_made_by(step->x, ULNA_OP_NORMALIZE);
    if (norm && ((const ulna_normalize_attrs *)norm->attrs)->kind == ULNA_NORMALIZE_RMS &&
        !norm->inputs[2])
        ocl_fuse_normalization(step, compiler);
    return !has_siblings;
}

static size_t count_matrices(const ocl_step *step) {
    return step->sibling_count > 0 ? step->sibling_count : 1;
}

static const ulna_node *node_of(const ocl_step *step, size_t matrix) {
    return step->sibling_count > 0 ? step->siblings[matrix] : step->node;
}

static ulna_status prepare(ocl_step *step, const ocl_compiler *compiler) {
    ocl_block_matrix *matrices =
        ULNA_NEW(&step->backend->arena, ocl_block_matrix, count_matrices(step));
    if (!matrices)
        return ulna_out_of_memory(compiler->error);
    for (size_t i = 0; i < count_matrices(step); i++)
        ULNA_TRY(ocl_pack_blocks(compiler, node_of(step, i)->inputs[1], &matrices[i]));
    step->blocks = matrices;
    return ULNA_OK;
}

static void define_rounding(const ocl_launch_list *list, ocl_launch *launch) {
    const ulna_node *norm = list->step->normalization;
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
    if (!norm)
        return;
    ocl_define_real(launch, "EPSILON", ulna_flushable_epsilon(norm->attrs));
    const ulna_tensor *scale = norm->inputs[1];
    ocl_add_operand(launch, "scale", ocl_operand_of(list, scale));
    ocl_define(launch, "SCALE_COUNT", scale ? ulna_shape_count(&scale->shape) : 0);
}

static ulna_status add_rounding(ocl_launch_list *list, int64_t tokens, ocl_operand *rounded) {
    const int64_t depth = list->step->blocks->format.depth, runs = depth / OCL_RUN_LENGTH;
    const int64_t row_vectors = 2 * runs + ulna_divide_up(runs, 2);
    ocl_launch *launch;
    ULNA_TRY(ocl_allocate_scratch(list, tokens * row_vectors * 4, rounded));
    ULNA_TRY(ocl_add_launch(list, &rounding_kernel, 1, &launch));
    ocl_launch_groups(launch, tokens, ocl_default_group_size(list));
    ocl_define(launch, "DEPTH", depth);
    ocl_define(launch, "ROUNDS_ITS_INPUT", false);
    define_rounding(list, launch);
    ocl_store_without_epilogue(launch, *rounded, "");
    return ULNA_OK;
}

/* Defines COLUMNS_0, COLUMNS_1, WEIGHTS(matrix) and BIAS(matrix, column). */
static void define_matrices(const ocl_launch_list *list, ocl_launch *launch) {
    static const char *const names[][OCL_MAX_SIBLINGS] = {{"w0", "w1", "w2"}, {"b0", "b1", "b2"}};
    const ocl_step *step = list->step;
    const size_t count = count_matrices(step);
    ocl_define_block_format(launch, &step->blocks->format);
    ocl_define(launch, "COLUMNS_0", step->blocks[0].columns);
    ocl_define(launch, "COLUMNS_1", count > 1 ? step->blocks[1].columns : 0);
    for (size_t i = 0; i < count && i < OCL_MAX_SIBLINGS; i++) {
        ocl_add_operand(launch, names[0][i], ocl_block_operand(&step->blocks[i]));
        ocl_add_operand(launch, names[1][i], ocl_operand_of(list, node_of(step, i)->inputs[2]));
    }
    ocl_print(launch, "#define WEIGHTS(matrix) (");
    for (size_t i = 1; i < count; i++)
        ocl_print(launch, "matrix == %zu ? j.w%zu.bytes : ", i, i);
    ocl_print(launch, "j.w0.bytes)\n#define BIAS(matrix, column) (");
    for (size_t i = 0; i < count; i++)
        if (node_of(step, i)->inputs[2])
            ocl_print(launch, "matrix == %zu ? load1(j.b%zu, column) : ", i, i);
    ocl_print(launch, "-0.0f)\n");
}

static ulna_status launch_matmul(ocl_launch_list *list) {
    const ocl_step *step = list->step;
    const ulna_shape x = ocl_shape_of(list, step->x);
    const ulna_shape result = ocl_epilogue_shape(list);
    const int64_t depth = step->blocks->format.depth, rows = ulna_shape_count(&x) / depth;
    const int64_t tokens = ulna_shape_count(&result) / step->blocks->columns;
    const bool is_gated = step->sibling_count > step->result_count;
    int64_t columns = 0;
    for (size_t i = is_gated; i < count_matrices(step); i++)
        columns += step->blocks[i].columns;
    const bool rounds_its_input = tokens == 1 && depth <= MAX_DEPTH_TO_ROUND_AGAIN &&
                                  columns * depth <= MAX_WEIGHTS_TO_ROUND_AGAIN;
    const int64_t at_once = tokens == 1 ? 1 : TOKENS_AT_ONCE;
    ocl_operand rounded = {OCL_ABSENT};
    if (!rounds_its_input)
        ULNA_TRY(add_rounding(list, rows, &rounded));

    ocl_launch *launch;
    ULNA_TRY(ocl_add_rows_launch(list, &matmul_kernel, (ocl_operand){OCL_ABSENT},
                                 (ulna_lines){columns, depth / OCL_RUN_LENGTH, 1}, &launch));
    launch->global[1] = (size_t)ulna_divide_up(tokens, at_once);
    ocl_define(launch, "DEPTH", depth);
    ocl_define(launch, "TOKENS_AT_ONCE", at_once);
    ocl_define(launch, "HAS_KHRONOS_DOT", step->backend->device.has_khronos_dot);
    ocl_define(launch, "HAS_ARM_DOT", step->backend->device.has_arm_dot);
    ocl_define(launch, "UNROLL", tokens == 1 ? UNROLLED_RUNS : 1);
    ocl_define(launch, "IS_GATED", is_gated);
    ocl_define(launch, "ROUNDS_ITS_INPUT", rounds_its_input);
    ocl_define_size(launch, "TOKENS", tokens);
    ocl_define_size(launch, "ROUNDED_ROWS", rows);
    ocl_add_operand(launch, "rounded", rounded);
    if (rounds_its_input)
        define_rounding(list, launch);
    define_matrices(list, launch);
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

const ocl_rule ocl_block_matmul_rule = {
    .kernel = "block_matmul",
    .reads = 1U << 0 | 1U << 2,
    .repeats_a_row = true,
    .supports = supports,
    .fuse = fuse,
    .prepare = prepare,
    .add_launches = launch_matmul,
};
