#include "backends/cpu/steps/elementwise/tabulate.h"

#include <math.h>
#include <string.h>

#include "backends/cpu/codings.h"
#include "graph/graph.h"
#include "graph/match.h"
#include "ops/support/copy.h"

enum {
    ENTRIES = 256,
    /* With a larger factor, an f32 sum that cancels could be more than 1 LSB out. */
    MAX_FACTOR = 1024,
};

static ulna_value list_of(const ulna_tensor *tensor, void *data) {
    return (ulna_value){.type = tensor->type,
                        .shape = {1, {ENTRIES}},
                        .quant = tensor->quant,
                        .data = data,
                        .size = ulna_type_bytes(tensor->type, ENTRIES)};
}

static ulna_value every_byte(const ulna_tensor *tensor, uint8_t *bytes) {
    for (int i = 0; i < ENTRIES; i++)
        bytes[i] = (uint8_t)i;
    return list_of(tensor, bytes);
}

static void note_shift(ulna_lookup_table *table) {
    table->is_shift = true;
    for (int i = 0; i < ENTRIES; i++)
        table->is_shift &= table->entries[i] == (uint8_t)(table->entries[0] + i);
}

void ulna_tabulate_conversion(const ulna_tensor *from, const ulna_tensor *to,
                              ulna_lookup_table *table) {
    uint8_t bytes[ENTRIES];
    ulna_value x = every_byte(from, bytes), y = list_of(to, table->entries);
    ulna_copy_elements(&y, 0, &x, 0, ENTRIES);
    note_shift(table);
}

static const ulna_tensor *sole_variable(const ulna_chain *chain) {
    const ulna_tensor *variable = NULL;
    for (size_t i = 0; i < chain->input_count; i++) {
        const ulna_tensor *input = chain->inputs[i];
        if (input->is_constant && ulna_shape_count(&input->shape) == 1)
            continue;
        if (variable)
            return NULL;
        variable = input;
    }
    return variable;
}

static bool evaluate(const ulna_chain *chain, const ulna_node *node, ulna_value *values) {
    const ulna_value *inputs[3];
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = &values[ulna_chain_index(chain, node->inputs[i])];
    ulna_value *output = &values[ulna_chain_index(chain, node->outputs[0])];
    ulna_error ignored;
    ulna_call call = {node, node->attrs, inputs, node->input_count, &output, 1, .error = &ignored};
    const ulna_op_def *def = ulna_node_def(node);
    return def->infer(&call) == ULNA_OK && def->run(&call) == ULNA_OK;
}

const ulna_tensor *ulna_tabulate_chain(const ulna_chain *chain, ulna_lookup_table *table) {
    const ulna_tensor *x = sole_variable(chain);
    if (!x || !ulna_holds_8bit(x) || !ulna_holds_8bit(ulna_chain_result(chain)))
        return NULL;
    ulna_value values[ULNA_CHAIN_INPUTS + ULNA_CHAIN_NODES];
    uint8_t bytes[ENTRIES];
    for (size_t i = 0; i < chain->input_count; i++) {
        const ulna_tensor *input = chain->inputs[i];
        values[i] = input == x ? every_byte(x, bytes) : ulna_tensor_value(input);
        values[i].shape.rank = input == x;
    }
    union {
        float floats[ENTRIES];
        int32_t integers[ENTRIES];
    } results[ULNA_CHAIN_NODES];
    for (size_t i = 0; i < chain->node_count; i++) {
        void *data = i + 1 < chain->node_count ? (void *)&results[i] : table->entries;
        values[chain->input_count + i] = list_of(chain->nodes[i]->outputs[0], data);
        if (!evaluate(chain, chain->nodes[i], values))
            return NULL;
    }
    note_shift(table);
    return x;
}

/* Gives false unless the node is a clamp that keeps its input's coding. */
static bool narrow_range(const ulna_node *node, ulna_coding *y) {
    const ulna_unary_attrs *attrs = node->attrs;
    if (!ulna_is_unary(node, ULNA_UNARY_CLAMP) || !(attrs->alpha <= attrs->beta) ||
        !ulna_codings_match(node->inputs[0], node->outputs[0]))
        return false;
    float low = fminf(fmaxf(nearbyintf(attrs->alpha / y->scale), y->low), y->high);
    y->high = fminf(fmaxf(nearbyintf(attrs->beta / y->scale), y->low), y->high);
    y->low = low;
    return true;
}

bool ulna_formula_of_chain(const ulna_chain *chain, ulna_binary_formula *formula) {
    const ulna_node *node = chain->nodes[0];
    if (node->op != ULNA_OP_BINARY || chain->node_count > 2 || chain->input_count != 2)
        return false;
    ulna_binary_kind kind = ((const ulna_binary_attrs *)node->attrs)->kind;
    ulna_coding a = ulna_coding_of(node->inputs[0]), b = ulna_coding_of(node->inputs[1]);
    ulna_coding y = ulna_coding_of(node->outputs[0]);
    if (kind > ULNA_BINARY_MUL || y.size != 1 || a.type != y.type || b.type != y.type ||
        (chain->node_count == 2 && !narrow_range(chain->nodes[1], &y)))
        return false;
    *formula = (ulna_binary_formula){
        .type = y.type,
        .is_product = kind == ULNA_BINARY_MUL,
        .for_a = -a.zero_point,
        .for_b = -b.zero_point,
        .factor = a.scale * b.scale / y.scale,
        .offset = y.zero_point,
        .low = y.low + y.zero_point,
        .high = y.high + y.zero_point,
    };
    if (formula->is_product)
        return formula->factor < MAX_FACTOR;
    formula->for_a = a.scale / y.scale;
    formula->for_b = (kind == ULNA_BINARY_SUB ? -b.scale : b.scale) / y.scale;
    formula->offset -= formula->for_a * a.zero_point + formula->for_b * b.zero_point;
    return formula->for_a + fabsf(formula->for_b) < MAX_FACTOR;
}
