/* Attention in one kernel, in plain OpenCL. A work group takes some queries of one head through the
 * keys, a block at a time.
 *
 * A thread has OWN_QUERIES queries, which it shares with KEY_THREADS others. Those score OWN_KEYS
 * keys of the block each, and leave the weights in local memory. Then they sum the values:
 * COLUMN_THREADS of them side by side, with OWN_VECTORS vectors each, and in PARTS that take turns
 * with the keys. In the form for one query, all threads have the same. */

#define KEY_THREADS (THREADS / QUERY_THREADS)
#define PARTS (KEY_THREADS / COLUMN_THREADS)
#define GROUP_QUERIES (OWN_QUERIES * QUERY_THREADS)
#define GROUP_COLUMNS (OWN_VECTORS * COLUMN_THREADS * LANES)
#define BLOCK_KEYS (OWN_KEYS * KEY_THREADS)
#define FOR_EACH_QUERY(n) FOR_UNROLLED (n, OWN_QUERIES)
#define FOR_EACH_KEY(m) FOR_UNROLLED (m, OWN_KEYS)
#define FOR_EACH_VECTOR(v) FOR_UNROLLED (v, OWN_VECTORS)

typedef struct {
    int head, first_query, first_column; /* of the work group */
    int query_thread, key_thread;
} member;

/* Among the work group's. */
INLINE int own_query(member t, int n) {
    return t.query_thread + n * QUERY_THREADS;
}

/* In place of a query that does not exist, this gives the last. */
INLINE int query_at(job j, member t, int index) {
    return min(t.first_query + index, QUERIES - 1);
}

/* Where the numbers for a thread's queries lie, in a list with a row for each thread or key. */
INLINE int entries_of(member t, int row) {
    return (row * QUERY_THREADS + t.query_thread) * OWN_QUERIES;
}

/* Gives each thread its queries' sums, or maxima, over all the threads that share them. */
INLINE void combine_threads(member t, local float *shared, bool is_sum, float own[OWN_QUERIES]) {
#if HAS_PTX && QUERY_THREADS == 1 && OWN_QUERIES == 1
    FOR_UNROLLED (bit, 5) {
        const float theirs = exchange_in_warp(own[0], 1 << bit);
        own[0] = is_sum ? own[0] + theirs : fmax(own[0], theirs);
    }
    if (t.key_thread % 32 == 0)
        shared[t.key_thread / 32] = own[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    own[0] = shared[0];
    for (int warp = 1; warp < THREADS / 32; warp++)
        own[0] = is_sum ? own[0] + shared[warp] : fmax(own[0], shared[warp]);
#else
    const int gatherers = min(KEY_THREADS, 16);
    FOR_UNROLLED (round, KEY_THREADS > 16 ? 2 : 1) {
        const bool is_last = round == 1 || KEY_THREADS <= 16;
        if (round == 0 || t.key_thread < gatherers)
            FOR_EACH_QUERY(n)
        shared[entries_of(t, t.key_thread) + n] = own[n];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!is_last && t.key_thread >= gatherers)
            continue;
        FOR_EACH_QUERY(n)
        own[n] = is_sum ? 0 : -INFINITY;
#pragma unroll 4
        for (int other = is_last ? 0 : t.key_thread; other < (is_last ? gatherers : KEY_THREADS);
             other += is_last ? 1 : gatherers) {
            FOR_EACH_QUERY(n) {
                const float theirs = shared[entries_of(t, other) + n];
                own[n] = is_sum ? own[n] + theirs : fmax(own[n], theirs);
            }
        }
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void multiply_keys(job j, member t, const local floatn *queries, int first, int end,
                          float products[OWN_KEYS][OWN_QUERIES]) {
    key_place starts[OWN_KEYS];
    FOR_EACH_KEY(m)
    starts[m] = key_start(j, t.head, min(first + t.key_thread + m * KEY_THREADS, end - 1));
#pragma unroll DEPTH_UNROLL
    for (int d = 0; d < DEPTH; d += LANES) {
        floatn keys[OWN_KEYS];
        FOR_EACH_KEY(m)
        keys[m] = load_key(j, starts[m], d);
        FOR_EACH_QUERY(n) {
            const floatn q = HELD_DEPTH ? queries[d / LANES * GROUP_QUERIES + own_query(t, n)]
                                        : load_query(j, t.head, query_at(j, t, own_query(t, n)), d);
            FOR_EACH_KEY(m)
            FOR_UNROLLED (lane, LANES)
                products[m][n] += lane_of((float4)q, lane) * lane_of((float4)keys[m], lane);
        }
    }
}

INLINE void add_values(job j, member t, const local float *weights, int first, int count,
                       floatn sums[OWN_VECTORS][OWN_QUERIES]) {
    const int column = t.first_column + t.key_thread % COLUMN_THREADS * LANES;
#pragma unroll KEY_UNROLL
    for (int key = t.key_thread / COLUMN_THREADS; key < count; key += PARTS) {
        const value_place start = value_start(j, t.head, first + key);
        FOR_EACH_VECTOR (v) {
            const floatn value =
                load_value(j, start, min(column + v * COLUMN_THREADS * LANES, COLUMNS - LANES));
            FOR_EACH_QUERY(n)
            sums[v][n] += weights[entries_of(t, key) + n] * value;
        }
    }
}

/* Adds up the parts' sums, one vector of each thread's at a time, and stores them. */
INLINE void store_sums(job j, member t, local floatn *parts, const local query_summary *summaries,
                       floatn sums[OWN_VECTORS][OWN_QUERIES]) {
#pragma unroll 1
    for (int vector = 0; vector < OWN_VECTORS; vector++) {
        FOR_EACH_VECTOR (v)
            if (v == vector)
                FOR_EACH_QUERY(n)
        parts[own_query(t, n) * KEY_THREADS + t.key_thread] = sums[v][n];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (int i = get_local_id(0); i < GROUP_QUERIES * COLUMN_THREADS; i += THREADS) {
            const int index = i / COLUMN_THREADS, across = i % COLUMN_THREADS;
            const int column = t.first_column + (vector * COLUMN_THREADS + across) * LANES;
            floatn sum = 0;
            for (int part = 0; part < PARTS; part++)
                sum += parts[index * KEY_THREADS + part * COLUMN_THREADS + across];
            if (t.first_query + index < QUERIES && column < COLUMNS)
                store_attended(j, t.head, t.first_query + index, column, sum, summaries[index]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

KERNEL(attention) {
    DECLARE_JOB(j);
    local floatn queries[HELD_DEPTH ? HELD_DEPTH / LANES * GROUP_QUERIES : 1];
    local float4 room[THREADS * OWN_QUERIES]; /* for the weights, and at last for the sums */
    local float shared[THREADS * OWN_QUERIES] __attribute__((aligned(16)));
    local int2 spans[GROUP_QUERIES];
    local query_summary summaries[GROUP_QUERIES];
    local float *weights = (local float *)room;
    const uint id = get_local_id(0), group = get_group_id(0);
    const uint blocks = DIVIDE_UP(QUERIES, GROUP_QUERIES);
    const member t = {group / blocks, group % blocks * GROUP_QUERIES,
                      get_group_id(1) * GROUP_COLUMNS, id % QUERY_THREADS, id / QUERY_THREADS};

    for (int i = id; HELD_DEPTH && i < DEPTH / LANES * GROUP_QUERIES; i += THREADS)
        queries[i] =
            load_query(j, t.head, query_at(j, t, i % GROUP_QUERIES), i / GROUP_QUERIES * LANES);
#if APPENDS
    /* The last threads do this, since the first have the query to wait for. */
    for (int i = THREADS - 1 - id; i < DEPTH + COLUMNS; i += THREADS)
        append_element(j, 0, t.head / (HEADS / KEY_HEADS), i);
#endif
    query_masks masks[OWN_QUERIES];
    float largest[OWN_QUERIES], totals[OWN_QUERIES] = {0}, has_key[OWN_QUERIES] = {0};
    floatn sums[OWN_VECTORS][OWN_QUERIES] = {0};
    FOR_EACH_QUERY(n) {
        masks[n] = masks_of(j, t.head * QUERIES + query_at(j, t, own_query(t, n)));
        largest[n] = -INFINITY;
        if (t.key_thread == 0)
            spans[own_query(t, n)] = masks[n].span;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    const int2 keys = needed_keys(j, spans, GROUP_QUERIES);
#pragma unroll 1
    for (int first = keys.x; first < keys.y; first += BLOCK_KEYS) {
        float products[OWN_KEYS][OWN_QUERIES] = {0}, peaks[OWN_QUERIES];
        scored_key scored[OWN_KEYS][OWN_QUERIES];
        multiply_keys(j, t, queries, first, keys.y, products);
        FOR_EACH_QUERY(n) {
            peaks[n] = largest[n];
            FOR_EACH_KEY(m) {
                const int key = first + t.key_thread + m * KEY_THREADS;
                scored[m][n] = score_key(j, masks[n], key, keys.y, products[m][n]);
                peaks[n] = fmax(peaks[n], scored[m][n].score);
                has_key[n] = scored[m][n].counts ? 1 : has_key[n];
            }
        }
        combine_threads(t, shared, false, peaks);
        FOR_EACH_QUERY(n) {
            const float fade = fading(largest[n], peaks[n]);
            largest[n] = peaks[n];
            totals[n] *= fade;
            FOR_EACH_VECTOR (v)
                sums[v][n] *= fade;
            FOR_EACH_KEY(m) {
                const float weight = weight_of(scored[m][n], largest[n]);
                totals[n] += weight;
                weights[entries_of(t, t.key_thread + m * KEY_THREADS) + n] =
                    cleared(weight, scored[m][n]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        add_values(j, t, weights, first, min(BLOCK_KEYS, keys.y - first), sums);
    }

    combine_threads(t, shared, true, totals);
    combine_threads(t, shared, false, has_key);
    if (t.key_thread == 0)
        FOR_EACH_QUERY(n)
    summaries[own_query(t, n)] = (query_summary){largest[n], totals[n], has_key[n]};
    store_sums(j, t, (local floatn *)room, summaries, sums);
}
