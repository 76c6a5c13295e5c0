/* The inner loop for int16 on Arm, whose instructions take one element of a K group at a time. A
 * load splits two vectors of a panel into the first and second elements of their eight columns. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_SPLIT_H
#define ULNA_CPU_KERNELS_GEMM_TILES_SPLIT_H

enum {
    ROUND_K_GROUPS = 4,
    LOAD_K_GROUPS = 1,
    MULTIPLY_ADDS = LANES,
};

#if defined(__aarch64__)

#include "backends/cpu/kernels/gemm/tiles/by_lane.h"

enum {
    ROW_K_GROUPS = 4 /* in the register of a row */
};

typedef vint row_register;

#define load_row load_in_order

INLINE int full_height(int vectors) {
    return vectors > 2 ? ULNA_MR : MAX_HEIGHT;
}

INLINE vsums multiply_half(vsums sums, int16x8_t right, vint left, int lane, bool is_high) {
#define LOW_COLUMNS(lane) "smlal %0.4s, %1.4h, %2.h[" #lane "]"
#define HIGH_COLUMNS(lane) "smlal2 %0.4s, %1.8h, %2.h[" #lane "]"
    if (is_high)
        BY_16BIT_LANE(HIGH_COLUMNS);
    else
        BY_16BIT_LANE(LOW_COLUMNS);
    return sums;
}

#else

enum {
    ROW_K_GROUPS = 2
};

typedef int16x4_t row_register;

INLINE row_register load_row(const char *source, int k_groups) {
    return (int16x4_t)load_8_at_most(source, k_groups * K_GROUP_SIZE);
}

INLINE int full_height(int vectors) {
    (void)vectors;
    return ULNA_MR;
}

/* Only the first eight half registers can have a 16-bit lane named, which "x" asks for. */
INLINE vsums multiply_half(vsums sums, int16x8_t right, int16x4_t left, int lane, bool is_high) {
#define TRY_LANE(half, n)                                                                          \
    if (lane == (n))                                                                               \
    __asm__ volatile("vmlal.s16 %q0, %" half "1, %P2[" #n "]" : "+w"(sums) : "w"(right), "x"(left))
#define BY_LANE(half)                                                                              \
    do {                                                                                           \
        TRY_LANE(half, 0);                                                                         \
        TRY_LANE(half, 1);                                                                         \
        TRY_LANE(half, 2);                                                                         \
        TRY_LANE(half, 3);                                                                         \
    } while (0)
    if (is_high)
        BY_LANE("f");
    else
        BY_LANE("e");
    return sums;
}

#endif

INLINE int16x8x2_t load_split(const char *panel, bool has_two_vectors) {
    if (has_two_vectors)
        return vld2q_s16((const int16_t *)panel);
    const int16x8_t x = (int16x8_t)vload_vector(panel);
    return vuzpq_s16(x, x);
}

INLINE const char *accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                              int k_groups, int height, int vectors) {
    row_register left[MAX_HEIGHT];
    UNROLLED
    for (int k_group = 0; k_group < k_groups; k_group++) {
        UNROLLED
        for (int r = 0; r < height; r++)
            if (k_group % ROW_K_GROUPS == 0)
                left[r] = load_row(rows[r] + offset + k_group * K_GROUP_SIZE,
                                   k_groups < ROW_K_GROUPS ? k_groups : ROW_K_GROUPS);
        UNROLLED
        for (int first = 0; first < vectors; first += 2) {
            const int count = first + 1 < vectors ? 2 : 1;
            int16x8x2_t right = load_split(panel, count == 2);
            panel += count * VECTOR_SIZE;
            UNROLLED
            for (int i = 0; i < 2 * count * height; i++) {
                const int r = i % height, v = i / height % count, element = i / height / count;
                sums[r][first + v] = multiply_half(sums[r][first + v], right.val[element], left[r],
                                                   2 * (k_group % ROW_K_GROUPS) + element, v == 1);
            }
        }
    }
    return panel;
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    row_register left;
    memcpy(&left, &x, sizeof left);
    return multiply_half(sums, (int16x8_t)x, left, 0, false);
}

#endif
