/* Valid graphs from a seed, in the styles that converters and exporters write. */
#ifndef ULNA_TESTS_SUPPORT_RANDOM_GRAPH_H
#define ULNA_TESTS_SUPPORT_RANDOM_GRAPH_H

#include <ulna/graph.h>

enum {
    MOST_RANDOM_SHAPES = 3
};

typedef struct random_graph {
    ulna_graph *graph; /* has one input */
    /* Shapes to give that input in turn. The first is sure to work. Another may not, where two
     * tensors that were joined had equal sizes only by chance. */
    ulna_shape shapes[MOST_RANDOM_SHAPES];
    size_t shape_count;
} random_graph;

/* Reseeds the random stream. */
random_graph make_random_graph(uint64_t seed);

#endif
