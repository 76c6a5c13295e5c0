/* Storing a GEMM's tile, through what of the epilogue can be done in registers. */
#ifndef ULNA_CPU_KERNELS_GEMM_STORE_H
#define ULNA_CPU_KERNELS_GEMM_STORE_H

#include "backends/cpu/kernels/gemm/gemm.h"
#include "backends/cpu/kernels/gemm/tile.h"

/* A copy of a job's rows, from the tile's first on. No store can change it. */
INLINE ulna_rows rows_of_tile(const ulna_rows *rows, int64_t first) {
    return (ulna_rows){rows->base, opaque(rows->pixels + first), rows->stride};
}

#if defined(ULNA_FOR_INT8)
#include "backends/cpu/kernels/gemm/requantize.h"

INLINE void store_narrowed_tile(tile sums, const ulna_gemm_job *job, narrowing to, int64_t first,
                                int height, int vectors) {
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        const scaling by = scaling_at(job->requantization, v * LANES);
        UNROLLED
        for (int r = 0; r < height; r++)
            sums[r][v] = vrescale(sums[r][v], by);
    }
    /* Four vectors of int32 are packed into one of 8-bit results, whichever rows they are from. */
    const ulna_rows output = rows_of_tile(&job->output, first);
    const int count = height * vectors, neighbours = vectors % 4 == 0 ? 4 : 2 - vectors % 2;
    UNROLLED
    for (int group = 0; group < count; group += 4) {
        vint four[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            four[i] = sums[(group + i) % count / vectors][(group + i) % vectors];
        vuint8 results = vnarrow(four, to);
        UNROLLED
        for (int i = 0; i < 4; i += neighbours) {
            int r = (group + i) / vectors, v = (group + i) % vectors;
            if (r < height)
                vstore_quarters(ulna_row(&output, r) + v * LANES, results, i, neighbours);
        }
    }
}
#endif

INLINE int lanes_of_vector(const ulna_gemm_job *job, int v, int vectors) {
    return LANES - (CAN_SPARE_LANES && v + 1 == vectors ? (int)job->spare_lanes : 0);
}

INLINE void store_sums(tile sums, const ulna_gemm_job *job, int64_t first, int height,
                       int vectors) {
    const ulna_rows output = rows_of_tile(&job->output, first);
    const int last_lanes = lanes_of_vector(job, vectors - 1, vectors);
    UNROLLED
    for (int r = 0; r < height; r++) {
        char *row = opaque(ulna_row(&output, r));
        UNROLLED
        for (int v = 0; v < vectors; v++)
            vstore_int32(row + v * VECTOR_SIZE, (vint)sums[r][v],
                         v + 1 < vectors ? LANES : last_lanes);
    }
}

#if defined(ULNA_FOR_INT8)

INLINE void store_tile(tile sums, const ulna_gemm_job *job, int64_t first, int height,
                       int vectors) {
    const ulna_requantization *how = job->requantization;
    if (job->row_excess) {
        const int32_t *excess = opaque(job->row_excess + first);
        FOR_EACH_SUM (r, v)
            sums[r][v] -= excess[r];
    }
    if (!how)
        store_sums(sums, job, first, height, vectors);
#if ULNA_REQUANTIZES_IN_FIXED_POINT
    else if (how->only_saturates)
        store_narrowed_tile(sums, job, saturation_of(how), first, height, vectors);
#endif
    else
        store_narrowed_tile(sums, job, narrowing_of(how), first, height, vectors);
}

#else

INLINE void store_tile(tile sums, const ulna_gemm_job *job, int64_t first, int height,
                       int vectors) {
    if (job->residual.base) {
        const ulna_rows residual = rows_of_tile(&job->residual, first);
        FOR_EACH_SUM (r, v)
            sums[r][v] =
                vadd_sums(sums[r][v], (vsums)vload_int32(ulna_row(&residual, r) + v * VECTOR_SIZE,
                                                         lanes_of_vector(job, v, vectors)));
    }
#if defined(SUMS_ARE_FLOATS)
    if (job->bounds) {
        vreal low = vsplat_real(job->bounds->low), high = vsplat_real(job->bounds->high);
        FOR_EACH_SUM (r, v)
            sums[r][v] = vclamp_real(sums[r][v], low, high);
    }
#endif
    store_sums(sums, job, first, height, vectors);
}

#endif

#endif
