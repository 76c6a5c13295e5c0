/* Control flow, session state, assertions and custom operators. The runtime carries out all but the
 * last two. */
#include <string.h>

#include "graph/graph.h"
#include "ops/families.h"

static const ulna_graph *subgraph(const ulna_node *node, int32_t index) {
    return node->graph->module->graphs[index];
}

static ulna_status check_same_type(const ulna_tensor *from, const ulna_tensor *to,
                                   ulna_error *error) {
    if (from->type != to->type)
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "'%s' is %s, but is passed to '%s', which is %s", from->name,
                         ulna_type_name(from->type), to->name, ulna_type_name(to->type));
    if (!ulna_quant_equal(&from->quant, &to->quant))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "'%s' is passed to '%s', which is quantized differently", from->name,
                         to->name);
    return ULNA_OK;
}

static ulna_status pass_result(const ulna_tensor *from, ulna_tensor *output, ulna_error *error) {
    if (output->type == ULNA_TYPE_UNKNOWN) {
        output->type = from->type;
        output->quant = from->quant;
    }
    return check_same_type(from, output, error);
}

/* Checks a call that passes the node's inputs from `first` on. */
static ulna_status check_call(const ulna_node *node, size_t first, const ulna_graph *callee,
                              size_t result_count, ulna_error *error) {
    size_t argument_count = node->input_count - first;
    if (callee->input_count != argument_count || callee->output_count != result_count)
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "subgraph %zu has %zu inputs and %zu outputs, but needs %zu and %zu",
                         callee->index, callee->input_count, callee->output_count, argument_count,
                         result_count);
    for (size_t i = 0; i < argument_count; i++)
        ULNA_TRY(check_same_type(node->inputs[first + i], callee->inputs[i].tensor, error));
    return ULNA_OK;
}

static ulna_status check_condition(const ulna_tensor *condition, ulna_error *error) {
    if (condition->type != ULNA_BOOL)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the condition is %s, not bool",
                         ulna_type_name(condition->type));
    return ULNA_OK;
}

static ulna_status check_if(const ulna_node *node, ulna_error *error) {
    const ulna_if_attrs *attrs = node->attrs;
    ULNA_TRY(check_condition(node->inputs[0], error));
    for (int side = 0; side < 2; side++) {
        const ulna_graph *branch = subgraph(node, side ? attrs->else_graph : attrs->then_graph);
        ULNA_TRY(check_call(node, 1, branch, node->output_count, error));
        for (size_t i = 0; i < node->output_count; i++)
            ULNA_TRY(pass_result(branch->outputs[i].tensor, node->outputs[i], error));
    }
    return ULNA_OK;
}

static ulna_status infer_if(ulna_call *call) {
    const ulna_if_attrs *attrs = call->attrs;
    const ulna_port *then_results = subgraph(call->node, attrs->then_graph)->outputs;
    const ulna_port *else_results = subgraph(call->node, attrs->else_graph)->outputs;
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i]->shape =
            ulna_shape_common(&then_results[i].tensor->shape, &else_results[i].tensor->shape);
    return ULNA_OK;
}

static const ulna_op_def if_op = {
    .op = ULNA_OP_IF,
    .name = "if",
    .min_inputs = 1,
    .max_inputs = ULNA_VARIADIC,
    .max_outputs = ULNA_VARIADIC,
    .flags = ULNA_OP_CONTROLS,
    .attrs =
        (const ulna_attr_info[]){ULNA_ATTR(ulna_if_attrs, then_graph, ULNA_ATTR_SUBGRAPH, NULL),
                                 ULNA_ATTR(ulna_if_attrs, else_graph, ULNA_ATTR_SUBGRAPH, NULL),
                                 {0}},
    .attrs_size = sizeof(ulna_if_attrs),
    .check = check_if,
    .infer = infer_if,
};

static ulna_status check_while(const ulna_node *node, ulna_error *error) {
    const ulna_while_attrs *attrs = node->attrs;
    const ulna_graph *condition = subgraph(node, attrs->condition);
    const ulna_graph *body = subgraph(node, attrs->body);
    if (node->output_count > node->input_count)
        return ulna_fail(error, ULNA_ERROR_INVALID, "has more outputs than inputs");
    ULNA_TRY(check_call(node, 0, condition, 1, error));
    ULNA_TRY(check_condition(condition->outputs[0].tensor, error));
    ULNA_TRY(check_call(node, 0, body, node->output_count, error));
    for (size_t i = 0; i < node->output_count; i++) {
        ULNA_TRY(check_same_type(body->outputs[i].tensor, body->inputs[i].tensor, error));
        ULNA_TRY(pass_result(body->outputs[i].tensor, node->outputs[i], error));
    }
    return ULNA_OK;
}

static ulna_status infer_while(ulna_call *call) {
    const ulna_while_attrs *attrs = call->attrs;
    const ulna_port *results = subgraph(call->node, attrs->body)->outputs;
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i]->shape =
            ulna_shape_common(&call->inputs[i]->shape, &results[i].tensor->shape);
    return ULNA_OK;
}

static const ulna_op_def while_op = {
    .op = ULNA_OP_WHILE,
    .name = "while",
    .max_inputs = ULNA_VARIADIC,
    .max_outputs = ULNA_VARIADIC,
    .flags = ULNA_OP_CONTROLS,
    .attrs =
        (const ulna_attr_info[]){ULNA_ATTR(ulna_while_attrs, condition, ULNA_ATTR_SUBGRAPH, NULL),
                                 ULNA_ATTR(ulna_while_attrs, body, ULNA_ATTR_SUBGRAPH, NULL),
                                 {0}},
    .attrs_size = sizeof(ulna_while_attrs),
    .check = check_while,
    .infer = infer_while,
};

static ulna_status check_call_once(const ulna_node *node, ulna_error *error) {
    const ulna_call_once_attrs *attrs = node->attrs;
    return check_call(node, 0, subgraph(node, attrs->graph), 0, error);
}

static ulna_status infer_nothing(ulna_call *call) {
    (void)call;
    return ULNA_OK;
}

static const ulna_op_def call_once_op = {
    .op = ULNA_OP_CALL_ONCE,
    .name = "call_once",
    .flags = ULNA_OP_CONTROLS,
    .attrs =
        (const ulna_attr_info[]){ULNA_ATTR(ulna_call_once_attrs, graph, ULNA_ATTR_SUBGRAPH, NULL),
                                 {0}},
    .attrs_size = sizeof(ulna_call_once_attrs),
    .check = check_call_once,
    .infer = infer_nothing,
};

static const ulna_attr_info variable_attrs[] = {
    ULNA_ATTR(ulna_variable_attrs, variable, ULNA_ATTR_VARIABLE, NULL),
    {0},
};

static const ulna_tensor *variable_of(const ulna_node *node) {
    const ulna_variable_attrs *attrs = node->attrs;
    return node->graph->module->variables[attrs->variable];
}

static ulna_status check_read(const ulna_node *node, ulna_error *error) {
    return pass_result(variable_of(node), node->outputs[0], error);
}

static ulna_status infer_read(ulna_call *call) {
    call->outputs[0]->shape = variable_of(call->node)->shape;
    return ULNA_OK;
}

static const ulna_op_def read_variable_op = {
    .op = ULNA_OP_READ_VARIABLE,
    .name = "read_variable",
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_CONTROLS,
    .attrs = variable_attrs,
    .attrs_size = sizeof(ulna_variable_attrs),
    .check = check_read,
    .infer = infer_read,
};

static ulna_status check_assign(const ulna_node *node, ulna_error *error) {
    return check_same_type(node->inputs[0], variable_of(node), error);
}

static ulna_status infer_assign(ulna_call *call) {
    const ulna_tensor *variable = variable_of(call->node);
    const ulna_shape *shape = &call->inputs[0]->shape;
    if (!ulna_shape_compatible(shape, &variable->shape))
        return ulna_fail(call->error, ULNA_ERROR_INVALID,
                         "variable '%s' is %s, so it cannot hold %s", variable->name,
                         ulna_shape_text(&variable->shape).text, ulna_shape_text(shape).text);
    return ulna_quant_check_shape(&variable->quant, shape, call->error);
}

static const ulna_op_def assign_variable_op = {
    .op = ULNA_OP_ASSIGN_VARIABLE,
    .name = "assign_variable",
    .min_inputs = 1,
    .max_inputs = 1,
    .flags = ULNA_OP_CONTROLS,
    .attrs = variable_attrs,
    .attrs_size = sizeof(ulna_variable_attrs),
    .check = check_assign,
    .infer = infer_assign,
};

static ulna_status check_seed(const ulna_node *node, ulna_error *error) {
    return pass_result(&(ulna_tensor){.name = "seed", .type = ULNA_UINT64}, node->outputs[0],
                       error);
}

static ulna_status infer_seed(ulna_call *call) {
    call->outputs[0]->shape = (ulna_shape){0};
    return ULNA_OK;
}

static const ulna_op_def seed_op = {
    .op = ULNA_OP_SEED,
    .name = "seed",
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_CONTROLS,
    .check = check_seed,
    .infer = infer_seed,
};

static ulna_status check_assert(const ulna_node *node, ulna_error *error) {
    if (node->inputs[1]->type != ULNA_UINT8)
        return ulna_fail(error, ULNA_ERROR_INVALID, "the message is %s, not uint8",
                         ulna_type_name(node->inputs[1]->type));
    return check_condition(node->inputs[0], error);
}

static ulna_status run_assert(ulna_call *call) {
    const ulna_value *condition = call->inputs[0], *message = call->inputs[1];
    if (condition->size == 0 || !memchr(condition->data, false, condition->size))
        return ULNA_OK;
    int length = (int)ulna_min((int64_t)message->size, sizeof call->error->message);
    return ulna_fail(call->error, ULNA_ERROR_INVALID, "%.*s", length,
                     length ? (const char *)message->data : "");
}

static const ulna_op_def assert_op = {
    .op = ULNA_OP_ASSERT,
    .name = "assert",
    .min_inputs = 2,
    .max_inputs = 2,
    .check = check_assert,
    .infer = infer_nothing,
    .run = run_assert,
};

static ulna_status infer_custom(ulna_call *call) {
    const ulna_custom_op *custom = call->node->custom;
    ULNA_TRY(custom->infer(custom->user, call));
    for (size_t i = 0; i < call->output_count; i++) {
        ulna_type declared = call->node->outputs[i]->type, given = call->outputs[i]->type;
        if (declared != ULNA_TYPE_UNKNOWN && given != declared) {
            call->outputs[i]->type = declared;
            return ulna_fail(call->error, ULNA_ERROR_INVALID,
                             "its shape rule makes output %zu %s, but it is declared as %s", i,
                             ulna_type_name(given), ulna_type_name(declared));
        }
    }
    return ULNA_OK;
}

static ulna_status run_custom(ulna_call *call) {
    return call->node->custom->run(call->node->custom->user, call);
}

static const ulna_op_def custom_op = {
    .op = ULNA_OP_CUSTOM,
    .name = "custom",
    .max_inputs = ULNA_VARIADIC,
    .max_outputs = ULNA_VARIADIC,
    .infer = infer_custom,
    .run = run_custom,
};

const ulna_op_def *const ulna_control_ops[] = {
    &if_op,   &while_op,  &call_once_op, &read_variable_op, &assign_variable_op, &custom_op,
    &seed_op, &assert_op, NULL,
};
