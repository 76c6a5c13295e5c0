/* For shape rules: axes, dimensions that may be unknown, and operands that list integers. */
#ifndef ULNA_OPS_SUPPORT_OPERANDS_H
#define ULNA_OPS_SUPPORT_OPERANDS_H

#include <inttypes.h>

#include "graph/element.h"
#include "graph/op.h"
#include "graph/shape.h"

#define ulna_refuse(error, ...) ulna_fail(error, ULNA_ERROR_INVALID, __VA_ARGS__)

/* A shape whose axes in `mask` are dropped or, with `keep_dims`, of size 1. */
ulna_shape ulna_shape_without(const ulna_shape *shape, uint32_t mask, bool keep_dims);
ulna_status ulna_expect_result_rank(int rank, ulna_error *error);
/* Adds dimensions [first, end) of `from` to a shape, if the rank allows. */
ulna_status ulna_append_dims(ulna_shape *shape, const ulna_shape *from, int first, int end,
                             ulna_error *error);

/* Could the two turn out equal? */
static inline bool ulna_dims_agree(int64_t a, int64_t b) {
    return a == b || a == ULNA_UNKNOWN || b == ULNA_UNKNOWN;
}

/* What is known of a dimension, from two that agree. */
static inline int64_t ulna_dim_merge(int64_t a, int64_t b) {
    return a == ULNA_UNKNOWN ? b : a;
}

/* The result is unknown if an operand is. These fail on overflow, or on a remainder. */
ulna_status ulna_dim_add(int64_t a, int64_t b, int64_t *sum, ulna_error *error);
ulna_status ulna_dim_multiply(int64_t a, int64_t b, int64_t *product, ulna_error *error);
ulna_status ulna_dim_divide(int64_t dim, int64_t parts, const char *what, int64_t *quotient,
                            ulna_error *error);

/* In these, `what` names the operand in a message. */
ulna_status ulna_expect_rank(const ulna_value *value, const char *what, int lowest, int highest,
                             ulna_error *error);
/* Checks that it could have `count` elements, in any shape. This and the next accept NULL for an
 * absent operand. */
ulna_status ulna_expect_count(const ulna_value *value, const char *what, int64_t count,
                              ulna_error *error);
ulna_status ulna_expect_integers(const ulna_value *value, const char *what, ulna_error *error);

/* Can every element be read? An empty value needs no data. */
static inline bool ulna_has_data(const ulna_value *value) {
    int64_t count = ulna_shape_count(&value->shape);
    return count == 0 || (count > 0 && value->data);
}

/* An element of an integer operand. A uint64 is saturated, so that it never turns negative. */
int64_t ulna_integer_at(const ulna_value *value, int64_t index);

typedef struct ulna_int_list {
    int count;     /* may be ULNA_UNKNOWN */
    bool is_known; /* if not, every entry is ULNA_UNKNOWN */
    int64_t at[2 * ULNA_MAX_RANK];
} ulna_int_list;

/* Reads a short operand of any shape, which may lack data. `count` is the number of entries that
 * it must have, or ULNA_UNKNOWN for any. */
ulna_status ulna_read_int_list(const ulna_value *value, const char *what, int count,
                               ulna_int_list *list, ulna_error *error);
/* The same for a list of sizes, which cannot be negative. */
ulna_status ulna_read_sizes(const ulna_value *value, const char *what, int count,
                            ulna_int_list *list, ulna_error *error);

/* The shape with a list's entries as its dimensions, as far as they are known. */
ulna_status ulna_shape_from_list(const ulna_int_list *list, ulna_shape *shape, ulna_error *error);

/* The axis, counted from the start, of an operand that ulna_read_axis() has passed. */
static inline int ulna_axis_operand(const ulna_value *value, int rank) {
    return ulna_axis_index(ulna_integer_at(value, 0), rank);
}

ulna_status ulna_resolve_axis(int64_t axis, int rank, int *index, ulna_error *error);
/* The same for an operand of one element. Gives ULNA_UNKNOWN if that lacks data. */
ulna_status ulna_read_axis(const ulna_value *value, int rank, int *index, ulna_error *error);
/* Sets bit i for each axis i of a known list. */
ulna_status ulna_axis_mask(const ulna_int_list *axes, int rank, bool allow_repeats, uint32_t *mask,
                           ulna_error *error);

/* Adds `count` elements to the call's scratch memory, or none if that is unknown. */
ulna_status ulna_reserve_scratch(ulna_call *call, int64_t count, size_t element_size);

/* The shape rule of an operator whose output has the shape of its first input. */
ulna_status ulna_infer_same_shape(ulna_call *call);
/* The operation count of an operator that takes one for each element of its first input. */
double ulna_count_input_elements(const ulna_call *call);

#endif
