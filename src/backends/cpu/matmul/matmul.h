/* The steps of products whose right operand cannot be packed into panels beforehand. */
#ifndef ULNA_CPU_MATMUL_MATMUL_H
#define ULNA_CPU_MATMUL_MATMUL_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_attention;
/* For a MATMUL whose second operand is computed, or is a stack of matrices. */
ulna_cpu_matcher ulna_cpu_match_matmul;
/* For a MATMUL of floats with large weights of 4, 8 or 16 bits, which stay that small. */
ulna_cpu_matcher ulna_cpu_match_weight_only;

#endif
