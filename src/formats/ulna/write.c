/* Saving a graph. The description is made in memory, and the weights pass straight through.
 * The first failure sticks, as in a builder. */
#include <stdlib.h>
#include <string.h>

#include "base/name_map.h"
#include "formats/ulna/layout.h"

/* The bytes of one or more equal constants. */
typedef struct weight {
    struct {
        uint64_t size, checksum;
    } key;
    const void *data;
    uint64_t offset;
    struct weight *next;
} weight;

typedef struct writer {
    ulna_status status;
    ulna_error *error;
    ulna_arena arena;

    uint8_t *description;
    size_t size, capacity;

    ulna_name_map weights_by_key;
    weight *first_weight, **next_weight;
    uint64_t weights_size;

    const ulna_node **operators; /* the first node of each */
    size_t operator_count;
    size_t *numbers; /* of the present graph's tensors, by id */
    size_t tensor_count;
} writer;

static bool allocated(writer *w, bool has_succeeded) {
    if (!has_succeeded && w->status == ULNA_OK)
        w->status = ulna_out_of_memory(w->error);
    return has_succeeded;
}

/* The description's elements */

static void put_bytes(writer *w, const void *bytes, size_t size) {
    if (w->status != ULNA_OK || size == 0)
        return;
    if (size > w->capacity - w->size) {
        size_t capacity = w->size + size + w->size / 2;
        uint8_t *grown = capacity > w->size ? realloc(w->description, capacity) : NULL;
        if (!grown) {
            w->status = ulna_out_of_memory(w->error);
            return;
        }
        w->description = grown;
        w->capacity = capacity;
    }
    memcpy(w->description + w->size, bytes, size);
    w->size += size;
}

static void put_number(writer *w, uint64_t number) {
    for (; number > 0x7f; number >>= 7)
        put_bytes(w, &(uint8_t){(uint8_t)(number | 0x80)}, 1);
    put_bytes(w, &(uint8_t){(uint8_t)number}, 1);
}

static void put_signed(writer *w, int64_t number) {
    put_number(w, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static void put_text(writer *w, const char *text) {
    put_bytes(w, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void put_shape(writer *w, const ulna_shape *shape) {
    put_signed(w, shape->rank);
    for (int axis = 0; axis < shape->rank; axis++)
        put_signed(w, shape->dims[axis]);
}

/* Tensors */

static void put_tensor(writer *w, const ulna_tensor *tensor) {
    const ulna_quant *quant = &tensor->quant;
    put_text(w, tensor->name);
    put_number(w, tensor->type);
    put_number(w, (uint64_t)quant->count);
    if (quant->count > 1) {
        put_signed(w, quant->axis);
        put_signed(w, quant->block_size);
    }
    put_bytes(w, quant->scales, (size_t)quant->count * sizeof(float));
    for (int64_t i = 0; i < quant->count; i++)
        put_signed(w, quant->zero_points[i]);
}

static const weight *find_or_add_weight(writer *w, const ulna_tensor *tensor, size_t size) {
    weight fresh = {{size, ulna_crc32(0, tensor->data, size)},
                    tensor->data,
                    ulna_file_align(w->weights_size),
                    NULL};
    const weight *earlier =
        ulna_name_map_get(&w->weights_by_key, (const char *)&fresh.key, sizeof fresh.key);
    if (earlier && memcmp(earlier->data, fresh.data, size) == 0)
        return earlier;
    weight *added = ulna_arena_copy(&w->arena, &fresh, 1, sizeof fresh);
    if (!allocated(w,
                   added && ulna_name_map_set(&w->weights_by_key, &w->arena,
                                              (const char *)&added->key, sizeof added->key, added)))
        return NULL;
    *w->next_weight = added;
    w->next_weight = &added->next;
    w->weights_size = added->offset + size;
    return added;
}

static void put_data(writer *w, const ulna_tensor *tensor) {
    size_t size = ulna_tensor_value(tensor).size;
    if (!tensor->data && size > 0 && w->status == ULNA_OK)
        w->status = ulna_fail(w->error, ULNA_ERROR_ARGUMENT,
                              "a compiled model keeps only a packed copy of '%s'; save the graph "
                              "that it was compiled from",
                              tensor->name);
    if (size < ULNA_FILE_ALIGNMENT || w->status != ULNA_OK) {
        put_bytes(w, tensor->data, size);
        return;
    }
    const weight *stored = find_or_add_weight(w, tensor, size);
    if (!stored)
        return;
    put_number(w, stored->offset);
    put_number(w, stored->key.checksum);
}

/* Writes a tensor of the present graph, which others then refer to by its number. */
static void define(writer *w, const ulna_tensor *tensor) {
    w->numbers[tensor->id] = ++w->tensor_count;
    put_tensor(w, tensor);
}

static void put_reference(writer *w, const ulna_tensor *tensor) {
    put_number(w, tensor ? w->numbers[tensor->id] : 0);
}

/* Nodes */

static size_t find_operator(const writer *w, const ulna_node *node) {
    size_t index = 0;
    while (index < w->operator_count &&
           (w->operators[index]->op != node->op || w->operators[index]->custom != node->custom))
        index++;
    return index;
}

static void put_operators(writer *w, const ulna_module *module) {
    for (size_t i = 0; i < module->graph_count; i++)
        for (const ulna_node *node = module->graphs[i]->first_node; node; node = node->next)
            if (find_operator(w, node) == w->operator_count)
                allocated(w, ULNA_APPEND(&w->arena, w->operators, w->operator_count, node));
    put_number(w, w->operator_count);
    for (size_t i = 0; i < w->operator_count; i++) {
        const ulna_node *node = w->operators[i];
        put_text(w, ulna_op_name(node->op));
        if (node->custom)
            put_text(w, node->custom->name);
    }
}

/* Trailing zeros are left out, so an older release can read a node whose newer attributes are all
 * 0. */
static void put_attribute(writer *w, const ulna_node *node, const ulna_attr_info *attr) {
    const int32_t *words = (const int32_t *)node->attrs + attr->offset / sizeof(int32_t);
    size_t count = attr->count;
    while (count > 0 && words[count - 1] == 0)
        count--;
    if (count == 0)
        return;
    put_text(w, attr->name);
    put_number(w, count);
    put_bytes(w, words, count * sizeof *words);
}

static void put_node(writer *w, const ulna_node *node) {
    put_number(w, find_operator(w, node));
    put_text(w, node->name);
    if (node->custom) {
        put_number(w, node->attrs_size);
        put_bytes(w, node->attrs, node->attrs_size);
    } else {
        for (const ulna_attr_info *attr = ulna_node_def(node)->attrs; attr && attr->name; attr++)
            put_attribute(w, node, attr);
        put_text(w, "");
    }
    size_t input_count = node->input_count;
    while (!node->custom && input_count > 0 && !node->inputs[input_count - 1])
        input_count--;
    put_number(w, input_count);
    for (size_t i = 0; i < input_count; i++)
        put_reference(w, node->inputs[i]);
    put_number(w, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        define(w, node->outputs[i]);
}

/* Graphs */

static bool is_constant_in_use(const ulna_tensor *tensor) {
    return tensor->is_constant && tensor->use_count + tensor->output_count > 0;
}

static void put_constants(writer *w, const ulna_graph *graph) {
    size_t count = 0;
    for (size_t id = 0; id < graph->tensor_count; id++)
        count += is_constant_in_use(graph->tensors[id]);
    put_number(w, count);
    for (size_t id = 0; id < graph->tensor_count; id++) {
        const ulna_tensor *tensor = graph->tensors[id];
        if (!is_constant_in_use(tensor))
            continue;
        define(w, tensor);
        put_shape(w, &tensor->shape);
        put_data(w, tensor);
    }
}

static void put_graph(writer *w, const ulna_graph *graph) {
    w->tensor_count = 0;
    w->numbers = ULNA_NEW(&w->arena, size_t, graph->tensor_count);
    if (!allocated(w, w->numbers))
        return;
    put_number(w, graph->index);
    put_number(w, graph->input_count);
    for (size_t i = 0; i < graph->input_count; i++) {
        const ulna_port *port = &graph->inputs[i];
        define(w, port->tensor);
        put_shape(w, &port->tensor->shape);
        put_shape(w, &port->hint);
        put_text(w, port->name);
    }
    put_constants(w, graph);

    size_t node_count = 0;
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        node_count++;
    put_number(w, node_count);
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        put_node(w, node);

    put_number(w, graph->output_count);
    for (size_t i = 0; i < graph->output_count; i++) {
        put_reference(w, graph->outputs[i].tensor);
        put_text(w, graph->outputs[i].name);
    }
}

/* A graph is deeper than those that it calls, so this puts it after them. */
static void put_graphs(writer *w, const ulna_module *module) {
    put_number(w, module->graph_count);
    for (size_t depth = 0, done = 0; done < module->graph_count; depth++) {
        for (size_t i = 0; i < module->graph_count; i++) {
            if (module->graphs[i]->depth == depth) {
                put_graph(w, module->graphs[i]);
                done++;
            }
        }
    }
}

static void put_variables(writer *w, const ulna_module *module) {
    put_number(w, module->variable_count);
    for (size_t i = 0; i < module->variable_count; i++) {
        const ulna_tensor *variable = module->variables[i];
        put_tensor(w, variable);
        put_shape(w, &variable->shape);
        put_number(w, variable->is_constant);
        if (variable->is_constant)
            put_data(w, variable);
    }
}

static void put_signatures(writer *w, const ulna_module *module) {
    put_number(w, module->signature_count);
    for (size_t i = 0; i < module->signature_count; i++) {
        const ulna_signature *signature = &module->signatures[i];
        const ulna_graph *graph = module->graphs[signature->graph];
        put_text(w, signature->name);
        put_number(w, signature->graph);
        for (size_t port = 0; port < graph->input_count; port++)
            put_text(w, port < signature->input_count ? signature->input_names[port] : NULL);
        for (size_t port = 0; port < graph->output_count; port++)
            put_text(w, port < signature->output_count ? signature->output_names[port] : NULL);
    }
}

/* The file */

static ulna_status pad(uint64_t position, ulna_sink_fn *write, void *user, ulna_error *error) {
    static const uint8_t zeros[ULNA_FILE_ALIGNMENT];
    size_t size = (size_t)(ulna_file_align(position) - position);
    return size > 0 ? write(user, zeros, size, error) : ULNA_OK;
}

static ulna_status emit(const writer *w, ulna_sink_fn *write, void *user, ulna_error *error) {
    ulna_file_header header = {
        .version = ULNA_FILE_VERSION, .description_size = w->size, .weights_size = w->weights_size};
    memcpy(header.magic, ULNA_FILE_MAGIC, sizeof header.magic);
    header.checksum = ulna_file_checksum(&header, w->description);
    ULNA_TRY(write(user, &header, sizeof header, error));
    ULNA_TRY(write(user, w->description, w->size, error));
    ULNA_TRY(pad(sizeof header + w->size, write, user, error));
    for (const weight *stored = w->first_weight; stored; stored = stored->next) {
        size_t size = (size_t)stored->key.size;
        ULNA_TRY(write(user, stored->data, size, error));
        if (stored->next)
            ULNA_TRY(pad(size, write, user, error));
    }
    return ULNA_OK;
}

ulna_status ulna_file_save(const ulna_graph *graph, ulna_sink_fn *write, void *user,
                           ulna_error *error) {
    writer w = {
        .error = error, .next_weight = &w.first_weight, .arena.runtime = graph->module->runtime};
    put_operators(&w, graph->module);
    put_variables(&w, graph->module);
    put_graphs(&w, graph->module);
    put_signatures(&w, graph->module);
    ulna_status status = w.status == ULNA_OK ? emit(&w, write, user, error) : w.status;
    free(w.description);
    ulna_arena_release(&w.arena);
    return status;
}
