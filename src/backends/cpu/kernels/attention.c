/* Flash attention, with a SIMD lane for each query. So the softmax needs no sums across lanes, and
 * both GEMMs only broadcast from the keys and values, which need no packing. Keys come in blocks
 * that stay in the first-level cache, and the softmax is online: the sums so far are scaled down
 * when a block raises the largest score. A query whose result has a NaN that masking should perhaps
 * have kept out is computed again on its own. */
#include "backends/cpu/kernels/attention.h"

#include <float.h>

#include "backends/cpu/kernels/attention_masks.h"
#include "backends/cpu/kernels/attention_products.h"
#include "backends/cpu/kernels/gemv.h"

enum {
    SCORES_SIZE = 12 << 10, /* leaves most of a first-level cache to keys and values */
    BLOCK_KEYS = SCORES_SIZE / (MAX_VECTORS * VECTOR_SIZE),
    FEW_QUERIES = LANES / 2, /* with fewer, most lanes would idle, so each is a GEMV */
};

_Static_assert(MAX_VECTORS *LANES <= ULNA_MAX_JOB_QUERIES, "a job has room for its spans");

/* Turns a row for each query into a lane for each. Spare lanes repeat the last query. */
static void rows_to_lanes(vfloat *target, ulna_tokens rows, int64_t queries, int64_t length,
                          float factor) {
    const int64_t vectors = ulna_divide_up(queries, LANES);
    for (int64_t v = 0; v < vectors; v++) {
        for (int64_t i = 0; i < length; i += LANES) {
            const int count = lanes_at(i, length);
            vint block[LANES];
            UNROLLED
            for (int lane = 0; lane < LANES; lane++) {
                int64_t row = ulna_min(v * LANES + lane, queries - 1);
                block[lane] = vload_int32(rows.data + row * rows.stride + i, count);
            }
            vtranspose(block);
            UNROLLED
            for (int j = 0; j < LANES; j++)
                if (j < count)
                    target[(i + j) * vectors + v] = (vfloat)block[j] * factor;
        }
    }
}

/* A query whose scores are all minus infinity has a total of 0. */
static void store_results(const ulna_attention_job *job, const vfloat *sums, const vfloat *totals) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES), length = job->value_depth;
    for (int64_t v = 0; v < vectors; v++) {
        const bool clears_nan = job->attrs.clearing == ULNA_CLEARING_NAN;
        const vint has_keys = totals[v] != 0;
        const vint is_kept = omits(job) ? has_keys : vsplat_int(-1);
        const vfloat share = vselect(has_keys, 1 / totals[v], vsplat(clears_nan ? 1 : NAN));
        const int rows = lanes_at(v * LANES, job->queries);
        float *y = job->y.data + v * LANES * job->y.stride;
        for (int64_t i = 0; i < length; i += LANES) {
            vint block[LANES];
            UNROLLED
            for (int j = 0; j < LANES; j++)
                block[j] =
                    (vint)(sums[ulna_min(i + j, length - 1) * vectors + v] * share) & is_kept;
            vtranspose(block);
            UNROLLED
            for (int row = 0; row < LANES; row++)
                if (row < rows)
                    vstore_int32(y + row * job->y.stride + i, block[row], lanes_at(i, length));
        }
    }
}

static void load_bias(vfloat *biases, const ulna_attention_job *job, int64_t first, int64_t keys) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES);
    const ulna_tokens bias = job->bias;
    if (!job->bias_has_keys) {
        rows_to_lanes(biases, bias, job->queries, 1, 1);
        for (int64_t i = vectors; i < keys * vectors; i++)
            biases[i] = biases[i - vectors];
    } else if (bias.stride == 0) {
        for (int64_t key = 0; key < keys; key++)
            for (int64_t v = 0; v < vectors; v++)
                biases[key * vectors + v] = vsplat(bias.data[first + key]);
    } else {
        rows_to_lanes(biases, (ulna_tokens){bias.data + first, bias.stride}, job->queries, keys, 1);
    }
}

/* Clears the lanes of one vector of queries where a mask with a row for each hides a key. */
static void apply_mask_rows(vint *is_seen, const ulna_attention_job *job, int64_t vector,
                            int64_t first, int64_t keys) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES);
    FOR_EACH_VECTOR(i, count, keys, {
        vint block[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            block[lane] = vload_mask(job, ulna_min(vector * LANES + lane, job->queries - 1),
                                     first + i, count);
        vtranspose(block);
        UNROLLED
        for (int j = 0; j < LANES; j++)
            if (j < count)
                is_seen[(i + j) * vectors + vector] &= block[j];
    });
}

/* Sets the lanes of the queries that see each key of a block. */
static void load_visibility(vint *is_seen, const ulna_attention_job *job, int64_t first,
                            int64_t keys) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES);
    const uint8_t *shared_mask = job->mask_stride == 0 ? job->mask : NULL;
    const int64_t mask_stride = job->mask_has_keys;
    for (int64_t v = 0; v < vectors; v++) {
        vint firsts = {0}, ends = vsplat_int((int32_t)keys);
        for (int lane = 0; job->spans && lane < LANES; lane++) {
            const ulna_key_span span = job->spans[ulna_min(v * LANES + lane, job->queries - 1)];
            firsts[lane] = (int32_t)ulna_clamp(span.first - first, 0, keys);
            ends[lane] = (int32_t)ulna_clamp(span.end - first, 0, keys);
        }
        for (int32_t key = 0; key < keys; key++)
            is_seen[key * vectors + v] = shared_mask && !shared_mask[(first + key) * mask_stride]
                                             ? vsplat_int(0)
                                             : (firsts <= key) & (ends > key);
        if (job->mask && !shared_mask)
            apply_mask_rows(is_seen, job, v, first, keys);
    }
}

/* A softmax in progress. */
typedef struct softmax {
    vfloat peaks[MAX_VECTORS], totals[MAX_VECTORS];
    vfloat kept[MAX_VECTORS]; /* the factor by which the last block scaled the earlier sums */
} softmax;

/* Turns a block's scores into their numerators. */
INLINE void weigh_vectors(softmax *s, vfloat *scores, int64_t keys, int vectors) {
    vfloat peaks[MAX_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        peaks[v] = s->peaks[v];
    for (int64_t key = 0; key < keys; key++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            peaks[v] = vmax(scores[key * vectors + v], peaks[v]);
    }
    for (int v = 0; v < vectors; v++) {
        vfloat total = {0};
        for (vfloat *score = scores + v; score < scores + keys * vectors; score += vectors) {
            *score = vexp_of_negative(*score - peaks[v]);
            total += *score;
        }
        s->kept[v] = vexp_of_negative(s->peaks[v] - peaks[v]);
        s->totals[v] = s->totals[v] * s->kept[v] + total;
        s->peaks[v] = peaks[v];
    }
}

static void weigh(softmax *s, vfloat *scores, int64_t keys, int64_t vectors) {
    UNROLLED
    for (int count = 1; count <= MAX_VECTORS; count++)
        if (vectors == count)
            weigh_vectors(s, scores, keys, count);
}

/* One query, as in decoding. The lanes run along the depth, and for the softmax along the keys. */

/* Turns a query's dot products with some keys into softmax's numerators, and gives their sum. */
INLINE float weigh_alone(const ulna_attention_job *job, int64_t query, ulna_key_span span,
                         float *scores, bool is_plain) {
    const ulna_attention_attrs attrs = job->attrs;
    const float *biases = job->bias.data ? job->bias.data + query * job->bias.stride : NULL;
    const int64_t keys = span.end - span.first;
    vfloat peak = vsplat(-FLT_MAX), totals = {0};
    FOR_EACH_VECTOR(i, lanes, keys, {
        vfloat score = vload(scores + i, LANES) * attrs.scale, bias = {0};
        if (biases)
            bias = job->bias_has_keys ? vload(biases + span.first + i, lanes) : vsplat(*biases);
        score = is_plain
                    ? score + bias
                    : final_score(&attrs, score, bias, vsees(job, query, span.first + i, lanes));
        score = vpad(score, lanes, -INFINITY);
        vstore(scores + i, score, LANES);
        peak = vmax(score, peak);
    });
    peak = vsplat(vlargest(peak));
    for (int64_t i = 0; i < keys; i += LANES) {
        vfloat weight = vexp_of_negative(vload(scores + i, LANES) - peak);
        vstore(scores + i, weight, LANES);
        totals += weight;
    }
    return vsum(totals);
}

/* Does a query see a key whose bias is not minus infinity? */
static __attribute__((noinline)) bool has_key(const ulna_attention_job *job, int64_t query) {
    const float *biases = job->bias.data ? job->bias.data + query * job->bias.stride : NULL;
    for (int64_t key = 0; key < job->keys; key++)
        if (sees(job, query, key) && !(biases && biases[job->bias_has_keys ? key : 0] == -INFINITY))
            return true;
    return false;
}

/* For keys that are not omitted: clears the weights that the job asks for, and gives what they are
 * all to be multiplied by. */
static __attribute__((noinline)) float clear_weights(const ulna_attention_job *job, int64_t query,
                                                     float *weights, float total) {
    const ulna_clearing clearing = job->attrs.clearing;
    if (total > 0 && clearing != ULNA_CLEARING_HIDDEN)
        return 1 / total;
    FOR_EACH_VECTOR(i, lanes, job->keys, {
        const vfloat weight = total > 0 ? vload(weights + i, LANES) : vsplat(NAN);
        const vint is_kept = clearing == ULNA_CLEARING_HIDDEN
                                 ? vsees(job, query, i, lanes)
                                 : vsplat_int(clearing == ULNA_CLEARING_NAN ? 0 : -1);
        vstore(weights + i, (vfloat)((vint)weight & is_kept), LANES);
    });
    return total > 0 ? 1 / total : 1;
}

/* As mix_rows(), without the values that the mask hides. `weights` begin with the span. */
static __attribute__((noinline)) void mix_seen_rows(const ulna_attention_job *job, int64_t query,
                                                    ulna_key_span span, const float *weights,
                                                    float *y) {
    memset(y, 0, (size_t)job->value_depth * sizeof *y);
    for (int64_t key = span.first; key < span.end; key++) {
        if (!sees(job, query, key))
            continue;
        const float *value = job->v.data + key * job->v.stride, weight = weights[key - span.first];
        FOR_EACH_VECTOR(
            i, lanes, job->value_depth,
            vstore(y + i, vload(y + i, lanes) + vload(value + i, lanes) * weight, lanes));
    }
}

static void attend_alone(const ulna_attention_job *job, int64_t query) {
    const ulna_key_span span = omits(job) ? span_of(job, query) : (ulna_key_span){0, job->keys};
    const int64_t keys = span.end - span.first;
    float *weights = job->scratch, *y = job->y.data + query * job->y.stride;
    float total = 0;
    if (keys > 0) {
        dot_rows(weights, job->q.data + query * job->q.stride,
                 job->k.data + span.first * job->k.stride, job->k.stride, keys, job->depth);
        const bool is_plain = !job->mask && (!job->spans || omits(job)) && job->attrs.softcap == 0;
        total = is_plain ? weigh_alone(job, query, span, weights, true)
                         : weigh_alone(job, query, span, weights, false);
    }
    if (keys == 0 || (omits(job) && (total == 0 || (isnan(total) && !has_key(job, query))))) {
        memset(y, 0, (size_t)job->value_depth * sizeof *y);
        return;
    }
    const float share = omits(job) ? 1 / total : clear_weights(job, query, weights, total);
    mix_rows(y, weights, job->v.data + span.first * job->v.stride, job->v.stride, keys,
             job->value_depth);
    if (omits(job) && job->mask &&
        magnitude_bound((ulna_tokens){.data = y}, 0, 1, job->value_depth) == INFINITY)
        mix_seen_rows(job, query, span, weights, y);
    FOR_EACH_VECTOR(i, lanes, job->value_depth, vstore(y + i, vload(y + i, lanes) * share, lanes));
}

/* Many queries */

typedef struct progress {
    softmax softmax;
    int64_t vectors;
    vfloat *queries, *sums;
    vfloat *scores, *biases; /* of a block */
    vint *is_seen;           /* likewise */
    float query_bound;       /* negative until it is needed */
    bool has_sums, has_hidden_values;
} progress;

static float lowest_peak(const progress *p) {
    vfloat lowest = p->softmax.peaks[0];
    for (int64_t v = 1; v < p->vectors; v++)
        lowest = vmin(p->softmax.peaks[v], lowest);
    return -vlargest(-lowest);
}

static void score_block(const ulna_attention_job *job, const progress *p, cover seen, int64_t first,
                        int64_t keys) {
    const ulna_attention_attrs attrs = job->attrs;
    const bool is_plain = seen == ALL_SEEN && attrs.softcap == 0, has_bias = job->bias.data;
    vfloat ones[MAX_VECTORS];
    for (int v = 0; v < MAX_VECTORS; v++)
        ones[v] = vsplat(1);
    if (has_bias)
        load_bias(is_plain ? p->scores : p->biases, job, first, keys);
    multiply(&(gemm){.sums = p->scores,
                     .kept = is_plain && has_bias ? ones : NULL,
                     .left = job->k.data + first * job->k.stride,
                     .rows = keys,
                     .row_stride = job->k.stride,
                     .depth = job->depth,
                     .depth_stride = 1,
                     .right = p->queries},
             p->vectors);
    if (is_plain)
        return;
    if (seen != ALL_SEEN)
        load_visibility(p->is_seen, job, first, keys);
    vfloat *scores = p->scores;
    const vfloat *biases = p->biases;
    const vint *is_seen = p->is_seen;
    for (int64_t i = 0, count = keys * p->vectors; i < count; i++)
        scores[i] = final_score(&attrs, scores[i], has_bias ? biases[i] : vsplat(0),
                                seen == ALL_SEEN ? vsplat_int(-1) : is_seen[i]);
}

static void attend_to_block(const ulna_attention_job *job, progress *p, cover seen, int64_t first,
                            int64_t keys) {
    score_block(job, p, seen, first, keys);
    weigh(&p->softmax, p->scores, keys, p->vectors);
    if (seen != ALL_SEEN && job->attrs.clearing == ULNA_CLEARING_HIDDEN)
        for (int64_t i = 0; i < keys * p->vectors; i++)
            p->scores[i] = (vfloat)((vint)p->scores[i] & p->is_seen[i]);
    multiply(&(gemm){.sums = p->sums,
                     .kept = p->has_sums ? p->softmax.kept : NULL,
                     .left = job->v.data + first * job->v.stride,
                     .rows = job->value_depth,
                     .row_stride = 1,
                     .depth = keys,
                     .depth_stride = job->v.stride,
                     .right = p->scores},
             p->vectors);
    p->has_sums = true;
    p->has_hidden_values |= seen != ALL_SEEN;
}

static void attend_to_keys(const ulna_attention_job *job, progress *p, cover by_spans,
                           int64_t first, int64_t end) {
    if (by_spans == NONE_SEEN && omits(job))
        return;
    for (; first < end; first += BLOCK_KEYS) {
        const int64_t keys = ulna_min(end - first, BLOCK_KEYS);
        const cover seen = cover_of(job, by_spans, first, keys);
        if (seen == NONE_SEEN && omits(job))
            continue;
        const bool may_be_skipped = seen == NONE_SEEN || (job->bias.data && p->has_sums);
        if (!may_be_skipped ||
            !is_negligible(job, seen, first, keys, lowest_peak(p), &p->query_bound))
            attend_to_block(job, p, seen, first, keys);
    }
}

/* Finds the queries with a NaN that omitting or clearing might spare them, and does them again. */
static void mend_results(const ulna_attention_job *job, const progress *p) {
    vint is_doubtful[MAX_VECTORS];
    for (int64_t v = 0; v < p->vectors; v++) {
        const vfloat total = p->softmax.totals[v];
        is_doubtful[v] =
            job->attrs.clearing == ULNA_CLEARING_HIDDEN ? ~(total > 0) : vis_nan(total);
        for (int64_t i = 0; omits(job) && p->has_hidden_values && i < job->value_depth; i++)
            is_doubtful[v] |= vis_nan(p->sums[i * p->vectors + v]);
    }
    for (int64_t v = 0; v < p->vectors; v++) {
        if (vsum(vto_float(is_doubtful[v])) == 0)
            continue;
        for (int lane = 0; lane < lanes_at(v * LANES, job->queries); lane++)
            if (is_doubtful[v][lane])
                attend_alone(job, v * LANES + lane);
    }
}

static void attend_together(const ulna_attention_job *job) {
    progress p = {.vectors = ulna_divide_up(job->queries, LANES), .query_bound = -1};
    p.scores = job->scratch;
    p.queries = p.scores + BLOCK_KEYS * p.vectors;
    p.sums = p.queries + job->depth * p.vectors;
    p.biases = p.sums + job->value_depth * p.vectors;
    p.is_seen = (vint *)(p.biases + BLOCK_KEYS * p.vectors);
    rows_to_lanes(p.queries, job->q, job->queries, job->depth, job->attrs.scale);
    for (int v = 0; v < MAX_VECTORS; v++)
        p.softmax.peaks[v] = vsplat(-FLT_MAX);

    /* Hidden keys come last, when the peaks are known that make them negligible. */
    const reach r = reach_of(job);
    attend_to_keys(job, &p, ALL_SEEN, r.inner.first, r.inner.end);
    attend_to_keys(job, &p, SOME_SEEN, r.outer.first, r.inner.first);
    attend_to_keys(job, &p, SOME_SEEN, r.inner.end, r.outer.end);
    attend_to_keys(job, &p, NONE_SEEN, 0, r.outer.first);
    attend_to_keys(job, &p, NONE_SEEN, r.outer.end, job->keys);
    if (!p.has_sums)
        memset(p.sums, 0, (size_t)(job->value_depth * p.vectors) * sizeof *p.sums);
    store_results(job, p.sums, p.softmax.totals);
    if (omits(job) || job->attrs.clearing != ULNA_CLEARING_NONE)
        mend_results(job, &p);
}

static int64_t scratch_size(const ulna_attention_job *job) {
    const int64_t blocks = 3; /* of scores, biases and visibility */
    return ulna_max((blocks * BLOCK_KEYS + job->depth + job->value_depth) * MAX_VECTORS,
                    ulna_divide_up(job->keys, LANES)) *
           VECTOR_SIZE;
}

static void attend(const ulna_attention_job *job) {
    if (job->queries >= FEW_QUERIES && job->keys > 0) {
        attend_together(job);
        return;
    }
    for (int64_t query = 0; query < job->queries; query++)
        attend_alone(job, query);
}

const ulna_attention_kernels ULNA_KERNELS(attention) = {LANES, MAX_VECTORS, scratch_size, attend};
