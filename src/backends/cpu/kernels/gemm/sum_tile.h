/* Summing a tile over the whole depth, with the accumulate() of its header in tiles/. */
#ifndef ULNA_CPU_KERNELS_GEMM_SUM_TILE_H
#define ULNA_CPU_KERNELS_GEMM_SUM_TILE_H

#include "backends/cpu/kernels/gemm/gemm.h"
#include "backends/cpu/kernels/gemm/tile.h"

INLINE void start_tile(tile sums, const ulna_gemm_job *job, int height, int vectors) {
    FOR_EACH_SUM (r, v)
        sums[r][v] = (vsums)vload_vector((const char *)job->start + v * VECTOR_SIZE);
}

/* The cache lines to prefetch in each unrolled iteration: enough to fetch the next panel while four
 * tiles go down this one. */
INLINE int prefetches(int vectors) {
    return (int)ulna_divide_up(ROUND_K_GROUPS * vectors * VECTOR_SIZE, 4 * CACHE_LINE);
}

/* The same for a tile of less than full height, which prefetches half as much as it reads. */
INLINE int low_prefetches(int vectors) {
    return (int)ulna_divide_up(LOAD_K_GROUPS * vectors * VECTOR_SIZE, 2 * CACHE_LINE);
}

INLINE void prefetch_lines(const char *first, int lines) {
    UNROLLED
    for (int line = 0; line < lines; line++)
        __builtin_prefetch(first + line * CACHE_LINE, 0, 2);
}

INLINE void prefetch(prefetcher *ahead, int lines) {
    prefetch_lines(ahead->next, lines);
    ahead->next = opaque(ahead->next + ahead->stride);
}

/* Multiplies and adds `count` K groups from byte `offset` of each row, and gives the rest of the
 * panel. */
INLINE const char *add_k_groups(tile sums, const char *const *rows, int64_t offset, uint64_t count,
                                const char *panel, prefetcher *ahead, int height, int vectors) {
#define ADD(k_groups)                                                                              \
    (panel = opaque(accumulate(sums, rows, offset, panel, k_groups, height, vectors)),             \
     offset += (k_groups)*K_GROUP_SIZE)
    /* Tiles of less than full height are rare, and not worth unrolling as far. */
    const bool is_full = height == full_height(vectors);
    const int round = is_full ? ROUND_K_GROUPS : LOAD_K_GROUPS;
    for (const int64_t end = offset + (int64_t)(count / round * round) * K_GROUP_SIZE;
         offset != end;) {
        ADD(round);
        prefetch(ahead, is_full ? prefetches(vectors) : low_prefetches(vectors));
    }
    count %= round;
    if (count == 0)
        return panel;
    if (is_full && LOAD_K_GROUPS > 1 && round > 4 && count >= 4) {
        ADD(4);
        count -= 4;
    }
    if (is_full && LOAD_K_GROUPS == 2 && count >= 2) {
        ADD(2);
        count -= 2;
    }
    for (; count > 0; count--)
        ADD(1);
    return panel;
}

INLINE void sum_tile(tile sums, const ulna_gemm_job *job, const char *const *rows,
                     prefetcher *ahead, int height, int vectors) {
    start_tile(sums, job, height, vectors);
#if defined(ULNA_IN_PAIRS)
    swap_quarters(sums, false, height, vectors);
#endif
    const char *panel = job->panel;
    const uint64_t count = (uint64_t)job->run_k_groups;
    for (const int64_t *run = job->runs, *end = run + job->run_count; run != end; run++)
        panel = add_k_groups(sums, rows, *run, count, panel, ahead, height, vectors);
#if defined(ULNA_IN_PAIRS)
    swap_quarters(sums, true, height, vectors);
#endif
}

#endif
