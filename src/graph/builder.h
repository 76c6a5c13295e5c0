/* The builder, with which importers and passes add nodes and constants to a graph. The common nodes
 * have short forms in expressions.h.
 *
 * The first failure sticks in `status` and `error`. From then on every call does nothing and
 * gives NULL, so a lowering checks once, at its end. Check sooner before reading a result's fields.
 * A small result of constants is computed at once and is itself a constant.
 */
#ifndef ULNA_GRAPH_BUILDER_H
#define ULNA_GRAPH_BUILDER_H

#include "graph/graph.h"

typedef struct ulna_builder {
    ulna_graph *graph;
    ulna_error *error; /* its message does not name the node */
    ulna_status status;
    const char *name;  /* of the nodes and tensors that are made; copied */
    ulna_node *before; /* where nodes go; NULL is the end */
} ulna_builder;

/* Records a failure unless there is one already. Gives NULL. */
ulna_tensor *ulna_build_fail(ulna_builder *b, ulna_status status, const char *format, ...)
    ULNA_PRINTF(3);

/* The general form. `attrs` is NULL or the operator's whole struct; `outputs` is as in
 * ulna_node_desc. Gives the first output. */
ulna_tensor *ulna_build_node(ulna_builder *b, ulna_op op, const void *attrs,
                             ulna_tensor *const *inputs, size_t input_count, ulna_tensor **outputs,
                             size_t output_count);

/* One output, which is declared or NULL; the inputs follow the attributes. */
#define ULNA_BUILD_INTO(b, output, op, attrs, ...)                                                 \
    ulna_build_node(b, op, attrs, (ulna_tensor *[]){__VA_ARGS__},                                  \
                    sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *),                \
                    (ulna_tensor *[]){output}, 1)
#define ULNA_BUILD(b, op, attrs, ...) ULNA_BUILD_INTO(b, NULL, op, attrs, __VA_ARGS__)

/* Declares an output. `quant` may be NULL. */
ulna_tensor *ulna_build_declare(ulna_builder *b, ulna_type type, const ulna_quant *quant);

/* Constants. The data is copied. */
ulna_tensor *ulna_build_constant(ulna_builder *b, ulna_type type, ulna_shape shape,
                                 const void *data);
ulna_tensor *ulna_build_scalar(ulna_builder *b, ulna_type type, double value);
ulna_tensor *ulna_build_integers(ulna_builder *b, const int64_t *values, size_t count);
/* An int64 vector: ULNA_INTEGERS(b, 0, 3, 1, 2). */
#define ULNA_INTEGERS(b, ...)                                                                      \
    ulna_build_integers(b, (const int64_t[]){__VA_ARGS__},                                         \
                        sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* A constant that shares the bytes of another, and is described by `desc`. */
ulna_tensor *ulna_build_view(ulna_builder *b, const ulna_tensor *constant, ulna_tensor_desc desc);

#endif
