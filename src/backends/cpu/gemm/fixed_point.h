/* Scales and biases as the integers that Arm's kernels requantize with. */
#ifndef ULNA_CPU_GEMM_FIXED_POINT_H
#define ULNA_CPU_GEMM_FIXED_POINT_H

#include "backends/cpu/gemm/layer.h"

/* Fills both arrays and gives them to the epilogue of an int8 layer. If integers would be less
 * exact than floats, it leaves the epilogue not tame instead. */
void ulna_requantize_in_fixed_point(ulna_layer *layer, int32_t *multipliers, int32_t *biased_start);

#endif
