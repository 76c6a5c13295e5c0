/* Building the suite's graphs. Sizes, attributes and numbers come from a seed. Activations lie
 * within about 2 of zero, and weights are scaled to keep them there. */
#ifndef ULNA_CLI_CONFORMANCE_SKETCH_H
#define ULNA_CLI_CONFORMANCE_SKETCH_H

#include <ulna/inspect.h>

enum {
    MOST_SKETCH_INPUTS = 64
};

typedef struct sketch_input {
    ulna_shape shape;
    int dynamic_axes; /* how many leading axes may have any size; axis 0 is the batch */
} sketch_input;

typedef struct sketch {
    ulna_graph *graph;
    ulna_type type; /* of activations; integers of 8 or 16 bits are quantized */
    unsigned short seed[3];
    sketch_input inputs[MOST_SKETCH_INPUTS];
    int roundings; /* the most times that a value is rounded between an input and an output */
} sketch;

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LIST(type, ...) ((type[]){__VA_ARGS__})
#define SHAPE(...) ((ulna_shape){COUNT_OF(LIST(int64_t, __VA_ARGS__)), {__VA_ARGS__}})

/* From `low` to `high`, both included. */
int between(sketch *s, int low, int high);
#define PICK(s, ...)                                                                               \
    LIST(int, __VA_ARGS__)[between(s, 0, (int)COUNT_OF(LIST(int, __VA_ARGS__)) - 1)]
/* Fills a value with uniformly distributed real numbers. */
void fill(sketch *s, const ulna_value *value, double low, double high);
/* A count of channels: sometimes a multiple of common vector widths, and else any up to 37. */
int some_channels(sketch *s);

/* Inputs */

ulna_tensor *add_input(sketch *s, ulna_shape shape, int dynamic_axes);
/* [batch, height, width, channels] */
ulna_tensor *add_image(sketch *s, int channels);
/* Another input, whose shape is always that of the input `x`. */
ulna_tensor *add_input_like(sketch *s, const ulna_tensor *x);

/* Constants */

/* A random constant in the activations' type. */
ulna_tensor *add_operand(sketch *s, ulna_shape shape, double low, double high);
/* For a convolution or matmul with an output channel for each index on `axis`. */
ulna_tensor *add_weights(sketch *s, ulna_shape shape, int axis);
ulna_tensor *add_bias(sketch *s, const ulna_tensor *x, const ulna_tensor *weights, int channels);
ulna_tensor *add_integers(sketch *s, ulna_shape shape, const int64_t *integers);
#define INTEGERS(s, ...)                                                                           \
    add_integers(s, SHAPE(COUNT_OF(LIST(int64_t, __VA_ARGS__))), LIST(int64_t, __VA_ARGS__))

/* Nodes */

/* An output for a node, with a quantization of its own if the type is one of 8 or 16 bits. */
ulna_tensor *declare(sketch *s, ulna_type type);

/* Gives the node's first output. By default it has one, like its first input. */
ulna_tensor *add_node(sketch *s, ulna_node_desc desc);
#define NODE(s, ...) add_node(s, (ulna_node_desc){.op = __VA_ARGS__})
/* The same for a node that rounds its result. */
#define COMPUTE(s, ...) NODE(s, __VA_ARGS__, OUTPUTS(declare(s, (s)->type)))
#define INPUTS(...)                                                                                \
    .inputs = LIST(ulna_tensor *, __VA_ARGS__),                                                    \
    .input_count = COUNT_OF(LIST(ulna_tensor *, __VA_ARGS__))
#define OUTPUTS(...)                                                                               \
    .outputs = LIST(ulna_tensor *, __VA_ARGS__),                                                   \
    .output_count = COUNT_OF(LIST(ulna_tensor *, __VA_ARGS__))
#define ATTRS(name, ...)                                                                           \
    .attrs = &(ulna_##name##_attrs){__VA_ARGS__}, .attrs_size = sizeof(ulna_##name##_attrs)

/* Makes every tensor that no node reads an output. */
void add_outputs(sketch *s);

#endif
