/* Attention in one kernel, on tensor cores. A warp takes 16 queries through blocks of 32 keys, with
 * its scores and weights in registers. A work group has QUERY_WARPS such sets of queries, each with
 * KEY_WARPS warps that take turns with the blocks, and are merged at the end.
 *
 * Neither the order of the depth nor that of the columns matters to a product, so a thread loads
 * eight neighbours at a time, straight from global memory. It has an upper and a lower query. */

#define QUERY_WARPS (THREADS / 32 / KEY_WARPS)
#define GROUP_QUERIES (16 * QUERY_WARPS)
#define BLOCK_KEYS 32
#define DEPTH_STEPS DIVIDE_UP(DEPTH, 32)
#define PANELS DIVIDE_UP(COLUMNS, 64)
#define SUM_PITCH (16 * PANELS + 1) /* in vectors */

typedef struct {
    int head, across, down;
    uint4 queries[2][DEPTH_STEPS];
    query_masks masks[2];
    query_summary summaries[2]; /* `total` and `has_key` are for this thread's keys alone */
    float4 sums[PANELS][8];     /* [p][c] is for columns 64 p + 16 across + c, and 8 further on */
} warp_state;

INLINE uint4 load_or_zeros(tensor t, int i, bool is_there) {
    const uint4 eight = load_f16(t, is_there ? i : 0);
    return is_there ? eight : 0;
}

/* Gives the products of both queries with keys 2 across and 2 across + 1 of eight. */
INLINE float4 multiply_keys(job j, const warp_state *w, int first, int end) {
    const int start = key_start(j, w->head, min(first + w->down, end - 1));
    float4 products = 0;
    FOR_UNROLLED (step, DEPTH_STEPS) {
        const int d = 32 * step + 8 * w->across;
        const uint4 key = load_or_zeros(j.k, start + d, DEPTH % 32 == 0 || d < DEPTH);
        const uint4 upper = w->queries[0][step], lower = w->queries[1][step];
        products = mma(mma(products, upper.lo, lower.lo, key.lo), upper.hi, lower.hi, key.hi);
    }
    return products;
}

/* Pairs element `c` of two keys' values. */
INLINE uint pair_values(uint4 first, uint4 second, int c) {
    uint pair;
    asm("prmt.b32 %0, %1, %2, %3;"
        : "=r"(pair)
        : "r"(as_uint(lane_of(as_float4(first), c / 2))),
          "r"(as_uint(lane_of(as_float4(second), c / 2))), "r"(c % 2 ? 0x7632 : 0x5410));
    return pair;
}

INLINE void attend_block(job j, warp_state *w, int first, int end) {
    /* A thread has the same 8 keys of the block for its scores and for its values. */
#define OWN_KEY(n) (first + (n) / 2 * 8 + 2 * w->across + (n) % 2)
    uint4 values[PANELS][8];
    float4 products[4];
    FOR_UNROLLED (p, PANELS) {
        const int column = min(64 * p + 8 * w->down, COLUMNS - 8);
        FOR_UNROLLED (n, 8)
            values[p][n] =
                load_or_zeros(j.v, value_start(j, w->head, OWN_KEY(n)) + column, OWN_KEY(n) < end);
    }
    FOR_UNROLLED (n, 4)
        products[n] = multiply_keys(j, w, first + 8 * n, end);

    float fades[2], weights[2][8];
    FOR_UNROLLED (q, 2) {
        query_summary *s = &w->summaries[q];
        scored_key scored[8];
        float peak = s->largest;
        FOR_UNROLLED (n, 8) {
            scored[n] =
                score_key(j, w->masks[q], OWN_KEY(n), end, lane_of(products[n / 2], 2 * q + n % 2));
            peak = fmax(peak, scored[n].score);
            s->has_key = scored[n].counts ? 1 : s->has_key;
        }
        peak = fmax(peak, exchange_in_warp(peak, 1));
        peak = fmax(peak, exchange_in_warp(peak, 2));
        fades[q] = fading(s->largest, peak);
        s->largest = peak;
        s->total *= fades[q];
        FOR_UNROLLED (n, 8) {
            const float weight = weight_of(scored[n], peak);
            s->total += weight;
            weights[q][n] = cleared(weight, scored[n]);
        }
    }

    const uint4 upper = pack_eight(vload4(0, weights[0]), vload4(1, weights[0]));
    const uint4 lower = pack_eight(vload4(0, weights[1]), vload4(1, weights[1]));
    FOR_UNROLLED (p, PANELS) {
        const uint4 *v = values[p];
        FOR_UNROLLED (c, 8) {
            float4 sums = w->sums[p][c] * (float4)(fades[0], fades[0], fades[1], fades[1]);
            sums = mma(sums, upper.lo, lower.lo,
                       (uint2)(pair_values(v[0], v[1], c), pair_values(v[2], v[3], c)));
            w->sums[p][c] = mma(sums, upper.hi, lower.hi,
                                (uint2)(pair_values(v[4], v[5], c), pair_values(v[6], v[7], c)));
        }
    }
}

/* Writes a warp's 16 rows of sums, and their summaries. */
INLINE void spill(const warp_state *w, local float4 *rows, local query_summary *summaries) {
    FOR_UNROLLED (q, 2) {
        query_summary s = w->summaries[q];
        FOR_UNROLLED (bit, 2) {
            s.total += exchange_in_warp(s.total, 1 << bit);
            s.has_key += exchange_in_warp(s.has_key, 1 << bit);
        }
        const int row = 8 * q + w->down;
        if (w->across == 0)
            summaries[row] = s;
        FOR_UNROLLED (p, PANELS) {
            FOR_UNROLLED (n, 4) {
                const float4 *four = &w->sums[p][n % 2 * 4];
                const int lane = 2 * q + n / 2;
                rows[row * SUM_PITCH + 16 * p + 4 * w->across + n] =
                    (float4)(lane_of(four[0], lane), lane_of(four[1], lane), lane_of(four[2], lane),
                             lane_of(four[3], lane));
            }
        }
    }
}

KERNEL(attention) {
    DECLARE_JOB(j);
    local float4 parts[KEY_WARPS][GROUP_QUERIES * SUM_PITCH];
    local query_summary summaries[KEY_WARPS][GROUP_QUERIES];
    local int2 spans[GROUP_QUERIES];
    const uint id = get_local_id(0), group = get_group_id(0);
    const uint blocks = DIVIDE_UP(QUERIES, GROUP_QUERIES);
    const int first_query = group % blocks * GROUP_QUERIES;
    const int key_warp = id / 32 / QUERY_WARPS, top = id / 32 % QUERY_WARPS * 16;

    warp_state w = {group / blocks, id % 4, id / 4 % 8};
    FOR_UNROLLED (q, 2) {
        const int index = top + 8 * q + w.down, query = min(first_query + index, QUERIES - 1);
        FOR_UNROLLED (step, DEPTH_STEPS) {
            const int d = 32 * step + 8 * w.across;
            w.queries[q][step] =
                load_or_zeros(j.q, query_start(j, w.head, query) + d, DEPTH % 32 == 0 || d < DEPTH);
        }
        w.masks[q] = masks_of(j, w.head * QUERIES + query);
        w.summaries[q].largest = -INFINITY;
        if (HAS_LIMITS && key_warp == 0 && w.across == 0)
            spans[index] = w.masks[q].span;
    }
    if (HAS_LIMITS)
        barrier(CLK_LOCAL_MEM_FENCE);

    const int2 keys = needed_keys(j, spans + top, 16);
#pragma unroll 1
    for (int first = keys.x + key_warp * BLOCK_KEYS; first < keys.y;
         first += KEY_WARPS * BLOCK_KEYS)
        attend_block(j, &w, first, keys.y);
    spill(&w, parts[key_warp] + top * SUM_PITCH, summaries[key_warp] + top);
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
    for (uint i = id; i < GROUP_QUERIES * COLUMNS / 4; i += THREADS) {
        const int index = i / (COLUMNS / 4), vector = i % (COLUMNS / 4);
        query_summary all = {-INFINITY, 0, 0};
        float4 sum = 0;
        FOR_UNROLLED (part, KEY_WARPS)
            all.largest = fmax(all.largest, summaries[part][index].largest);
        FOR_UNROLLED (part, KEY_WARPS) {
            const query_summary s = summaries[part][index];
            const float fade = fading(s.largest, all.largest);
            all.total += s.total * fade;
            all.has_key += s.has_key;
            sum += parts[part][index * SUM_PITCH + vector] * fade;
        }
        if (first_query + index < QUERIES)
            store_attended(j, w.head, first_query + index, 4 * vector, sum, all);
    }
}
