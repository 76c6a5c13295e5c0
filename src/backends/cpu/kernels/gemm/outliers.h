/* An exact int8 GEMM on AVX2 without VNNI. Its `vpmaddubsw` can saturate where two neighbouring
 * uint8 of the left operand add up to more than 256. After a ReLU few do. So the odd elements of
 * such a K group are taken out before the GEMM, as an outlier, and multiplied separately
 * afterwards. */
#ifndef ULNA_CPU_KERNELS_GEMM_OUTLIERS_H
#define ULNA_CPU_KERNELS_GEMM_OUTLIERS_H

#include "backends/cpu/kernels/gemm/gemm.h"

typedef struct ulna_outlier {
    int32_t row, k_group;
    uint32_t bytes;
} ulna_outlier;

/* A job must have one run, and its rows must not overlap. */
typedef struct ulna_outlier_kernels {
    const ulna_gemm_kernels *gemm;
    /* Moves the outliers out of the left operand. Those of row i are from firsts[i] to firsts[i +
     * 1]. */
    void (*extract)(const ulna_gemm_job *job, ulna_outlier *outliers, int32_t *firsts);
    /* Multiplies the outliers, and adds the results to the output of a job that began at
     * `first_row`. */
    void (*add)(const ulna_gemm_job *job, int64_t first_row, const ulna_outlier *outliers,
                const int32_t *firsts);
} ulna_outlier_kernels;

#endif
