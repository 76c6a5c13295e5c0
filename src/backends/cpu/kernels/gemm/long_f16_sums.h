/* A long sum in f16 would lose its small terms, so it is made in parts that are added in f32. */
#ifndef ULNA_CPU_KERNELS_GEMM_LONG_F16_SUMS_H
#define ULNA_CPU_KERNELS_GEMM_LONG_F16_SUMS_H

#include "backends/cpu/kernels/gemm/gemm.h"
#include "backends/cpu/kernels/gemm/tile.h"

enum {
    MOST_F16_TERMS = 512, /* so many round a sum by about as much as bf16 operands would */
    PIECE_GRAIN = 16,     /* a multiple of every tile's round */
    BLOCK_ROWS = 60,      /* a multiple of every tile's height */
};

/* Vectors that the panel lacks stay zeros, and are added too. */
typedef struct block {
    vsums sums[BLOCK_ROWS][MAX_VECTORS]; /* of the latest part */
    vfloat totals[BLOCK_ROWS][2 * MAX_VECTORS];
} block;

INLINE void add_part(block *b, int64_t rows, bool is_first) {
    for (int64_t r = 0; r < rows; r++) {
        UNROLLED
        for (int i = 0; i < 2 * MAX_VECTORS; i++) {
            const vfloat sums = vwiden_half(b->sums[r][i / 2], i % 2);
            b->totals[r][i] = is_first ? sums : b->totals[r][i] + sums;
        }
    }
}

INLINE void round_totals(block *b, int64_t rows) {
    for (int64_t r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < MAX_VECTORS; v++)
            b->sums[r][v] = vjoin_halves(b->totals[r][2 * v], b->totals[r][2 * v + 1]);
    }
}

/* A part is some whole runs, or a piece of one. The first takes in the job's start and residual.
 * The last has the total of the others as its residual, and stores the results. */
INLINE void sum_parts(block *b, const ulna_gemm_job *job, void (*multiply)(const ulna_gemm_job *)) {
    static const vsums zeros[MAX_VECTORS];
    const int64_t run_count = ulna_max(MOST_F16_TERMS / job->run_k_groups, 1);
    const int64_t pieces = ulna_divide_up(job->run_k_groups, MOST_F16_TERMS);
    const int64_t length = ulna_round_up(ulna_divide_up(job->run_k_groups, pieces), PIECE_GRAIN);
    const int64_t parts = ulna_divide_up(job->run_count, run_count) * pieces;
    const ulna_rows sums = {(char *)b->sums, ulna_even_pixels, sizeof b->sums[0]};
    ulna_gemm_job part = *job;
    part.output = sums;
    part.bounds = NULL;
    part.upcoming_size /= parts;
    for (int64_t i = 0; i < parts; i++) {
        const int64_t run = i / pieces * run_count, k_group = i % pieces * length;
        part.left.base = job->left.base + k_group * K_GROUP_SIZE;
        part.runs = job->runs + run;
        part.run_count = ulna_min(job->run_count - run, run_count);
        part.run_k_groups = ulna_min(job->run_k_groups - k_group, length);
        if (i + 1 == parts) {
            if (parts > 2)
                round_totals(b, job->row_count);
            part.residual = sums;
            part.output = job->output;
            part.bounds = job->bounds;
        }
        multiply(&part);
        if (parts > 2 && i == 0)
            add_part(b, job->row_count, true);
        else if (parts > 2 && i + 1 < parts)
            add_part(b, job->row_count, false);
        part.start = zeros;
        part.residual.base = NULL;
        part.panel += part.run_count * part.run_k_groups * job->vectors * VECTOR_SIZE;
        part.upcoming += part.upcoming_size;
    }
}

static __attribute__((noinline)) void multiply_in_parts(const ulna_gemm_job *job,
                                                        void (*multiply)(const ulna_gemm_job *)) {
    block b;
    if (job->vectors < MAX_VECTORS)
        memset(b.sums, 0, sizeof b.sums);
    ulna_gemm_job rows = *job;
    rows.upcoming_size /= ulna_max(ulna_divide_up(job->row_count, BLOCK_ROWS), 1);
    for (int64_t first = 0; first < job->row_count; first += BLOCK_ROWS) {
        rows.left = ulna_rows_from(&job->left, first, 0);
        rows.output = ulna_rows_from(&job->output, first, 0);
        rows.residual = ulna_rows_from(&job->residual, first, 0);
        rows.row_count = ulna_min(job->row_count - first, BLOCK_ROWS);
        sum_parts(&b, &rows, multiply);
        rows.upcoming += rows.upcoming_size;
    }
}

#endif
