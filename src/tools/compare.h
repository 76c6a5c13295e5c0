/* The one rule by which two values agree. */
#ifndef ULNA_TOOLS_COMPARE_H
#define ULNA_TOOLS_COMPARE_H

#include <ulna/verify.h>

/* In both, `actual` should equal `expected` transposed by `order`, as in ulna_tensor.origin_order.
 * A NULL order leaves the axes as they are. */

/* `slack` is NULL, or has a further margin for each element of `expected`. */
ulna_status ulna_compare(const ulna_value *actual, const ulna_value *expected, const uint8_t *order,
                         const ulna_tolerance *tolerance, const double *slack,
                         ulna_comparison *worst, ulna_error *error);
/* Makes it so, for values that ulna_compare() has accepted. */
void ulna_overwrite(const ulna_value *actual, const ulna_value *expected, const uint8_t *order);

#endif
