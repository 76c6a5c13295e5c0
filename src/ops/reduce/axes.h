/* What reference kernels and back ends share about REDUCE. */
#ifndef ULNA_OPS_REDUCE_AXES_H
#define ULNA_OPS_REDUCE_AXES_H

#include <ulna/ulna.h>

/* Bit i: axis i is reduced. `axes` is the operand, which the shape rule has passed, or NULL. */
uint32_t ulna_reduction_mask(const ulna_value *axes, int rank);

#endif
