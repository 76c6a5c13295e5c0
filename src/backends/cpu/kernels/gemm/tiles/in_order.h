/* The inner loop for f32, f16 and int8 on the Cortex-A53 and A55. They load 64 bits in a cycle, and
 * a load of 128 holds up the multiplication beside it. So a vector of the panel comes in halves,
 * one by way of a general register, and each of those three instructions pairs with a
 * multiplication. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_IN_ORDER_H
#define ULNA_CPU_KERNELS_GEMM_TILES_IN_ORDER_H

#include "backends/cpu/kernels/gemm/tiles/by_lane.h"

enum {
    ROUND_K_GROUPS = 8,
    LOAD_K_GROUPS = SUM_LANES / 2,
    MULTIPLY_ADDS = SUM_LANES * KR,
};

/* The largest tile fills the 32 registers: 24 sums, 6 rows, and the present and next weights. */
INLINE int full_height(int vectors) {
    return vectors > 2 ? ULNA_MR : MAX_HEIGHT;
}

typedef struct halves {
    vint vector;
    uint64_t high;
} halves;

/* One of the three steps of loading a vector. */
INLINE void load_step(halves *x, const char *source, int step) {
    const uint64_t *words = (const uint64_t *)source;
    if (step == 0)
        __asm__ volatile("ldr %0, %1" : "=r"(x->high) : "m"(words[1]) : "memory");
    else if (step == 1)
        x->vector = load_in_order(source, LOAD_K_GROUPS);
    else
        __asm__ volatile("ins %0.d[1], %1" : "+w"(x->vector) : "r"(x->high));
}

/* A low tile has too few multiplications to hide those steps. */
INLINE void load_beside_row(halves *next, const char *source, int row, int height) {
    if (height < 4 && row == 0)
        next->vector = load_in_order(source, SUM_LANES);
    else if (height >= 4 && row < 3)
        load_step(next, source, row);
}

INLINE const char *accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                              int k_groups, int height, int vectors) {
    const int count = k_groups * vectors;
    const int loaded = k_groups < LOAD_K_GROUPS ? k_groups : LOAD_K_GROUPS;
    vint left[MAX_HEIGHT];
    halves next = {.vector = load_in_order(panel, SUM_LANES)};
    UNROLLED
    for (int r = 0; r < height; r++)
        left[r] = load_in_order(rows[r] + offset, loaded);
    UNROLLED
    for (int i = 0; i < count; i++) {
        const vint right = next.vector;
        const int k_group = i / vectors, v = i % vectors;
        const bool is_last = i + 1 == count;
        UNROLLED
        for (int r = 0; r < height; r++) {
            sums[r][v] = multiply_lane(sums[r][v], right, left[r], k_group % LOAD_K_GROUPS);
            if (!is_last)
                load_beside_row(&next, panel + (i + 1) * VECTOR_SIZE, r, height);
            if (!is_last && (i + 1) % (LOAD_K_GROUPS * vectors) == 0)
                left[r] = load_in_order(rows[r] + offset + (k_group + 1) * K_GROUP_SIZE, loaded);
        }
    }
    return panel + count * VECTOR_SIZE;
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    return vmultiply_add(sums, x, x);
}

#endif
