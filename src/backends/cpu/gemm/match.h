/* Choosing the step for a convolution, or for a matmul with constant weights. */
#ifndef ULNA_CPU_GEMM_MATCH_H
#define ULNA_CPU_GEMM_MATCH_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_layer;

#endif
