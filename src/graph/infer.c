/* Validation and shape inference while a graph is built or edited, and evaluating constants. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"

enum {
    /* Tensors up to this many elements are computed during inference, since shapes may depend on
     * them. */
    SMALL_TENSOR = 64,
    FEW_OPERANDS = 16,
    RANKS_TRIED_APART = 2,
};

/* A node's operands as values. */
typedef struct static_call {
    ulna_call call;
    ulna_error error;
    ulna_value *values; /* inputs, then outputs */
    ulna_arena arena;
    ulna_value few_values[FEW_OPERANDS];
    ulna_value *few_pointers[FEW_OPERANDS];
} static_call;

static ulna_status open_call(static_call *s, const ulna_node *node) {
    size_t inputs = node->input_count, count = inputs + node->output_count;
    bool few = count <= FEW_OPERANDS;
    s->arena = (ulna_arena){0};
    s->error.status = ULNA_OK;
    s->error.message[0] = '\0';
    s->values = few ? s->few_values : ULNA_NEW(&s->arena, ulna_value, count);
    ulna_value **pointers = few ? s->few_pointers : ULNA_NEW(&s->arena, ulna_value *, count);
    if (!s->values || !pointers)
        return ulna_out_of_memory(&s->error);
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *tensor = i < inputs ? node->inputs[i] : node->outputs[i - inputs];
        pointers[i] = tensor ? &s->values[i] : NULL;
        if (tensor)
            s->values[i] = ulna_tensor_value(tensor);
        if (i >= inputs)
            s->values[i].shape = (ulna_shape){.rank = ULNA_UNKNOWN};
    }
    s->call = (ulna_call){
        .node = node,
        .attrs = node->attrs,
        .inputs = (const ulna_value *const *)pointers,
        .input_count = inputs,
        .outputs = pointers + inputs,
        .output_count = node->output_count,
        .error = &s->error,
    };
    return ULNA_OK;
}

static ulna_status close_call(static_call *s, ulna_status status, ulna_error *error) {
    ulna_arena_release(&s->arena);
    if (status != ULNA_OK)
        ulna_error_set(error, status, "%s", s->error.message);
    return status;
}

/* Runs the kernel on outputs that have their shapes and memory. */
static ulna_status evaluate(static_call *s) {
    bool has_elements = false;
    for (size_t i = 0; i < s->call.output_count; i++) {
        ulna_value *output = s->call.outputs[i];
        output->size = ulna_type_bytes(output->type, ulna_shape_count(&output->shape));
        has_elements |= output->size > 0;
    }
    if (!has_elements)
        return ULNA_OK;
    ulna_runtime *runtime = s->call.node->graph->module->runtime;
    s->call.scratch = ulna_runtime_allocate(runtime, s->call.scratch_size);
    if (!s->call.scratch)
        return ulna_out_of_memory(&s->error);
    ulna_status status = ulna_node_def(s->call.node)->run(&s->call);
    ulna_runtime_free(runtime, s->call.scratch, s->call.scratch_size);
    return status;
}

static ulna_status check_subgraph(const ulna_node *node, int32_t index, ulna_error *error) {
    ulna_graph *graph = node->graph;
    const ulna_module *module = graph->module;
    if (index <= 0 || (size_t)index >= module->graph_count || (size_t)index == graph->index)
        return ulna_fail(error, ULNA_ERROR_INVALID, "cannot call subgraph %d", index);
    ulna_graph *callee = module->graphs[index];
    if (callee->depth >= module->runtime->limits.nesting)
        return ulna_fail(error, ULNA_ERROR_LIMIT, "subgraphs are nested more than %" PRIu64 " deep",
                         module->runtime->limits.nesting);
    /* A sealed graph keeps its depth, so a call that would close a circle is not to a lower one. */
    if (graph->is_sealed && callee->depth >= graph->depth)
        return ulna_fail(error, ULNA_ERROR_INVALID, "subgraph %d would call itself", index);
    callee->is_sealed = true;
    graph->depth = callee->depth >= graph->depth ? callee->depth + 1 : graph->depth;
    return ULNA_OK;
}

static ulna_status check_attr(const ulna_node *node, const ulna_attr_info *attr, int32_t value,
                              ulna_error *error) {
    if (attr->kind == ULNA_ATTR_SUBGRAPH)
        return check_subgraph(node, value, error);
    size_t choices = node->graph->module->variable_count;
    if (attr->kind == ULNA_ATTR_ENUM)
        for (choices = 0; attr->choices[choices];)
            choices++;
    bool is_choice = attr->kind == ULNA_ATTR_ENUM || attr->kind == ULNA_ATTR_VARIABLE;
    if (is_choice && (value < 0 || (size_t)value >= choices))
        return ulna_fail(error, ULNA_ERROR_INVALID, "%s cannot be %d", attr->name, value);
    return ULNA_OK;
}

static ulna_status check_attrs(const ulna_node *node, ulna_error *error) {
    for (const ulna_attr_info *attr = ulna_node_def(node)->attrs; attr && attr->name; attr++) {
        for (size_t i = 0; i < attr->count; i++) {
            int32_t value;
            memcpy(&value, (const char *)node->attrs + attr->offset + 4 * i, sizeof value);
            ULNA_TRY(check_attr(node, attr, value, error));
        }
    }
    return ULNA_OK;
}

static ulna_status default_types(const ulna_node *node, ulna_error *error) {
    const ulna_tensor *first = node->input_count > 0 ? node->inputs[0] : NULL;
    for (size_t i = 0; i < node->output_count; i++) {
        ulna_tensor *output = node->outputs[i];
        if (output->type != ULNA_TYPE_UNKNOWN)
            continue;
        if (!first || (first->quant.count > 1 && !node->custom))
            return ulna_fail(error, ULNA_ERROR_INVALID,
                             "output %zu must be declared with its type and quantisation", i);
        output->type = first->type;
        if (first->quant.count == 1)
            output->quant = first->quant;
    }
    return ULNA_OK;
}

/* Built-in rules need every rank. Custom ones need every dimension, and their shape operands. */
static bool can_infer(const ulna_node *node) {
    if (ulna_node_def(node)->flags & ULNA_OP_CONTROLS)
        return true;
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (!input)
            continue;
        if (input->shape.rank == ULNA_UNKNOWN)
            return false;
        if (node->custom && (!ulna_shape_is_known(&input->shape) ||
                             (ulna_node_needs_data_for_shape(node, i) && !input->data)))
            return false;
    }
    return true;
}

static bool is_small(const ulna_shape *shape) {
    return ulna_shape_is_known(shape) && ulna_shape_count(shape) <= SMALL_TENSOR;
}

/* Are the inputs at hand, and the outputs' shapes known? */
static bool is_computable(const ulna_node *node, bool from_constants) {
    if (node->custom || ulna_node_has_effects(node))
        return false;
    bool reads_shapes = ulna_node_def(node)->flags & ULNA_OP_READS_SHAPES;
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (input && reads_shapes && !ulna_shape_is_known(&input->shape))
            return false;
        if (input && !reads_shapes &&
            !(input->data && (from_constants ? input->is_constant : is_small(&input->shape))))
            return false;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        const ulna_shape *shape = &node->outputs[i]->shape;
        if (from_constants ? !ulna_shape_is_known(shape) : !is_small(shape))
            return false;
    }
    return true;
}

/* An error in the data is left for the run, which may never reach this node. */
static ulna_status evaluate_small(static_call *s) {
    const ulna_node *node = s->call.node;
    for (size_t i = 0; i < node->output_count; i++) {
        ulna_value *output = s->call.outputs[i];
        size_t size = ulna_type_bytes(output->type, ulna_shape_count(&output->shape));
        output->data = ulna_arena_allocate(&node->graph->module->arena, size, 1);
        if (!output->data)
            return ulna_out_of_memory(&s->error);
    }
    ulna_status status = evaluate(s);
    for (size_t i = 0; status == ULNA_OK && i < node->output_count; i++)
        node->outputs[i]->data = s->call.outputs[i]->data;
    return status == ULNA_ERROR_MEMORY ? status : ULNA_OK;
}

/* Open ranks */

static bool has_open_rank(const ulna_tensor *input) {
    return input && input->shape.rank == ULNA_UNKNOWN;
}

static size_t count_open_ranks(const ulna_node *node) {
    size_t count = 0;
    for (size_t i = 0; i < node->input_count; i++)
        count += has_open_rank(node->inputs[i]);
    return count;
}

/* Tries the shape rule with one rank for the first open input, and another for the rest. */
static bool suits_ranks(static_call *s, int first_rank, int later_rank) {
    const ulna_node *node = s->call.node;
    int rank = first_rank;
    for (size_t i = 0; i < node->input_count; i++) {
        if (has_open_rank(node->inputs[i])) {
            s->values[i].shape = ulna_open_shape(rank);
            rank = later_rank;
        }
    }
    s->call.scratch_size = 0;
    bool suits = ulna_node_def(node)->infer(&s->call) == ULNA_OK;
    for (size_t i = 0; i < node->output_count; i++)
        s->call.outputs[i]->shape = (ulna_shape){.rank = ULNA_UNKNOWN};
    return suits;
}

static bool suits_some_ranks(static_call *s) {
    int most_later = count_open_ranks(s->call.node) > 1 ? ULNA_MAX_RANK : 0;
    for (int first = 0; first <= ULNA_MAX_RANK; first++)
        for (int later = 0; later <= most_later; later++)
            if (suits_ranks(s, first, later))
                return true;
    return false;
}

bool ulna_node_is_checked(const ulna_node *node) {
    if (node->custom || count_open_ranks(node) <= RANKS_TRIED_APART || can_infer(node))
        return true;
    static_call s;
    bool suits = open_call(&s, node) == ULNA_OK && suits_some_ranks(&s);
    close_call(&s, ULNA_OK, NULL);
    return suits;
}

/* Passes and back ends read a node's constants long before a run settles the ranks. */
static ulna_status check_with_open_ranks(static_call *s) {
    const ulna_node *node = s->call.node;
    if (node->custom || count_open_ranks(node) > RANKS_TRIED_APART || suits_some_ranks(s))
        return ULNA_OK;
    return ulna_fail(&s->error, ULNA_ERROR_INVALID,
                     "its operands do not fit together, whatever ranks the open ones have");
}

static ulna_status infer_shapes(static_call *s) {
    const ulna_node *node = s->call.node;
    ULNA_TRY(can_infer(node) ? ulna_node_def(node)->infer(&s->call) : check_with_open_ranks(s));
    for (size_t i = 0; i < node->output_count; i++) {
        const ulna_value *value = s->call.outputs[i];
        ULNA_TRY(ulna_shape_check(&value->shape, &s->error));
        ULNA_TRY(ulna_quant_check_shape(&value->quant, &value->shape, &s->error));
        if (node->outputs[i]->type == ULNA_TYPE_UNKNOWN && ulna_type_bits(value->type) > 0)
            node->outputs[i]->type = value->type;
        node->outputs[i]->shape = value->shape;
        node->outputs[i]->data = NULL;
    }
    /* A custom rule has its say on types before the default applies. */
    if (node->custom)
        return default_types(node, &s->error);
    return is_computable(node, false) ? evaluate_small(s) : ULNA_OK;
}

ulna_status ulna_node_infer(ulna_node *node, ulna_error *error) {
    const ulna_op_def *def = ulna_node_def(node);
    ULNA_TRY(check_attrs(node, error));
    if (def->check)
        ULNA_TRY(def->check(node, error));
    if (!node->custom)
        ULNA_TRY(default_types(node, error));
    static_call s;
    ulna_status status = open_call(&s, node);
    return close_call(&s, status == ULNA_OK ? infer_shapes(&s) : status, error);
}

static ulna_status infer_in_order(ulna_graph *graph, bool *has_run, ulna_error *error) {
    ULNA_FOR_EACH_NODE (node, graph) {
        ulna_status status = ULNA_OK;
        for (size_t i = 0; i < node->input_count; i++) {
            const ulna_tensor *input = node->inputs[i];
            if (input &&
                (input->producer ? !has_run[input->producer->id] : !ulna_tensor_is_defined(input)))
                status = ulna_fail(error, ULNA_ERROR_INVALID,
                                   "reads '%s' before anything computes it", input->name);
        }
        if (status == ULNA_OK)
            status = ulna_node_infer(node, error);
        if (status != ULNA_OK) {
            ulna_error_name_node(error, node);
            return status;
        }
        has_run[node->id] = true;
    }
    for (size_t i = 0; i < graph->output_count; i++)
        if (!ulna_tensor_is_defined(graph->outputs[i].tensor))
            return ulna_fail(error, ULNA_ERROR_INVALID, "nothing computes output '%s'",
                             graph->outputs[i].name);
    return ULNA_OK;
}

ulna_status ulna_graph_infer(ulna_graph *graph, ulna_error *error) {
    bool *has_run = calloc(graph->next_node_id + 1, sizeof(bool));
    if (!has_run)
        return ulna_out_of_memory(error);
    ulna_status status = infer_in_order(graph, has_run, error);
    free(has_run);
    return status;
}

bool ulna_node_is_constant(const ulna_node *node) {
    return is_computable(node, true);
}

static ulna_status fold(static_call *s) {
    const ulna_node *node = s->call.node;
    ULNA_TRY(ulna_node_def(node)->infer(&s->call));
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i]->shape = s->call.outputs[i]->shape;
        ULNA_TRY(ulna_tensor_make_constant(node->outputs[i], &s->call.outputs[i]->data, &s->error));
    }
    return evaluate(s);
}

ulna_status ulna_node_fold(ulna_node *node, ulna_error *error) {
    static_call s;
    ulna_status status = open_call(&s, node);
    status = close_call(&s, status == ULNA_OK ? fold(&s) : status, error);
    if (status == ULNA_OK) {
        ulna_node_remove(node);
        return ULNA_OK;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        ulna_tensor_drop_data(node->outputs[i]);
        node->outputs[i]->is_constant = false;
    }
    return status;
}
