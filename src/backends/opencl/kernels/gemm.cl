/* A batched GEMM whose threads load their operands straight from global memory. A slot is one
 * float4 of a thread's sums. */

#define SLOTS (TILE_ROWS * TILE_VECTORS)
/* The slices also divide the slots among them, to run the epilogue and store them. */
#define OWN_SLOTS ((SLOTS + SPLIT - 1) / SPLIT)
#define FOR_EACH_OWN_SLOT(n) FOR_UNROLLED (n, OWN_SLOTS)

INLINE void store_slots(job j, thread_tile s, float4 *results) {
    int targets[OWN_SLOTS], columns[OWN_SLOTS];
    FOR_EACH_OWN_SLOT (n) {
        int slot = s.slice + n * SPLIT;
        columns[n] = column_of(s, slot % TILE_VECTORS);
        targets[n] = target_of(j, s.batch, row_of(s, slot / TILE_VECTORS), columns[n]);
        results[n] = scale_and_shift(results[n], factors_of(j, s.batch, columns[n]));
    }
    store_vectors(j, s.batch, OWN_SLOTS, targets, columns, results);
}

#ifdef EXACT_K_BLOCKS
/* For sums of centred values that could pass 2^24, and so be rounded. A sum of EXACT_K_BLOCKS
 * blocks cannot, and after each such stretch the multiples of 2^16 move to a second float. */
INLINE void multiply_exactly(job j, thread_tile s, const patch *rows,
                             float4 sums[TILE_ROWS][TILE_VECTORS],
                             float4 highs[TILE_ROWS][TILE_VECTORS]) {
    const float rounder = 0x1.8p39f; /* leaves no bits below 2^16, and is quicker than rint() */
    for (int start = 0; start < K_BLOCKS; start += EXACT_K_BLOCKS * SPLIT) {
        multiply(j, s, rows, start, min(start + EXACT_K_BLOCKS * SPLIT, K_BLOCKS), sums);
        FOR_EACH_ROW (r) {
            FOR_EACH_VECTOR (v) {
                float4 carry = (sums[r][v] + rounder) - rounder;
                highs[r][v] += carry;
                sums[r][v] -= carry;
            }
        }
    }
}
#endif

/* Adds up the slices' sums for this thread's own slots. */
INLINE void sum_slices(thread_tile s, local float4 parts[SPLIT][SLOTS][SLICE_THREADS],
                       float4 sums[TILE_ROWS][TILE_VECTORS], float4 *totals) {
#if SPLIT == 1
    FOR_EACH_OWN_SLOT (n)
        totals[n] = sums[n / TILE_VECTORS][n % TILE_VECTORS];
#else
    int member = get_local_id(0) % SLICE_THREADS;
    FOR_EACH_ROW (r)
        FOR_EACH_VECTOR (v)
            parts[s.slice][r * TILE_VECTORS + v][member] = sums[r][v];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (s.slice >= SLOTS)
        return;
    FOR_EACH_OWN_SLOT (n)
        FOR_UNROLLED (slice, SPLIT)
            totals[n] += parts[slice][s.slice + n * SPLIT][member];
#endif
}

KERNEL(gemm) {
    DECLARE_JOB(j);
    int member = get_local_id(0) % SLICE_THREADS;
    thread_tile s = {
        .batch = get_group_id(2),
        .slice = SPLIT > 1 ? get_local_id(0) / SLICE_THREADS : 0,
        .row = get_group_id(0) * THREADS_DOWN * TILE_ROWS + member / THREADS_ACROSS,
        .column = (get_group_id(1) * THREADS_ACROSS * TILE_VECTORS + member % THREADS_ACROSS) * 4,
    };
    patch rows[TILE_ROWS];
    float4 sums[TILE_ROWS][TILE_VECTORS] = {0};
    FOR_EACH_ROW (r)
        rows[r] = patch_of(j, s.batch, min(row_of(s, r), ROWS - 1));
#if SPLIT == 1
    local float4(*parts)[SLOTS][SLICE_THREADS] = 0;
#else
    local float4 parts[SPLIT][SLOTS][SLICE_THREADS];
#endif
    float4 results[OWN_SLOTS] = {0};
#ifdef EXACT_K_BLOCKS
    float4 highs[TILE_ROWS][TILE_VECTORS] = {0}, high_totals[OWN_SLOTS] = {0};
    multiply_exactly(j, s, rows, sums, highs);
    sum_slices(s, parts, highs, high_totals);
    barrier(CLK_LOCAL_MEM_FENCE); /* the high parts have been read */
    sum_slices(s, parts, sums, results);
    FOR_EACH_OWN_SLOT (n)
        results[n] += high_totals[n];
#else
    multiply(j, s, rows, 0, K_BLOCKS, sums);
    sum_slices(s, parts, sums, results);
#endif
    if (s.slice < SLOTS)
        store_slots(j, s, results);
}
