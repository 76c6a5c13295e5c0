/* A tile: the sums of `height` rows by `vectors` vectors, which stay in registers.
 *
 * How words get into them depends on the instructions, so one of the files in tiles/ supplies
 * - MAX_VECTORS, and full_height(), the most rows that fit beside so many vectors;
 * - accumulate(), which adds the products of ROUND_K_GROUPS, LOAD_K_GROUPS or 1 words of each row;
 * - multiply_most(), one instruction's worth of that, which makes PRODUCTS products. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILE_H
#define ULNA_CPU_KERNELS_GEMM_TILE_H

#include "backends/cpu/kernels/gemm/sums.h"

enum {
    MAX_HEIGHT = 8, /* each row takes a general register for its address */
    TILE_REGISTERS = REGISTERS * 3 / 4,
};

typedef vsums tile[MAX_HEIGHT][TILE_REGISTERS / 4];

#define FOR_EACH_SUM(row, vector)                                                                  \
    UNROLLED for (int row = 0; row < height; row++)                                                \
        UNROLLED for (int vector = 0; vector < vectors; vector++)

#if !defined(__aarch64__) || defined(ULNA_PORTABLE)
#include "backends/cpu/kernels/gemm/tiles/broadcast.h"
#elif defined(ULNA_IN_PAIRS)
#include "backends/cpu/kernels/gemm/tiles/pairs.h"
#elif defined(ULNA_FOR_INT16) || defined(ULNA_FOR_F16)
#include "backends/cpu/kernels/gemm/tiles/split.h"
#else
#include "backends/cpu/kernels/gemm/tiles/lanes.h"
#endif

#endif
