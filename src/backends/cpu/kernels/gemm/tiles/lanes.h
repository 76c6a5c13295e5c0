/* AArch64's inner loop for f32 and int8. One load brings four K groups of a row, and each
 * multiplication names the lane that it takes. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_LANES_H
#define ULNA_CPU_KERNELS_GEMM_TILES_LANES_H

#include "backends/cpu/kernels/gemm/tiles/in_order.h"

enum {
    ROUND_K_GROUPS = 2 * LANES,
    LOAD_K_GROUPS = LANES,
    MULTIPLY_ADDS = LANES * KR,
    ROWS_AHEAD = 5, /* the multiplications between a row's load and its first use */
};

/* The largest tile fills the 32 registers: 24 sums, 6 rows, and the present and next weights. */
INLINE int full_height(int vectors) {
    return vectors > 2 ? ULNA_MR : MAX_HEIGHT;
}

#if defined(ULNA_FOR_F32)
#define BY_LANE(lane) "fmla %0.4s, %1.4s, %2.s[" #lane "]"
#else
#define BY_LANE(lane) "sdot %0.4s, %1.16b, %2.4b[" #lane "]"
#endif

INLINE vsums multiply_lane(vsums sums, vint right, vint left, int lane) {
#define TRY_LANE(n)                                                                                \
    if (lane == (n))                                                                               \
    __asm__ volatile(BY_LANE(n) : "+w"(sums) : "w"(right), "w"(left))
    TRY_LANE(0);
    TRY_LANE(1);
    TRY_LANE(2);
    TRY_LANE(3);
    return sums;
}

INLINE void accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                       int k_groups, int height, int vectors) {
    const int count = k_groups * vectors, loaded = k_groups < LANES ? k_groups : LANES;
    vint left[MAX_HEIGHT], next = load_in_order(panel, LANES);
    UNROLLED
    for (int r = 0; r < height && r < ROWS_AHEAD; r++)
        left[r] = load_in_order(rows[r] + offset, loaded);
    UNROLLED
    for (int i = 0; i < count; i++) {
        const vint right = next;
        const bool reloads = k_groups > LANES && i == LANES * vectors - 1;
        /* An in-order core issues two instructions at a time. With an odd number of multiplications
         * between loads, each load is the first of its pair. */
        const int load_at = height > 1 && i % 2 == 0, v = i % vectors;
        UNROLLED
        for (int r = 0; r < height; r++) {
            if (r == load_at && i + 1 < count)
                next = load_in_order(panel + (i + 1) * VECTOR_SIZE, LANES);
            sums[r][v] = multiply_lane(sums[r][v], right, left[r], i / vectors % LANES);
            if (i == 0 && r + ROWS_AHEAD < height)
                left[r + ROWS_AHEAD] = load_in_order(rows[r + ROWS_AHEAD] + offset, loaded);
            if (reloads)
                left[r] = load_in_order(rows[r] + offset + VECTOR_SIZE, LANES);
        }
    }
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    return vmultiply_add(sums, x, x);
}

#endif
