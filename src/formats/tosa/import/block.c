/* One block of a TOSA file as a graph. Its operators may come in any order. */
#include <string.h>

#include "formats/tosa/import/reader.h"

typedef struct scope {
    ulna_tosa_reader *r;
    ulna_builder b;
    ulna_name_map entries;
    ulna_tosa_node *nodes;
    size_t node_count;
} scope;

static ulna_status declare_all(scope *s, ulna_fb_vector tables,
                               ulna_status read(ulna_tosa_reader *, ulna_fb_table,
                                                ulna_tosa_entry *)) {
    ulna_arena *arena = &s->r->arena;
    for (size_t i = 0; i < tables.count; i++) {
        ulna_tosa_entry *entry = ULNA_NEW(arena, ulna_tosa_entry, 1);
        if (!entry)
            return ulna_out_of_memory(s->b.error);
        ULNA_TRY(read(s->r, ulna_fb_child_at(tables, i), entry));
        if (!ulna_name_map_set(&s->entries, arena, entry->name, strlen(entry->name), entry))
            return ulna_out_of_memory(s->b.error);
    }
    return ULNA_OK;
}

static ulna_status find(const scope *s, ulna_fb_vector names, size_t index,
                        ulna_tosa_entry **entry) {
    const char *name;
    ULNA_TRY(ulna_tosa_read_name(s->r, ulna_fb_string_at(names, index), &name));
    *entry = ulna_name_map_get(&s->entries, name, strlen(name));
    return *entry ? ULNA_OK
                  : ulna_fail(s->b.error, ULNA_ERROR_INVALID, "tensor '%s' is not declared", name);
}

static ulna_status read_node(scope *s, ulna_fb_table table, ulna_tosa_node *n) {
    ulna_error *error = s->b.error;
    uint64_t code = ulna_fb_unsigned(table, TOSA_OPERATOR_CODE, 4);
    if (code == TOSA_NO_OP || code >= TOSA_OP_END)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "Ulna knows no TOSA operator %" PRIu64,
                         code);
    ulna_fb_vector inputs = ulna_fb_children(table, TOSA_OPERATOR_INPUTS);
    ulna_fb_vector outputs = ulna_fb_children(table, TOSA_OPERATOR_OUTPUTS);
    *n = (ulna_tosa_node){
        .b = &s->b,
        .reader = s->r,
        .op = (ulna_tosa_op)code,
        .attrs = ulna_fb_child(table, TOSA_OPERATOR_ATTRIBUTES),
        .input_count = inputs.count,
        .output_count = outputs.count,
        .operands = ULNA_NEW(&s->r->arena, ulna_tosa_entry *, inputs.count + outputs.count),
        .inputs = ULNA_NEW(&s->r->arena, ulna_tensor *, inputs.count + outputs.count + 1),
    };
    if (!n->operands || !n->inputs)
        return ulna_out_of_memory(error);
    n->outputs = n->inputs + inputs.count;
    for (size_t i = 0; i < inputs.count; i++)
        ULNA_TRY(find(s, inputs, i, &n->operands[i]));
    for (size_t i = 0; i < outputs.count; i++) {
        ulna_tosa_entry **output = &n->operands[inputs.count + i];
        ULNA_TRY(find(s, outputs, i, output));
        if ((*output)->producer)
            return ulna_fail(error, ULNA_ERROR_INVALID, "tensor '%s' is written twice",
                             (*output)->name);
        (*output)->producer = (*output)->is_variable ? NULL : n;
    }
    if (n->op == TOSA_RESCALE && inputs.count > 0 && ulna_tosa_flag(n, TOSA_RESCALE_INPUT_UNSIGNED))
        n->operands[0]->is_read_unsigned = true;
    return ULNA_OK;
}

static ulna_status value_of(scope *s, ulna_tosa_entry *entry, ulna_tensor **tensor) {
    if (entry->is_variable) {
        *tensor = read_variable(&s->b, entry->variable);
        return s->b.status;
    }
    if (!entry->tensor && !entry->producer && entry->data)
        ULNA_TRY(ulna_tosa_add_constant(s->r, s->b.graph, entry));
    *tensor = entry->tensor;
    return *tensor ? ULNA_OK
                   : ulna_fail(s->b.error, ULNA_ERROR_INVALID, "tensor '%s' %s", entry->name,
                               entry->producer ? "depends on itself" : "is never written");
}

static ulna_status check_operands(const scope *s, const ulna_tosa_node *n, unsigned flags) {
    size_t count = n->input_count + n->output_count;
    ulna_tosa_type *types = ULNA_NEW(&s->r->arena, ulna_tosa_type, count);
    if (!types)
        return ulna_out_of_memory(s->b.error);
    for (size_t i = 0; i < count; i++)
        types[i] = n->operands[i]->type;
    ULNA_TRY(ulna_tosa_check_types(n->op, types, n->input_count, n->output_count, s->b.error));
    size_t broadcast = !(flags & ULNA_TOSA_BROADCASTS) ? 0 : n->op == TOSA_SELECT ? 3 : 2;
    for (size_t i = 0; i < broadcast; i++)
        ulna_tosa_expect_rank(n, i, ulna_tosa_result(n)->shape.rank);
    return s->b.status;
}

static ulna_status define(scope *s, ulna_tosa_entry *entry, ulna_tensor *tensor) {
    ulna_type type = ulna_type_from_tosa(entry->type);
    bool has_type = tensor->type == type ||
                    (ulna_type_is_integer(type) && tensor->type == ulna_tosa_unsigned(type));
    if (!has_type || !ulna_shape_equal(&tensor->shape, &entry->shape))
        return ulna_fail(s->b.error, ULNA_ERROR_INVALID, "it gives %s%s, but '%s' is %s%s",
                         ulna_type_name(tensor->type), ulna_shape_text(&tensor->shape).text,
                         entry->name, ulna_type_name(type), ulna_shape_text(&entry->shape).text);
    if (entry->is_variable)
        assign_variable(&s->b, entry->variable, ulna_tosa_plain(&s->b, tensor, type));
    else
        entry->tensor = tensor;
    return s->b.status;
}

static ulna_status lower(scope *s, ulna_tosa_node *n) {
    const ulna_tosa_row *row = ulna_tosa_row_of(n->op);
    if (!row)
        return ulna_fail(s->b.error, ULNA_ERROR_UNSUPPORTED, "Ulna lacks this operator");
    if (!row->lower)
        return ULNA_OK;
    ULNA_TRY(check_operands(s, n, row->flags));
    for (size_t i = 0; i < n->input_count; i++) {
        ULNA_TRY(value_of(s, n->operands[i], &n->inputs[i]));
        ulna_type type = ulna_type_from_tosa(n->operands[i]->type);
        if (i > 0 || !(row->flags & ULNA_TOSA_CENTRED) || n->inputs[i]->type != type)
            n->inputs[i] = ulna_tosa_plain(&s->b, n->inputs[i], type);
    }
    ULNA_TRY(s->b.status);
    n->kind = row->kind;
    n->outputs[0] = row->lower(n);
    ULNA_TRY(s->b.status);
    for (size_t i = 0; i < n->output_count; i++)
        ULNA_TRY(define(s, n->operands[n->input_count + i], n->outputs[i]));
    return ULNA_OK;
}

/* Keeps the file's order, but for moving each node's producers ahead of it. */
static ulna_status lower_all(scope *s) {
    ulna_tosa_node **stack = ULNA_NEW(&s->r->arena, ulna_tosa_node *, s->node_count);
    if (!stack)
        return ulna_out_of_memory(s->b.error);
    for (size_t next = 0, height = 0; next < s->node_count || height > 0;) {
        ulna_tosa_node *top = height > 0 ? stack[height - 1] : NULL;
        if (!top || top->inputs_visited < top->input_count) {
            ulna_tosa_node *n =
                top ? top->operands[top->inputs_visited++]->producer : &s->nodes[next++];
            if (n && !n->is_visited)
                (stack[height++] = n)->is_visited = true;
            continue;
        }
        height--;
        const char *name = top->output_count > 0 ? ulna_tosa_result(top)->name : "";
        s->b.name = name;
        ulna_status status = lower(s, top);
        if (status != ULNA_OK) {
            ulna_error_prefix(s->b.error, "node '%s' (%s)", name, ulna_tosa_op_name(top->op));
            return status;
        }
    }
    return ULNA_OK;
}

/* TOSA's integers have no sign of their own. At a model's ends they get that of their use. */
static ulna_status add_input(scope *s, ulna_tosa_entry *entry) {
    if (entry->producer || entry->tensor || entry->is_variable)
        return ulna_fail(s->b.error, ULNA_ERROR_INVALID, "input '%s' has another source too",
                         entry->name);
    ulna_tensor_desc desc = {sizeof desc, entry->name, ulna_type_from_tosa(entry->type),
                             .shape = entry->shape};
    if (s->b.graph->index == 0 && entry->is_read_unsigned &&
        (entry->type == TOSA_INT8 || entry->type == TOSA_INT16))
        desc.type = ulna_tosa_unsigned(desc.type);
    return ulna_graph_add_input(s->b.graph, &desc, &entry->tensor, s->b.error);
}

static ulna_status add_output(scope *s, ulna_tosa_entry *entry) {
    ulna_tensor *y;
    s->b.name = entry->name;
    ULNA_TRY(value_of(s, entry, &y));
    y = ulna_tosa_plain(&s->b, y,
                        s->b.graph->index == 0 ? y->type : ulna_type_from_tosa(entry->type));
    ULNA_TRY(s->b.status);
    return ulna_graph_add_output(s->b.graph, y, entry->name, s->b.error);
}

static ulna_status add_ports(scope *s, ulna_fb_vector names,
                             ulna_status add_port(scope *, ulna_tosa_entry *)) {
    for (size_t i = 0; i < names.count; i++) {
        ulna_tosa_entry *entry;
        ULNA_TRY(find(s, names, i, &entry));
        ULNA_TRY(add_port(s, entry));
    }
    return ULNA_OK;
}

ulna_status ulna_tosa_read_block(ulna_tosa_reader *r, ulna_fb_table block, ulna_graph *graph) {
    ulna_fb_vector operators = ulna_fb_children(block, TOSA_BLOCK_OPERATORS);
    ULNA_TRY(ulna_expansion_spend(&r->budget, (uint64_t)operators.count * sizeof(ulna_tosa_node),
                                  r->error));
    scope s = {
        .r = r,
        .b = {.graph = graph, .error = r->error},
        .nodes = ULNA_NEW(&r->arena, ulna_tosa_node, operators.count),
        .node_count = operators.count,
    };
    if (!s.nodes)
        return ulna_out_of_memory(r->error);
    ULNA_TRY(declare_all(&s, ulna_fb_children(block, TOSA_BLOCK_TENSORS), ulna_tosa_read_tensor));
    ULNA_TRY(declare_all(&s, ulna_fb_children(block, TOSA_BLOCK_SHAPES), ulna_tosa_read_shape));
    for (size_t i = 0; i < operators.count; i++)
        ULNA_TRY(read_node(&s, ulna_fb_child_at(operators, i), &s.nodes[i]));
    ULNA_TRY(add_ports(&s, ulna_fb_children(block, TOSA_BLOCK_INPUTS), add_input));
    ULNA_TRY(lower_all(&s));
    return add_ports(&s, ulna_fb_children(block, TOSA_BLOCK_OUTPUTS), add_output);
}
