/* How large a tensor's numbers can be, for those who must know what float32 will do with them. */
#ifndef ULNA_OPS_SUPPORT_MAGNITUDES_H
#define ULNA_OPS_SUPPORT_MAGNITUDES_H

#include <float.h>

#include <ulna/graph.h>

/* Every integer up to this is a float32. */
#define ULNA_LARGEST_EXACT_FLOAT 0x1p24

typedef struct ulna_magnitudes {
    double smallest; /* but for zeros; infinite if there is nothing else */
    double largest;  /* infinite if there is a NaN */
} ulna_magnitudes;

/* Reads all of a constant. */
ulna_magnitudes ulna_magnitudes_of(const ulna_tensor *constant);
/* The same for whether it holds no infinity or NaN, but only floats are read. */
bool ulna_is_finite_constant(const ulna_tensor *constant);

/* The most steps that a stored number can be from its zero point. */
double ulna_largest_centred_value(const ulna_tensor *quantised);
double ulna_largest_scale(const ulna_tensor *quantised);
/* Are a product's sums of so many terms, added one by one in float32, sure to be within one step
 * of its result? True unless both factors are quantised. */
bool ulna_float_sums_suffice(const ulna_node *product, int64_t terms);
/* The same for the sums of a POOL. */
bool ulna_float_averages_suffice(const ulna_node *pool);
/* The same for a REDUCE, whose sums are made in blocks. */
bool ulna_float_totals_suffice(const ulna_node *reduce, int64_t terms);

#endif
