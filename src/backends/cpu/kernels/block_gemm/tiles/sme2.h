/* The tile for SME2, where an outer product multiplies a K group of up to 16 rows with as many
 * columns. Its sums are scaled in streaming mode too, in the same order as NEON's. Fewer rows use
 * `sdot`. */
#ifndef ULNA_CPU_KERNELS_BLOCK_GEMM_TILES_SME2_H
#define ULNA_CPU_KERNELS_BLOCK_GEMM_TILES_SME2_H

#include "backends/cpu/kernels/block_gemm/tiles/dots.h"
#include "backends/cpu/kernels/sme.h"

#define SHORT_TILE_ROWS 3 /* the most that NEON has registers for */
#define HAS_OWN_TOTALS

/* As many rows and columns as one of the machine's tiles takes. */
typedef struct square {
    const ulna_rounded_run *rows; /* the first one's present run */
    int64_t row_stride, side;
    const float *group; /* the expanded panel's present one, from the first column on */
    float *totals;
} square;

STREAMING_INLINE void sum_square(square s, int first_k_group, int k_groups) STREAMING {
    const svbool_t used = svwhilelt_b32((int64_t)0, s.side), all = svptrue_b8();
    const char *rows[MAX_SIDE];
    for (int64_t r = 0; r < s.side; r++)
        rows[r] = (const char *)s.rows[r * s.row_stride].codes;
    svzero_za();
    for (int64_t k = 0; k < k_groups; k++) {
        if (k % s.side == 0)
            write_rows(rows, s.side, 4 * (first_k_group + k),
                       4 * (k_groups - k < s.side ? k_groups - k : s.side));
        const svint32_t left = svread_ver_za32_m(svdup_s32(0), used, 3, (uint32_t)(k % s.side));
        const svint32_t right = svld1(used, (const int32_t *)s.group + (2 + k) * ULNA_NR);
        svmopa_za32_m(0, all, all, svreinterpret_s8(left), svreinterpret_s8(right));
    }
}

STREAMING_INLINE void scale_square(square s, int group, bool has_offsets) STREAMING {
    const svbool_t used = svwhilelt_b32((int64_t)0, s.side);
    const svfloat32_t scales = svld1(used, s.group), offsets = svld1(used, s.group + ULNA_NR);
    for (int64_t r = 0; r < s.side; r++) {
        const ulna_rounded_run *row = &s.rows[r * s.row_stride];
        const svint32_t sums = svadd_x(used, svread_hor_za32_m(svdup_s32(0), used, 0, (uint32_t)r),
                                       row->starts[group]);
        const svfloat32_t scaled = svmul_x(used, svcvt_f32_x(used, sums), scales);
        svfloat32_t totals = svmla_x(used, svld1(used, s.totals + r * ULNA_NR), scaled, row->scale);
        if (has_offsets)
            totals = svmla_x(used, totals, offsets, row->sums[group]);
        svst1(used, s.totals + r * ULNA_NR, totals);
    }
}

/* Adds the whole depth to the totals of ULNA_MR rows. An expanded group has a scale, an offset and
 * its K groups for each column. */
ENTERS_STREAMING static void add_totals(const ulna_block_job *job, int64_t first_row,
                                        float *totals) {
    const int k_groups = job->layout->group_length / 4, groups = ULNA_RUN_K_GROUPS / k_groups;
    const int64_t runs = job->layout->depth / ULNA_RUN_LENGTH, side = tile_side();
    for (int64_t row = 0; row < ULNA_MR; row += side) {
        for (int64_t column = 0; column < ULNA_NR; column += side) {
            square s = {job->left + (first_row + row) * job->left_stride, job->left_stride, side,
                        (const float *)job->scratch + column, totals + row * ULNA_NR + column};
            for (int64_t run = 0; run < runs; run++, s.rows++) {
                for (int group = 0; group < groups; group++, s.group += (2 + k_groups) * ULNA_NR) {
                    sum_square(s, group * k_groups, k_groups);
                    scale_square(s, group, job->layout->offsets != ULNA_NO_OFFSETS);
                }
            }
        }
    }
}

#endif
