/* The tile for sets that multiply four bytes in each lane, or that can do so in a few steps. */
#ifndef ULNA_CPU_KERNELS_BLOCK_GEMM_TILES_DOTS_H
#define ULNA_CPU_KERNELS_BLOCK_GEMM_TILES_DOTS_H

#include "backends/cpu/kernels/block_gemm/panel.h"

#if defined(__x86_64__) && LANES > 4

enum {
    WIDE_ZERO_CODE = 128,
    MULTIPLY_ADDS = 6 * LANES,
};

#define dot_codes vdot_int8

#elif defined(__ARM_FEATURE_DOTPROD)

#include "backends/cpu/kernels/gemm/sums.h"
#include "backends/cpu/kernels/gemm/tiles/by_lane.h"

enum {
    WIDE_ZERO_CODE = 0,
    MULTIPLY_ADDS = 6 * LANES,
};

#else

enum {
    WIDE_ZERO_CODE = 0,
    MULTIPLY_ADDS = LANES,
};

#if defined(HAS_WIDENING_INT8_DOTS)
#define dot_codes vdot_int8_widening
#else
INLINE vint even_bytes(vint x) {
    typedef uint16_t vuint16 __attribute__((vector_size(VECTOR_SIZE)));
    return (vint)((vint16)((vuint16)x << 8) >> 8);
}

INLINE vint dot_codes(vint sums, vint weights, vint left) {
    sums = vdot_int16(sums, even_bytes(weights), even_bytes(left));
    return vdot_int16(sums, (vint)((vint16)weights >> 8), (vint)((vint16)left >> 8));
}
#endif

#endif

INLINE int bits_that_matter(int bits) {
    (void)bits;
    return 8;
}

INLINE void sum_by_dots(integer_tile sums, const ulna_rounded_run *const *rows, int group, codes c,
                        int k_groups, int height) {
    start_sums(sums, rows, group, height);
    UNROLLED
    for (int k = 0; k < k_groups; k++) {
        vint weights[VECTORS];
        FOR_EACH_COLUMN_VECTOR (v)
            weights[v] = codes_at(c, k, v);
        FOR_EACH_ROW (r) {
#if defined(__ARM_FEATURE_DOTPROD)
            const vint four =
                vload_int32(rows[r]->codes + 4 * (group * k_groups + k / 4 * 4), LANES);
            FOR_EACH_COLUMN_VECTOR (v)
                sums[r][v] = multiply_lane(sums[r][v], weights[v], four, k % 4);
#else
            const vint left = splat_k_group(rows[r], group * k_groups + k);
            FOR_EACH_COLUMN_VECTOR (v)
                sums[r][v] = dot_codes(sums[r][v], weights[v], left);
#endif
        }
    }
}

#if !defined(HAS_OWN_SUM_GROUP)
#define sum_group sum_by_dots
#endif

#endif
