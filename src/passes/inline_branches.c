/* An IF whose condition is constant becomes the branch that it takes. */
#include "passes/rules.h"

/* The caller's tensor for each of the branch's. */
typedef struct inliner {
    ulna_rewriter *r;
    ulna_tensor **copies;
} inliner;

static ulna_tensor *copy_of(const inliner *in, const ulna_tensor *tensor) {
    ulna_builder *b = &in->r->b;
    if (!tensor || b->status != ULNA_OK)
        return NULL;
    ulna_tensor **copy = &in->copies[tensor->id];
    if (*copy)
        return *copy;
    ulna_tensor_desc desc = ulna_tensor_describe(tensor);
    desc.borrow_data = !tensor->storage;
    b->status =
        tensor->is_constant
            ? ulna_graph_add_stored_constant(b->graph, &desc, tensor->storage, copy, b->error)
            : ulna_graph_add_tensor(b->graph, &desc, copy, b->error);
    return *copy;
}

static ulna_tensor **copies_of(const inliner *in, ulna_tensor *const *tensors, size_t count) {
    ulna_tensor **copies = ulna_scratch(in->r, count, sizeof(ulna_tensor *));
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = copy_of(in, tensors[i]);
    return copies;
}

static void copy_node(const inliner *in, const ulna_node *node) {
    ulna_builder *b = &in->r->b;
    ulna_node_desc desc = {
        .op = node->op,
        .name = node->name,
        .attrs = node->attrs,
        .attrs_size = node->attrs_size,
        .inputs = copies_of(in, node->inputs, node->input_count),
        .input_count = node->input_count,
        .outputs = copies_of(in, node->outputs, node->output_count),
        .output_count = node->output_count,
        .custom_name = node->custom ? node->custom->name : NULL,
    };
    if (b->status == ULNA_OK)
        b->status = ulna_graph_insert_node(b->graph, &desc, b->before, NULL, b->error);
}

/* Several nodes may share a branch, which may itself hold such nodes, so copies are rationed. */
static bool afford(ulna_rewriter *r, const ulna_graph *branch) {
    int64_t cost = (int64_t)branch->tensor_count;
    const ulna_module *module = branch->module;
    if (cost > r->allowance->tensors ||
        module->node_count + branch->next_node_id > module->runtime->limits.nodes)
        return false;
    r->allowance->tensors -= cost;
    return true;
}

bool ulna_inline_branch(ulna_rewriter *r, ulna_node *node) {
    double condition = 0;
    if (node->op != ULNA_OP_IF || !ulna_tensor_scalar(node->inputs[0], &condition))
        return false;
    const ulna_if_attrs *attrs = node->attrs;
    const ulna_graph *branch =
        node->graph->module->graphs[condition != 0 ? attrs->then_graph : attrs->else_graph];
    if (!afford(r, branch))
        return false;
    inliner in = {r, ulna_scratch(r, branch->tensor_count, sizeof(ulna_tensor *))};
    if (!in.copies)
        return true;
    for (size_t i = 0; i < branch->input_count; i++)
        in.copies[branch->inputs[i].tensor->id] = node->inputs[1 + i];
    for (const ulna_node *inner = branch->first_node; inner; inner = inner->next)
        copy_node(&in, inner);
    for (size_t i = 0; i < node->output_count; i++) {
        ulna_tensor *result = copy_of(&in, branch->outputs[i].tensor);
        if (result)
            ulna_tensor_replace_uses(node->outputs[i], result);
    }
    ulna_discard(r, node);
    return true;
}
