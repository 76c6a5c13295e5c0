/* A GraphDef's nodes, read in place. */
#ifndef ULNA_FORMATS_GRAPHDEF_FILE_H
#define ULNA_FORMATS_GRAPHDEF_FILE_H

#include "base/name_map.h"
#include "formats/expansion.h"
#include "formats/wire/protobuf.h"
#include "graph/builder.h"

typedef struct ulna_graphdef_node ulna_graphdef_node;

/* One output of a node. Files and users write it as "name" or "name:index". */
typedef struct ulna_graphdef_edge {
    ulna_graphdef_node *node;
    size_t index;
} ulna_graphdef_edge;

struct ulna_graphdef_node {
    size_t position; /* in the file */
    const char *name;
    const char *op;
    ulna_pb_bytes message;
    ulna_graphdef_edge *edges; /* the inputs, and then the control inputs */
    size_t input_count;
    size_t edge_count;
    bool is_read;
};

/* A GraphDef's functions. */
typedef struct ulna_graphdef_library {
    ulna_name_map functions; /* of ulna_pb_bytes */
    ulna_expansion_budget budget;
} ulna_graphdef_library;

/* The main graph, or a function that a loop or branch runs. */
typedef struct ulna_graphdef_file {
    ulna_graphdef_library *library;
    uint64_t depth; /* of loops and branches */
    ulna_storage *storage;
    ulna_arena arena;
    ulna_graphdef_node **nodes; /* the graph's own, and then those of the functions that it calls */
    size_t node_count;
    ulna_name_map names;
    int64_t producer; /* the version of the format */
} ulna_graphdef_file;

/* Nodes (file.c) */

bool ulna_graphdef_recognize(const uint8_t *bytes, size_t size);
/* Reads `file->storage`. The caller releases the arena, even after a failure. */
ulna_status ulna_graphdef_read(ulna_graphdef_file *file, ulna_error *error);
/* Adds a NodeDef, with room for its edges. `scope` is the call that it belongs to, or NULL. */
ulna_status ulna_graphdef_add_node(ulna_graphdef_file *file, const ulna_graphdef_node *scope,
                                   ulna_pb_bytes message, ulna_error *error);
/* Fills a node's edges. `find` is given each name, and gives no node for one that is unknown. */
typedef ulna_graphdef_edge ulna_graphdef_find_fn(const void *context, const char *name,
                                                 size_t length);
ulna_status ulna_graphdef_link(ulna_graphdef_node *node, ulna_graphdef_find_fn *find,
                               const void *context, ulna_error *error);
/* Removes the ":index" from a name by shortening `length`. Gives the index, or 0 if there is
 * none. */
size_t ulna_graphdef_take_index(const char *name, size_t *length);
/* Finds "name" or "name:index". The edge's node is NULL if there is none of that name. */
ulna_graphdef_edge ulna_graphdef_find(const ulna_graphdef_file *file, const char *name,
                                      size_t length);
/* Is the node's operator one of these? The list ends with NULL. */
bool ulna_graphdef_is_any(const ulna_graphdef_node *node, const char *const *ops);
#define ULNA_GRAPHDEF_IS(node, ...)                                                                \
    ulna_graphdef_is_any(node, (const char *const[]){__VA_ARGS__, NULL})

/* The fields of an AttrValue. Those of a list have the same numbers. */
enum {
    ULNA_GRAPHDEF_LIST = 1,
    ULNA_GRAPHDEF_TEXT = 2,
    ULNA_GRAPHDEF_INT = 3,
    ULNA_GRAPHDEF_FLOAT = 4,
    ULNA_GRAPHDEF_BOOL = 5,
    ULNA_GRAPHDEF_TYPE = 6,
    ULNA_GRAPHDEF_SHAPE = 7,
    ULNA_GRAPHDEF_TENSOR = 8,
    ULNA_GRAPHDEF_FUNCTION = 10,
};

/* Gives an attribute's value. Its `number` is one of those above, or 0 if the node lacks it. */
ulna_pb_field ulna_graphdef_attribute(const ulna_graphdef_node *node, const char *name);
/* Goes through all attributes, given a cursor on a node's message. */
bool ulna_graphdef_next_attribute(ulna_pb_cursor *cursor, ulna_pb_bytes *name,
                                  ulna_pb_field *value);

/* Gives a message's first field of that number, even if it is truncated, or zeros if there is
 * none. */
ulna_pb_field ulna_graphdef_field(ulna_pb_bytes message, uint32_t number);

/* Functions (functions.c) */

/* Replaces each call with the nodes of its function. `library` is a FunctionDefLibrary. */
ulna_status ulna_graphdef_inline_calls(ulna_graphdef_file *file, ulna_pb_bytes library,
                                       ulna_error *error);
/* Fills a file that has no nodes yet with a call of a function. Its first nodes stand for the
 * arguments, and `call` gives the results. */
ulna_status ulna_graphdef_read_function(ulna_graphdef_file *file, ulna_pb_bytes name,
                                        size_t argument_count, ulna_graphdef_node **call,
                                        ulna_error *error);

/* Tensors (tensors.c). These fail as the builder does. */

/* Reads a DataType. The quantized ones, such as quint8, hold plain integers. */
ulna_type ulna_graphdef_type(ulna_builder *b, uint64_t code);
/* Reads a TensorShapeProto. */
ulna_shape ulna_graphdef_shape(ulna_builder *b, ulna_pb_bytes message);
/* Adds the constant of a TensorProto that lies in `storage`. */
ulna_tensor *ulna_graphdef_constant(ulna_builder *b, ulna_storage *storage, ulna_pb_bytes message);
/* Reads a TensorProto that holds one bool. False if it holds anything else. */
bool ulna_graphdef_truth(ulna_pb_bytes message, bool *truth);

#endif
