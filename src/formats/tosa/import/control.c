/* Constants, variables and control flow. */
#include "formats/tosa/import/reader.h"

static ulna_tensor *lower_constant(ulna_tosa_node *n) {
    ulna_tosa_entry *entry = n->operands[0];
    n->b->status = ulna_tosa_add_constant(n->reader, n->b->graph, entry);
    return entry->tensor;
}

/* A variable is read or written by being an operand. */
static ulna_tensor *lower_identity(ulna_tosa_node *n) {
    return n->inputs[0];
}

/* Ulna's subgraphs may change shapes, and TOSA's may not. */
static void expect_ports(const ulna_tosa_node *n, const ulna_port *ports, size_t count,
                         ulna_tosa_entry *const *operands, size_t operand_count) {
    if (count != operand_count) {
        ulna_tosa_invalid(n, "a block has %zu inputs or outputs in place of %zu", count,
                          operand_count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (!ulna_shape_equal(&ports[i].tensor->shape, &operands[i]->shape))
            ulna_tosa_invalid(n, "a block's '%s' has another shape than '%s'", ports[i].name,
                              operands[i]->name);
}

static int32_t callee(const ulna_tosa_node *n, size_t slot, bool gives_outputs) {
    int32_t index = ulna_tosa_subgraph(n, slot);
    if (ulna_tosa_failed(n))
        return 0;
    const ulna_graph *graph = n->b->graph->module->graphs[index];
    size_t skipped = n->op == TOSA_COND_IF && n->input_count > 0;
    expect_ports(n, graph->inputs, graph->input_count, n->operands + skipped,
                 n->input_count - skipped);
    if (gives_outputs)
        expect_ports(n, graph->outputs, graph->output_count, n->operands + n->input_count,
                     n->output_count);
    return index;
}

static ulna_tensor *lower_if(ulna_tosa_node *n) {
    ulna_if_attrs attrs;
    attrs.then_graph = callee(n, 0, true);
    attrs.else_graph = callee(n, 1, true);
    return ulna_build_node(n->b, ULNA_OP_IF, &attrs, n->inputs, n->input_count, n->outputs,
                           n->output_count);
}

static ulna_tensor *lower_while(ulna_tosa_node *n) {
    if (n->input_count != n->output_count)
        return ulna_tosa_invalid(n, "it has %zu inputs, but %zu outputs", n->input_count,
                                 n->output_count);
    ulna_while_attrs attrs;
    attrs.condition = callee(n, 0, false);
    attrs.body = callee(n, 1, true);
    return ulna_build_node(n->b, ULNA_OP_WHILE, &attrs, n->inputs, n->input_count, n->outputs,
                           n->output_count);
}

const ulna_tosa_row ulna_tosa_control_rows[] = {
    {TOSA_CONST, lower_constant, 0, 0},
    {TOSA_CONST_SHAPE, lower_constant, 0, 0},
    {TOSA_IDENTITY, lower_identity, 0, ULNA_TOSA_CENTRED},
    {TOSA_COND_IF, lower_if, 0, 0},
    {TOSA_WHILE_LOOP, lower_while, 0, 0},
    {TOSA_VARIABLE, NULL, 0, 0}, /* the tensor's declaration is enough */
    {TOSA_VARIABLE_READ, lower_identity, 0, 0},
    {TOSA_VARIABLE_WRITE, lower_identity, 0, 0},
    {0},
};
