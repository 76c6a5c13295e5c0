/* AArch64's inner loop for `smmla` and `bfmmla`, which multiply two K groups of two rows with two K
 * groups of two columns. Panels are reordered for that when they are packed, and rows as they are
 * loaded. Pairing rows takes the same execution units as multiplying, so the tile has few rows and
 * many columns. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_PAIRS_H
#define ULNA_CPU_KERNELS_GEMM_TILES_PAIRS_H

#include "backends/cpu/kernels/gemm/tiles/by_lane.h"

enum {
    ROUND_K_GROUPS = 4,
    LOAD_K_GROUPS = 2,
    MULTIPLY_ADDS = 2 * LANES * KR,
};

INLINE int full_height(int vectors) {
    return vectors > 2 ? ULNA_MR : MAX_HEIGHT;
}

INLINE vsums multiply_pairs(vsums sums, vint left, vint right) {
#if defined(ULNA_FOR_INT8)
    __asm__ volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(left), "w"(right));
#else
    __asm__ volatile("bfmmla %0.4s, %1.8h, %2.8h" : "+w"(sums) : "w"(left), "w"(right));
#endif
    return sums;
}

/* The low or high halves of two vectors: side by side here, and interleaved lane by lane below. */
INLINE vint join_halves(vint a, vint b, int half) {
    return (vint)(half ? vzip2q_s64((int64x2_t)a, (int64x2_t)b)
                       : vzip1q_s64((int64x2_t)a, (int64x2_t)b));
}

INLINE vint mix_halves(vint a, vint b, int half) {
    return (vint)(half ? vzip2q_s32((int32x4_t)a, (int32x4_t)b)
                       : vzip1q_s32((int32x4_t)a, (int32x4_t)b));
}

/* Interleaves each two K groups of a run. An odd one at its end stays as it is. */
static void arrange(char *panel, int64_t vectors, int64_t run_count, int64_t run_k_groups) {
    const int64_t stride = vectors * VECTOR_SIZE;
    for (int64_t run = 0; run < run_count; run++, panel += run_k_groups * stride) {
        for (int64_t k_group = 0; k_group + 1 < run_k_groups; k_group += 2) {
            for (int64_t v = 0; v < vectors; v++) {
                char *first = panel + k_group * stride + v * VECTOR_SIZE;
                vint a = vload_int32(first, LANES), b = vload_int32(first + stride, LANES);
                vstore_int32(first, mix_halves(a, b, 0), LANES);
                vstore_int32(first + stride, mix_halves(a, b, 1), LANES);
            }
        }
    }
}

/* While they are accumulated, sums[r] and sums[r + 1] hold the low and the high columns of both
 * rows. This turns a tile to that form, and back. An odd row is paired with a spare one. */
INLINE void swap_quarters(tile sums, bool is_back, int height, int vectors) {
    FOR_EACH_SUM (r, v) {
        if (r % 2 == 0) {
            vint a = (vint)sums[r][v], b = (vint)sums[is_back || r + 1 < height ? r + 1 : r][v];
            sums[r][v] = (vsums)join_halves(a, b, 0);
            sums[r + 1][v] = (vsums)join_halves(a, b, 1);
        }
    }
}

INLINE const char *accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                              int k_groups, int height, int vectors) {
    vint left[MAX_HEIGHT]; /* K groups 0 and 1 of rows r and r + 1, and then 2 and 3 */
    UNROLLED
    for (int r = 0; r < height; r += 2) {
        vint a = load_in_order(rows[r] + offset, k_groups);
        vint b = r + 1 < height ? load_in_order(rows[r + 1] + offset, k_groups) : a;
        left[r] = join_halves(a, b, 0);
        left[r + 1] = join_halves(a, b, 1);
    }
    UNROLLED
    for (int i = 0; i < (k_groups + k_groups % 2) * vectors; i++) {
        const int v = i % vectors, half = i / vectors % 2, pair = i / vectors / 2;
        vint right = load_in_order(panel + (k_groups == 1 ? v : i) * VECTOR_SIZE, LANES);
        if (k_groups == 1)
            right = mix_halves(right, (vint){0}, half);
        UNROLLED
        for (int r = 0; r < height; r += 2)
            sums[r + half][v] = multiply_pairs(sums[r + half][v], left[r + pair], right);
    }
    return panel + k_groups * vectors * VECTOR_SIZE;
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    return multiply_pairs(sums, x, x);
}

#endif
