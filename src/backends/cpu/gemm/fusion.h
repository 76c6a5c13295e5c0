/* Finding the nodes that can be fused with a layer. */
#ifndef ULNA_CPU_GEMM_FUSION_H
#define ULNA_CPU_GEMM_FUSION_H

#include "backends/cpu/gemm/layer.h"

/* Fuses into the input's packing a transposition from channels-first, or a multiplication by a gate
 * for each channel. */
void ulna_fuse_producer(ulna_layer *layer, const ulna_cpu_compiler *compiler);
/* Fuses the start of the epilogue, as far as the kernels have fast paths for it: clamps, an
 * activation, quantization and, if allowed, a residual addition. The step takes the rest. */
void ulna_fuse_readers(ulna_layer *layer, const ulna_cpu_compiler *compiler, bool allow_residual);

#endif
