#include "backends/tosa/excerpt.h"

#include <string.h>

#include "base/name_map.h"
#include "formats/tosa/tosa.h"

typedef struct copier {
    ulna_excerpt *excerpt;
    ulna_arena *arena;
    ulna_name_map copies; /* of the tensors so far, keyed by the bytes of the originals' ids */
    ulna_error *error;
} copier;

static ulna_status remember_copy(copier *c, const ulna_tensor *original, ulna_tensor *copy) {
    const char *key = (const char *)&original->id;
    return ulna_name_map_set(&c->copies, c->arena, key, sizeof original->id, copy)
               ? ULNA_OK
               : ulna_out_of_memory(c->error);
}

static ulna_status copy_input(copier *c, const ulna_tensor *x, ulna_tensor **copy) {
    ulna_excerpt *e = c->excerpt;
    *copy = ulna_name_map_get(&c->copies, (const char *)&x->id, sizeof x->id);
    if (*copy)
        return ULNA_OK;
    ulna_tensor_desc desc = ulna_tensor_describe(x);
    desc.data = x->data;
    if (x->is_constant && x->storage)
        ULNA_TRY(ulna_graph_add_stored_constant(e->graph, &desc, x->storage, copy, c->error));
    else if (x->is_constant)
        ULNA_TRY(ulna_graph_add_constant(e->graph, &desc, copy, c->error));
    else if (ULNA_APPEND(c->arena, e->inputs, e->input_count, x))
        ULNA_TRY(ulna_graph_add_input(e->graph, &desc, copy, c->error));
    else
        return ulna_out_of_memory(c->error);
    return remember_copy(c, x, *copy);
}

static ulna_status copy_node(copier *c, const ulna_node *node, const ulna_host *host,
                             ulna_compiler *compiler) {
    ulna_excerpt *e = c->excerpt;
    ulna_tensor **inputs = ULNA_NEW(c->arena, ulna_tensor *, node->input_count);
    ulna_tensor **outputs = ULNA_NEW(c->arena, ulna_tensor *, node->output_count);
    if (!inputs || !outputs)
        return ulna_out_of_memory(c->error);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            ULNA_TRY(copy_input(c, node->inputs[i], &inputs[i]));
    for (size_t i = 0; i < node->output_count; i++) {
        ulna_tensor_desc desc = ulna_tensor_describe(node->outputs[i]);
        ULNA_TRY(ulna_graph_add_tensor(e->graph, &desc, &outputs[i], c->error));
        ULNA_TRY(remember_copy(c, node->outputs[i], outputs[i]));
    }
    ulna_node_desc desc = {
        .op = node->op,
        .name = node->name,
        .attrs = node->attrs,
        .attrs_size = node->attrs_size,
        .inputs = inputs,
        .input_count = node->input_count,
        .outputs = outputs,
        .output_count = node->output_count,
    };
    ULNA_TRY(ulna_graph_insert_node(e->graph, &desc, NULL, NULL, c->error));
    for (size_t i = 0; i < node->output_count; i++) {
        if (compiler && host->is_private(compiler, node->outputs[i]))
            continue;
        if (!ULNA_APPEND(c->arena, e->outputs, e->output_count, node->outputs[i]))
            return ulna_out_of_memory(c->error);
        ULNA_TRY(ulna_graph_add_output(e->graph, outputs[i], NULL, c->error));
    }
    return ULNA_OK;
}

ulna_status ulna_excerpt_make(const ulna_node *const *nodes, size_t node_count,
                              const ulna_host *host, ulna_compiler *compiler, ulna_excerpt *excerpt,
                              ulna_error *error) {
    *excerpt = (ulna_excerpt){0};
    ULNA_TRY(ulna_graph_create_in(nodes[0]->graph->module->runtime, &excerpt->graph, error));
    copier c = {.excerpt = excerpt, .arena = &excerpt->graph->module->arena, .error = error};
    for (size_t i = 0; i < node_count; i++)
        ULNA_TRY(copy_node(&c, nodes[i], host, compiler));
    return ULNA_OK;
}

/* The exporter hands over its file in one piece. */
static ulna_status import(void *graph, const void *bytes, size_t size, ulna_error *error) {
    ulna_source source = {0};
    ULNA_TRY(ulna_storage_allocate(((ulna_graph *)graph)->module->runtime, size, &source.storage,
                                   error));
    memcpy(source.storage->bytes, bytes, size);
    ulna_status status = ulna_tosa_import(&source, graph, error);
    ulna_storage_release(source.storage);
    return status;
}

ulna_status ulna_excerpt_lower(const ulna_excerpt *excerpt, ulna_value *const *inputs,
                               ulna_graph **lowered, ulna_error *error) {
    ulna_graph *shaped;
    *lowered = NULL;
    ULNA_TRY(ulna_graph_clone(excerpt->graph, &shaped, error));
    for (size_t i = 0; i < shaped->input_count; i++) {
        ulna_shape *shape = &shaped->inputs[i].tensor->shape;
        if (inputs)
            *shape = inputs[i]->shape;
        else if (shape->rank > 0 && shape->dims[0] == ULNA_UNKNOWN)
            shape->dims[0] = 1;
    }
    ulna_status status = ulna_graph_infer(shaped, error);
    if (status == ULNA_OK)
        status = ulna_graph_create_in(shaped->module->runtime, lowered, error);
    if (status == ULNA_OK)
        status = ulna_tosa_export(shaped, import, *lowered, error);
    ulna_graph_release(shaped);
    return status;
}
