/* Expressions that read or change a session's state, or make a run fail. */
#ifndef ULNA_GRAPH_EXPRESSIONS_EFFECTS_H
#define ULNA_GRAPH_EXPRESSIONS_EFFECTS_H

#include <string.h>

#include "graph/builder.h"

static inline ulna_tensor *read_variable(ulna_builder *b, int32_t variable) {
    return ulna_build_node(b, ULNA_OP_READ_VARIABLE, &(ulna_variable_attrs){variable}, NULL, 0,
                           (ulna_tensor *[]){NULL}, 1);
}

static inline void assign_variable(ulna_builder *b, int32_t variable, ulna_tensor *value) {
    ulna_build_node(b, ULNA_OP_ASSIGN_VARIABLE, &(ulna_variable_attrs){variable}, &value, 1, NULL,
                    0);
}

static inline ulna_tensor *session_seed(ulna_builder *b) {
    return ulna_build_node(b, ULNA_OP_SEED, NULL, NULL, 0, (ulna_tensor *[]){NULL}, 1);
}

/* Has the run fail with `message` unless all of `condition` is true. */
static inline void assert_that(ulna_builder *b, ulna_tensor *condition, const char *message) {
    ulna_shape length = {1, {(int64_t)strlen(message)}};
    ulna_tensor *inputs[] = {condition, ulna_build_constant(b, ULNA_UINT8, length, message)};
    ulna_build_node(b, ULNA_OP_ASSERT, NULL, inputs, ULNA_COUNT_OF(inputs), NULL, 0);
}

#endif
