/* The kernels that a product runs on. */
#ifndef ULNA_CPU_GEMM_CONFIG_H
#define ULNA_CPU_GEMM_CONFIG_H

#include "backends/cpu/kernels/depthwise/depthwise.h"
#include "backends/cpu/kernels/epilogue.h"
#include "backends/cpu/kernels/gemm/outliers.h"
#include "backends/cpu/kernels/pack.h"

typedef struct ulna_gemm_config {
    const ulna_gemm_kernels *gemm;           /* NULL if the set cannot multiply such words */
    const ulna_depthwise_kernels *depthwise; /* only for floats and bytes */
    const ulna_outlier_kernels *outliers;    /* NULL unless `multiply` needs them taken out */
    const ulna_pack_kernels *pack;
    const ulna_epilogue_kernels *epilogue;
    /* Roughly how many multiply-adds one cycle does, for weighing one way against another. */
    double speed;
} ulna_gemm_config;

ulna_gemm_config ulna_gemm_config_for(ulna_isa isa, ulna_gemm_type gemm_type);
/* For a set that can multiply bytes, but only small ones. Otherwise NULL. */
const ulna_outlier_kernels *ulna_outlier_kernels_for(ulna_isa isa);

#endif
