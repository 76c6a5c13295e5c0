/* The step of one convolution or matrix product with constant weights. */
#ifndef ULNA_CPU_PRODUCTS_SINGLE_H
#define ULNA_CPU_PRODUCTS_SINGLE_H

#include "backends/cpu/products/layer.h"

ulna_status ulna_add_single_step(ulna_cpu_compiler *compiler, ulna_layer *layer);

#endif
