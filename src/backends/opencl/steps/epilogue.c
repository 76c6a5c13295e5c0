#include "backends/opencl/steps/epilogue.h"

#include "backends/opencl/steps/rules.h"
#include "graph/element.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"

/* For the links' other operands. A kernel may have five of its own, and its result. */
static const char *const extra_names[] = {"e0", "e1", "e2", "e3", "e4", "e5"};
_Static_assert(ULNA_COUNT_OF(extra_names) + 6 <= OCL_MAX_OPERANDS, "a launch has room for all");

/* An open dimension could turn out to be 1, and be stretched by the other operand. */
static bool keeps_shape(const ulna_shape *own, const ulna_shape *other) {
    if (own->rank == ULNA_UNKNOWN || other->rank == ULNA_UNKNOWN || other->rank > own->rank)
        return other->rank == 0;
    for (int back = 1; back <= other->rank; back++)
        if (other->dims[other->rank - back] != 1 && own->dims[own->rank - back] <= 1)
            return false;
    return true;
}

static bool is_view(const ulna_node *node) {
    return ocl_rule_of(node) == &ocl_view_rule;
}

static bool changes_type(const ulna_node *node) {
    return node->op == ULNA_OP_CONVERT || node->op == ULNA_OP_CAST;
}

bool ocl_can_link(const ocl_step *step, const ulna_node *reader) {
    const ulna_node *last = step->nodes[step->node_count - 1];
    const ulna_tensor *own = last->outputs[0];
    /* A new shape can end a chain, and so spare a copy into a model's output. */
    if (is_view(last) || is_view(reader))
        return !is_view(last) && reader->op != ULNA_OP_BITCAST && ocl_is_real(own);
    /* Rounding to 16 bits is left out between links, unless that is all a node is for. */
    if (ocl_rule_of(reader) != &ocl_elementwise_rule ||
        !(ocl_is_real(own) || own->type == ULNA_BOOL) ||
        (own->type == ULNA_FLOAT16 && changes_type(last)))
        return false;
    for (size_t i = 0; i < reader->input_count; i++)
        if (reader->inputs[i] != own && !keeps_shape(&own->shape, &reader->inputs[i]->shape))
            return false;
    size_t extras = reader->input_count - 1;
    for (size_t i = step->first_link; i < step->node_count; i++)
        extras += step->nodes[i]->input_count - 1;
    return extras <= ULNA_COUNT_OF(extra_names);
}

void ocl_store_in(ocl_launch *launch, ocl_operand y, const char *prelude) {
    ocl_add_operand(launch, "y", y);
    ocl_print(launch, "#define EPILOGUE %s\n", prelude);
}

/* The tensor that `v` stands for when link `index` begins. */
static const ulna_tensor *tensor_before(const ocl_step *step, size_t index) {
    return index > 0 ? step->nodes[index - 1]->outputs[0] : step->x;
}

static void add_extras(const ocl_plan *plan, ocl_launch *launch) {
    const ocl_step *step = plan->step;
    ulna_shape result = ocl_shape_of(plan, step->node->outputs[0]);
    size_t extra = 0;
    for (size_t n = step->first_link; n < step->node_count && !is_view(step->nodes[n]); n++) {
        for (size_t i = 0; i < step->nodes[n]->input_count; i++) {
            const ulna_tensor *input = step->nodes[n]->inputs[i];
            if (input == tensor_before(step, n))
                continue;
            ulna_shape shape = ocl_shape_of(plan, input);
            /* A batch normalisation's operands may have any shape with an entry for each channel.
             */
            if (step->nodes[n]->op == ULNA_OP_BATCH_NORM)
                shape = (ulna_shape){1, {ulna_shape_count(&shape)}};
            ocl_view view = ocl_broadcast_view(&shape, &result);
            ocl_add_fetched(launch, extra_names[extra++], ocl_operand_of(plan, input), &view);
        }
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

static void print_call(ocl_launch *launch, const ulna_node *node, const ulna_tensor *own,
                       size_t *extra) {
    ocl_print(launch, " v = op_%s(", function_of(node));
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == own)
            ocl_print(launch, "%sv", i > 0 ? ", " : "");
        else
            ocl_print(launch, "%sFETCH_%s(i)", i > 0 ? ", " : "", extra_names[(*extra)++]);
    }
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

void ocl_finish_step(const ocl_plan *plan, ocl_launch *launch, const char *prelude) {
    const ocl_step *step = plan->step;
    ocl_add_operand(launch, "y", ocl_result_of(plan));
    add_extras(plan, launch);
    ocl_print(launch, "#define EPILOGUE %s", prelude);
    size_t extra = 0;
    for (size_t n = step->first_link; n < step->node_count && !is_view(step->nodes[n]); n++) {
        if (n > 0)
            print_rounding(launch, tensor_before(step, n));
        if (!changes_type(step->nodes[n]))
            print_call(launch, step->nodes[n], tensor_before(step, n), &extra);
    }
    ocl_print(launch, "\n");
}
