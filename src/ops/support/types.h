/* For check(): the rules on types and quantization that operators share. */
#ifndef ULNA_OPS_SUPPORT_TYPES_H
#define ULNA_OPS_SUPPORT_TYPES_H

#include "ops/support/operands.h"

static inline bool ulna_is_declared(const ulna_tensor *output) {
    return output->type != ULNA_TYPE_UNKNOWN;
}

/* Is it an integer or bool with no quantization? */
static inline bool ulna_tensor_is_plain(const ulna_tensor *tensor) {
    return tensor->quant.count == 0 &&
           (ulna_type_is_integer(tensor->type) || tensor->type == ULNA_BOOL);
}

/* For attributes and sizes, which `what` names in a message. */
ulna_status ulna_check_positive(int64_t number, const char *what, ulna_error *error);
ulna_status ulna_check_finite(float number, const char *what, ulna_error *error);

/* Checks that the two have the same type, unless both are quantized. `b` may be NULL. */
ulna_status ulna_check_same_type(const ulna_tensor *a, const ulna_tensor *b, ulna_error *error);
/* Checks that no operand is complex. */
ulna_status ulna_check_not_complex(const ulna_node *node, ulna_error *error);
/* Checks that weights, which may be NULL, are floats or quantized if `x` is a float. */
ulna_status ulna_check_weights(const ulna_tensor *x, const ulna_tensor *weights, const char *what,
                               ulna_error *error);

/* These settle an output: they check one that is declared, and declare one that is not. */

/* For an output that holds the real numbers of `like`, by default in the same type and
 * quantization. */
ulna_status ulna_settle_converted(ulna_tensor *output, const ulna_tensor *like, ulna_error *error);
/* For an output that holds the stored elements of `like`, which is quantized per tensor at most. */
ulna_status ulna_settle_moved(ulna_tensor *output, const ulna_tensor *like, ulna_error *error);
/* For an output of unquantized integers, by default int64. */
ulna_status ulna_settle_indices(ulna_tensor *output, ulna_error *error);
/* For shape rules: checks that such an output can hold `largest`, which may be unknown. */
ulna_status ulna_expect_index_fits(const ulna_value *output, int64_t largest, ulna_error *error);

/* Whole checks, for operators that compute from their first input, or only move its elements. */
ulna_status ulna_check_arithmetic(const ulna_node *node, ulna_error *error);
ulna_status ulna_check_movement(const ulna_node *node, ulna_error *error);
/* As ulna_check_arithmetic(), where that input must be a float or quantized. */
ulna_status ulna_check_real_arithmetic(const ulna_node *node, ulna_error *error);

#endif
