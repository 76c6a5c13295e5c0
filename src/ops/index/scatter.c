#include "ops/elementwise/binary.h"
#include "ops/index/addressing.h"
#include "ops/support/copy.h"
#include "ops/support/types.h"

static ulna_status check_scatter(const ulna_node *node, ulna_error *error) {
    const ulna_scatter_attrs *attrs = node->attrs;
    if (node->op == ULNA_OP_SCATTER_ND && attrs->axis != 0)
        return ulna_refuse(error, "axis does not apply, and must be 0");
    if (attrs->kind != ULNA_SCATTER_REPLACE)
        ULNA_TRY(ulna_check_not_complex(node, error));
    ULNA_TRY(ulna_check_same_type(node->inputs[0], node->inputs[2], error));
    return ulna_settle_converted(node->outputs[0], node->inputs[0], error);
}

static const ulna_binary_kind operations[] = {
    [ULNA_SCATTER_ADD] = ULNA_BINARY_ADD, [ULNA_SCATTER_SUB] = ULNA_BINARY_SUB,
    [ULNA_SCATTER_MUL] = ULNA_BINARY_MUL, [ULNA_SCATTER_MAX] = ULNA_BINARY_MAX,
    [ULNA_SCATTER_MIN] = ULNA_BINARY_MIN,
};

static void place(const ulna_call *call, int64_t addressed, int64_t listed, int64_t count) {
    const ulna_scatter_attrs *attrs = call->attrs;
    const ulna_value *updates = call->inputs[2];
    const ulna_value *y = call->outputs[0];
    if (attrs->kind == ULNA_SCATTER_REPLACE) {
        ulna_copy_elements(y, addressed, updates, listed, count);
        return;
    }
    ulna_domain domain = ulna_domain_with(ulna_domain_of(y), updates);
    for (int64_t i = 0; i < count; i++) {
        ulna_number old = ulna_number_get(domain, y, addressed + i);
        ulna_number update = ulna_number_get(domain, updates, listed + i);
        ulna_number_set(domain, y, addressed + i,
                        ulna_binary_combine(operations[attrs->kind], domain, old, update));
    }
}

static ulna_status infer_scatter(ulna_call *call) {
    const ulna_scatter_attrs *attrs = call->attrs;
    const ulna_shape *updates = &call->inputs[2]->shape;
    ulna_shape needed = call->inputs[1]->shape;
    ULNA_TRY(call->node->op == ULNA_OP_SCATTER_ND
                 ? ulna_infer_addressed_slices(call, 0, &needed)
                 : ulna_check_addressed_elements(call, attrs->axis));
    if (!ulna_shape_compatible(updates, &needed))
        return ulna_refuse(call->error, "the updates must have the shape %s, not %s",
                           ulna_shape_text(&needed).text, ulna_shape_text(updates).text);
    return ulna_infer_same_shape(call);
}

static ulna_status run_scatter(ulna_call *call) {
    const ulna_scatter_attrs *attrs = call->attrs;
    const ulna_value *y = call->outputs[0];
    ulna_copy_elements(y, 0, call->inputs[0], 0, ulna_shape_count(&y->shape));
    return call->node->op == ULNA_OP_SCATTER_ND
               ? ulna_visit_addressed_slices(call, 0, attrs->no_negatives, place)
               : ulna_visit_addressed_elements(call, attrs->axis, attrs->no_negatives, place);
}

static const char *const kind_names[] = {"replace", "add", "sub", "mul", "max", "min", NULL};

static const ulna_attr_info scatter_attrs[] = {
    ULNA_ENUM_ATTR(ulna_scatter_attrs, kind, kind_names),
    ULNA_INT_ATTR(ulna_scatter_attrs, axis),
    ULNA_BOOL_ATTR(ulna_scatter_attrs, no_negatives),
    {0},
};

const ulna_op_def ulna_scatter_nd_op = {
    .op = ULNA_OP_SCATTER_ND,
    .name = "scatter_nd",
    .min_inputs = 3,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = scatter_attrs,
    .attrs_size = sizeof(ulna_scatter_attrs),
    .check = check_scatter,
    .infer = infer_scatter,
    .run = run_scatter,
};

const ulna_op_def ulna_scatter_elements_op = {
    .op = ULNA_OP_SCATTER_ELEMENTS,
    .name = "scatter_elements",
    .min_inputs = 3,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = scatter_attrs,
    .attrs_size = sizeof(ulna_scatter_attrs),
    .check = check_scatter,
    .infer = infer_scatter,
    .run = run_scatter,
};
