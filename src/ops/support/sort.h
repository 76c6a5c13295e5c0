/* Sorting for kernels, which may not allocate, as qsort() does. */
#ifndef ULNA_OPS_SUPPORT_SORT_H
#define ULNA_OPS_SUPPORT_SORT_H

#include <stdint.h>

/* Below zero if item `a` goes before item `b`, and zero if they are equal. */
typedef int ulna_order_fn(const void *context, int64_t a, int64_t b);

/* Lists the first `kept` of the items 0 to `count` - 1 in order, the lower first among equals.
 * `kept` is at most `count`. */
void ulna_sort_indices(int64_t *indices, int64_t kept, int64_t count, ulna_order_fn *order,
                       const void *context);

#endif
