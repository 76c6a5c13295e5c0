/* Building graphs tersely. */
#ifndef ULNA_TESTS_SUPPORT_GRAPHS_H
#define ULNA_TESTS_SUPPORT_GRAPHS_H

#include "support/assertions.h"

/* A type, quantized if `scale` is not 0. Per axis or block, pair i has `scale` times
 * 1 + i % 5 / 4.0, so a bias with the product of two scales suits its weights. */
typedef struct encoding {
    ulna_type type;
    float scale;
    int32_t zero_point;
    bool has_axis;
    int32_t axis;
    int32_t block_size;
} encoding;

#define PLAIN(element) ((encoding){.type = (element)})
#define F32 PLAIN(ULNA_FLOAT32)
#define I32 PLAIN(ULNA_INT32)
#define I64 PLAIN(ULNA_INT64)
#define QUANTIZED(type, scale, zero_point) ((encoding){type, scale, zero_point, false, 0, 0})
#define PER_AXIS(type, scale, axis) ((encoding){type, scale, 0, true, axis, 0})
#define PER_BLOCK(type, scale, axis, size) ((encoding){type, scale, 0, true, axis, size})

/* Release it with ulna_graph_release(). */
ulna_graph *new_graph(void);

ulna_tensor *add_input(ulna_graph *graph, encoding form, ulna_shape shape);
ulna_tensor *add_constant(ulna_graph *graph, encoding form, ulna_shape shape, real_list reals);
/* A constant from fill_random(). */
ulna_tensor *add_random(ulna_graph *graph, encoding form, ulna_shape shape);
ulna_tensor *add_integers(ulna_graph *graph, ulna_shape shape, const int64_t *integers);
void add_output(ulna_tensor *tensor);

/* A constant int64 vector, for axes, sizes and the like. */
#define INTEGERS(graph, ...)                                                                       \
    add_integers(graph, SHAPE(COUNT_ARGUMENTS(int64_t, __VA_ARGS__)), (int64_t[]){__VA_ARGS__})

enum {
    MAX_RESULTS = 8
};

typedef struct node_spec {
    ulna_op op;
    const char *name;
    ulna_tensor *const *inputs;
    size_t input_count;
    const void *attrs;
    size_t attrs_size;
    ulna_layout layout;
    encoding result;     /* of the first output, per tensor; default: undeclared */
    size_t result_count; /* default 1; find the others in `tensor->producer->outputs` */
} node_spec;

/* Fields of a node_spec. ATTRS(conv, .groups = 2) makes a ulna_conv_attrs. */
#define INPUTS(...)                                                                                \
    .inputs = (ulna_tensor *[]){__VA_ARGS__},                                                      \
    .input_count = COUNT_ARGUMENTS(ulna_tensor *, __VA_ARGS__)
#define ATTRS(name, ...)                                                                           \
    .attrs = &(ulna_##name##_attrs){__VA_ARGS__}, .attrs_size = sizeof(ulna_##name##_attrs)

/* Gives the node's first output. */
ulna_tensor *add_node(ulna_graph *graph, node_spec spec);
ulna_status try_add_node(ulna_graph *graph, node_spec spec, ulna_tensor **result,
                         ulna_error *error);
void assert_node_refused(ulna_graph *graph, node_spec spec, const char *part_of_message);

/* These take the operator, then any fields of a node_spec. */
#define NODE(graph, ...) add_node(graph, (node_spec){.op = __VA_ARGS__})
#define ASSERT_REFUSED(graph, part_of_message, ...)                                                \
    assert_node_refused(graph, (node_spec){.op = __VA_ARGS__}, part_of_message)

/* Fills a value with as many real numbers as it has elements. */
void fill_reals(const ulna_value *value, real_list reals);

#endif
