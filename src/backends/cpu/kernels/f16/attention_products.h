/* Attention's products in f16. The operands are rounded as they are read, and the sums are widened
 * again, so the softmax stays in f32. */
#ifndef ULNA_CPU_KERNELS_F16_ATTENTION_PRODUCTS_H
#define ULNA_CPU_KERNELS_F16_ATTENTION_PRODUCTS_H

#include "backends/cpu/kernels/gemm/sums.h"
#include "backends/cpu/kernels/gemm/tiles/by_lane.h"

enum {
    F16_HEIGHT = REAL_LANES,
    F16_VECTORS = MAX_VECTORS / 2,
    MAX_F16_DEPTH = 256,
};

typedef vreal f16_tile[F16_HEIGHT][F16_VECTORS];

/* For values: a vector of `left` holds one term of each row. */
INLINE void sum_across(f16_tile sums, const gemm *p, const float *left, const vreal *right) {
    for (int64_t i = 0; i < p->depth; i++, left += p->depth_stride, right += F16_VECTORS) {
        const vint terms = (vint)vload_reals(left, ULNA_FLOAT32, REAL_LANES);
        UNROLLED
        for (int j = 0; j < F16_HEIGHT * F16_VECTORS; j++) {
            const int r = j / F16_VECTORS, v = j % F16_VECTORS;
            sums[r][v] = multiply_lane(sums[r][v], (vint)right[v], terms, r);
        }
    }
}

/* For keys: it holds eight terms of one row. */
INLINE void sum_along(f16_tile sums, const gemm *p, const float *left, const vreal *right) {
    for (int64_t i = 0; i < p->depth; i += REAL_LANES) {
        vint terms[F16_HEIGHT];
        UNROLLED
        for (int r = 0; r < F16_HEIGHT; r++)
            terms[r] = (vint)vload_reals(left + r * p->row_stride + i, ULNA_FLOAT32, REAL_LANES);
        UNROLLED
        for (int j = 0; j < REAL_LANES * F16_VECTORS; j++) {
            const vint column = load_in_order((const char *)right++, REAL_LANES);
            UNROLLED
            for (int r = 0; r < F16_HEIGHT; r++)
                sums[r][j % F16_VECTORS] =
                    multiply_lane(sums[r][j % F16_VECTORS], column, terms[r], j / F16_VECTORS);
        }
    }
}

/* Gives false, having stored nothing, unless all sums are finite. */
INLINE bool multiply_f16_tile(const gemm *p, int64_t first, const vreal *right) {
    const int height = F16_HEIGHT, vectors = F16_VECTORS;
    f16_tile sums;
    FOR_EACH_SUM (r, v)
        sums[r][v] = vsplat_real(0);
    if (p->row_stride == 1)
        sum_across(sums, p, p->left + first, right);
    else
        sum_along(sums, p, p->left + first * p->row_stride, right);
    vreal checks[F16_VECTORS] = {{0}};
    FOR_EACH_SUM (r, v)
        checks[v] += sums[r][v] * vsplat_real(0);
    if (vsum_real(checks[0] + checks[1]) != 0)
        return false;
    vfloat *target = p->sums + first * MAX_VECTORS;
    UNROLLED
    for (int i = 0; i < F16_HEIGHT * MAX_VECTORS; i++) {
        const int v = i % MAX_VECTORS;
        const vfloat sum = vwiden_half(sums[i / MAX_VECTORS][v / 2], v % 2);
        target[i] = p->kept ? sum + target[i] * p->kept[v] : sum;
    }
    return true;
}

/* Gives how many of the first rows it has done. It stops where f16 overflows. */
INLINE int64_t multiply_in_f16(const gemm *p, int64_t vectors) {
    const bool has_whole_vectors =
        p->row_stride == 1 || (p->depth_stride == 1 && p->depth % REAL_LANES == 0);
    if (vectors != MAX_VECTORS || p->depth > MAX_F16_DEPTH || !has_whole_vectors)
        return 0;
    vreal right[MAX_F16_DEPTH * F16_VECTORS];
    for (int64_t i = 0; i < p->depth * F16_VECTORS; i++)
        right[i] = vjoin_halves(p->right[2 * i], p->right[2 * i + 1]);
    const gemm copy = *p; /* which no store can change */
    int64_t row = 0;
    while (row + F16_HEIGHT <= p->rows && multiply_f16_tile(&copy, row, right))
        row += F16_HEIGHT;
    return row;
}

#endif
