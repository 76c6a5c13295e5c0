/* The functions of BINARY, for all that evaluate one. */
#ifndef ULNA_OPS_ELEMENTWISE_BINARY_H
#define ULNA_OPS_ELEMENTWISE_BINARY_H

#include "graph/op.h"
#include "ops/support/number.h"

extern const char *const ulna_binary_kind_names[];

static inline bool ulna_binary_is_comparison(ulna_binary_kind kind) {
    return kind >= ULNA_BINARY_EQUAL && kind <= ULNA_BINARY_GREATER_EQUAL;
}

static inline bool ulna_binary_is_division(ulna_binary_kind kind) {
    return kind >= ULNA_BINARY_DIV && kind <= ULNA_BINARY_REM;
}

/* For integers. Raising zero to a negative power counts too. */
bool ulna_binary_divides_by_zero(ulna_binary_kind kind, ulna_domain domain, ulna_number a,
                                 ulna_number b);
/* The error of a run that divides an integer by zero. */
ulna_status ulna_refuse_zero_divisor(ulna_error *error);

/* On real numbers. AND, OR and XOR are logical, and truth is 1. */
double ulna_binary_apply(ulna_binary_kind kind, double a, double b);
/* In any domain. The caller rules out dividing an integer by zero. */
ulna_number ulna_binary_combine(ulna_binary_kind kind, ulna_domain domain, ulna_number a,
                                ulna_number b);

#endif
