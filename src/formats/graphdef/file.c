#include "formats/graphdef/file.h"

#include <ctype.h>
#include <string.h>

enum {
    GRAPH_NODE = 1,
    GRAPH_LIBRARY = 2,
    GRAPH_VERSIONS = 4,
    VERSIONS_PRODUCER = 1,
    NODE_NAME = 1,
    NODE_OP = 2,
    NODE_INPUT = 3,
    NODE_ATTR = 5,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    SAVED_MODEL_VERSION = 1,
    SAVED_MODEL_META_GRAPH = 2,
    META_GRAPH_INFO = 1,
};

ulna_pb_field ulna_graphdef_field(ulna_pb_bytes message, uint32_t number) {
    ulna_pb_cursor cursor = ulna_pb_open(message);
    ulna_pb_field field;
    ulna_pb_find(&cursor, number, &field);
    return field.number == number ? field : (ulna_pb_field){0};
}

/* Recognizing the format */

static bool is_text(ulna_pb_bytes file) {
    size_t at = 0;
    for (bool in_comment = false; at < file.size; at++) {
        in_comment = file.data[at] == '#' || (in_comment && file.data[at] != '\n');
        if (!in_comment && !isspace(file.data[at]))
            break;
    }
    static const char *const starts[] = {"node {", "node{", "node: {", "saved_model_schema"};
    for (size_t i = 0; i < ULNA_COUNT_OF(starts); i++)
        if (file.size - at >= strlen(starts[i]) &&
            memcmp(file.data + at, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool is_saved_model(ulna_pb_bytes file) {
    ulna_pb_field graph = ulna_graphdef_field(file, SAVED_MODEL_META_GRAPH);
    return ulna_graphdef_field(file, SAVED_MODEL_VERSION).value == 1 && graph.bytes.size > 0 &&
           graph.bytes.data[0] == (META_GRAPH_INFO << 3 | ULNA_PB_BYTES);
}

static bool is_binary(ulna_pb_bytes file) {
    ulna_pb_bytes node = ulna_graphdef_field(file, GRAPH_NODE).bytes;
    ulna_pb_bytes op = ulna_graphdef_field(node, NODE_OP).bytes;
    for (size_t i = 0; i < op.size; i++)
        if (!isgraph(op.data[i]))
            return false;
    return op.size > 0 && ulna_graphdef_field(node, NODE_NAME).bytes.size > 0;
}

bool ulna_graphdef_recognize(const uint8_t *bytes, size_t size) {
    ulna_pb_bytes file = {bytes, size};
    return is_text(file) || is_saved_model(file) || is_binary(file);
}

static ulna_status refuse_related_formats(ulna_pb_bytes file, ulna_error *error) {
    if (is_text(file))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "the file is a TensorFlow graph in text protobuf; read it with "
                         "google.protobuf.text_format.Parse() and save it with "
                         "tf.io.write_graph(..., as_text=False)");
    if (is_saved_model(file))
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "the file is part of a TensorFlow SavedModel; convert its folder with "
                         "tf.lite.TFLiteConverter.from_saved_model(), or freeze it with "
                         "convert_variables_to_constants_v2() and save the GraphDef");
    return ULNA_OK;
}

/* Nodes */

static bool is_sound(ulna_pb_bytes message) {
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; ulna_pb_next(&cursor, &field);)
        continue;
    return !cursor.is_broken;
}

static bool is_sound_node(ulna_pb_bytes message) {
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field entry; ulna_pb_find(&cursor, NODE_ATTR, &entry);)
        if (!is_sound(entry.bytes) ||
            !is_sound(ulna_graphdef_field(entry.bytes, ENTRY_VALUE).bytes))
            return false;
    return !cursor.is_broken;
}

ulna_status ulna_graphdef_add_node(ulna_graphdef_file *file, const ulna_graphdef_node *scope,
                                   ulna_pb_bytes message, ulna_error *error) {
    ulna_arena *arena = &file->arena;
    ulna_pb_bytes name = ulna_graphdef_field(message, NODE_NAME).bytes;
    ulna_pb_bytes op = ulna_graphdef_field(message, NODE_OP).bytes;
    if (!is_sound_node(message) || name.size == 0 || op.size == 0 ||
        memchr(name.data, 0, name.size))
        return ulna_fail(error, ULNA_ERROR_INVALID, "node %zu of the GraphDef is damaged",
                         file->node_count);
    ulna_graphdef_node *node = ULNA_NEW(arena, ulna_graphdef_node, 1);
    if (!node)
        return ulna_out_of_memory(error);
    *node = (ulna_graphdef_node){
        .position = file->node_count,
        .name = ulna_arena_text(arena, (const char *)name.data, name.size),
        .op = ulna_arena_text(arena, (const char *)op.data, op.size),
        .message = message,
        .edges = ULNA_NEW(arena, ulna_graphdef_edge, ulna_pb_count(message, NODE_INPUT)),
        .is_read = scope != NULL,
    };
    if (scope && node->name)
        node->name = ulna_arena_format(arena, "%s/%s", scope->name, node->name);
    if (!node->name || !node->op || !node->edges ||
        !ULNA_APPEND(arena, file->nodes, file->node_count, node))
        return ulna_out_of_memory(error);
    if (!ulna_name_map_get(&file->names, node->name, strlen(node->name)))
        return ulna_name_map_set(&file->names, arena, node->name, strlen(node->name), node)
                   ? ULNA_OK
                   : ulna_out_of_memory(error);
    return scope ? ULNA_OK
                 : ulna_fail(error, ULNA_ERROR_INVALID, "two nodes are named '%s'", node->name);
}

ulna_status ulna_graphdef_link(ulna_graphdef_node *node, ulna_graphdef_find_fn *find,
                               const void *context, ulna_error *error) {
    ulna_pb_cursor cursor = ulna_pb_open(node->message);
    for (ulna_pb_field input; ulna_pb_find(&cursor, NODE_INPUT, &input);) {
        const char *name = input.bytes.size ? (const char *)input.bytes.data : "";
        bool only_waits = name[0] == '^';
        ulna_graphdef_edge edge = find(context, name + only_waits, input.bytes.size - only_waits);
        if (!edge.node)
            return ulna_fail(error, ULNA_ERROR_INVALID,
                             "node '%s' (%s) reads '%.*s', which the file lacks; it may be "
                             "truncated",
                             node->name, node->op, (int)ulna_min((int64_t)input.bytes.size, 999),
                             name);
        if (!only_waits && node->input_count++ != node->edge_count)
            return ulna_fail(error, ULNA_ERROR_INVALID,
                             "node '%s' (%s) lists an input after a control input", node->name,
                             node->op);
        edge.node->is_read = true;
        node->edges[node->edge_count++] = edge;
    }
    return ULNA_OK;
}

static ulna_graphdef_edge find_in_file(const void *file, const char *name, size_t length) {
    return ulna_graphdef_find(file, name, length);
}

ulna_status ulna_graphdef_read(ulna_graphdef_file *file, ulna_error *error) {
    ulna_pb_bytes graph = {file->storage->bytes, file->storage->size};
    ULNA_TRY(refuse_related_formats(graph, error));
    if (!is_sound(graph))
        return ulna_fail(error, ULNA_ERROR_INVALID, "the GraphDef is truncated or damaged");
    ulna_pb_bytes versions = ulna_graphdef_field(graph, GRAPH_VERSIONS).bytes;
    file->producer = (int64_t)ulna_graphdef_field(versions, VERSIONS_PRODUCER).value;
    ulna_pb_cursor cursor = ulna_pb_open(graph);
    for (ulna_pb_field field; ulna_pb_find(&cursor, GRAPH_NODE, &field);)
        ULNA_TRY(ulna_graphdef_add_node(file, NULL, field.bytes, error));
    for (size_t i = 0; i < file->node_count; i++)
        ULNA_TRY(ulna_graphdef_link(file->nodes[i], find_in_file, file, error));
    return ulna_graphdef_inline_calls(file, ulna_graphdef_field(graph, GRAPH_LIBRARY).bytes, error);
}

size_t ulna_graphdef_take_index(const char *name, size_t *length) {
    enum {
        MOST_DIGITS = 9 /* so that the index fits in 32 bits */
    };
    size_t start = *length, index = 0;
    while (start > 0 && *length - start < MOST_DIGITS && isdigit((unsigned char)name[start - 1]))
        start--;
    if (start == 0 || start == *length || name[start - 1] != ':')
        return 0;
    for (size_t i = start; i < *length; i++)
        index = 10 * index + (size_t)(name[i] - '0');
    *length = start - 1;
    return index;
}

ulna_graphdef_edge ulna_graphdef_find(const ulna_graphdef_file *file, const char *name,
                                      size_t length) {
    size_t index = ulna_graphdef_take_index(name, &length);
    return (ulna_graphdef_edge){ulna_name_map_get(&file->names, name, length), index};
}

bool ulna_graphdef_is_any(const ulna_graphdef_node *node, const char *const *ops) {
    while (*ops && strcmp(*ops, node->op) != 0)
        ops++;
    return *ops != NULL;
}

bool ulna_graphdef_next_attribute(ulna_pb_cursor *cursor, ulna_pb_bytes *name,
                                  ulna_pb_field *value) {
    ulna_pb_field entry;
    if (!ulna_pb_find(cursor, NODE_ATTR, &entry))
        return false;
    *name = ulna_graphdef_field(entry.bytes, ENTRY_KEY).bytes;
    *value = (ulna_pb_field){0};
    ulna_pb_cursor inner = ulna_pb_open(ulna_graphdef_field(entry.bytes, ENTRY_VALUE).bytes);
    ulna_pb_next(&inner, value);
    return true;
}

ulna_pb_field ulna_graphdef_attribute(const ulna_graphdef_node *node, const char *name) {
    ulna_pb_field last = {0};
    ulna_pb_cursor cursor = ulna_pb_open(node->message);
    ulna_pb_bytes key;
    for (ulna_pb_field value; ulna_graphdef_next_attribute(&cursor, &key, &value);)
        if (ulna_pb_equals(key, name))
            last = value;
    return last;
}
