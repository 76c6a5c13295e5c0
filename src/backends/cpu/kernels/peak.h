/* A loop that keeps the multipliers full, to measure how fast they are. */
#ifndef ULNA_CPU_KERNELS_PEAK_H
#define ULNA_CPU_KERNELS_PEAK_H

#include "backends/cpu/isa.h"

typedef struct ulna_peak_kernels {
    /* Gives the number of operations that it did. */
    double (*multiply_floats)(int64_t rounds);
} ulna_peak_kernels;

ULNA_DECLARE_KERNELS(peak);

#endif
