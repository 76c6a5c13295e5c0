/* A float64 copy of the float32 arithmetic that leads to one tensor. */
#ifndef ULNA_TOOLS_FLOAT64_GRAPH_H
#define ULNA_TOOLS_FLOAT64_GRAPH_H

#include "graph/graph.h"

/* What is known of the tensors of a graph that has run. */
typedef struct ulna_history {
    const bool *is_corrected; /* by id: the copy starts from these tensors */
    /* Gives the value of a tensor that is not a constant, or NULL if it was not recorded. */
    const ulna_value *(*value_of)(const void *user, const ulna_tensor *tensor);
    const void *user;
} ulna_history;

typedef struct ulna_float64_graph {
    ulna_graph *graph;         /* its one output is the tensor; the caller releases it */
    const ulna_value **inputs; /* the float32 value for each of its inputs */
} ulna_float64_graph;

/* Copies the nodes between `result` and the tensors that were corrected. Whatever is not computed
 * in float32, such as an index or a comparison, keeps its recorded value. Fails if there is no such
 * node, or if one of them does not take float64. */
ulna_status ulna_copy_in_float64(const ulna_tensor *result, const ulna_history *history,
                                 ulna_arena *arena, ulna_float64_graph *copy, ulna_error *error);

#endif
