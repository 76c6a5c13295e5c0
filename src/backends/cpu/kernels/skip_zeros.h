/* A product of floats that skips the zeros of its left operand, as a ReLU leaves many.
 *
 * No two rows have their zeros in the same places, so each goes alone, and loads a weight for every
 * multiplication. That is as quick as a tile only from the nearest cache, so all rows take one
 * block of the depth before any takes the next. */
#ifndef ULNA_CPU_KERNELS_SKIP_ZEROS_H
#define ULNA_CPU_KERNELS_SKIP_ZEROS_H

#include "backends/cpu/kernels/gemm/gemm.h"

enum {
    ULNA_SKIP_BLOCK = 32, /* floats of a run; a mark has one bit for each */
    ULNA_MIN_SKIP_VECTORS = 4,
    ULNA_MAX_SKIP_VECTORS = 12,
};

typedef struct ulna_skip_zeros_kernels {
    int64_t panel_vectors; /* that it expects; 0 if the instruction set would gain nothing */
    /* Marks the floats of the left operand that are not zero, row by row, and counts them. */
    int64_t (*mark)(const ulna_gemm_job *job, uint32_t *marks);
    /* The job's vectors span several panels. Its sums go to `sums`, not to its output. Upcoming
     * weights have the same layout. */
    void (*multiply)(const ulna_gemm_job *job, const uint32_t *marks, char *sums);
} ulna_skip_zeros_kernels;

#endif
