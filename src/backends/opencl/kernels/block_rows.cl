/* Rounding a row of activations to bytes, in runs of 32 with a scale each, as ULNA_DYNAMIC_BLOCKS
 * describes. With an EPSILON, the row first passes through an RMS norm.
 *
 * A rounded row has ROW_VECTORS vectors: two for each run's bytes, and then a run_summary for each.
 * It is in local memory if the kernel that multiplies it also ROUNDS_ITS_INPUT. */

#define RUNS (DEPTH / 32)
#define ROW_VECTORS (2 * RUNS + DIVIDE_UP(RUNS, 2))
#define ROUNDERS (RUNS < THREADS ? RUNS : THREADS)
#if ROUNDS_ITS_INPUT
#define ROUNDED local
#else
#define ROUNDED global
#endif

typedef struct {
    float scale;
    short2 sums; /* of each half's bytes */
} run_summary;

#if HAS_PTX
#define fetch_early(place) asm volatile("prefetch.global.L2 [%0];" ::"l"((ulong)(place)))
#else
#define fetch_early(place) prefetch(place, 1)
#endif

#ifdef EPSILON
/* Gives a unit, and the inverse deviation of the row times that. Squares are summed in three units
 * at once, since one of them neither overflows nor underflows. All threads come here. */
INLINE float2 measure_row(job j, int start, local float4 *shared) {
    const float4 units = (float4)(1, 0x1p-80f, 0x1p90f, 0);
    float4 squares = 0;
    for (int run = get_local_id(0); run < RUNS; run += THREADS) {
#ifdef HAS_scale
        if (IS(j.scale, FLOAT32) && SCALE_COUNT > 1)
            fetch_early(&AT(float, j.scale, 32 * run));
#endif
        FOR_UNROLLED (n, 8) {
            const float4 x = load4(j.x, start + 32 * run + 4 * n);
            const float4 shrunk = x * units.y, grown = x * units.z;
            squares.xyz += (float3)(dot(x, x), dot(shrunk, shrunk), dot(grown, grown));
        }
    }
    if (get_local_id(0) < ROUNDERS)
        shared[get_local_id(0)] = squares;
    barrier(CLK_LOCAL_MEM_FENCE);
    squares = 0;
    for (int other = 0; other < ROUNDERS; other++)
        squares += shared[other];
    const int best = squares.x == INFINITY ? 1 : squares.x + EPSILON < 0x1p-70f ? 2 : 0;
    const float unit = lane_of(units, best);
    return (float2)(unit, 1 / sqrt(lane_of(squares, best) / DEPTH + EPSILON * unit * unit));
}
#endif

#ifdef HAS_x
INLINE void round_row(job j, int row, ROUNDED uint4 *rounded, local float4 *shared) {
#ifdef EPSILON
    const float2 norm = measure_row(j, row * DEPTH, shared);
#endif
    for (int run = get_local_id(0); run < RUNS; run += THREADS) {
        float4 x[8], peaks = 0, spoiled = 0;
        FOR_UNROLLED (n, 8) {
            x[n] = load4(j.x, row * DEPTH + 32 * run + 4 * n);
#ifdef EPSILON
            x[n] = x[n] * norm.x * norm.y;
#endif
#ifdef HAS_scale
            x[n] *= SCALE_COUNT > 1 ? load4(j.scale, 32 * run + 4 * n) : (float4)load1(j.scale, 0);
#endif
            peaks = fmax(peaks, fabs(x[n]));
            spoiled += x[n] * 0; /* NaN unless all are finite */
        }
        const float scale = fmax(fmax(peaks.x, peaks.y), fmax(peaks.z, peaks.w)) / 127;
        const float inverse = scale < FLT_MIN ? 0 : 1 / scale;
        uint words[8];
        int sums[2] = {0};
        FOR_UNROLLED (n, 8) {
            const int4 bytes = convert_int4_sat_rte(x[n] * inverse);
            words[n] = as_uint(convert_char4(bytes));
            sums[n / 4] += bytes.x + bytes.y + bytes.z + bytes.w;
        }
        rounded[2 * run] = vload4(0, words);
        rounded[2 * run + 1] = vload4(1, words);
        ((ROUNDED run_summary *)(rounded + 2 * RUNS))[run] =
            (run_summary){scale + dot(spoiled, (float4)1), (short2)(sums[0], sums[1])};
    }
}
#endif
