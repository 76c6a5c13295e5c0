/* Convolutions and matmuls of plain int32 whose operands are 8-bit integers less a zero point. They
 * run on the kernels of quantised layers, and store their exact sums. */
#ifndef ULNA_CPU_GEMM_PLAIN_INTEGERS_H
#define ULNA_CPU_GEMM_PLAIN_INTEGERS_H

#include "backends/cpu/step.h"

ulna_cpu_matcher ulna_cpu_match_plain_integers;

#endif
