/* AArch64's inner loop for int16 and f16, whose instructions take one element of a K group at a
 * time. A load splits two vectors of a panel into the first and second elements of their eight
 * columns. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_SPLIT_H
#define ULNA_CPU_KERNELS_GEMM_TILES_SPLIT_H

#include "backends/cpu/kernels/gemm/tiles/in_order.h"

#if defined(ULNA_FOR_INT16)

enum {
    MULTIPLY_ADDS = LANES,
};

#define LOW_COLUMNS(lane) "smlal %0.4s, %1.4h, %2.h[" #lane "]"
#define HIGH_COLUMNS(lane) "smlal2 %0.4s, %1.8h, %2.h[" #lane "]"

#else

/* The sums are f16 too, so those of two vectors of columns fit in the first. See widen_sums(). */
enum {
    MULTIPLY_ADDS = 2 * LANES,
};

#define LOW_COLUMNS(lane) "fmla %0.8h, %1.8h, %2.h[" #lane "]"

/* Adds f16 sums to the f32 ones. */
INLINE void widen_sums(tile sums, tile f16_sums, int height, int vectors) {
    FOR_EACH_SUM (r, v) {
        float16x8_t x = (float16x8_t)f16_sums[r][v - v % 2];
        sums[r][v] += v % 2 ? vcvt_high_f32_f16(x) : vcvt_f32_f16(vget_low_f16(x));
    }
}

#endif

enum {
    ROUND_K_GROUPS = 4,
    LOAD_K_GROUPS = 1,
};

INLINE int full_height(int vectors) {
    return vectors > 2 ? ULNA_MR : MAX_HEIGHT;
}

/* The constraint is "x" because only the first 16 registers can have a 16-bit lane named. */
#define TRY_LANE(instruction, n)                                                                   \
    if (lane == (n))                                                                               \
    __asm__ volatile(instruction(n) : "+w"(*sums) : "w"(right), "x"(left))

#define BY_LANE(instruction)                                                                       \
    do {                                                                                           \
        TRY_LANE(instruction, 0);                                                                  \
        TRY_LANE(instruction, 1);                                                                  \
        TRY_LANE(instruction, 2);                                                                  \
        TRY_LANE(instruction, 3);                                                                  \
        TRY_LANE(instruction, 4);                                                                  \
        TRY_LANE(instruction, 5);                                                                  \
        TRY_LANE(instruction, 6);                                                                  \
        TRY_LANE(instruction, 7);                                                                  \
    } while (0)

INLINE void multiply_lane(vsums *sums, int16x8_t right, vint left, int lane, bool is_high) {
    if (!is_high)
        BY_LANE(LOW_COLUMNS);
#if defined(HIGH_COLUMNS)
    else
        BY_LANE(HIGH_COLUMNS);
#endif
}

INLINE int16x8x2_t load_split(const char *panel, bool has_two_vectors) {
    if (has_two_vectors)
        return vld2q_s16((const int16_t *)panel);
    int16x8_t x = (int16x8_t)load_in_order(panel, LANES);
    return (int16x8x2_t){{vuzp1q_s16(x, x), vuzp2q_s16(x, x)}};
}

INLINE void accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                       int k_groups, int height, int vectors) {
    vint left[MAX_HEIGHT];
    UNROLLED
    for (int r = 0; r < height; r++)
        left[r] = load_in_order(rows[r] + offset, k_groups);
    UNROLLED
    for (int k_group = 0; k_group < k_groups; k_group++) {
        UNROLLED
        for (int first = 0; first < vectors; first += 2) {
            const int count = first + 1 < vectors ? 2 : 1;
            int16x8x2_t right = load_split(panel, count == 2);
            panel += count * VECTOR_SIZE;
            UNROLLED
            for (int i = 0; i < 2 * count * height; i++) {
                const int r = i % height, v = i / height % count, element = i / height / count;
                multiply_lane(&sums[r][first + v], right.val[element], left[r],
                              2 * k_group + element, v == 1);
            }
        }
    }
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    multiply_lane(&sums, (int16x8_t)x, x, 0, false);
    return sums;
}

#endif
