/* Convolutions of f32 with so few output channels that most lanes of a panel would idle. Their
 * step, "conv_slim", gives each pixel a lane instead. */
#ifndef ULNA_CPU_GEMM_PLANAR_CONV_H
#define ULNA_CPU_GEMM_PLANAR_CONV_H

#include "backends/cpu/gemm/layer.h"

/* A plain GEMM is preferred unless the estimates favour this step clearly. */
#define ULNA_PLAIN_GEMM_ADVANTAGE 1.1

/* Would this step beat one that is `advantage` times as quick as the estimate for a GEMM? The layer
 * may be a transposed convolution. */
bool ulna_prefers_planar_conv(const ulna_layer *layer, double advantage);
ulna_status ulna_add_planar_conv_step(ulna_cpu_compiler *compiler, const ulna_layer *layer);

#endif
