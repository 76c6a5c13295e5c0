/* Transposed convolution. */
#ifndef ULNA_CPU_GEMM_TRANSPOSED_H
#define ULNA_CPU_GEMM_TRANSPOSED_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_transposed;

#endif
