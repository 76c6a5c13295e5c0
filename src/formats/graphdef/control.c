/* TensorFlow 2's loops and branches, which run functions. */
#include "formats/graphdef/operators.h"

enum {
    FUNCTION_NAME = 1 /* in a NameAttrList */
};

/* Imports the function that an attribute names, for the node's inputs from `first` on. Their
 * dimensions stay dynamic: a loop may change them, and so may the user. */
static ulna_graph *import_callee(const ulna_source_op *op, const char *attribute, size_t first,
                                 int32_t *index) {
    ulna_builder *b = op->b;
    ulna_graph *graph = NULL;
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_subgraph(b->graph, &graph, index, b->error);
    for (size_t i = first; i < op->input_count && b->status == ULNA_OK; i++) {
        const ulna_tensor *x = op->inputs[i];
        ulna_tensor_desc desc = {sizeof desc, x->name, x->type, .shape = x->shape};
        for (int axis = 0; axis < desc.shape.rank; axis++)
            desc.shape.dims[axis] = ULNA_UNKNOWN;
        b->status = ulna_graph_add_input(graph, &desc, &(ulna_tensor *){NULL}, b->error);
    }
    const ulna_pb_bytes function = ulna_graphdef_read_attribute(op, attribute).bytes;
    if (b->status == ULNA_OK)
        b->status = ulna_graphdef_import_function(
            ((const ulna_graphdef_op *)op)->file,
            ulna_graphdef_field(function, FUNCTION_NAME).bytes, graph, b->error);
    return b->status == ULNA_OK ? graph : NULL;
}

/* The outputs have the types of the callee's results, which need not be the same. */
static void build_call(ulna_source_op *op, ulna_op code, const void *attrs) {
    ulna_builder *b = op->b;
    ulna_build_node(b, code, attrs, op->inputs, op->input_count, op->outputs, op->output_count);
    for (size_t i = 0; i < op->output_count && b->status == ULNA_OK; i++)
        b->status = ulna_tensor_rename(op->outputs[i], op->output_descs[i].name, b->error);
}

void ulna_graphdef_lower_if(ulna_source_op *op) {
    ulna_if_attrs attrs = {0};
    op->inputs[0] = cast(op->b, op->inputs[0], ULNA_BOOL);
    import_callee(op, "then_branch", 1, &attrs.then_graph);
    import_callee(op, "else_branch", 1, &attrs.else_graph);
    build_call(op, ULNA_OP_IF, &attrs);
}

/* Freezing passes weights to a loop as values that never change. As constants of the body they can
 * be packed. */
static void bind_constants(const ulna_source_op *op, ulna_graph *body) {
    ulna_builder *b = op->b;
    for (size_t i = 0; i < body->input_count && i < body->output_count; i++) {
        ulna_tensor *input = body->inputs[i].tensor, *constant;
        if (!op->inputs[i]->is_constant || body->outputs[i].tensor != input)
            continue;
        if (b->status == ULNA_OK)
            b->status = ulna_graph_share_constant(body, op->inputs[i], &constant, b->error);
        while (b->status == ULNA_OK && input->first_use)
            ulna_node_set_input(input->first_use->node, input->first_use->slot, constant);
    }
    if (b->status == ULNA_OK)
        b->status = ulna_graph_infer(body, b->error);
}

void ulna_graphdef_lower_while(ulna_source_op *op) {
    ulna_while_attrs attrs = {0};
    import_callee(op, "cond", 0, &attrs.condition);
    ulna_graph *body = import_callee(op, "body", 0, &attrs.body);
    if (body)
        bind_constants(op, body);
    build_call(op, ULNA_OP_WHILE, &attrs);
}
