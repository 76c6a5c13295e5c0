/* Convolutions of floats whose few columns would leave most lanes of a panel idle. */
#ifndef ULNA_CPU_PRODUCTS_SLIM_H
#define ULNA_CPU_PRODUCTS_SLIM_H

#include "backends/cpu/products/layer.h"

/* Would this step beat panels that are `advantage` times as quick as usual? The layer may be a
 * transposed convolution. */
bool ulna_is_best_slim(const ulna_layer *layer, double advantage);
ulna_status ulna_add_slim_step(ulna_cpu_compiler *compiler, const ulna_layer *layer);

#endif
