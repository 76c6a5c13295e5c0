/* Copying some of a model's nodes into a graph of their own, and lowering that through TOSA. */
#ifndef ULNA_BACKENDS_TOSA_EXCERPT_H
#define ULNA_BACKENDS_TOSA_EXCERPT_H

#include <ulna/backend.h>

#include "graph/graph.h"

typedef struct ulna_excerpt {
    ulna_graph *graph;
    /* The model's tensors that its inputs and outputs stand for. They last as long as `graph`. */
    const ulna_tensor **inputs, **outputs;
    size_t input_count, output_count;
} ulna_excerpt;

/* With a compiler, the tensors that are private to it are not among the outputs. The caller
 * releases the graph, even after a failure. */
ulna_status ulna_excerpt_make(const ulna_node *const *nodes, size_t node_count,
                              const ulna_host *host, ulna_compiler *compiler, ulna_excerpt *excerpt,
                              ulna_error *error);

/* Writes the excerpt as a TOSA file, for the shapes of `inputs` or else for a batch of one, and
 * imports that. */
ulna_status ulna_excerpt_lower(const ulna_excerpt *excerpt, ulna_value *const *inputs,
                               ulna_graph **lowered, ulna_error *error);

#endif
