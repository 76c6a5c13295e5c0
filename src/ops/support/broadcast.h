/* Broadcasting, as in NumPy. */
#ifndef ULNA_OPS_SUPPORT_BROADCAST_H
#define ULNA_OPS_SUPPORT_BROADCAST_H

#include "ops/support/walk.h"

/* The shape of the result, as far as it is known. Both ranks are known. `result` may be either. */
ulna_status ulna_broadcast_shapes(const ulna_shape *a, const ulna_shape *b, ulna_shape *result,
                                  ulna_error *error);
/* Checks that an operand, which may be NULL, could broadcast to `target` without enlarging it. */
ulna_status ulna_expect_broadcasts_to(const ulna_value *value, const char *what,
                                      const ulna_shape *target, ulna_error *error);

/* The strides of a dense operand along the `rank` axes of the result: 0 where it is repeated. */
ulna_strides ulna_broadcast_strides(const ulna_shape *shape, int rank);
/* A walk over `result` with the offsets of up to three operands. One that is NULL stays at 0. */
ulna_walk ulna_broadcast_walk(const ulna_shape *result, const ulna_value *const *operands,
                              size_t count);

#endif
