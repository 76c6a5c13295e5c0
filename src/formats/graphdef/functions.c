/* Inlining calls. Freezing does most of that, but leaves the functions that are compiled with XLA,
 * such as Keras's grouped convolutions. */
#include <string.h>

#include "formats/graphdef/file.h"

enum {
    LIBRARY_FUNCTION = 1,
    FUNCTION_SIGNATURE = 1,
    FUNCTION_NODE = 3,
    FUNCTION_RESULT = 4,
    FUNCTION_EFFECT = 6,
    SIGNATURE_INPUT = 2,
    SIGNATURE_OUTPUT = 3,
    NAME = 1, /* of a signature, an argument, a node or a map's entry */
    RESULT_SOURCE = 2,
};

typedef struct inliner {
    ulna_graphdef_file *file;
    ulna_error *error;
} inliner;

/* The names within one call. */
typedef struct scope {
    ulna_name_map arguments; /* of the call's edges */
    ulna_name_map nodes;
} scope;

static ulna_pb_bytes name_of(ulna_pb_bytes message) {
    return ulna_graphdef_field(message, NAME).bytes;
}

static void *look_up(const ulna_name_map *map, ulna_pb_bytes name) {
    return name.size ? ulna_name_map_get(map, (const char *)name.data, name.size) : NULL;
}

static ulna_status enter(const inliner *in, ulna_name_map *map, ulna_pb_bytes name, void *value) {
    if (name.size == 0)
        return ulna_fail(in->error, ULNA_ERROR_INVALID, "a function of the GraphDef is damaged");
    if (!value ||
        !ulna_name_map_set(map, &in->file->arena, (const char *)name.data, name.size, value))
        return ulna_out_of_memory(in->error);
    return ULNA_OK;
}

/* Within a function, a node's outputs go by name. This lists those whose index is not 0. */
static size_t place_of_result(ulna_pb_bytes name) {
    static const struct {
        const char *name;
        size_t place;
    } later[] = {
        {"batch_mean", 1},      {"batch_variance", 2},  {"indices", 1},         {"output_true", 1},
        {"reserve_space_1", 3}, {"reserve_space_2", 4}, {"reserve_space_3", 5}, {"value_index", 1},
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(later); i++)
        if (ulna_pb_equals(name, later[i].name))
            return later[i].place;
    return 0;
}

/* "argument", "node:result:index" or, for a node that is waited for, "node". */
static ulna_graphdef_edge find_in_scope(const void *context, const char *name, size_t length) {
    const scope *s = context;
    const ulna_graphdef_edge *argument = ulna_name_map_get(&s->arguments, name, length);
    if (argument)
        return *argument;
    size_t index = ulna_graphdef_take_index(name, &length);
    const char *colon = memchr(name, ':', length);
    if (colon) {
        size_t node_length = (size_t)(colon - name);
        index +=
            place_of_result((ulna_pb_bytes){(const uint8_t *)colon + 1, length - node_length - 1});
        length = node_length;
    }
    return (ulna_graphdef_edge){ulna_name_map_get(&s->nodes, name, length), index};
}

static ulna_status bind_arguments(const inliner *in, const ulna_graphdef_node *call,
                                  ulna_pb_bytes signature, scope *s) {
    if (ulna_pb_count(signature, SIGNATURE_INPUT) != call->input_count)
        return ulna_fail(in->error, ULNA_ERROR_INVALID, "its function does not take %zu inputs",
                         call->input_count);
    ulna_pb_cursor cursor = ulna_pb_open(signature);
    ulna_pb_field input;
    for (size_t i = 0; ulna_pb_find(&cursor, SIGNATURE_INPUT, &input); i++)
        ULNA_TRY(enter(in, &s->arguments, name_of(input.bytes), &call->edges[i]));
    return ULNA_OK;
}

static ulna_status add_body(const inliner *in, const ulna_graphdef_node *call,
                            ulna_pb_bytes function, scope *s) {
    ulna_graphdef_file *file = in->file;
    size_t first = file->node_count;
    ulna_pb_cursor cursor = ulna_pb_open(function);
    for (ulna_pb_field node; ulna_pb_find(&cursor, FUNCTION_NODE, &node);) {
        ULNA_TRY(ulna_graphdef_add_node(file, call, node.bytes, in->error));
        ULNA_TRY(enter(in, &s->nodes, name_of(node.bytes), file->nodes[file->node_count - 1]));
    }
    if (cursor.is_broken)
        return ulna_fail(in->error, ULNA_ERROR_INVALID, "its function is damaged");
    for (size_t i = first; i < file->node_count; i++)
        ULNA_TRY(ulna_graphdef_link(file->nodes[i], find_in_scope, s, in->error));
    return ULNA_OK;
}

/* A call keeps the control inputs that it had as `caller`, and gains its function's control
 * outputs, such as assertions. */
static ulna_status wait_for_effects(const inliner *in, ulna_graphdef_node *call,
                                    const ulna_graphdef_node *caller, ulna_pb_bytes function,
                                    const scope *s) {
    ulna_arena *arena = &in->file->arena;
    for (size_t i = caller->input_count; i < caller->edge_count; i++)
        if (!ULNA_APPEND(arena, call->edges, call->edge_count, caller->edges[i]))
            return ulna_out_of_memory(in->error);
    ulna_pb_cursor cursor = ulna_pb_open(function);
    for (ulna_pb_field entry; ulna_pb_find(&cursor, FUNCTION_EFFECT, &entry);) {
        ulna_graphdef_edge edge = {
            .node = look_up(&s->nodes, ulna_graphdef_field(entry.bytes, RESULT_SOURCE).bytes)};
        if (!edge.node)
            return ulna_fail(in->error, ULNA_ERROR_INVALID, "its function is damaged");
        if (!ULNA_APPEND(arena, call->edges, call->edge_count, edge))
            return ulna_out_of_memory(in->error);
    }
    return ULNA_OK;
}

/* From here on the call only passes on the function's results. */
static ulna_status return_results(const inliner *in, ulna_graphdef_node *call,
                                  ulna_pb_bytes function, ulna_pb_bytes signature, const scope *s) {
    ulna_arena *arena = &in->file->arena;
    ulna_name_map results = {0};
    ulna_pb_cursor cursor = ulna_pb_open(function);
    for (ulna_pb_field entry; ulna_pb_find(&cursor, FUNCTION_RESULT, &entry);) {
        ulna_pb_bytes source = ulna_graphdef_field(entry.bytes, RESULT_SOURCE).bytes;
        ulna_graphdef_edge edge =
            find_in_scope(s, source.size ? (const char *)source.data : "", source.size);
        ULNA_TRY(enter(in, &results, name_of(entry.bytes),
                       ulna_arena_copy(arena, &edge, 1, sizeof edge)));
    }

    const ulna_graphdef_node caller = *call;
    call->edges = NULL;
    call->edge_count = 0;
    cursor = ulna_pb_open(signature);
    for (ulna_pb_field output; ulna_pb_find(&cursor, SIGNATURE_OUTPUT, &output);) {
        const ulna_graphdef_edge *edge = look_up(&results, name_of(output.bytes));
        if (!edge || !edge->node)
            return ulna_fail(in->error, ULNA_ERROR_INVALID, "its function lacks result %zu",
                             call->edge_count);
        if (!ULNA_APPEND(arena, call->edges, call->edge_count, *edge))
            return ulna_out_of_memory(in->error);
    }
    call->input_count = call->edge_count;
    return wait_for_effects(in, call, &caller, function, s);
}

static ulna_status inline_call(const inliner *in, ulna_graphdef_node *call, ulna_pb_bytes name) {
    const ulna_pb_bytes *function = look_up(&in->file->library->functions, name);
    if (!function)
        return ulna_fail(in->error, ULNA_ERROR_INVALID, "the file lacks its function");
    /* Each node's name gets the call's before it. */
    uint64_t names = (uint64_t)ulna_pb_count(*function, FUNCTION_NODE) * strlen(call->name);
    ULNA_TRY(ulna_expansion_spend(&in->file->library->budget,
                                  ULNA_INLINED_BYTE_COST * (function->size + names), in->error));

    scope s = {0};
    ulna_pb_bytes signature = ulna_graphdef_field(*function, FUNCTION_SIGNATURE).bytes;
    ULNA_TRY(bind_arguments(in, call, signature, &s));
    ULNA_TRY(add_body(in, call, *function, &s));
    return return_results(in, call, *function, signature, &s);
}

/* tf.Assert wraps its node in an If on the same condition, so as not to gather its message in vain.
 */
static bool is_guarded_assertion(const ulna_graphdef_node *node) {
    static const char mark[] = "AssertGuard_false";
    if (!ULNA_GRAPHDEF_IS(node, "If"))
        return false;
    ulna_pb_bytes branch = name_of(ulna_graphdef_attribute(node, "else_branch").bytes);
    return branch.size > 0 && memmem(branch.data, branch.size, mark, sizeof mark - 1);
}

/* The loop goes on to the nodes that it adds. */
static ulna_status inline_all(ulna_graphdef_file *file, size_t first, ulna_error *error) {
    const inliner in = {file, error};
    for (size_t i = first; i < file->node_count; i++) {
        ulna_graphdef_node *node = file->nodes[i];
        if (is_guarded_assertion(node)) {
            node->op = "Assert";
            node->message = (ulna_pb_bytes){0}; /* the attributes are the If's */
        }
        if (!ULNA_GRAPHDEF_IS(node, "PartitionedCall", "StatefulPartitionedCall"))
            continue;
        ulna_status status =
            inline_call(&in, node, name_of(ulna_graphdef_attribute(node, "f").bytes));
        if (status != ULNA_OK) {
            ulna_error_prefix(error, "node '%.200s' (%s)", node->name, node->op);
            return status;
        }
    }
    return ULNA_OK;
}

ulna_status ulna_graphdef_inline_calls(ulna_graphdef_file *file, ulna_pb_bytes library,
                                       ulna_error *error) {
    if (!(file->library = ULNA_NEW(&file->arena, ulna_graphdef_library, 1)))
        return ulna_out_of_memory(error);
    file->library->budget = ulna_expansion_budget_for(file->storage->size);
    ulna_pb_cursor cursor = ulna_pb_open(library);
    for (ulna_pb_field function; ulna_pb_find(&cursor, LIBRARY_FUNCTION, &function);) {
        ulna_pb_bytes name = name_of(ulna_graphdef_field(function.bytes, FUNCTION_SIGNATURE).bytes);
        ULNA_TRY(enter(&(inliner){file, error}, &file->library->functions, name,
                       ulna_arena_copy(&file->arena, &function.bytes, 1, sizeof function.bytes)));
    }
    return inline_all(file, 0, error);
}

ulna_status ulna_graphdef_read_function(ulna_graphdef_file *file, ulna_pb_bytes name,
                                        size_t argument_count, ulna_graphdef_node **call,
                                        ulna_error *error) {
    ulna_arena *arena = &file->arena;
    ulna_graphdef_node *nodes = ULNA_NEW(arena, ulna_graphdef_node, argument_count + 1);
    ulna_graphdef_edge *edges = ULNA_NEW(arena, ulna_graphdef_edge, argument_count + 1);
    const char *text = ulna_arena_text(arena, name.size ? (const char *)name.data : "", name.size);
    if (!nodes || !edges || !text)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i <= argument_count; i++) {
        nodes[i] = (ulna_graphdef_node){i, text, .op = "Placeholder"};
        edges[i].node = &nodes[i];
        if (!ULNA_APPEND(arena, file->nodes, file->node_count, edges[i].node))
            return ulna_out_of_memory(error);
    }
    *call = &nodes[argument_count];
    **call = (ulna_graphdef_node){argument_count, text,           "PartitionedCall",
                                  .edges = edges, argument_count, .edge_count = argument_count};
    ULNA_TRY(inline_call(&(inliner){file, error}, *call, name));
    return inline_all(file, argument_count + 1, error);
}
