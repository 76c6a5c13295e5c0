/* A GEMM of rows that lie evenly apart with one panel that was packed during the run. */
#ifndef ULNA_CPU_MATMUL_PANEL_GEMM_H
#define ULNA_CPU_MATMUL_PANEL_GEMM_H

#include "backends/cpu/gemm/config.h"
#include "backends/cpu/gemm/long_sums.h"
#include "backends/cpu/step.h"

typedef struct ulna_panel_gemm {
    const ulna_gemm_config *kernels;
    const char *panel;
    int64_t k_groups;
    /* For int16 sums that could overflow an int32, and else NULL. The epilogue then gets f32. */
    const ulna_panel_values *long_sums_of;
    int64_t rows, columns;
    const ulna_epilogue *epilogue;
    int64_t first_column; /* in the epilogue's arrays */
    /* These need no `pixels`. The last two start at the panel's first column. */
    ulna_rows left, output, residual;
    const ulna_dynamic_quant *ranges; /* as in ulna_strip */
    int64_t range_stride;
    /* To fetch into the cache meanwhile. */
    const char *upcoming;
    int64_t upcoming_size;
} ulna_panel_gemm;

void ulna_multiply_panel(const ulna_panel_gemm *gemm);
/* Applies only the epilogue, to some rows of sums that a GEMV made. */
void ulna_apply_epilogue_to_rows(const ulna_panel_gemm *gemm, int64_t first, int64_t count,
                                 char *sums, int64_t stride);

/* The most columns that a panel of this depth should have, to stay in the core's cache. */
int64_t ulna_panel_width(const ulna_cpu *cpu, const ulna_gemm_kernels *kernels, int64_t k_groups);

#endif
