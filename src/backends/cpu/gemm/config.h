/* The kernels that a GEMM of one type runs on. */
#ifndef ULNA_CPU_GEMM_CONFIG_H
#define ULNA_CPU_GEMM_CONFIG_H

#include "backends/cpu/kernel_set.h"
#include "backends/cpu/kernels/depthwise/depthwise.h"
#include "backends/cpu/kernels/epilogue.h"
#include "backends/cpu/kernels/gemm/outliers.h"
#include "backends/cpu/kernels/pack.h"

typedef struct ulna_gemm_config {
    const ulna_gemm_kernels *gemm;
    const ulna_depthwise_kernels *depthwise; /* NULL if there is none for this type */
    const ulna_outlier_kernels *outliers;    /* NULL unless `gemm` saturates on outliers */
    const ulna_pack_kernels *pack;
    const ulna_epilogue_kernels *epilogue;
    const struct ulna_winograd_kernels *winograd;
    /* Roughly how many multiply-adds one cycle does, for weighing one way against another. */
    double speed;
} ulna_gemm_config;

/* The set must have a GEMM for that type. */
ulna_gemm_config ulna_gemm_config_for(const ulna_kernel_set *kernels, ulna_gemm_type gemm_type);

#endif
