/* The matrix product of some rows with one panel of packed weights. */
#ifndef ULNA_CPU_KERNELS_GEMM_GEMM_H
#define ULNA_CPU_KERNELS_GEMM_GEMM_H

#include "backends/cpu/kernels/gemm/types.h"

typedef struct ulna_gemm_job {
    /* Each row of the left operand is some runs of words, at these offsets in bytes. */
    ulna_rows left;
    int64_t row_count;
    const int64_t *runs;
    int64_t run_count, run_k_groups;

    const char *panel; /* [run_count * run_k_groups][vectors] */
    int64_t vectors;
    const void *start;         /* each column's first sum */
    const int32_t *row_excess; /* for bytes, and optional: comes off each sum of a row */

    /* Weights to fetch into the cache meanwhile, spread evenly over the job. Never NULL. */
    const char *upcoming;
    int64_t upcoming_size;
    bool is_far; /* the panel is unlikely to be in any cache, so a lone row fetches ahead in it */

    /* Whole vectors are stored. Only float sums can have a residual added, and then be clamped. */
    ulna_rows output;
    ulna_rows residual;                        /* its base may be NULL */
    const ulna_bounds *bounds;                 /* may be NULL */
    const ulna_requantisation *requantisation; /* for bytes, and optional */
} ulna_gemm_job;

typedef struct ulna_gemm_kernels {
    int64_t lanes;
    int64_t panel_vectors; /* the most that a job may have */
    int64_t multiply_adds; /* in half a cycle: for vectors, those of one instruction */
    /* Unless NULL, a packed panel must go through this before it is multiplied. */
    void (*arrange)(char *panel, int64_t vectors, int64_t run_count, int64_t run_k_groups);
    void (*multiply)(const ulna_gemm_job *job);
    /* For shorts: the same with a panel that is stored as int8. It suits only a row or two. */
    void (*multiply_int8_panel)(const ulna_gemm_job *job);
    /* Multiplies and adds as fast as the core can, and gives the number of products. */
    int64_t (*run_at_peak)(int64_t rounds);
} ulna_gemm_kernels;

#endif
