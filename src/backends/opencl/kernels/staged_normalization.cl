/* Normalizing the rows of x within a staged GEMM, on tensor cores. The weights hold the norm's
 * scale, and in place of their own scales each column's sum. So a result is (sum - mean * column's
 * sum) / deviation + bias. A thread measures the chunks that it has copied, as distances from their
 * row's first element. */

typedef struct {
    float first, sum, squares;
} row_moments;

#if NORMALIZES
#define STATISTICS_SIZE (GROUP_ROWS / 2) /* a float2 for each row, in chunks */

INLINE row_moments begin_moments(job j, patch row) {
    return (row_moments){IS_CENTRED ? load1(j.x, row.offset) : 0};
}

/* `k` is the depth at which the stage begins. */
INLINE void measure_stage(job j, const local uint4 *stage, int k, row_moments *moments) {
    FOR_UNROLLED (n, X_COPIES) {
        const uint2 copy = x_copy(n);
        if (!IS_X_COPY(copy) || k + copy.y * CHUNK >= DEPTH)
            continue;
        const uint4 chunk = stage[x_place(copy.x, copy.y)];
        const uint pairs[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
        FOR_UNROLLED (i, 4) {
            const float2 distances = unpack_pair(pairs[i]) - moments[n].first;
            moments[n].sum += distances.x + distances.y;
            moments[n].squares += distances.x * distances.x + distances.y * distances.y;
        }
    }
}

/* Writes each row's mean and inverse deviation. */
INLINE void publish_statistics(job j, const row_moments *moments, local float2 *statistics) {
    FOR_UNROLLED (n, X_COPIES) {
        float sum = moments[n].sum, squares = moments[n].squares;
        FOR_UNROLLED (bit, 5) {
            if (1 << bit < STAGE_CHUNKS) {
                sum += exchange_in_warp(sum, 1 << bit);
                squares += exchange_in_warp(squares, 1 << bit);
            }
        }
        const float share = native_recip((float)DEPTH), mean = IS_CENTRED ? sum * share : 0;
        const float variance = squares * share - mean * mean;
        const uint2 copy = x_copy(n);
        if (IS_X_COPY(copy) && copy.y == 0)
            statistics[copy.x] =
                (float2)(moments[n].first + mean, rsqrt((variance < 0 ? 0 : variance) + EPSILON));
    }
}

INLINE float4 finish_sum(float4 sum, column_factors factors, const local float2 *row) {
    return (sum - row->x * factors.scale) * row->y + factors.bias;
}
#else
#define STATISTICS_SIZE 0
#define begin_moments(j, row) ((row_moments){0})
#define measure_stage(j, stage, k, moments)
#define publish_statistics(j, moments, statistics)
#define finish_sum(sum, factors, row) scale_and_shift(sum, factors)
#endif
