/* Elementwise operators on plain integers, which must be exact, and casts to and from those. */
#include <inttypes.h>
#include <math.h>

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "graph/element.h"
#include "graph/match.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/support/types.h"

static const ocl_kernel kernel = {"integer_map", {ocl_source_integers, ocl_source_integer_map}};

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    if (ulna_tensor_is_plain(tensor))
        return ulna_type_bits(tensor->type) >= 8 && tensor->type != ULNA_UINT64;
    const bool is_float = tensor->type == ULNA_FLOAT32 || tensor->type == ULNA_FLOAT16;
    return is_float && (node->op == ULNA_OP_CAST ||
                        (node->op == ULNA_OP_CONVERT && tensor == node->outputs[0]));
}

/* Is a clamp's bound either none, or a number that the type holds? */
static bool is_exact_bound(float bound, float none, ulna_type type) {
    return bound == none ||
           (bound == truncf(bound) && fabsf(bound) < 0x1p62F &&
            (int64_t)bound >= ulna_type_min(type) && (int64_t)bound <= ulna_type_max(type));
}

static bool has_unary_kernel(const ulna_node *node) {
    const ulna_unary_attrs *attrs = node->attrs;
    const ulna_type type = node->outputs[0]->type;
    if (attrs->kind == ULNA_UNARY_CLAMP)
        return attrs->alpha <= attrs->beta && is_exact_bound(attrs->alpha, -INFINITY, type) &&
               is_exact_bound(attrs->beta, INFINITY, type);
    return attrs->kind == ULNA_UNARY_ABS || attrs->kind == ULNA_UNARY_NEG ||
           attrs->kind == ULNA_UNARY_SIGN || attrs->kind == ULNA_UNARY_SQUARE ||
           attrs->kind == ULNA_UNARY_NOT;
}

static bool has_no_zero(const ulna_tensor *constant) {
    const ulna_value value = ulna_tensor_value(constant);
    for (int64_t i = 0; i < ulna_shape_count(&value.shape); i++)
        if (ulna_value_get(&value, i) == 0)
            return false;
    return true;
}

/* A division by zero has to fail the run. */
static bool has_binary_kernel(const ulna_node *node) {
    const ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    if (ulna_binary_is_division(kind))
        return node->inputs[1]->is_constant && has_no_zero(node->inputs[1]);
    return kind != ULNA_BINARY_POW && kind != ULNA_BINARY_SQUARED_DIFFERENCE &&
           kind != ULNA_BINARY_PRELU;
}

static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    const bool has_kernel = node->op == ULNA_OP_UNARY     ? has_unary_kernel(node)
                            : node->op == ULNA_OP_BINARY  ? has_binary_kernel(node)
                            : node->op == ULNA_OP_CONVERT ? ulna_is_float(node->outputs[0])
                                                          : true;
    return has_kernel ? ULNA_OK : ocl_decline(reason, "no kernel does this on plain integers");
}

static int64_t bound_of(float bound) {
    return isinf(bound) ? (bound < 0 ? -INT64_MAX : INT64_MAX) : (int64_t)bound;
}

static void print_result(ocl_launch *launch, const ulna_node *node) {
    const ulna_unary_attrs *unary = node->attrs;
    ocl_print(launch, "#define RESULT ");
    if (ulna_is_unary(node, ULNA_UNARY_CLAMP))
        ocl_print(launch, "clamp(OPERAND(a), %" PRId64 "L - %d, %" PRId64 "L)\n",
                  bound_of(unary->alpha), isinf(unary->alpha) != 0, bound_of(unary->beta));
    else if (node->op == ULNA_OP_UNARY)
        ocl_print(launch, "exact_%s(OPERAND(a))\n", ulna_unary_kind_names[unary->kind]);
    else if (node->op == ULNA_OP_BINARY)
        ocl_print(launch, "exact_%s(OPERAND(a), OPERAND(b))\n",
                  ulna_binary_kind_names[((const ulna_binary_attrs *)node->attrs)->kind]);
    else
        ocl_print(launch, "OPERAND(a)%s\n",
                  node->op == ULNA_OP_SELECT ? " ? OPERAND(b) : OPERAND(c)" : "");
}

static ulna_status launch_integers(ocl_launch_list *list) {
    static const char *const names[] = {"a", "b", "c"};
    const ulna_node *node = list->step->node;
    const ulna_shape y = ocl_shape_of(list, node->outputs[0]);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &kernel, 1, ulna_shape_count(&y), &launch));
    for (size_t i = 0; i < node->input_count && i < ULNA_COUNT_OF(names); i++) {
        const ulna_shape shape = ocl_shape_of(list, node->inputs[i]);
        const ocl_view view = ocl_broadcast_view(&shape, &y);
        ocl_add_operand(launch, names[i], ocl_operand_of(list, node->inputs[i]));
        ocl_define_index(launch, ocl_macro_name("INDEX", names[i]).text, &view);
    }
    print_result(launch, node);
    ocl_store_without_epilogue(launch, ocl_result_of(list), "");
    return ULNA_OK;
}

const ocl_rule ocl_integer_rule = {
    .kernel = "integers",
    .reads = 7,
    .takes = takes,
    .refuses_epilogue = true,
    .supports = supports,
    .add_launches = launch_integers,
};
