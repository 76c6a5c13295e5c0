/* Stores activations in f16, where that is safe.
 *
 * A region is the tensors that are linked by nodes whose operands must share a type. Convolutions
 * and matmuls lie between regions, since they read and write either type. A region becomes f16 if
 * all of its nodes only move, pick, add, scale or activate. So whatever meets a normalization, a
 * softmax, a long sum or an end of the graph stays f32, as does all of a transformer's residual
 * stream. */
#include <math.h>

#include "base/float16.h"
#include "graph/match.h"
#include "ops/support/magnitudes.h"
#include "passes/passes.h"
#include "passes/rules.h"

/* One for each tensor. Only that of a region's root has the last three right. */
typedef struct region {
    struct region *parent; /* NULL for a root */
    bool needs_f32, meets_layer;
    int64_t largest_count;
} region;

static region *root_of(region *r) {
    for (; r->parent; r = r->parent)
        if (r->parent->parent)
            r->parent = r->parent->parent;
    return r;
}

static void join(region *a, region *b) {
    a = root_of(a);
    b = root_of(b);
    if (a == b)
        return;
    b->parent = a;
    a->needs_f32 |= b->needs_f32;
    a->meets_layer |= b->meets_layer;
    a->largest_count = ulna_max(a->largest_count, b->largest_count);
}

static bool is_f32_or_f16(const ulna_tensor *tensor) {
    return tensor->type == ULNA_FLOAT32 || tensor->type == ULNA_FLOAT16;
}

static bool is_layer(const ulna_node *node) {
    if (!ulna_is_conv_or_matmul(node) || ulna_dynamic_range_of(node) != ULNA_DYNAMIC_NONE)
        return false;
    const ulna_tensor *weights = node->inputs[1], *bias = node->inputs[2];
    if (node->op == ULNA_OP_MATMUL &&
        (weights->shape.rank != 2 || ((const ulna_matmul_attrs *)node->attrs)->transpose_a))
        return false;
    return weights->is_constant && is_f32_or_f16(weights) && (!bias || bias->is_constant) &&
           is_f32_or_f16(node->inputs[0]) && is_f32_or_f16(node->outputs[0]);
}

static bool is_safe_unary(const ulna_unary_attrs *attrs) {
    switch (attrs->kind) {
    case ULNA_UNARY_LINEAR:
    case ULNA_UNARY_LEAKY_RELU:
    case ULNA_UNARY_HARD_SIGMOID:
        return ulna_coefficients_fit_f16(attrs);
    case ULNA_UNARY_CLAMP:
    case ULNA_UNARY_HARD_SWISH:
    case ULNA_UNARY_SIGMOID:
    case ULNA_UNARY_SILU:
    case ULNA_UNARY_TANH:
    case ULNA_UNARY_GELU:
    case ULNA_UNARY_GELU_TANH:
    case ULNA_UNARY_ELU:
        return true;
    default:
        return false;
    }
}

static bool is_safe_binary(ulna_binary_kind kind) {
    return kind <= ULNA_BINARY_MUL || kind == ULNA_BINARY_MIN || kind == ULNA_BINARY_MAX ||
           kind == ULNA_BINARY_PRELU;
}

/* How many of a node's first inputs share its outputs' region. 0 if it needs f32. */
static size_t count_linked_inputs(const ulna_node *node) {
    switch (node->op) {
    case ULNA_OP_UNARY:
        return is_safe_unary(node->attrs);
    case ULNA_OP_BINARY:
        return is_safe_binary(((const ulna_binary_attrs *)node->attrs)->kind) ? 2 : 0;
    case ULNA_OP_CONCAT:
        return node->input_count;
    case ULNA_OP_REDUCE: {
        const ulna_reduce_kind kind = ((const ulna_reduce_attrs *)node->attrs)->kind;
        return kind == ULNA_REDUCE_MEAN || kind == ULNA_REDUCE_MAX || kind == ULNA_REDUCE_MIN;
    }
    case ULNA_OP_PAD: {
        double value = 0;
        return (!node->inputs[2] || ulna_tensor_scalar(node->inputs[2], &value)) &&
               ulna_fits_f16(fabs(value));
    }
    case ULNA_OP_POOL:
    case ULNA_OP_RESIZE:
        return 1;
    default:
        return ulna_is_data_movement(node);
    }
}

static void link_operands(region *regions, const ulna_node *node) {
    if (is_layer(node)) {
        root_of(&regions[node->inputs[0]->id])->meets_layer = true;
        root_of(&regions[node->outputs[0]->id])->meets_layer = true;
        return;
    }
    /* These have no need of f32. The conversions are the ends of a network that was f16. */
    if (node->op == ULNA_OP_SHAPE ||
        (ulna_is_conversion(node) && is_f32_or_f16(node->inputs[0]) &&
         is_f32_or_f16(node->outputs[0]) && node->inputs[0]->type != node->outputs[0]->type))
        return;
    const size_t linked = count_linked_inputs(node);
    for (size_t i = 0; i < node->output_count; i++) {
        if (linked > 0)
            join(&regions[node->outputs[0]->id], &regions[node->outputs[i]->id]);
        else
            root_of(&regions[node->outputs[i]->id])->needs_f32 = true;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *x = node->inputs[i];
        if (x && i >= linked)
            root_of(&regions[x->id])->needs_f32 = true;
        else if (x && !x->is_constant)
            join(&regions[node->outputs[0]->id], &regions[x->id]);
        else if (x)
            root_of(&regions[node->outputs[0]->id])->needs_f32 |=
                x->type != ULNA_FLOAT32 || !ulna_fits_f16(ulna_magnitudes_of(x).largest);
    }
}

static ulna_status narrow_constants(ulna_node *node, ulna_error *error) {
    for (size_t i = 0, count = count_linked_inputs(node); i < count; i++) {
        const ulna_tensor *wide = node->inputs[i];
        if (!wide->is_constant)
            continue;
        const ulna_tensor_desc desc = {
            .size = sizeof desc, .name = wide->name, .type = ULNA_FLOAT16, .shape = wide->shape};
        const ulna_value value = ulna_tensor_value(wide);
        ulna_tensor *narrow;
        void *data;
        ULNA_TRY(ulna_graph_add_blank_constant(node->graph, &desc, &narrow, &data, error));
        for (int64_t j = 0, end = ulna_shape_count(&wide->shape); j < end; j++)
            ((uint16_t *)data)[j] = ulna_f16_from_f32((float)ulna_value_get(&value, j));
        ulna_node_set_input(node, i, narrow);
    }
    return ULNA_OK;
}

static bool is_narrowed(region *r, int64_t least_count) {
    r = root_of(r);
    return !r->needs_f32 && r->meets_layer && r->largest_count >= least_count;
}

static ulna_status narrow_regions(ulna_graph *graph, region *regions, int64_t least_count,
                                  ulna_error *error) {
    for (size_t id = 0; id < graph->tensor_count; id++) {
        const ulna_tensor *t = graph->tensors[id];
        regions[id].needs_f32 = t->type != ULNA_FLOAT32 || !t->producer || t->output_count > 0;
        regions[id].largest_count = ulna_max(ulna_shape_count(&t->shape), 0);
    }
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        link_operands(regions, node);
    for (ulna_node *node = graph->first_node; node; node = node->next) {
        if (node->output_count == 0 || !is_narrowed(&regions[node->outputs[0]->id], least_count))
            continue;
        for (size_t i = 0; i < node->output_count; i++)
            node->outputs[i]->type = ULNA_FLOAT16;
        ULNA_TRY(narrow_constants(node, error));
    }
    return ULNA_OK;
}

ulna_status ulna_narrow_activations(ulna_graph *graph, int64_t least_count, ulna_error *error) {
    ulna_arena arena = {.runtime = graph->module->runtime};
    region *regions = ULNA_NEW(&arena, region, graph->tensor_count);
    const ulna_status status =
        regions ? narrow_regions(graph, regions, least_count, error) : ulna_out_of_memory(error);
    ulna_arena_release(&arena);
    return status;
}

bool ulna_is_f16_network(const ulna_graph *graph) {
    bool has_layer = false;
    for (const ulna_node *node = graph->first_node; node; node = node->next) {
        if (ulna_is_conv_or_matmul(node) && node->inputs[0]->type != ULNA_FLOAT16)
            return false;
        has_layer |= ulna_is_conv_or_matmul(node);
    }
    return has_layer;
}
