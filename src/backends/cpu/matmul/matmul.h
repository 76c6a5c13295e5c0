/* The steps for matmuls whose right operand is not packed into GEMM panels when the model is
 * compiled. */
#ifndef ULNA_CPU_MATMUL_MATMUL_H
#define ULNA_CPU_MATMUL_MATMUL_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_attention;
/* For a MATMUL whose second operand is computed, or is a stack of matrices. */
ulna_cpu_matcher ulna_cpu_match_matmul;
ulna_cpu_matcher ulna_cpu_match_matmul_f64;
/* For weight-only quantization: a MATMUL of f32 with large weights that stay in 4, 8 or 16 bits. */
ulna_cpu_matcher ulna_cpu_match_weight_only;

#endif
