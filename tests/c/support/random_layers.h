/* The parts of a random graph. Each takes a tensor and gives the next. Weights are scaled so that
 * values stay near 1, which is what the quantizations are chosen for. */
#ifndef ULNA_TESTS_SUPPORT_RANDOM_LAYERS_H
#define ULNA_TESTS_SUPPORT_RANDOM_LAYERS_H

#include "base/numbers.h"
#include "support/expressions.h"
#include "support/random.h"

typedef enum number_style {
    IN_FLOATS,
    IN_INTEGERS, /* operators on quantized tensors, as in TFLite */
    IN_PAIRS,    /* float operators between conversions to 8 bits and back, as in ONNX */
} number_style;

/* What holds for a whole graph. */
typedef struct generator {
    ulna_graph *graph;
    number_style style;
    ulna_type quantized_type; /* of quantized activations */
    ulna_layout layout;
    bool
        is_dynamic; /* the batch or the image will grow, so no constant may depend on their sizes */
    int64_t most_channels;
    int64_t most_elements;
} generator;

typedef ulna_tensor *layer_fn(const generator *g, ulna_tensor *x);

static inline bool one_in(int64_t cases) {
    return random_between(1, cases) == 1;
}

#define PICK(type, ...)                                                                            \
    ((type[]){__VA_ARGS__}[random_between(0, COUNT_ARGUMENTS(type, __VA_ARGS__) - 1)])

/* Images have one to three spatial axes, in the generator's layout. */

static inline int channel_axis(const generator *g, const ulna_tensor *x) {
    return g->layout == ULNA_CHANNELS_FIRST ? 1 : x->shape.rank - 1;
}

static inline int spatial_axis(const generator *g, int index) {
    return index + (g->layout == ULNA_CHANNELS_FIRST ? 2 : 1);
}

static inline int64_t channels_of(const generator *g, const ulna_tensor *x) {
    return x->shape.dims[channel_axis(g, x)];
}

/* On any tensor (random_layers.c) */

encoding random_encoding(const generator *g);
/* Adds a node that computes, and quantizes its result as the style has it. */
ulna_tensor *compute(const generator *g, node_spec spec);
#define COMPUTE(g, ...) compute(g, (node_spec){.op = __VA_ARGS__})
/* A constant that can be combined with `x`. */
ulna_tensor *random_operand(const generator *g, const ulna_tensor *x, ulna_shape shape, double low,
                            double high);
/* A vector of one element, perhaps computed from the shape of `x`. */
ulna_tensor *size_along(const generator *g, ulna_tensor *x, int axis);
ulna_tensor *random_join(const generator *g, ulna_tensor *a, ulna_tensor *b);
layer_fn random_division, random_mask, random_cast;
layer_fn random_activation, random_broadcast, random_normalization, random_pad, random_slice;

/* Convolutions, matmuls, pooling and resizing (random_convolutions.c) */

/* A field that is 0 is left to chance. With a stride of 1 the image keeps its size. */
typedef struct conv_outline {
    int64_t channels; /* of the result */
    int64_t groups;
    int size;
    int stride;
} conv_outline;

int64_t random_channels(const generator *g, const ulna_tensor *x);
/* With the scaling and activation that may follow. */
ulna_tensor *conv_like(const generator *g, ulna_tensor *x, conv_outline outline);
/* On the last axis of any tensor. */
ulna_tensor *dense_to(const generator *g, ulna_tensor *x, int64_t columns);
layer_fn random_conv, random_conv_transpose, random_pool, random_resize;

/* Blocks of real networks, on images (random_blocks.c) */

layer_fn inverted_residual, squeeze_excite, residual_block, shrinking_block, transition_block,
    inception_block, shuffle_block, dilated_sandwich, pixel_shuffle, transformer_block, classifier;

/* A tangle of movements and cheap arithmetic along any axes (random_tangle.c). It gives a tensor of
 * any shape. */
layer_fn random_tangle;

#endif
