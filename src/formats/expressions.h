/* Short words for the commonest nodes of every importer's lowerings. */
#ifndef ULNA_FORMATS_EXPRESSIONS_H
#define ULNA_FORMATS_EXPRESSIONS_H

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

#endif
