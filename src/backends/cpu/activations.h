/* The functions of UNARY that another kernel can apply to its results: a GEMM's epilogue, or a
 * recurrent cell. */
#ifndef ULNA_CPU_ACTIVATIONS_H
#define ULNA_CPU_ACTIVATIONS_H

#include <stdbool.h>

#include <ulna/ops.h>

#define ULNA_FOR_EACH_ACTIVATION(X)                                                                \
    X(ULNA_UNARY_CLAMP)                                                                            \
    X(ULNA_UNARY_LINEAR)                                                                           \
    X(ULNA_UNARY_LEAKY_RELU)                                                                       \
    X(ULNA_UNARY_HARD_SIGMOID)                                                                     \
    X(ULNA_UNARY_HARD_SWISH)                                                                       \
    X(ULNA_UNARY_SIGMOID)                                                                          \
    X(ULNA_UNARY_SILU)                                                                             \
    X(ULNA_UNARY_TANH)                                                                             \
    X(ULNA_UNARY_GELU)                                                                             \
    X(ULNA_UNARY_GELU_TANH)

static inline bool ulna_is_activation(ulna_unary_kind kind) {
#define IS(activation) kind == (activation) ||
    return ULNA_FOR_EACH_ACTIVATION(IS) false;
#undef IS
}

#endif
