/* Skipping the zeros of a layer's input, in those regions that have enough of them. */
#ifndef ULNA_CPU_GEMM_SKIP_ZEROS_H
#define ULNA_CPU_GEMM_SKIP_ZEROS_H

#include "backends/cpu/gemm/multiply.h"

/* Is the layer's input likely to have zeros, and the layer wide enough to gain by them? */
bool ulna_could_skip_zeros(const ulna_layer *layer);
/* If it is, and packing found its weights finite, makes the layer look for zeros in each run. */
void ulna_allow_skipping(ulna_layer *layer);

/* For a layer that `skips_zeros`: its parts of the functions in multiply.h. */
int64_t ulna_skipping_scratch_size(const ulna_layer *layer, int64_t rows);
void ulna_skipping_prepare(const ulna_multiplication *m);
/* Gives the first column that is left to do. */
int64_t ulna_multiply_skipping(const ulna_multiplication *m, int64_t first, int64_t end);

#endif
