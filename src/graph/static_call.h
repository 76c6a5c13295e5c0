/* Calling a node's shape rule or kernel on what the graph knows, with no session. */
#ifndef ULNA_GRAPH_STATIC_CALL_H
#define ULNA_GRAPH_STATIC_CALL_H

#include "graph/graph.h"

enum {
    /* A node with no more operands than this, as nearly all are, needs no allocation. */
    ULNA_FEW_OPERANDS = 16
};

/* A node's operands as values. */
typedef struct ulna_static_call {
    ulna_call call;
    ulna_error error;
    ulna_value *values; /* inputs, then outputs */
    ulna_arena arena;
    ulna_value few_values[ULNA_FEW_OPERANDS];
    ulna_value *few_pointers[ULNA_FEW_OPERANDS];
} ulna_static_call;

/* The call must be ended even if this fails. */
ulna_status ulna_static_call_begin(ulna_static_call *s, const ulna_node *node);
/* Runs the kernel on outputs that have their shapes and memory. */
ulna_status ulna_static_call_run(ulna_static_call *s);
/* Gives `status`, and passes the call's error on. */
ulna_status ulna_static_call_end(ulna_static_call *s, ulna_status status, ulna_error *error);

/* dynamic_ranks.c. Stands in for a shape rule that cannot be called yet, and infers nothing. */
ulna_status ulna_check_dynamic_ranks(ulna_static_call *s);

#endif
