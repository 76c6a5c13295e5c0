/* The type that a depthwise layer runs in: f32, or int8 where the processor has dot products. */
#ifndef ULNA_CPU_GEMM_DEPTHWISE_H
#define ULNA_CPU_GEMM_DEPTHWISE_H

#include "backends/cpu/gemm/layer.h"

bool ulna_is_depthwise(const ulna_layer *layer);
void ulna_choose_depthwise_type(ulna_layer *layer);
ulna_status ulna_pack_depthwise(ulna_layer *layer, const ulna_cpu_compiler *compiler);

#endif
