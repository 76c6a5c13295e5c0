/* A depthwise convolution, run depth-first with the convolution before it and the pointwise one
 * after it, so that the wide tensors between them never leave the cache. */
#ifndef ULNA_CPU_PRODUCTS_BLOCK_H
#define ULNA_CPU_PRODUCTS_BLOCK_H

#include "backends/cpu/products/layer.h"

typedef struct ulna_block {
    ulna_layer *expand; /* may be NULL */
    ulna_layer *depthwise;
    ulna_layer *project; /* may be NULL */
} ulna_block;

ulna_status ulna_add_block_step(ulna_cpu_compiler *compiler, const ulna_block *block);

#endif
