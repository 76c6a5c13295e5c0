/* The functions of UNARY, for all that evaluate or embed one. */
#ifndef ULNA_OPS_ELEMENTWISE_UNARY_H
#define ULNA_OPS_ELEMENTWISE_UNARY_H

#include "graph/op.h"

extern const char *const ulna_unary_kind_names[];

/* The entries of an attribute list for a `field` that is a ulna_unary_attrs. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member designator cannot be in parentheses */
#define ULNA_UNARY_ATTRS(type, field)                                                              \
    ULNA_ENUM_ATTR(type, field.kind, ulna_unary_kind_names), ULNA_FLOAT_ATTR(type, field.alpha),   \
        ULNA_FLOAT_ATTR(type, field.beta)
/* NOLINTEND(bugprone-macro-parentheses) */

/* On a real number. NOT is logical, and truth is 1. */
double ulna_unary_apply(const ulna_unary_attrs *attrs, double x);

#endif
