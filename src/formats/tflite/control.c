/* Operators that run subgraphs.
 *
 * Each call imports its subgraph anew. Arguments that are resources or unchanging constants are
 * bound inside it, where constant weights can be packed, and only the others are passed.
 */
#include "formats/tflite/reader.h"

/* Each branch of a case nests one subgraph deeper, and nesting is limited. */
enum {
    MAX_BRANCHES = 32
};

/* The arguments of a call, and those of them that are passed, in the order in which they are. */
typedef struct call {
    ulna_tflite_operator *self;
    const ulna_tflite_slot *arguments;
    size_t argument_count;
    size_t *passed;
    ulna_tensor **operands; /* with room for a condition before them and a selector after */
    size_t passed_count;
    ulna_shape *shapes; /* for each argument: what the subgraph may assume */
} call;

static ulna_status begin_call(ulna_tflite_operator *self, size_t first, call *c) {
    ulna_tflite_file *file = self->scope->file;
    size_t count = self->op.input_count - first;
    *c = (call){self, self->arguments + first, .argument_count = count};
    c->passed = ulna_tflite_allocate(file, count, sizeof *c->passed);
    c->operands = (ulna_tensor **)ulna_tflite_allocate(file, count + 2, sizeof(ulna_tensor *));
    c->shapes = ulna_tflite_allocate(file, count, sizeof *c->shapes);
    if (!c->passed || !c->operands || !c->shapes)
        return file->error->status;
    c->operands++;
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *tensor = c->arguments[i].tensor;
        if (!tensor && !c->arguments[i].state)
            return ulna_fail(file->error, ULNA_ERROR_INVALID, "input %zu is missing", first + i);
        /* Dimensions stay dynamic: a loop may change them, and so may the user. */
        c->shapes[i].rank = tensor ? tensor->shape.rank : 0;
        for (int axis = 0; axis < c->shapes[i].rank; axis++)
            c->shapes[i].dims[axis] = ULNA_UNKNOWN;
    }
    return ULNA_OK;
}

static void pass(call *c, size_t argument) {
    c->operands[c->passed_count] = c->arguments[argument].tensor;
    c->passed[c->passed_count++] = argument;
}

static bool is_computed(const ulna_tflite_slot *argument) {
    return argument->tensor && !argument->tensor->is_constant;
}

static ulna_status open_callee(const call *c, int64_t index, size_t result_count,
                               ulna_tflite_scope *callee) {
    const ulna_tflite_scope *caller = c->self->scope;
    ULNA_TRY(ulna_tflite_open_scope(caller->file, index, caller->graph, callee));
    if (callee->inputs.count != c->argument_count || callee->outputs.count != result_count)
        return ulna_fail(caller->file->error, ULNA_ERROR_INVALID,
                         "subgraph %zu has %zu inputs and %zu outputs, but needs %zu and %zu",
                         callee->index, callee->inputs.count, callee->outputs.count,
                         c->argument_count, result_count);
    return ULNA_OK;
}

/* Stored values pass from graph to graph unchanged, whatever quantization each side declares. */
static ulna_status relabel_in(const ulna_tflite_scope *scope, ulna_tensor **tensor, ulna_type type,
                              const ulna_quant *quant) {
    if (!*tensor || (*tensor)->type != type)
        return ulna_fail(scope->file->error, ULNA_ERROR_INVALID,
                         "subgraph %zu and its caller disagree on whether a value is %s",
                         scope->index, ulna_type_name(type));
    ulna_builder b = {scope->graph, scope->file->error, .name = (*tensor)->name};
    *tensor = ulna_lowering_relabel(&(ulna_source_op){.b = &b}, *tensor, type, quant);
    return b.status;
}

static ulna_status bind(ulna_tflite_scope *callee, size_t position, ulna_tflite_slot argument) {
    size_t index;
    ulna_tensor_desc desc;
    ULNA_TRY(ulna_tflite_index(callee, callee->inputs, position, &index));
    ULNA_TRY(ulna_tflite_describe(callee, index, &desc));
    if (argument.tensor) {
        argument.state = NULL;
        ULNA_TRY(relabel_in(callee, &argument.tensor, desc.type, &desc.quant));
    }
    callee->slots[index] = argument;
    return ULNA_OK;
}

/* Gives the callee a graph of its own, and lowers its operators into that. */
static ulna_status import_callee(const call *c, ulna_tflite_scope *callee, int32_t *graph_index) {
    ulna_tflite_file *file = callee->file;
    ulna_tensor **inner =
        (ulna_tensor **)ulna_tflite_allocate(file, c->argument_count, sizeof(ulna_tensor *));
    if (!inner)
        return file->error->status;
    ULNA_TRY(ulna_graph_add_subgraph(file->main, &callee->graph, graph_index, file->error));
    for (size_t i = 0; i < c->passed_count; i++) {
        ulna_tensor_desc desc = ulna_tensor_describe(c->operands[i]);
        desc.shape = c->shapes[c->passed[i]];
        ULNA_TRY(ulna_graph_add_input(callee->graph, &desc, &inner[c->passed[i]], file->error));
    }
    for (size_t i = 0; i < c->argument_count; i++) {
        const ulna_tensor *outer = c->arguments[i].tensor;
        if (outer && !inner[i]) {
            ulna_tensor_desc desc = ulna_tensor_describe(outer);
            ULNA_TRY(ulna_graph_add_stored_constant(callee->graph, &desc, outer->storage, &inner[i],
                                                    file->error));
        }
        ULNA_TRY(bind(callee, i, (ulna_tflite_slot){inner[i], c->arguments[i].state}));
    }
    return ulna_tflite_run_scope(callee);
}

static ulna_status add_result(ulna_tflite_scope *callee, size_t position, ulna_type type,
                              const ulna_quant *quant) {
    ulna_tflite_slot result;
    ULNA_TRY(ulna_tflite_result(callee, position, &result));
    ULNA_TRY(relabel_in(callee, &result.tensor, type, quant));
    return ulna_graph_add_output(callee->graph, result.tensor, NULL, callee->file->error);
}

/* Branches */

static ulna_status import_branch(const call *c, int64_t index, int32_t *graph_index) {
    const ulna_source_op *op = &c->self->op;
    ulna_tflite_scope branch;
    ULNA_TRY(open_callee(c, index, op->output_count, &branch));
    ULNA_TRY(import_callee(c, &branch, graph_index));
    for (size_t i = 0; i < op->output_count; i++) {
        if (!op->output_descs[i].type)
            return ulna_fail(op->b->error, ULNA_ERROR_UNSUPPORTED,
                             "a branch cannot give a resource");
        ULNA_TRY(add_result(&branch, i, op->output_descs[i].type, &op->output_descs[i].quant));
    }
    return ULNA_OK;
}

static ulna_status begin_branches(ulna_tflite_operator *self, call *c) {
    ULNA_TRY(begin_call(self, 1, c));
    for (size_t i = 0; i < c->argument_count; i++)
        if (is_computed(&c->arguments[i]))
            pass(c, i);
    return self->op.b->status;
}

/* Makes the operator's outputs with an IF on the first `operand_count` operands. */
static ulna_status end_branches(const call *c, ulna_tensor *condition, ulna_if_attrs attrs,
                                size_t operand_count) {
    ulna_source_op *op = &c->self->op;
    for (size_t i = 0; i < op->output_count; i++)
        ulna_lowering_output(op, i);
    c->operands[-1] = condition;
    ulna_build_node(op->b, ULNA_OP_IF, &attrs, c->operands - 1, operand_count + 1, op->outputs,
                    op->output_count);
    return op->b->status;
}

static ulna_status import_if(ulna_tflite_operator *self) {
    ulna_source_op *op = &self->op;
    call c;
    ulna_if_attrs attrs;
    ULNA_TRY(begin_branches(self, &c));
    ULNA_TRY(import_branch(&c, ulna_option_int(op, "then_subgraph_index", 0), &attrs.then_graph));
    ULNA_TRY(import_branch(&c, ulna_option_int(op, "else_subgraph_index", 0), &attrs.else_graph));
    return end_branches(&c, op->inputs[0], attrs, c.passed_count);
}

static void lower_if(ulna_source_op *op) {
    op->b->status = import_if((ulna_tflite_operator *)op);
}

/* A case is a chain of IFs. The selector goes down the chain as a last operand, which each branch
 * must therefore take too. */

static ulna_tensor *selects(ulna_builder *b, ulna_tensor *selector, size_t branch) {
    return equal(b, selector, ulna_build_scalar(b, selector->type, (double)branch));
}

static ulna_status import_case_branch(const call *c, int64_t index, int32_t *graph_index) {
    const ulna_tflite_file *file = c->self->scope->file;
    ulna_tensor_desc desc = ulna_tensor_describe(c->self->op.inputs[0]);
    ulna_tensor *unused;
    ULNA_TRY(import_branch(c, index, graph_index));
    return ulna_graph_add_input(file->main->module->graphs[*graph_index], &desc, &unused,
                                file->error);
}

/* Adds one link of the chain: a graph that chooses between `branch` and those after it. */
static ulna_status add_link(const call *c, size_t branch, ulna_if_attrs attrs, int32_t *link) {
    ulna_tflite_file *file = c->self->scope->file;
    const ulna_graph *callee = file->main->module->graphs[attrs.then_graph];
    size_t count = callee->input_count;
    ulna_builder b = {.error = file->error, .name = c->self->op.b->name};
    ulna_tensor **operands = (ulna_tensor **)ulna_tflite_allocate(
        file, 1 + count + callee->output_count, sizeof(ulna_tensor *));
    if (!operands)
        return file->error->status;
    ULNA_TRY(ulna_graph_add_subgraph(file->main, &b.graph, link, file->error));
    for (size_t i = 0; i < count; i++) {
        ulna_tensor_desc desc = ulna_tensor_describe(ulna_graph_input(callee, i));
        ULNA_TRY(ulna_graph_add_input(b.graph, &desc, &operands[1 + i], file->error));
    }
    ulna_tensor **results = operands + 1 + count;
    operands[0] = selects(&b, operands[count], branch);
    ulna_build_node(&b, ULNA_OP_IF, &attrs, operands, 1 + count, results, callee->output_count);
    for (size_t i = 0; i < callee->output_count && b.status == ULNA_OK; i++)
        b.status = ulna_graph_add_output(b.graph, results[i], NULL, file->error);
    return b.status;
}

/* A selector that is out of range picks the last branch. */
static ulna_status import_case(ulna_tflite_operator *self) {
    ulna_source_op *op = &self->op;
    int64_t branches[MAX_BRANCHES];
    size_t count = ulna_option_list(op, "branch_subgraph_indices", branches, MAX_BRANCHES);
    call c;
    ULNA_TRY(begin_branches(self, &c));
    if (count == 0)
        return ulna_fail(op->b->error, ULNA_ERROR_INVALID, "it has no branches");
    ulna_if_attrs attrs;
    ULNA_TRY(import_case_branch(&c, branches[count - 1], &attrs.else_graph));
    for (size_t branch = count - 1; branch > 1; branch--) {
        ULNA_TRY(import_case_branch(&c, branches[branch - 1], &attrs.then_graph));
        ULNA_TRY(add_link(&c, branch - 1, attrs, &attrs.else_graph));
    }
    ULNA_TRY(import_case_branch(&c, branches[0], &attrs.then_graph));
    c.operands[c.passed_count] = op->inputs[0];
    return end_branches(&c, selects(op->b, op->inputs[0], 0), attrs, c.passed_count + 1);
}

static void lower_case(ulna_source_op *op) {
    op->b->status = import_case((ulna_tflite_operator *)op);
}

/* Loops */

static bool is_unchanged(const ulna_tflite_scope *body, size_t position) {
    return ulna_fb_signed_at(body->inputs, position) == ulna_fb_signed_at(body->outputs, position);
}

/* Passes first the arguments that the body changes, and gives their number. */
static ulna_status pass_loop_arguments(call *c, const ulna_tflite_scope *body, size_t *changed) {
    for (size_t i = 0; i < c->argument_count; i++) {
        if (!c->arguments[i].tensor || is_unchanged(body, i))
            continue;
        size_t result;
        ULNA_TRY(ulna_tflite_index(body, body->outputs, i, &result));
        int next_rank = ulna_tflite_claimed_shape(body, result).rank;
        if (next_rank != c->shapes[i].rank && next_rank != ULNA_UNKNOWN)
            c->shapes[i].rank = ULNA_UNKNOWN;
        pass(c, i);
    }
    *changed = c->passed_count;
    for (size_t i = 0; i < c->argument_count; i++)
        if (is_computed(&c->arguments[i]) && is_unchanged(body, i))
            pass(c, i);
    return ULNA_OK;
}

/* Makes the outputs that the loop passes through unchanged. */
static ulna_status keep_unchanged(const call *c, ulna_tflite_scope *body) {
    ulna_source_op *op = &c->self->op;
    for (size_t i = 0; i < c->argument_count; i++) {
        if (c->arguments[i].tensor) {
            if (is_unchanged(body, i))
                op->outputs[i] =
                    ulna_lowering_relabel(op, c->arguments[i].tensor, op->output_descs[i].type,
                                          &op->output_descs[i].quant);
            continue;
        }
        ulna_tflite_slot result;
        ULNA_TRY(ulna_tflite_result(body, i, &result));
        if (result.state != c->arguments[i].state)
            return ulna_fail(op->b->error, ULNA_ERROR_UNSUPPORTED,
                             "the loop swaps one resource for another");
        c->self->result_states[i] = result.state;
    }
    return op->b->status;
}

static ulna_status import_while(ulna_tflite_operator *self) {
    ulna_source_op *op = &self->op;
    call c;
    ulna_tflite_scope condition;
    ulna_tflite_scope body;
    ulna_while_attrs attrs;
    size_t changed;
    if (op->output_count != op->input_count)
        return ulna_fail(op->b->error, ULNA_ERROR_INVALID, "it needs an output for each input");
    ULNA_TRY(begin_call(self, 0, &c));
    ULNA_TRY(open_callee(&c, ulna_option_int(op, "cond_subgraph_index", 0), 1, &condition));
    ULNA_TRY(
        open_callee(&c, ulna_option_int(op, "body_subgraph_index", 0), op->output_count, &body));
    ULNA_TRY(pass_loop_arguments(&c, &body, &changed));

    ULNA_TRY(import_callee(&c, &condition, &attrs.condition));
    ULNA_TRY(add_result(&condition, 0, ULNA_BOOL, &(ulna_quant){0}));
    ULNA_TRY(import_callee(&c, &body, &attrs.body));
    for (size_t i = 0; i < changed; i++)
        ULNA_TRY(add_result(&body, c.passed[i], c.operands[i]->type, &c.operands[i]->quant));
    ULNA_TRY(keep_unchanged(&c, &body));

    ulna_tensor **results =
        (ulna_tensor **)ulna_tflite_allocate(body.file, changed, sizeof(ulna_tensor *));
    if (!results)
        return op->b->error->status;
    ulna_build_node(op->b, ULNA_OP_WHILE, &attrs, c.operands, c.passed_count, results, changed);
    for (size_t i = 0; i < changed; i++)
        ulna_lowering_set_moved_output(op, c.passed[i], results[i]);
    return op->b->status;
}

static void lower_while(ulna_source_op *op) {
    op->b->status = import_while((ulna_tflite_operator *)op);
}

/* Calls without a condition */

static ulna_status import_inline(ulna_tflite_operator *self, int64_t index) {
    ulna_source_op *op = &self->op;
    call c;
    ulna_tflite_scope callee;
    ULNA_TRY(begin_call(self, 0, &c));
    ULNA_TRY(open_callee(&c, index, op->output_count, &callee));
    for (size_t i = 0; i < c.argument_count; i++)
        ULNA_TRY(bind(&callee, i, c.arguments[i]));
    ULNA_TRY(ulna_tflite_run_scope(&callee));
    for (size_t i = 0; i < op->output_count && op->b->status == ULNA_OK; i++) {
        ulna_tflite_slot result;
        ULNA_TRY(ulna_tflite_result(&callee, i, &result));
        if (result.tensor)
            ulna_lowering_set_moved_output(op, i, result.tensor);
        else
            self->result_states[i] = result.state;
    }
    return op->b->status;
}

static void lower_composite(ulna_source_op *op) {
    /* The decomposition has all of these built in. */
    ULNA_DISMISS_OPTIONS(op, "name", "composite_attributes", "composite_attributes_format",
                         "version");
    op->b->status = import_inline((ulna_tflite_operator *)op,
                                  ulna_option_int(op, "decomposition_subgraph_index", 0));
}

static void lower_call_once(ulna_source_op *op) {
    ulna_tflite_file *file = ((ulna_tflite_operator *)op)->scope->file;
    ulna_graph *graph;
    op->b->status =
        ulna_tflite_entry_point(file, ulna_option_int(op, "init_subgraph_index", 0), &graph);
    if (op->b->status == ULNA_OK)
        ulna_build_node(op->b, ULNA_OP_CALL_ONCE, &(ulna_call_once_attrs){(int32_t)graph->index},
                        NULL, 0, NULL, 0);
}

/* Subgraphs that are recognized rather than run */

const char *ulna_tflite_name_function(const ulna_source_op *op, int64_t subgraph) {
    const ulna_tflite_file *file = ((const ulna_tflite_operator *)op)->scope->file;
    if ((uint64_t)subgraph >= file->subgraphs.count)
        return NULL;
    ulna_fb_table table = ulna_fb_child_at(file->subgraphs, (size_t)subgraph);
    ulna_fb_vector parameters = ulna_fb_scalars(table, SUBGRAPH_INPUTS, 4);
    ulna_fb_vector results = ulna_fb_scalars(table, SUBGRAPH_OUTPUTS, 4);
    ulna_fb_vector operators = ulna_fb_children(table, SUBGRAPH_OPERATORS);
    if (parameters.count != 2 || results.count != 1 || operators.count > 1)
        return NULL;
    int64_t first = ulna_fb_signed_at(parameters, 0);
    int64_t second = ulna_fb_signed_at(parameters, 1);
    int64_t result = ulna_fb_signed_at(results, 0);
    if (operators.count == 0)
        return result == second ? "" : NULL;

    ulna_tflite_operator inner = {.table = ulna_fb_child_at(operators, 0)};
    const ulna_tflite_opcode *opcode = ulna_tflite_opcode_of(file, inner.table);
    ulna_fb_vector inputs = ulna_fb_scalars(inner.table, OPERATOR_INPUTS, 4);
    ulna_fb_vector outputs = ulna_fb_scalars(inner.table, OPERATOR_OUTPUTS, 4);
    ulna_source_option activation = ulna_tflite_read_option(&inner.op, "fused_activation_function");
    if (!opcode || inputs.count != 2 || outputs.count != 1 ||
        ulna_fb_signed_at(outputs, 0) != result ||
        (activation.data && *(const int8_t *)activation.data))
        return NULL;
    int64_t left = ulna_fb_signed_at(inputs, 0);
    int64_t right = ulna_fb_signed_at(inputs, 1);
    return (left == first && right == second) || (left == second && right == first) ? opcode->name
                                                                                    : NULL;
}

/* clang-format off */
const ulna_lowering ulna_tflite_control_lowerings[] = {
    ULNA_LOWERING(CALL_ONCE, 0, 0, lower_call_once, 0),
    ULNA_LOWERING(IF, 1, 0, lower_if, 0),
    ULNA_LOWERING(STABLEHLO_CASE, 1, 0, lower_case, 0),
    ULNA_LOWERING(STABLEHLO_COMPOSITE, 0, 0, lower_composite, 0),
    ULNA_LOWERING(STABLEHLO_WHILE, 0, 0, lower_while, 0),
    ULNA_LOWERING(WHILE, 0, 0, lower_while, 0),
    {0},
};
/* clang-format on */
