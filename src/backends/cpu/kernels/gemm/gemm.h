/* The GEMM micro-kernels, which multiply some rows of the left operand with one packed panel. */
#ifndef ULNA_CPU_KERNELS_GEMM_GEMM_H
#define ULNA_CPU_KERNELS_GEMM_GEMM_H

#include "backends/cpu/kernels/gemm/types.h"

typedef struct ulna_gemm_job {
    /* Each row of the left operand consists of `run_count` runs of contiguous K groups, which begin
     * `runs[i]` bytes into it. For a convolution, a run is one row of the window. There is at least
     * one. */
    ulna_rows left;
    int64_t row_count;
    const int64_t *runs;
    int64_t run_count, run_k_groups;

    const char *panel; /* [run_count * run_k_groups][vectors] */
    int64_t vectors;
    const void *start;         /* the initial sum of each column, such as its bias */
    const int32_t *row_excess; /* for int8, and optional: subtracted from all sums of a row */

    /* The weights that will be needed next. They are prefetched bit by bit over the job. Never
     * NULL. */
    const char *upcoming;
    int64_t upcoming_size;
    bool is_far; /* the panel is unlikely to be cached, so a GEMV prefetches ahead in it */

    /* Whole vectors are stored. All sums but int8's can have a residual of their own type added,
     * and floats can then be clamped. */
    ulna_rows output;
    int64_t spare_lanes; /* at the end of the last vector, are not stored; if the kernel can */
    ulna_rows residual;  /* its base may be NULL */
    const ulna_bounds *bounds;                 /* may be NULL */
    const ulna_requantization *requantization; /* for int8, and optional */
} ulna_gemm_job;

typedef struct ulna_gemm_kernels {
    int64_t lanes;
    int64_t panel_vectors; /* NR / lanes: the most vectors that a job may have */
    int64_t multiply_adds; /* of one instruction; for AMX, what it achieves in as much time */
    bool can_spare_lanes;
    /* Reorders a packed panel for the kernel's instructions. NULL if they need no other order. */
    void (*arrange)(char *panel, int64_t vectors, int64_t run_count, int64_t run_k_groups);
    void (*multiply)(const ulna_gemm_job *job);
    /* Only for int16: multiply() with a panel that is stored as int8. It suits one or two rows. */
    void (*multiply_int8_panel)(const ulna_gemm_job *job);
    /* Runs multiply-add instructions as fast as the core can, and gives the number of
     * multiply-adds. */
    int64_t (*run_at_peak)(int64_t rounds);
} ulna_gemm_kernels;

#endif
