/* A batched GEMM whose work groups keep STAGES stages of their operands in local memory. They
 * multiply the oldest while the others are on their way.
 *
 * The sums leave through the same memory, in passes of PASS_ROWS rows of each thread. That adds up
 * the slices, lets neighbouring threads store neighbouring results, and needs the epilogue's code
 * only a few times. */

enum {
    SUM_PITCH = GROUP_COLUMNS / 4 + 2, /* vectors; the padding spreads rows over the banks */
    SUM_ROW_SIZE = SPLIT * THREADS_DOWN * SUM_PITCH,
    SPARE_SIZE = STAGES * STAGE_SIZE - STATISTICS_SIZE,
    SUMS_SIZE = SPARE_SIZE > SUM_ROW_SIZE ? SPARE_SIZE : SUM_ROW_SIZE,
    PASSES = DIVIDE_UP(TILE_ROWS, SUMS_SIZE / SUM_ROW_SIZE),
    PASS_ROWS = DIVIDE_UP(TILE_ROWS, PASSES),
    PASS_HEIGHT = PASS_ROWS * THREADS_DOWN,

    /* A thread stores the same columns of every row that is its turn, up to four at a time. */
    STORED_ROWS_AT_ONCE = THREADS / (GROUP_COLUMNS / 4),
    STORES_PER_PASS = DIVIDE_UP(PASS_HEIGHT, STORED_ROWS_AT_ONCE),
    STORES_AT_ONCE = DIVIDE_UP(STORES_PER_PASS, DIVIDE_UP(STORES_PER_PASS, 4)),
};

INLINE void multiply(job j, group_tile g, local uint4 *stages,
                     float4 sums[TILE_ROWS][TILE_VECTORS]) {
    const int stage_depth = STAGE_CHUNKS * CHUNK, lead = (STAGES - 1) * stage_depth;
    patch rows[X_COPIES];
    row_moments moments[X_COPIES];
    FOR_UNROLLED (n, X_COPIES) {
        rows[n] = patch_of(j, g.batch, min(g.row + (int)x_copy(n).x, ROWS - 1));
        moments[n] = begin_moments(j, rows[n]);
    }
    local uint4 *newest = stages;
#pragma unroll 1
    for (int k = 0, count = 1; k < DEPTH + lead; k += stage_depth) {
        local uint4 *oldest = newest + (count == STAGES ? 1 - STAGES : 1) * STAGE_SIZE;
        waiting_chunks waiting;
        if (k < DEPTH)
            start_stage(j, g, rows, k, newest, &waiting);
        if (k >= lead) {
            multiply_stage(oldest, sums);
            measure_stage(j, oldest, k - lead, moments);
        }
        if (k < DEPTH)
            finish_stage(newest, &waiting);
        await_chunks();
        barrier(CLK_LOCAL_MEM_FENCE);
        newest = oldest;
        count = count == STAGES ? 1 : count + 1;
    }
    publish_statistics(j, moments, (local float2 *)(stages + SUMS_SIZE));
}

INLINE void spill_pass(local float4 *parts, int pass, float4 sums[TILE_ROWS][TILE_VECTORS]) {
    const uint2 own = own_corner();
    local float *first = (local float *)(parts + (own_slice() * PASS_HEIGHT + own.x) * SUM_PITCH);
    FOR_EACH_ROW (r)
        if (r / PASS_ROWS == pass)
            FOR_EACH_VECTOR (v)
                spill(first + own.y +
                          4 * (r % PASS_ROWS * THREADS_DOWN * SUM_PITCH + v * THREADS_ACROSS),
                      sums[r][v]);
}

INLINE uint stored_vector(void) {
    return (uint)get_local_id(0) % (GROUP_COLUMNS / 4);
}

INLINE void store_pass(job j, group_tile g, const local float4 *parts, int pass,
                       column_factors factors) {
    const int top = pass * PASS_HEIGHT, height = min(PASS_HEIGHT, GROUP_ROWS - top);
    const local float2 *statistics = (const local float2 *)(parts + SUMS_SIZE);
    const int own_row = (uint)get_local_id(0) / (GROUP_COLUMNS / 4);
    if (own_row >= STORED_ROWS_AT_ONCE)
        return;
#pragma unroll 1
    for (int first = own_row; first < height; first += STORES_AT_ONCE * STORED_ROWS_AT_ONCE) {
        int targets[STORES_AT_ONCE], columns[STORES_AT_ONCE];
        float4 results[STORES_AT_ONCE];
        FOR_UNROLLED (n, STORES_AT_ONCE) {
            int row = first + n * STORED_ROWS_AT_ONCE;
            const local float4 *part = parts + min(row, height - 1) * SUM_PITCH + stored_vector();
            float4 sum = *part;
            FOR_UNROLLED (slice, SPLIT - 1)
                sum += part[(slice + 1) * PASS_HEIGHT * SUM_PITCH];
            columns[n] = g.column + 4 * stored_vector();
            targets[n] = row < height ? target_of(j, g.batch, g.row + top + row, columns[n]) : -1;
            results[n] = finish_sum(sum, factors, statistics + top + min(row, height - 1));
        }
        store_vectors(j, g.batch, STORES_AT_ONCE, targets, columns, results);
    }
}

KERNEL(staged_gemm) {
    DECLARE_JOB(j);
    local uint4 memory[SUMS_SIZE + STATISTICS_SIZE] __attribute__((aligned(128)));
    /* Work groups that share rows of x run at the same time, so a large x is fetched only once. */
    const uint groups_across = DIVIDE_UP((uint)COLUMNS, GROUP_COLUMNS), group = get_group_id(0);
    const group_tile g = {get_group_id(2), group / groups_across * GROUP_ROWS,
                          group % groups_across * GROUP_COLUMNS};
    const column_factors factors = factors_of(j, g.batch, g.column + 4 * stored_vector());
    float4 sums[TILE_ROWS][TILE_VECTORS] = {0};
    multiply(j, g, memory, sums);
#pragma unroll 1
    for (int pass = 0; pass < PASSES; pass++) {
        spill_pass((local float4 *)memory, pass, sums);
        barrier(CLK_LOCAL_MEM_FENCE);
        store_pass(j, g, (local float4 *)memory, pass, factors);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
