/* The arithmetic of REDUCE, for all that evaluate one. */
#ifndef ULNA_OPS_REDUCE_TOTALS_H
#define ULNA_OPS_REDUCE_TOTALS_H

#include <ulna/ops.h>

#include "ops/support/number.h"

/* What joins a total and the next element. */
ulna_binary_kind ulna_reduction_operation(ulna_reduce_kind kind);
/* The total of no elements. */
ulna_number ulna_reduction_identity(ulna_reduce_kind kind, ulna_domain domain, ulna_type type);
ulna_number ulna_mean_of(ulna_domain domain, ulna_number sum, int64_t count);

#endif
