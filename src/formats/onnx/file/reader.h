/* What the parts of the ONNX reader share. Failures stick in the builder. */
#ifndef ULNA_FORMATS_ONNX_FILE_READER_H
#define ULNA_FORMATS_ONNX_FILE_READER_H

#include "base/name_map.h"
#include "formats/expansion.h"
#include "formats/format.h"
#include "formats/onnx/file/schema.h"
#include "formats/onnx/lowering.h"

typedef struct ulna_onnx_reader {
    ulna_builder b;
    const ulna_source *source;
    ulna_arena arena;
    ulna_name_map rows;
    ulna_name_map functions;
    ulna_name_map files;                 /* of external data, by location */
    struct ulna_onnx_subgraph *subgraph; /* the one being written, or NULL */
    uint64_t depth;                      /* of graphs and functions */
    uint64_t node_count;                 /* with functions expanded */
    ulna_expansion_budget budget;
} ulna_onnx_reader;

typedef struct ulna_onnx_function {
    ulna_pb_bytes message;
} ulna_onnx_function;

/* The names of one graph, or of one call of a function. */
typedef struct ulna_onnx_scope {
    const struct ulna_onnx_scope *outer;
    ulna_name_map values;
    int64_t opset;
    /* Inside a function: the call's attributes and the defaults, as ulna_pb_bytes. Else NULL. */
    const ulna_name_map *attributes;
} ulna_onnx_scope;

typedef struct ulna_onnx_attribute {
    ulna_pb_bytes name;
    ulna_pb_bytes message;
    bool is_read;
} ulna_onnx_attribute;

#define ulna_onnx_fail(r, status, ...) ulna_build_fail(&(r)->b, status, __VA_ARGS__)

/* Messages (fields.c) */

/* False after a failure too. */
bool ulna_onnx_next(ulna_onnx_reader *r, ulna_pb_cursor *cursor, uint32_t number,
                    ulna_pb_field *field);
/* The last field of that number, or one that is all zeros. */
ulna_pb_field ulna_onnx_field(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number);
/* Never NULL. */
const char *ulna_onnx_text(ulna_onnx_reader *r, ulna_pb_bytes bytes);
const char *ulna_onnx_text_field(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number);
/* An operator's or function's name as the rows spell it. */
const char *ulna_onnx_full_name(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t domain,
                                uint32_t name, uint32_t overload);
/* The version of ONNX's own operators that a model or function imports. */
int64_t ulna_onnx_opset(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number,
                        int64_t fallback);
void ulna_onnx_corrupt(ulna_onnx_reader *r);
/* Gives its argument, and fails if that is NULL. */
void *ulna_onnx_allocated(ulna_onnx_reader *r, void *memory);
void ulna_onnx_remember(ulna_onnx_reader *r, ulna_name_map *map, const char *name, void *value);
void *ulna_onnx_recall(const ulna_name_map *map, const char *name);
/* Goes one graph or function deeper, if the limit allows. The caller lowers `depth` again. */
bool ulna_onnx_descend(ulna_onnx_reader *r);

/* Tensors (tensors.c, external.c) */

ulna_type ulna_onnx_element_type(ulna_onnx_reader *r, int64_t code);
ulna_tensor *ulna_onnx_read_tensor(ulna_onnx_reader *r, ulna_pb_bytes message);
ulna_tensor *ulna_onnx_read_sparse_tensor(ulna_onnx_reader *r, ulna_pb_bytes message);
/* A constant from a repeated field of numbers. */
ulna_tensor *ulna_onnx_read_numbers(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number,
                                    ulna_type type);
/* From a ValueInfoProto. The rank is unknown if it declares none. */
ulna_shape ulna_onnx_declared_shape(ulna_onnx_reader *r, ulna_pb_bytes info);
/* Adds an input to the graph. */
ulna_tensor *ulna_onnx_read_input(ulna_onnx_reader *r, ulna_pb_bytes info);
/* The `size` bytes of a tensor that lies in another file, and that file. */
const void *ulna_onnx_external_data(ulna_onnx_reader *r, ulna_pb_bytes tensor, size_t size,
                                    ulna_storage **file);

/* Attributes (attributes.c) */

void ulna_onnx_read_attributes(ulna_onnx_node *n);
void ulna_onnx_refuse_unread_attributes(const ulna_onnx_node *n);

/* Names (scope.c) */

ulna_onnx_value *ulna_onnx_define(ulna_onnx_reader *r, ulna_onnx_scope *scope, const char *name);
/* Of a graph's ValueInfoProto. NULL for an initializer: older files list those among the inputs,
 * and they stay constants unless the user names them. */
ulna_onnx_value *ulna_onnx_define_input(ulna_onnx_reader *r, ulna_onnx_scope *scope,
                                        ulna_pb_bytes info);
/* Makes a name stand for a value or, given NULL, for an input that was left out. */
void ulna_onnx_bind(ulna_onnx_reader *r, ulna_onnx_scope *scope, const char *name,
                    ulna_onnx_value *value);
/* NULL for an input that was left out. */
ulna_onnx_value *ulna_onnx_look_up(ulna_onnx_reader *r, const ulna_onnx_scope *scope,
                                   ulna_pb_bytes name);
/* A value as a tensor of the graph that is being written. */
ulna_tensor *ulna_onnx_tensor_of(ulna_onnx_reader *r, ulna_onnx_value *value);
void ulna_onnx_define_initializers(ulna_onnx_reader *r, ulna_onnx_scope *scope,
                                   ulna_pb_bytes graph);

/* Nodes (nodes.c, functions.c, survey.c) */

/* Lowers the nodes that field `number` of a graph or function lists. */
void ulna_onnx_lower_nodes(ulna_onnx_reader *r, ulna_onnx_scope *scope, ulna_pb_bytes message,
                           uint32_t number);
void ulna_onnx_call_function(ulna_onnx_node *n, const ulna_onnx_function *function);
/* What an attribute in a function's body refers to, or no bytes if nothing gives it. */
ulna_pb_bytes ulna_onnx_follow_reference(const ulna_onnx_node *n, const char *name);
/* Fails, naming them all, if the graph has operators that nothing lowers. */
void ulna_onnx_survey(ulna_onnx_reader *r, ulna_pb_bytes graph);

#endif
