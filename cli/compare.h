/* How far a tensor is from the reference's. */
#ifndef ULNA_CLI_COMPARE_H
#define ULNA_CLI_COMPARE_H

#include <ulna/inspect.h>

/* Shares of a tensor's largest value. */
#define FLOAT32_TOLERANCE 1e-4
#define FLOAT16_TOLERANCE 2e-3
#define BFLOAT16_TOLERANCE 2e-2

/* Scales are rounded, so a difference of n steps may pass n times the scale by this factor. */
#define ROUNDING_OF_SCALES (1 + 1e-6)

/* The real distance between neighbouring stored numbers (the largest, if it varies), or 0. */
double quant_step(const ulna_quant *quant);
double largest_magnitude(const ulna_value *value);

/* These take values of one shape. Where both store their numbers alike, the stored numbers count;
 * else the real ones. */

/* In real terms. NaN equals NaN, and is infinitely far from any number. */
double largest_difference(const ulna_value *got, const ulna_value *expected);
void overwrite(const ulna_value *got, const ulna_value *expected);

#endif
