/* Short words for the commonest nodes of every importer's lowerings. */
#ifndef ULNA_FORMATS_EXPRESSIONS_H
#define ULNA_FORMATS_EXPRESSIONS_H

#include <string.h>

#include "graph/builder.h"

static inline ulna_tensor *add(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_ADD, x, y);
}

static inline ulna_tensor *subtract(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_SUB, x, y);
}

static inline ulna_tensor *multiply(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_MUL, x, y);
}

static inline ulna_tensor *divide(ulna_builder *b, ulna_tensor *x, ulna_tensor *y) {
    return ulna_build_binary(b, ULNA_BINARY_DIV, x, y);
}

static inline ulna_tensor *choose(ulna_builder *b, ulna_tensor *condition, ulna_tensor *if_true,
                                  ulna_tensor *if_false) {
    return ULNA_BUILD(b, ULNA_OP_SELECT, NULL, condition, if_true, if_false);
}

static inline ulna_tensor *shape_of(ulna_builder *b, ulna_tensor *x) {
    return ULNA_BUILD(b, ULNA_OP_SHAPE, NULL, x);
}

static inline ulna_tensor *broadcast(ulna_builder *b, ulna_tensor *x, ulna_tensor *shape) {
    return ULNA_BUILD(b, ULNA_OP_BROADCAST, NULL, x, shape);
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
