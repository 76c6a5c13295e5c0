/* The rewrites that every graph goes through before it is split over back ends. */
#ifndef ULNA_PASSES_PASSES_H
#define ULNA_PASSES_PASSES_H

#include "graph/graph.h"

/* Optimises a main graph and its subgraphs in place, and leaves every shape inferred. A tensor
 * that survives still holds the same values. With `widens_16_bit_floats`, graphs that multiply
 * 16-bit floats work in float32 between their inputs and outputs. */
ulna_status ulna_run_passes(ulna_graph *graph, bool widens_16_bit_floats, ulna_error *error);

#endif
