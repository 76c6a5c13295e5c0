/* Control flow, state, assertions and custom operators. */
#ifndef ULNA_OPS_CONTROL_H
#define ULNA_OPS_CONTROL_H

#include <stdint.h>

enum {
    /* IF(condition, x...) -> y...: runs one of two subgraphs on x. */
    ULNA_OP_IF = 0xb00,
    /* WHILE(x...) -> y...: while `condition` gives true for x, `body` maps x to the next x. The
     * body may give fewer values than it takes; the last ones then stay as they are, and are not
     * among the node's outputs. Shapes may change on the way, as far as the subgraphs' inputs
     * leave them dynamic. */
    ULNA_OP_WHILE = 0xb01,
    /* CALL_ONCE(): runs a subgraph with no inputs or outputs in a session's first run, and in the
     * first after a reset. */
    ULNA_OP_CALL_ONCE = 0xb02,
    /* READ_VARIABLE() -> y */
    ULNA_OP_READ_VARIABLE = 0xb03,
    /* ASSIGN_VARIABLE(x) */
    ULNA_OP_ASSIGN_VARIABLE = 0xb04,
    /* An operator from ulna_runtime_register_op(). Its attributes are any bytes. */
    ULNA_OP_CUSTOM = 0xb05,
    /* SEED() -> y: the session's `seed`, as a uint64 scalar, for random generators to start from.
     */
    ULNA_OP_SEED = 0xb06,
    /* ASSERT(condition, message): fails the run unless every element of `condition` is true.
     * `message` is text, as uint8. */
    ULNA_OP_ASSERT = 0xb07,
};

typedef struct ulna_if_attrs {
    int32_t then_graph;
    int32_t else_graph;
} ulna_if_attrs;

typedef struct ulna_while_attrs {
    int32_t condition;
    int32_t body;
} ulna_while_attrs;

typedef struct ulna_call_once_attrs {
    int32_t graph;
} ulna_call_once_attrs;

/* For READ_VARIABLE and ASSIGN_VARIABLE. */
typedef struct ulna_variable_attrs {
    int32_t variable;
} ulna_variable_attrs;

#endif
