/* Bounds on a tensor's numbers, for back ends and passes that must know whether f32 arithmetic is
 * exact enough. */
#ifndef ULNA_OPS_SUPPORT_MAGNITUDES_H
#define ULNA_OPS_SUPPORT_MAGNITUDES_H

#include <float.h>
#include <math.h>

#include <ulna/graph.h>

/* Every integer up to this is a float32. */
#define ULNA_LARGEST_EXACT_FLOAT 0x1p24

#define ULNA_F16_MAX 65504

typedef struct ulna_magnitudes {
    double smallest; /* but for zeros; infinite if there is nothing else */
    double largest;  /* infinite if there is a NaN */
} ulna_magnitudes;

/* Reads all of a constant. */
ulna_magnitudes ulna_magnitudes_of(const ulna_tensor *constant);
/* Would f16 keep the digits of the larger elements of a tensor, if this is the largest magnitude?
 */
static inline bool ulna_fits_f16(double largest) {
    return largest == 0 || (largest >= 0x1p-14 && largest <= ULNA_F16_MAX);
}
static inline bool ulna_coefficients_fit_f16(const ulna_unary_attrs *attrs) {
    return ulna_fits_f16(fabsf(attrs->alpha)) && fabsf(attrs->beta) <= ULNA_F16_MAX;
}
/* The largest magnitude of a stored number less its zero point. */
double ulna_largest_centred_value(const ulna_tensor *quantized);
double ulna_largest_scale(const ulna_tensor *quantized);
/* Are a convolution's or matmul's sums of `terms` products, added one by one in f32, sure to be
 * within 1 LSB of its result? True unless both operands are quantized. */
bool ulna_float_sums_suffice(const ulna_node *conv_or_matmul, int64_t terms);
/* The same for the sums of a POOL. */
bool ulna_float_averages_suffice(const ulna_node *pool);
/* The same for a REDUCE, whose sums are made in blocks. */
bool ulna_float_totals_suffice(const ulna_node *reduce, int64_t terms);

#endif
