/* Common subexpression elimination: computes once what a graph computes twice. */
#include <string.h>

#include "graph/match.h"
#include "passes/rules.h"

/* A node written out as bytes, which are equal for two nodes that compute the same. A node that
 * does not fit, such as a long concat, is not merged. */
typedef struct key {
    char bytes[512];
    size_t length;
} key;

static bool append(key *k, const void *bytes, size_t length) {
    if (length > sizeof k->bytes - k->length)
        return false;
    if (length > 0)
        memcpy(k->bytes + k->length, bytes, length);
    k->length += length;
    return true;
}

#define APPEND(k, field) append(k, &(field), sizeof(field))

/* Exporters repeat small constants, so those count by their contents. */
static bool append_operand(key *k, const ulna_tensor *tensor) {
    ulna_value value = tensor ? ulna_tensor_value(tensor) : (ulna_value){0};
    bool by_contents = tensor && tensor->is_constant && tensor->quant.count == 0 &&
                       value.size <= 2 * ULNA_MAX_RANK * sizeof(int64_t);
    int64_t name = by_contents ? -1 - (int64_t)value.type : tensor ? (int64_t)tensor->id : -1;
    if (!by_contents)
        return APPEND(k, name);
    return APPEND(k, name) && APPEND(k, value.shape.rank) &&
           append(k, value.shape.dims, (size_t)value.shape.rank * sizeof(int64_t)) &&
           append(k, value.data, value.size);
}

static bool describe(key *k, const ulna_node *node) {
    const ulna_tensor *y = node->outputs[0];
    float scale = y->quant.count > 0 ? y->quant.scales[0] : 0;
    k->length = 0;
    bool fits = APPEND(k, node->op) && APPEND(k, node->output_count) && APPEND(k, y->type) &&
                APPEND(k, scale) && append(k, node->attrs, node->attrs_size);
    for (size_t i = 0; fits && i < node->input_count; i++)
        fits = append_operand(k, node->inputs[i]);
    return fits;
}

static bool can_stand_in(const ulna_node *earlier, const ulna_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (earlier->outputs[i]->producer != earlier ||
            !ulna_same_encoding(earlier->outputs[i], node->outputs[i]))
            return false;
    return true;
}

bool ulna_merge_common_subexpression(ulna_rewriter *r, ulna_node *node) {
    key k;
    if (node->custom || ulna_node_has_effects(node) || !describe(&k, node))
        return false;
    const ulna_node *earlier = ulna_name_map_get(&r->expressions, k.bytes, k.length);
    if (earlier && can_stand_in(earlier, node)) {
        for (size_t i = 0; i < node->output_count; i++)
            ulna_tensor_replace_uses(node->outputs[i], earlier->outputs[i]);
        ulna_remove_node(r, node);
        return true;
    }
    const char *kept = ulna_arena_copy(&r->arena, k.bytes, k.length, 1);
    if (!kept || !ulna_name_map_set(&r->expressions, &r->arena, kept, k.length, node))
        ulna_build_fail(&r->b, ULNA_ERROR_MEMORY, "out of memory");
    return false;
}
