/* 3 by 3 convolutions by Winograd's method, where that is quicker. */
#ifndef ULNA_CPU_GEMM_WINOGRAD_H
#define ULNA_CPU_GEMM_WINOGRAD_H

#include "backends/cpu/gemm/layer.h"

/* The side of the output tiles that would serve a layer best, or 0 if a plain GEMM is quicker. */
int64_t ulna_winograd_tile(const ulna_layer *layer);
ulna_status ulna_add_winograd_step(ulna_cpu_compiler *compiler, ulna_layer *layer, int64_t tile);

#endif
