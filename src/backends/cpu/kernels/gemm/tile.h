/* A GEMM micro-kernel's tile: the sums of `height` rows by `vectors` vectors, which stay in
 * registers. The widest is ULNA_MR by ULNA_NR, as the kernel list says.
 *
 * The inner loop depends on the instructions, so the list names a header in tiles/ that supplies
 * - full_height(), the most rows that fit in the registers beside so many vectors;
 * - accumulate(), which multiplies and adds ROUND_K_GROUPS, LOAD_K_GROUPS or 1 K groups of each
 *   row: those of one unrolled iteration, of one load from a row, or a remainder. It gives the rest
 * of the panel;
 * - multiply_most(), one instruction of that, which does MULTIPLY_ADDS multiply-adds.
 * In place of accumulate(), it may define HAS_OWN_SUM_TILE and what sum_tile.h would. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILE_H
#define ULNA_CPU_KERNELS_GEMM_TILE_H

#include "backends/cpu/kernels/gemm/sums.h"

enum {
    MAX_VECTORS = ULNA_NR / SUM_LANES,
    MAX_HEIGHT = 8, /* each row takes a general register for its address */
    TILE_REGISTERS = REGISTERS * 3 / 4,
};

typedef vsums tile[MAX_HEIGHT][TILE_REGISTERS / 4];

#define FOR_EACH_SUM(row, vector)                                                                  \
    UNROLLED for (int row = 0; row < height; row++)                                                \
        UNROLLED for (int vector = 0; vector < vectors; vector++)

/* Walks through the weights that come next. */
typedef struct prefetcher {
    const char *next;
    int64_t stride;
} prefetcher;

#if defined(ULNA_TILE_HEADER)
#include ULNA_TILE_HEADER
#endif

#endif
