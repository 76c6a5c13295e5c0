/* The step of one convolution or matmul with constant weights, run as a GEMM. */
#ifndef ULNA_CPU_GEMM_SINGLE_LAYER_H
#define ULNA_CPU_GEMM_SINGLE_LAYER_H

#include "backends/cpu/gemm/layer.h"

ulna_status ulna_add_single_layer_step(ulna_cpu_compiler *compiler, ulna_layer *layer);

#endif
