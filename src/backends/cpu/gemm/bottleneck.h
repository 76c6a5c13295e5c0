/* An inverted residual bottleneck, or a part of one: a depthwise convolution that runs depth-first
 * with the convolution before it and the pointwise one after it, so that the wide tensors between
 * them never leave the cache. */
#ifndef ULNA_CPU_GEMM_BOTTLENECK_H
#define ULNA_CPU_GEMM_BOTTLENECK_H

#include "backends/cpu/gemm/layer.h"

typedef struct ulna_bottleneck {
    ulna_layer *expand; /* may be NULL */
    ulna_layer *depthwise;
    ulna_layer *project; /* may be NULL */
} ulna_bottleneck;

ulna_status ulna_add_bottleneck_step(ulna_cpu_compiler *compiler,
                                     const ulna_bottleneck *bottleneck);

#endif
