/* The GEMM micro-kernel of every instruction set that keeps its sums in vector registers. Rows
 * (`height`) and columns (`vectors`) are constants after inlining, so each tile is unrolled. */
#include "backends/cpu/kernels/gemm/gemm.h"

#include "backends/cpu/kernels/gemm/store.h"

#if !defined(HAS_OWN_SUM_TILE)
#include "backends/cpu/kernels/gemm/sum_tile.h"
#endif
#if defined(ULNA_FOR_F16)
#include "backends/cpu/kernels/gemm/long_f16_sums.h"
#endif

enum {
    STREAMING_DISTANCE = 2048, /* bytes that a GEMV prefetches ahead: about one memory latency */
};

INLINE void multiply_tile(const ulna_gemm_job *job, int64_t first, prefetcher *ahead, int height,
                          int vectors) {
    const ulna_rows left = rows_of_tile(&job->left, first);
    const char *rows[MAX_HEIGHT];
    UNROLLED
    for (int r = 0; r < height; r++)
        rows[r] = ulna_row(&left, r);
    tile sums;
    sum_tile(sums, job, rows, ahead, height, vectors);
    store_tile(sums, job, first, height, vectors);
}

#if defined(BROADCASTS) || defined(ULNA_FOR_INT16)
INLINE void accumulate_row(vsums *sums, const char *k_group, const char *panel,
                           bool is_stored_as_int8, int vectors) {
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        vk_groups right = is_stored_as_int8 ? (vk_groups)vload_as_int16(panel + v * 2 * LANES,
                                                                        ULNA_INT8, 2 * LANES)
                                            : vload_vector(panel + v * VECTOR_SIZE);
        sums[v] = vmultiply_add(sums[v], vbroadcast_k_group(k_group), right);
    }
}

/* A GEMV. One row has too few sums to hide an instruction's latency, so consecutive K groups go to
 * separate sums, which are added at the end. */
INLINE void multiply_row(const ulna_gemm_job *job, int64_t index, bool is_stored_as_int8,
                         int vectors) {
    const int stride = vectors * VECTOR_SIZE / (is_stored_as_int8 ? 2 : 1), height = 4;
    tile sums;
    FOR_EACH_SUM (r, v)
        sums[r][v] = (vsums){0};
    start_tile(sums, job, 1, vectors);

    const char *panel = job->panel;
    for (int64_t run = 0; run < job->run_count; run++) {
        const char *k_group = ulna_row(&job->left, index) + job->runs[run];
        int64_t left = job->run_k_groups;
        for (; left >= height; left -= height) {
            if (job->is_far)
                prefetch_lines(panel + STREAMING_DISTANCE,
                               (height * stride + CACHE_LINE - 1) / CACHE_LINE);
            UNROLLED
            for (int r = 0; r < height; r++, k_group += K_GROUP_SIZE, panel += stride)
                accumulate_row(sums[r], k_group, panel, is_stored_as_int8, vectors);
        }
        for (; left > 0; left--, k_group += K_GROUP_SIZE, panel += stride)
            accumulate_row(sums[0], k_group, panel, is_stored_as_int8, vectors);
    }
    FOR_EACH_SUM (r, v)
        if (r > 0)
            sums[0][v] = vadd_sums(sums[0][v], sums[r][v]);
    store_tile(sums, job, index, 1, vectors);
}
#endif

INLINE void multiply_low_tile(const ulna_gemm_job *job, int64_t first, prefetcher *ahead,
                              int64_t count, int vectors) {
    if (count == 1)
#if defined(BROADCASTS)
        multiply_row(job, first, false, vectors);
#else
        multiply_tile(job, first, ahead, 1, vectors);
#endif
    UNROLLED
    for (int height = 2; height < full_height(vectors); height++)
        if (count == height)
            multiply_tile(job, first, ahead, height, vectors);
}

INLINE void multiply_panel(const ulna_gemm_job *job, int vectors) {
#if defined(HAS_OWN_SUM_TILE)
    /* There are general registers to spare for a copy, which no store can change. */
    const ulna_gemm_job copy = *job;
    job = &copy;
#endif
    const int height = full_height(vectors);
    /* Two tiles of middling height are quicker than a full one and a very low one. */
    int64_t full_tiles = job->row_count / height, rest = job->row_count % height;
    if (rest > 0 && rest <= height / 2 && full_tiles > 0)
        full_tiles--;

    prefetcher ahead = {job->upcoming, 0};
    int64_t rounds = full_tiles * job->run_count * (job->run_k_groups / ROUND_K_GROUPS);
    if (job->upcoming_size > 0 && rounds > 0)
        ahead.stride = ulna_min(job->upcoming_size / rounds, prefetches(vectors) * CACHE_LINE);

    int64_t first = 0;
    for (; first < full_tiles * height; first += height)
        multiply_tile(job, first, &ahead, height, vectors);
    /* With few rows, the full tiles have left much of the next panel to be prefetched. */
    int64_t unfetched = job->upcoming + job->upcoming_size - ahead.next;
    ahead.stride = 0;
    if (first < job->row_count && unfetched > job->upcoming_size / 8) {
        int64_t loads =
            (job->row_count - first < height ? 1 : 2) * job->run_count * job->run_k_groups;
        ahead.stride = ulna_min(unfetched * LOAD_K_GROUPS / ulna_max(loads, 1),
                                low_prefetches(vectors) * CACHE_LINE);
    }
    while (first < job->row_count) {
        int64_t left = job->row_count - first, count = left < height ? left : left / 2;
        multiply_low_tile(job, first, &ahead, count, vectors);
        first += count;
    }
}

static void multiply(const ulna_gemm_job *job) {
#if defined(ULNA_FOR_F16)
    if (job->run_count * job->run_k_groups > MOST_F16_TERMS) {
        multiply_in_parts(job, multiply);
        return;
    }
#endif
    UNROLLED
    for (int vectors = 1; vectors <= MAX_VECTORS; vectors++)
        if (job->vectors == vectors)
            multiply_panel(job, vectors);
}

#if defined(ULNA_FOR_INT16)
static void multiply_int8_panel(const ulna_gemm_job *job) {
    for (int64_t row = 0; row < job->row_count; row++) {
        UNROLLED
        for (int vectors = 1; vectors <= MAX_VECTORS; vectors++)
            if (job->vectors == vectors)
                multiply_row(job, row, true, vectors);
    }
}
#endif

static int64_t run_at_peak(int64_t rounds) {
    volatile vk_groups unknown = {0};
    vsums sums[TILE_REGISTERS];
    UNROLLED
    for (int i = 0; i < TILE_REGISTERS; i++)
        sums[i] = (vsums)unknown;
    for (int64_t round = 0; round < rounds; round++) {
        vk_groups factor = unknown;
        UNROLLED
        for (int i = 0; i < TILE_REGISTERS; i++)
            sums[i] = multiply_most(sums[i], factor);
    }
    UNROLLED
    for (int i = 0; i < TILE_REGISTERS; i++)
        unknown = (vk_groups)sums[i];
    return rounds * TILE_REGISTERS * MULTIPLY_ADDS;
}

const ulna_gemm_kernels ULNA_KERNELS(gemm) = {
    .lanes = SUM_LANES,
    .panel_vectors = MAX_VECTORS,
    .can_spare_lanes = CAN_SPARE_LANES,
    .multiply_adds = MULTIPLY_ADDS,
#if defined(ULNA_IN_PAIRS)
    .arrange = arrange,
#endif
    .multiply = multiply,
#if defined(ULNA_FOR_INT16)
    .multiply_int8_panel = multiply_int8_panel,
#endif
    .run_at_peak = run_at_peak,
};
