/* The rewrites that every graph goes through before it is split over back ends. */
#ifndef ULNA_PASSES_PASSES_H
#define ULNA_PASSES_PASSES_H

#include "graph/graph.h"

/* What the back end or the format that gets the graph is good at. */
typedef struct ulna_pass_options {
    /* A graph that has f16 or bf16 convolutions, matmuls or other nodes that are far quicker in f32
     * works in that between its inputs and outputs. */
    bool widens_16_bit_floats;
    bool has_rotate; /* if not, ROTATE is spelled out, and never recognized */
} ulna_pass_options;

/* Optimizes a main graph and its subgraphs in place, and leaves every shape inferred. A tensor that
 * survives still holds the same values. */
ulna_status ulna_run_passes(ulna_graph *graph, ulna_pass_options options, ulna_error *error);
/* Optimizes one graph that was put together from optimized ones, for a back end with ROTATE. */
ulna_status ulna_run_passes_on_subgraph(ulna_graph *graph, ulna_error *error);
/* Do all of its convolutions and matmuls read float16, and has it any? */
bool ulna_is_f16_network(const ulna_graph *graph);
/* Comes after the other passes, and makes float32 activations float16 where that is safe. Tensors
 * that must share a type are left alone unless one has `least_count` elements. */
ulna_status ulna_run_narrowing(ulna_module *module, int64_t least_count, ulna_error *error);
/* Lets go of the bytes of the constants that nothing reads. */
void ulna_drop_unused_constants(const ulna_module *module);

#endif
