/* Exact products of bytes on AVX2, whose byte instruction saturates where two neighbours on the
 * left add up to more than 256. After a ReLU few do. So those words are split in two harmless
 * halves: one stays, and the other, an outlier, is multiplied on its own. */
#ifndef ULNA_CPU_KERNELS_GEMM_OUTLIERS_H
#define ULNA_CPU_KERNELS_GEMM_OUTLIERS_H

#include "backends/cpu/kernels/gemm/gemm.h"

typedef struct ulna_outlier {
    int32_t row, k_group;
    uint32_t bytes;
} ulna_outlier;

/* Jobs have one run, and their rows do not overlap. */
typedef struct ulna_outlier_kernels {
    const ulna_gemm_kernels *gemm;
    /* Takes the outliers out of the left operand. Row i's are those from firsts[i] to the next. */
    void (*extract)(const ulna_gemm_job *job, ulna_outlier *outliers, int32_t *firsts);
    /* Adds their products to the output of a job that began at `first_row`. */
    void (*add)(const ulna_gemm_job *job, int64_t first_row, const ulna_outlier *outliers,
                const int32_t *firsts);
} ulna_outlier_kernels;

#endif
