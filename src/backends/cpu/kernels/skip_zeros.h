/* An f32 GEMM that skips the zeros of its left operand, of which a ReLU leaves many.
 *
 * No two rows have their zeros in the same places, so each row is multiplied on its own, and loads
 * a weight for every multiply-add. That keeps up with a dense tile only if the weights are in the
 * first-level cache, so all rows take one block of the depth before any takes the next. */
#ifndef ULNA_CPU_KERNELS_SKIP_ZEROS_H
#define ULNA_CPU_KERNELS_SKIP_ZEROS_H

#include "backends/cpu/kernels/gemm/gemm.h"

enum {
    ULNA_SKIP_BLOCK = 32,       /* the depth of a block; its mark has one bit for each element */
    ULNA_MIN_SKIP_VECTORS = 4,  /* fewer sums would not hide the latency */
    ULNA_MAX_SKIP_VECTORS = 12, /* as many as AVX2 has registers for */
};

typedef struct ulna_skip_zeros_kernels {
    int64_t panel_vectors; /* of the panels that it reads; 0 if this set never skips */
    /* Marks the elements of the left operand that are not zero, row by row, and counts them. */
    int64_t (*mark)(const ulna_gemm_job *job, uint32_t *marks);
    /* The job's vectors span several panels. Its sums go to `sums`, not to its output. Upcoming
     * weights have the same layout. */
    void (*multiply)(const ulna_gemm_job *job, const uint32_t *marks, char *sums);
} ulna_skip_zeros_kernels;

#endif
