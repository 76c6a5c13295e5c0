/* The example plug-in, linked in, as a back end with a memory domain. */
#ifndef ULNA_TESTS_SUPPORT_TOY_H
#define ULNA_TESTS_SUPPORT_TOY_H

#include <ulna/backend.h>

#include "support/runs.h"

/* The values of the option toy.memory. Each leads to the edges of the same number. */
typedef enum toy_memory {
    IN_HOST_MEMORY = ULNA_EDGE_DIRECT,
    IN_SHARED_MEMORY = ULNA_EDGE_IMPORTED,
    IN_PRIVATE_MEMORY = ULNA_EDGE_COPIED,
    TOY_MEMORY_COUNT,
} toy_memory;

/* A copy, for a test to spoil. */
ulna_backend toy_backend(void);
ulna_runtime *runtime_of(const ulna_graph *graph);
/* Registers a back end with the graph's runtime. */
void offer_backend(const ulna_graph *graph, ulna_backend backend);
/* The toy, and then the cpu. */
run_setup on_toy(toy_memory memory);

#endif
