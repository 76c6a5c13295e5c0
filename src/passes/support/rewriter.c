#include "passes/support/rewriter.h"

#include <string.h>

#include "graph/match.h"
#include "passes/support/extents.h"

void *ulna_scratch(ulna_rewriter *r, size_t count, size_t size) {
    void *memory = ulna_arena_allocate(&r->arena, count, size);
    if (!memory)
        ulna_build_fail(&r->b, ULNA_ERROR_MEMORY, "out of memory");
    return memory;
}

/* A copy of an array of pointers that has room for entry `index`, or NULL. */
static void *grown(ulna_rewriter *r, const void *array, size_t *capacity, size_t index) {
    size_t larger = 2 * index + 64;
    void *copy = ulna_scratch(r, larger, sizeof(void *));
    if (!copy)
        return NULL;
    if (array)
        memcpy(copy, array, *capacity * sizeof(void *));
    *capacity = larger;
    return copy;
}

void *ulna_table_find(const ulna_tensor_table *table, const ulna_tensor *tensor) {
    return tensor->id < table->capacity ? table->entries[tensor->id] : NULL;
}

void *ulna_table_entry(ulna_rewriter *r, ulna_tensor_table *table, const ulna_tensor *tensor,
                       size_t size) {
    if (tensor->id >= table->capacity) {
        void **entries = grown(r, table->entries, &table->capacity, tensor->id);
        if (!entries)
            return NULL;
        table->entries = entries;
    }
    if (!table->entries[tensor->id])
        table->entries[tensor->id] = ulna_scratch(r, 1, size);
    return table->entries[tensor->id];
}

ulna_tensor **ulna_copy_inputs(ulna_rewriter *r, const ulna_node *node) {
    ulna_tensor **inputs = ulna_scratch(r, node->input_count, sizeof(ulna_tensor *));
    for (size_t i = 0; inputs && i < node->input_count; i++)
        inputs[i] = node->inputs[i];
    return inputs;
}

ulna_tensor *ulna_declare_like(ulna_rewriter *r, const ulna_tensor *model) {
    return ulna_build_declare(&r->b, model->type, &model->quant);
}

void *ulna_make_constant(ulna_rewriter *r, ulna_tensor *tensor) {
    void *data = NULL;
    if (r->b.status == ULNA_OK)
        r->b.status = ulna_tensor_make_constant(tensor, &data, r->b.error);
    return r->b.status == ULNA_OK ? data : NULL;
}

float *ulna_make_f32_constant(ulna_rewriter *r, ulna_shape shape, ulna_tensor **tensor) {
    *tensor = ulna_build_declare(&r->b, ULNA_FLOAT32, NULL);
    if (!*tensor)
        return NULL;
    (*tensor)->shape = shape;
    return ulna_make_constant(r, *tensor);
}

void ulna_queue_if_unused(ulna_rewriter *r, ulna_tensor *tensor) {
    if (!tensor)
        return;
    if (r->queued_count == r->queued_capacity) {
        ulna_tensor **queued = grown(r, r->queued, &r->queued_capacity, r->queued_count);
        if (!queued)
            return;
        r->queued = queued;
    }
    r->queued[r->queued_count++] = tensor;
}

void ulna_remove_node(ulna_rewriter *r, ulna_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        ulna_queue_if_unused(r, node->inputs[i]);
    if (r->visited == node)
        r->visited = node->previous;
    if (r->b.before == node)
        r->b.before = node->next;
    ulna_node_remove(node);
}

bool ulna_bypass(ulna_rewriter *r, ulna_node *node, ulna_tensor *tensor) {
    if (r->b.status == ULNA_OK) {
        ulna_tensor_replace_uses(node->outputs[0], tensor);
        ulna_remove_node(r, node);
    }
    return true;
}

bool ulna_replace_input(ulna_rewriter *r, ulna_node *node, size_t slot, ulna_tensor *tensor) {
    if (r->b.status == ULNA_OK) {
        ulna_queue_if_unused(r, node->inputs[slot]);
        ulna_node_set_input(node, slot, tensor);
    }
    return true;
}

/* A tensor keeps its values, so what was once known of its shape stays true. */
static void recall_shape(ulna_tensor *tensor, const ulna_shape *earlier) {
    if (tensor->shape.rank == ULNA_UNKNOWN)
        tensor->shape = *earlier;
    if (tensor->shape.rank != earlier->rank)
        return;
    for (int axis = 0; axis < earlier->rank; axis++)
        if (tensor->shape.dims[axis] == ULNA_UNKNOWN)
            tensor->shape.dims[axis] = earlier->dims[axis];
}

bool ulna_replace_node(ulna_rewriter *r, ulna_node *node, ulna_op op, const void *attrs,
                       ulna_tensor *const *inputs, size_t input_count) {
    if (r->b.status != ULNA_OK)
        return true;
    ulna_shape shape = node->outputs[0]->shape;
    r->b.before = node;
    ulna_remove_node(r, node);
    ulna_tensor *output =
        ulna_build_node(&r->b, op, attrs, inputs, input_count, node->outputs, node->output_count);
    if (output)
        recall_shape(output, &shape);
    return true;
}

bool ulna_replace_by_unary(ulna_rewriter *r, ulna_node *node, ulna_unary_kind kind, double alpha,
                           double beta, ulna_tensor *x) {
    ulna_unary_attrs attrs = {kind, (float)alpha, (float)beta};
    return ULNA_REPLACE(r, node, ULNA_OP_UNARY, &attrs, x);
}

static bool is_unused(const ulna_tensor *tensor) {
    return tensor->use_count == 0 && tensor->output_count == 0;
}

static bool is_dead(const ulna_node *node) {
    if (node->op == ULNA_OP_ASSERT)
        return ulna_is_filled_with(node->inputs[0], true);
    for (size_t i = 0; i < node->output_count; i++)
        if (!is_unused(node->outputs[i]))
            return false;
    return !ulna_node_has_effects(node);
}

static void remove_unused(ulna_rewriter *r) {
    while (r->queued_count > 0) {
        ulna_tensor *tensor = r->queued[--r->queued_count];
        if (!is_unused(tensor))
            continue;
        if (tensor->is_constant)
            ulna_tensor_drop_data(tensor);
        else if (tensor->producer && is_dead(tensor->producer))
            ulna_remove_node(r, tensor->producer);
    }
}

static void infer(ulna_rewriter *r, ulna_node *node) {
    ulna_shape shape = {.rank = ULNA_UNKNOWN};
    if (node->output_count > 0)
        shape = node->outputs[0]->shape;
    r->b.status = ulna_node_infer(node, r->b.error);
    if (r->b.status != ULNA_OK || node->output_count == 0)
        return;
    recall_shape(node->outputs[0], &shape);
    ulna_infer_extents(r, node);
}

static bool rewrite(ulna_rewriter *r, ulna_node *node, ulna_rule *const *const *lists) {
    if (is_dead(node)) {
        ulna_remove_node(r, node);
        return true;
    }
    infer(r, node);
    /* An unchecked node may have invalid constants. Rules read their neighbours' constants too, so
     * all rewriting stops. */
    if (!ulna_node_is_checked(node))
        r->budget->rewrites = 0;
    if (node->output_count == 0 || r->budget->rewrites == 0)
        return false;
    for (; *lists; lists++) {
        for (ulna_rule *const *rule = *lists; *rule; rule++) {
            if (r->b.status != ULNA_OK || (*rule)(r, node)) {
                r->budget->rewrites--;
                return true;
            }
        }
    }
    return false;
}

ulna_status ulna_sweep(ulna_rewriter *r, ulna_rule *const *const *lists) {
    r->visited = NULL;
    r->expressions = (ulna_name_map){0};
    r->layout_marks = (ulna_tensor_table){0};
    for (;;) {
        ulna_node *node = r->visited ? r->visited->next : r->b.graph->first_node;
        if (!node)
            return ULNA_OK;
        r->b.before = node;
        r->b.name = node->name;
        if (!rewrite(r, node, lists))
            r->visited = node;
        remove_unused(r);
        if (r->b.status != ULNA_OK) {
            ulna_error_name_node(r->b.error, node);
            return r->b.status;
        }
    }
}
