/* A graph as one TOSA block. */
#include <string.h>

#include "base/runtime.h"
#include "formats/tosa/export/lowering.h"
#include "formats/tosa/tosa.h"

enum {
    /* More would not fit in an error's message. */
    MAX_LISTED_REFUSALS = 8,
};

const ulna_value *const *ulna_tosa_view_operands(const ulna_node *node, tosa_operands *operands) {
    for (size_t i = 0; i < ULNA_COUNT_OF(operands->at); i++) {
        const ulna_tensor *input = i < node->input_count ? node->inputs[i] : NULL;
        if (input)
            operands->values[i] = ulna_tensor_value(input);
        operands->at[i] = input ? &operands->values[i] : NULL;
    }
    return operands->at;
}

static tosa_lower_fn *lowering_of(ulna_op op) {
    static const tosa_row *const tables[] = {
        ulna_tosa_elementwise_exports, ulna_tosa_layout_exports, ulna_tosa_conv_matmul_exports,
        ulna_tosa_reduce_exports, ulna_tosa_window_exports};
    for (size_t i = 0; i < ULNA_COUNT_OF(tables); i++)
        for (const tosa_row *row = tables[i]; row->op; row++)
            if (row->op == op)
                return row->lower;
    return NULL;
}

static bool has_static_shapes(const ulna_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *x = node->inputs[i];
        if (x && (!ulna_shape_is_known(&x->shape) ||
                  (ulna_node_needs_data_for_shape(node, i) && !x->data)))
            return false;
    }
    return ulna_shape_is_known(&node->outputs[0]->shape);
}

/* Small results of shape arithmetic are known already. */
static bool is_computed(const ulna_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i]->data)
            return false;
    return node->output_count > 0;
}

/* Could an int64 result pass the 32 bits that hold it, although its operands do not? */
static bool may_outgrow_int32(const ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    const ulna_unary_attrs *unary = node->attrs;
    const ulna_binary_attrs *binary = node->attrs;
    const ulna_reduce_attrs *reduce = node->attrs;
    if (y->type != ULNA_INT64 || y->quant.count > 0)
        return false;
    switch (node->op) {
    case ULNA_OP_CAST:
    case ULNA_OP_CONVERT:
        return ulna_type_is_float(node->inputs[0]->type);
    case ULNA_OP_UNARY:
        return unary->kind != ULNA_UNARY_CLAMP && unary->kind != ULNA_UNARY_SIGN &&
               unary->kind != ULNA_UNARY_NOT;
    case ULNA_OP_BINARY:
        return binary->kind != ULNA_BINARY_MIN && binary->kind != ULNA_BINARY_MAX &&
               binary->kind != ULNA_BINARY_DIV &&
               (binary->kind < ULNA_BINARY_AND || binary->kind > ULNA_BINARY_XOR);
    case ULNA_OP_REDUCE:
        return reduce->kind != ULNA_REDUCE_MAX && reduce->kind != ULNA_REDUCE_MIN;
    default:
        return node->op == ULNA_OP_MATMUL;
    }
}

static void lower_node(tosa_program *p, const ulna_node *node) {
    tosa_lower_fn *lower = lowering_of(node->op);
    p->name = node->name;
    if (is_computed(node))
        return;
    if (!lower) {
        ulna_tosa_refuse(p, "Ulna writes no TOSA for this operator");
    } else if (!has_static_shapes(node)) {
        ulna_tosa_refuse(p, "its shapes depend on data, and TOSA's are static");
    } else if (ulna_shape_count(&node->outputs[0]->shape) == 0 ||
               (node->op != ULNA_OP_CONCAT && ulna_shape_count(&node->inputs[0]->shape) == 0)) {
        ulna_tosa_refuse(p, "TOSA has no empty tensors");
    } else if (may_outgrow_int32(node)) {
        ulna_tosa_refuse(p,
                         "its int64 result may not fit in TOSA's 32 bits, so compute it in int32");
    } else {
        const ulna_tensor *y = node->outputs[0];
        tosa_value value = ulna_tosa_reshape(p, lower(p, node), y->shape);
        if (p->status == ULNA_OK)
            p->values[y->id] = value;
    }
}

/* Carries on after a refusal, so that one message names each kind of them. */
static ulna_status lower_nodes(tosa_program *p, const ulna_graph *graph, ulna_error *error) {
    struct {
        ulna_op op;
        const char *reason;
    } listed[MAX_LISTED_REFUSALS];
    size_t listed_count = 0, count = 0;
    for (const ulna_node *node = graph->first_node; node; node = node->next) {
        lower_node(p, node);
        if (p->status != ULNA_ERROR_UNSUPPORTED) {
            ULNA_TRY(p->status == ULNA_OK ? ULNA_OK : ulna_out_of_memory(error));
            continue;
        }
        p->status = ULNA_OK;
        if (count++ == 0)
            ulna_error_set(error, ULNA_ERROR_UNSUPPORTED, "no TOSA form");
        size_t i = 0;
        while (i < listed_count &&
               (listed[i].op != node->op || strcmp(listed[i].reason, p->error->message) != 0))
            i++;
        if (i < listed_count || i == MAX_LISTED_REFUSALS)
            continue;
        listed[i].op = node->op;
        listed[i].reason = ulna_arena_format(&p->arena, "%s", p->error->message);
        if (!listed[listed_count++].reason)
            return ulna_out_of_memory(error);
        ulna_error_name_node(p->error, node);
        ulna_error_append(error, "%s %s", i ? ";" : " for", p->error->message);
    }
    if (count > listed_count)
        ulna_error_append(error, "; and %zu more", count - listed_count);
    return count > 0 ? ULNA_ERROR_UNSUPPORTED : ULNA_OK;
}

static ulna_status check_port(tosa_program *p, const char *kind, const ulna_port *port) {
    if (p->status != ULNA_OK)
        ulna_error_prefix(p->error, "%s '%s'", kind, port->name);
    else if (port->tensor->type == ULNA_INT64)
        ulna_log(p->arena.runtime, ULNA_LOG_WARNING, "%s '%s' is int32 in TOSA, which has no int64",
                 kind, port->name);
    return p->status;
}

static ulna_status export(tosa_program *p, const ulna_graph *graph, ulna_sink_fn *write,
                          void *user) {
    ulna_error *error = p->error;
    p->values = ulna_tosa_allocate(p, (int64_t)graph->tensor_count, sizeof *p->values);
    ULNA_TRY(p->status);
    for (size_t i = 0; i < graph->input_count; i++) {
        const ulna_tensor *x = graph->inputs[i].tensor;
        p->name = graph->inputs[i].name;
        tosa_value value =
            ulna_tosa_add_input(p, p->name, ulna_tosa_coding_of(p, x).type, x->shape);
        p->values[x->id] = x->type == ULNA_UINT8 ? ulna_tosa_from_unsigned(p, value) : value;
        ULNA_TRY(check_port(p, "input", &graph->inputs[i]));
    }
    ulna_error reason;
    p->error = &reason;
    ulna_status status = lower_nodes(p, graph, error);
    p->error = error;
    ULNA_TRY(status);
    for (size_t i = 0; i < graph->output_count; i++) {
        const ulna_tensor *y = graph->outputs[i].tensor;
        p->name = graph->outputs[i].name;
        tosa_value value = ulna_tosa_stored(p, y);
        ulna_tosa_add_output(p, p->name,
                             y->type == ULNA_UINT8 ? ulna_tosa_to_unsigned(p, value) : value);
        ULNA_TRY(check_port(p, "output", &graph->outputs[i]));
    }
    return ulna_tosa_write(p, write, user);
}

ulna_status ulna_tosa_export(const ulna_graph *graph, ulna_sink_fn *write, void *user,
                             ulna_error *error) {
    tosa_program program = {.error = error, .arena.runtime = graph->module->runtime};
    ulna_status status = export(&program, graph, write, user);
    ulna_arena_release(&program.arena);
    return status;
}
