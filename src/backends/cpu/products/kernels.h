/* The kernels that a product runs on. */
#ifndef ULNA_CPU_PRODUCTS_KERNELS_H
#define ULNA_CPU_PRODUCTS_KERNELS_H

#include "backends/cpu/kernels/finish.h"
#include "backends/cpu/kernels/stage.h"
#include "backends/cpu/kernels/words/depthwise.h"
#include "backends/cpu/kernels/words/outliers.h"

typedef struct ulna_product_kernels {
    const ulna_multiply_kernels *multiply;   /* NULL if the set cannot multiply such words */
    const ulna_depthwise_kernels *depthwise; /* only for floats and bytes */
    const ulna_outlier_kernels *outliers;    /* NULL unless `multiply` needs them taken out */
    const ulna_stage_kernels *stage;
    const ulna_finish_kernels *finish;
    /* Roughly how many multiply-adds one cycle does, for weighing one way against another. */
    double speed;
} ulna_product_kernels;

ulna_product_kernels ulna_product_kernels_for(ulna_isa isa, ulna_words words);
/* For a set that can multiply bytes, but only small ones. Otherwise NULL. */
const ulna_outlier_kernels *ulna_outlier_kernels_for(ulna_isa isa);

#endif
