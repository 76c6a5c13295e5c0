/* Attention's two GEMMs: keys times queries, and values times weights. */
#ifndef ULNA_CPU_KERNELS_ATTENTION_PRODUCTS_H
#define ULNA_CPU_KERNELS_ATTENTION_PRODUCTS_H

#include "backends/cpu/kernels/reals.h"

enum {
    /* The tile, whose sums take three quarters of the registers. */
    MAX_VECTORS = REGISTERS / 8,
    HEIGHT = 6,
    LOW_HEIGHT = 4, /* for the rows that are left over */
};

/* sums[row] = sums[row] * kept + the sum over i of left[row][i] * right[i], where each element of
 * `sums`, `kept` and `right` is some vectors. Without `kept`, the old sums are not read. */
typedef struct gemm {
    vfloat *sums;
    const vfloat *kept;
    const float *left;
    int64_t rows, row_stride, depth, depth_stride;
    const vfloat *right;
} gemm;

#define FOR_EACH_SUM(row, vector)                                                                  \
    UNROLLED for (int row = 0; row < height; row++)                                                \
        UNROLLED for (int vector = 0; vector < vectors; vector++)

INLINE void multiply_tile(const gemm *p, int64_t first, int height, int vectors) {
    vfloat tile[HEIGHT][MAX_VECTORS];
    FOR_EACH_SUM (r, v)
        tile[r][v] = (vfloat){0};
    const float *left = p->left + first * p->row_stride;
    const vfloat *right = p->right;
    for (int64_t i = 0; i < p->depth; i++, right += vectors) {
        FOR_EACH_SUM (r, v)
            tile[r][v] = vdot_f32(tile[r][v], vsplat(left[i * p->depth_stride + r * p->row_stride]),
                                  right[v]);
    }
    vfloat *sums = p->sums + first * vectors;
    if (p->kept) {
        FOR_EACH_SUM (r, v)
            tile[r][v] += sums[r * vectors + v] * p->kept[v];
    }
    FOR_EACH_SUM (r, v)
        sums[r * vectors + v] = tile[r][v];
}

INLINE void multiply_rows(gemm p, int vectors) {
    int64_t row = 0;
    for (; p.rows - row >= HEIGHT && p.rows - row != 2 * LOW_HEIGHT; row += HEIGHT)
        multiply_tile(&p, row, HEIGHT, vectors);
    for (; p.rows - row >= LOW_HEIGHT; row += LOW_HEIGHT)
        multiply_tile(&p, row, LOW_HEIGHT, vectors);
    for (; row < p.rows; row++)
        multiply_tile(&p, row, 1, vectors);
}

#if defined(ULNA_FOR_F16)
#include "backends/cpu/kernels/f16/attention_products.h"
#endif

static __attribute__((noinline)) void multiply(const gemm *p, int64_t vectors) {
#if defined(ULNA_FOR_F16)
    gemm rest = *p;
    const int64_t done = multiply_in_f16(p, vectors);
    rest.rows -= done;
    rest.left += done * p->row_stride;
    rest.sums += done * vectors;
    p = &rest;
#endif
    UNROLLED
    for (int count = 1; count <= MAX_VECTORS; count++)
        if (vectors == count)
            multiply_rows(*p, count);
}

#endif
