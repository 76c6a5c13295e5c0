#include "backends/opencl/steps/epilogue.h"

#include <math.h>

#include "backends/opencl/steps/rules.h"
#include "graph/match.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"

/* For a chain's inputs after the first. A kernel may have nine operands of its own, and its result.
 */
static const char *const input_names[] = {"e1", "e2", "e3", "e4", "e5", "e6"};
_Static_assert(ULNA_COUNT_OF(input_names) + 10 <= OCL_MAX_OPERANDS, "a launch has room for all");

/* Matching */

/* A batch normalization's parameters may have any shape with an entry for each channel. */
static bool broadcasts_its_operands(const ulna_node *node) {
    for (size_t i = 1; node->op == ULNA_OP_BATCH_NORM && i < node->input_count; i++) {
        const ulna_tensor *operand = node->inputs[i];
        if (!ulna_is_per_channel(operand) || operand->shape.rank > node->inputs[0]->shape.rank)
            return false;
    }
    return true;
}

static bool can_run(const void *compiler, const ulna_node *node) {
    return ocl_is_uncovered(compiler, node) && ocl_rule_of(node) == &ocl_elementwise_rule &&
           broadcasts_its_operands(node);
}

static bool awaits_epilogue(const void *compiler, const ulna_node *node) {
    return ocl_is_uncovered(compiler, node) && ocl_rule_of(node) != &ocl_elementwise_rule &&
           !ocl_rule_of(node)->refuses_epilogue;
}

/* A chain leaves out the rounding to f16, unless that is all that a node is for. */
static bool can_hold(const void *compiler, const ulna_tensor *tensor) {
    return ocl_is_private(compiler, tensor) && (ocl_is_real(tensor) || tensor->type == ULNA_BOOL) &&
           !(tensor->type == ULNA_FLOAT16 && ulna_is_conversion(tensor->producer));
}

/* A dynamic dimension could turn out to be 1, and be broadcast to the other operand's. */
static bool keeps_shape(const ulna_shape *own, const ulna_shape *other) {
    if (own->rank == ULNA_UNKNOWN || other->rank == ULNA_UNKNOWN || other->rank > own->rank)
        return other->rank == 0;
    for (int back = 1; back <= other->rank; back++)
        if (other->dims[other->rank - back] != 1 && own->dims[own->rank - back] <= 1)
            return false;
    return true;
}

/* Could the two broadcast in no other way than that one is a single row? */
static bool have_same_rows(const ulna_shape *a, const ulna_shape *b) {
    int long_axes = 0;
    for (int axis = 0; axis < a->rank - 1; axis++)
        long_axes += a->dims[axis] != 1;
    return a->rank > 0 && ulna_shape_equal(a, b) && ulna_shape_last(a) != ULNA_UNKNOWN &&
           long_axes <= 1;
}

/* A kernel stores one element for each of its results. */
static bool accepts_epilogue(const void *compiler, const ulna_chain *epilogue) {
    (void)compiler;
    const ulna_tensor *own = epilogue->inputs[0];
    const bool repeats_a_row = ocl_rule_of(own->producer)->repeats_a_row;
    for (size_t i = 1; i < epilogue->input_count; i++) {
        const ulna_shape *other = &epilogue->inputs[i]->shape;
        if (!keeps_shape(&own->shape, other) &&
            !(repeats_a_row && have_same_rows(&own->shape, other)))
            return false;
    }
    return true;
}

const ulna_node *ocl_fusable_view_of(const ocl_compiler *compiler, const ulna_tensor *result) {
    const ulna_node *reader = ulna_tensor_sole_user(result);
    return ulna_is_reshape(reader) && ocl_is_uncovered(compiler, reader) &&
                   ocl_is_private(compiler, result) && ocl_is_real(result)
               ? reader
               : NULL;
}

void ocl_fuse_view(const ocl_compiler *compiler, ocl_step *step) {
    const ulna_node *view =
        ocl_fusable_view_of(compiler, step->nodes[step->node_count - 1]->outputs[0]);
    if (view)
        step->nodes[step->node_count++] = view;
}

void ocl_fuse_epilogue(const ocl_compiler *compiler, ocl_step *step) {
    const ulna_chain_rules rules = {
        .context = compiler,
        .max_nodes = ULNA_CHAIN_NODES,
        .max_inputs = 1 + ULNA_COUNT_OF(input_names),
        .can_run = can_run,
        .awaits_epilogue = awaits_epilogue,
        .can_hold = can_hold,
        .accepts_epilogue = accepts_epilogue,
    };
    ulna_chain *chain = &step->epilogue;
    if (step->rule == &ocl_elementwise_rule) {
        *chain = ulna_match_chain(&rules, step->node);
        step->node_count = 0;
        step->node = chain->nodes[chain->node_count - 1];
        step->x = chain->inputs[0];
    } else {
        *chain = ulna_match_epilogue(&rules, step->node->outputs[0]);
    }
    for (size_t i = 0; i < chain->node_count; i++)
        step->nodes[step->node_count++] = chain->nodes[i];
    ocl_fuse_view(compiler, step);
}

/* Writing the code. The chain's values are the variables v0, v1 and so on. */

void ocl_store_without_epilogue(ocl_launch *launch, ocl_operand y, const char *prelude) {
    ocl_add_operand(launch, "y", y);
    ocl_print(launch, "#define EPILOGUE %s\n", prelude);
}

ulna_shape ocl_epilogue_shape(const ocl_launch_list *list) {
    const ulna_chain *chain = &list->step->epilogue;
    return ocl_shape_of(list, chain->node_count > 0 ? ulna_chain_result(chain)
                                                    : list->step->node->outputs[0]);
}

static void add_inputs(const ocl_launch_list *list, ocl_launch *launch) {
    const ulna_chain *chain = &list->step->epilogue;
    const ulna_shape result = ocl_epilogue_shape(list);
    for (size_t i = 1; i < chain->input_count; i++) {
        if (ocl_step_covers(list->step, chain->inputs[i]->producer)) {
            ocl_print(launch, "#define FETCH_%s(i) j.partner\n", input_names[i - 1]);
            continue;
        }
        ulna_shape shape = ocl_shape_of(list, chain->inputs[i]);
        /* Such a batch normalization is alone in its chain. */
        if (!broadcasts_its_operands(chain->nodes[0]))
            shape = (ulna_shape){1, {ulna_shape_count(&shape)}};
        ocl_view view = ocl_broadcast_view(&shape, &result);
        ocl_add_view_operand(launch, input_names[i - 1], ocl_operand_of(list, chain->inputs[i]),
                             &view);
    }
}

static const char *function_of(const ulna_node *node) {
    if (node->op == ULNA_OP_UNARY)
        return ulna_unary_kind_names[((const ulna_unary_attrs *)node->attrs)->kind];
    if (node->op == ULNA_OP_BINARY)
        return ulna_binary_kind_names[((const ulna_binary_attrs *)node->attrs)->kind];
    return node->op == ULNA_OP_SELECT ? "select" : "batch_norm";
}

static void print_real(ocl_launch *launch, float real) {
    ocl_print(launch, ", %s", ocl_real(launch, real).text);
}

/* Sets `v` to the node's result. */
static void print_operation(ocl_launch *launch, const ulna_chain *chain, const ulna_node *node) {
    if (ulna_is_conversion(node)) {
        ocl_print(launch, " v = v%d;", ulna_chain_index(chain, node->inputs[0]));
        return;
    }
    ocl_print(launch, " v = op_%s(", function_of(node));
    for (size_t i = 0; i < node->input_count; i++)
        ocl_print(launch, "%sv%d", i > 0 ? ", " : "", ulna_chain_index(chain, node->inputs[i]));
    if (node->op == ULNA_OP_UNARY) {
        print_real(launch, ((const ulna_unary_attrs *)node->attrs)->alpha);
        print_real(launch, ((const ulna_unary_attrs *)node->attrs)->beta);
    }
    if (node->op == ULNA_OP_BATCH_NORM)
        print_real(launch, ((const ulna_batch_norm_attrs *)node->attrs)->epsilon);
    ocl_print(launch, ");");
}

/* Makes `v` what it would have been after a trip through `tensor`. */
static void print_rounding(ocl_launch *launch, const ulna_tensor *tensor) {
    if (tensor->type == ULNA_BOOL)
        ocl_print(launch, " v = TRUTH(v != 0);");
    if (tensor->quant.count == 0)
        return;
    int32_t zero_point = tensor->quant.zero_points[0];
    ocl_print(launch, " v = rounded(v");
    print_real(launch, tensor->quant.scales[0]);
    print_real(launch, 1 / tensor->quant.scales[0]);
    print_real(launch, (float)(ulna_type_min(tensor->type) - zero_point));
    print_real(launch, (float)(ulna_type_max(tensor->type) - zero_point));
    ocl_print(launch, ");");
}

/* Most layers end in a residual addition, a clamp, both or neither. These four share one program.
 * Gives false, and does nothing, for any other epilogue. */
static bool print_usual_epilogue(const ocl_launch_list *list, ocl_launch *launch) {
    const ulna_chain *chain = &list->step->epilogue;
    const ulna_tensor *result = list->step->node->outputs[0], *residual = NULL;
    ulna_unary_attrs bounds = {.alpha = -INFINITY, .beta = INFINITY};
    for (size_t n = 0; n < chain->node_count; n++) {
        const ulna_node *node = chain->nodes[n];
        if (!ulna_is_float(result))
            return false;
        if (n == 0 && ulna_is_binary(node, ULNA_BINARY_ADD) && node->inputs[0] != node->inputs[1] &&
            (node->inputs[0] == result || node->inputs[1] == result))
            residual = node->inputs[node->inputs[0] == result];
        else if (n + 1 == chain->node_count && ulna_is_unary(node, ULNA_UNARY_CLAMP) &&
                 node->inputs[0] == result)
            bounds = *(const ulna_unary_attrs *)node->attrs;
        else
            return false;
        result = node->outputs[0];
    }
    const ulna_shape own = ocl_shape_of(list, result);
    const ulna_shape other = residual ? ocl_shape_of(list, residual) : own;
    if (ulna_shape_count(&own) != ulna_shape_count(&other))
        return false;
    ocl_add_operand(launch, "e1", residual ? ocl_operand_of(list, residual) : ocl_result_of(list));
    ocl_print(launch, "#define EPILOGUE v = op_clamp(v + (%s ? load(j.e1, i) : (floatn)-0.0f)",
              ocl_integer(launch, residual != NULL).text);
    print_real(launch, bounds.alpha);
    print_real(launch, bounds.beta);
    ocl_print(launch, ");\n");
    return true;
}

void ocl_store_with_epilogue(const ocl_launch_list *list, ocl_launch *launch, const char *prelude) {
    const ulna_chain *chain = &list->step->epilogue;
    static const char *const result_names[OCL_MAX_SIBLINGS] = {"y", "y1", "y2"};
    ocl_add_operand(launch, "y", ocl_result_of(list));
    for (size_t i = 1; i < list->step->result_count && i < OCL_MAX_SIBLINGS; i++)
        ocl_add_operand(launch, result_names[i], ocl_operand_of(list, list->step->results[i]));
    if (launch->prefers_sharing && !*prelude && print_usual_epilogue(list, launch))
        return;
    add_inputs(list, launch);
    ocl_print(launch, "#define EPILOGUE %s", prelude);
    for (size_t i = 1; i < chain->input_count; i++)
        ocl_print(launch, " floatn v%zu = FETCH_%s(i);", i, input_names[i - 1]);
    for (size_t n = 0; n < chain->node_count; n++) {
        const ulna_tensor *before = n > 0 ? chain->nodes[n - 1]->outputs[0] : chain->inputs[0];
        /* An elementwise step loads its first input, and the last result is rounded by the store.
         */
        if (n > 0 || list->step->rule != &ocl_elementwise_rule)
            print_rounding(launch, before);
        ocl_print(launch, " floatn v%d = v;", ulna_chain_index(chain, before));
        print_operation(launch, chain, chain->nodes[n]);
    }
    ocl_print(launch, "\n");
}
