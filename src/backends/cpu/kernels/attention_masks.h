/* Which keys the queries of an attention job see, and what that does to their scores. */
#ifndef ULNA_CPU_KERNELS_ATTENTION_MASKS_H
#define ULNA_CPU_KERNELS_ATTENTION_MASKS_H

#include <float.h>

#include "backends/cpu/kernels/attention.h"
#include "backends/cpu/kernels/functions.h"
#include "backends/cpu/kernels/loops.h"

static inline bool omits(const ulna_attention_job *job) {
    return job->attrs.masking == ULNA_MASKING_OMIT;
}

static inline ulna_key_span span_of(const ulna_attention_job *job, int64_t query) {
    return job->spans ? job->spans[query] : (ulna_key_span){0, job->keys};
}

static inline bool sees(const ulna_attention_job *job, int64_t query, int64_t key) {
    const ulna_key_span span = span_of(job, query);
    return key >= span.first && key < span.end &&
           (!job->mask || job->mask[query * job->mask_stride + (job->mask_has_keys ? key : 0)]);
}

/* What the mask says of `lanes` keys from `key` on. */
INLINE vint vload_mask(const ulna_attention_job *job, int64_t query, int64_t key, int lanes) {
    const uint8_t *mask = job->mask + query * job->mask_stride;
    return (job->mask_has_keys ? vload_widened(mask + key, ULNA_UINT8, lanes)
                               : vsplat_int(*mask)) != 0;
}

/* As sees(), for those keys. */
INLINE vint vsees(const ulna_attention_job *job, int64_t query, int64_t key, int lanes) {
    const ulna_key_span span = span_of(job, query);
    const vint in_span = vfirst_lanes((int)ulna_clamp(span.end - key, 0, LANES)) &
                         ~vfirst_lanes((int)ulna_clamp(span.first - key, 0, LANES));
    return job->mask ? in_span & vload_mask(job, query, key, lanes) : in_span;
}

static inline ulna_key_span clamp_span(ulna_key_span span, ulna_key_span limits) {
    const int64_t first = ulna_clamp(span.first, limits.first, limits.end);
    return (ulna_key_span){first, ulna_clamp(span.end, first, limits.end)};
}

/* No query sees a key outside `outer`, and only a mask can hide one inside `inner`. */
typedef struct reach {
    ulna_key_span outer, inner;
} reach;

static inline reach reach_of(const ulna_attention_job *job) {
    reach r = {span_of(job, 0), span_of(job, 0)};
    for (int64_t query = 1; job->spans && query < job->queries; query++) {
        const ulna_key_span span = job->spans[query];
        r.outer =
            (ulna_key_span){ulna_min(r.outer.first, span.first), ulna_max(r.outer.end, span.end)};
        r.inner =
            (ulna_key_span){ulna_max(r.inner.first, span.first), ulna_min(r.inner.end, span.end)};
    }
    /* A mask that all queries share is mostly padding, at one end or the other. */
    if (job->mask && job->mask_has_keys && job->mask_stride == 0) {
        while (r.outer.end > r.outer.first && !job->mask[r.outer.end - 1])
            r.outer.end--;
        while (r.outer.first < r.outer.end && !job->mask[r.outer.first])
            r.outer.first++;
    }
    r.inner = clamp_span(r.inner, r.outer);
    /* Leftover keys would make slow tiles, so they join the edge that follows. */
    if (r.inner.end < r.outer.end)
        r.inner.end -= (r.inner.end - r.inner.first) % LANES;
    return r;
}

/* How many of some scores are seen. */
typedef enum cover {
    NONE_SEEN,
    SOME_SEEN,
    ALL_SEEN,
} cover;

/* Narrows what the spans leave of a block by the mask. */
static inline cover cover_of(const ulna_attention_job *job, cover by_spans, int64_t first,
                             int64_t keys) {
    if (!job->mask || by_spans == NONE_SEEN)
        return by_spans;
    const uint8_t *start = job->mask + (job->mask_has_keys ? first : 0);
    const size_t length = job->mask_has_keys ? (size_t)keys : 1;
    for (int64_t query = job->mask_stride ? job->queries - 1 : 0; query >= 0; query--) {
        const uint8_t *row = start + query * job->mask_stride;
        if (*row != *start || memcmp(row, row + 1, length - 1) != 0)
            return SOME_SEEN;
    }
    return *start ? by_spans : NONE_SEEN;
}

INLINE vfloat capped(const ulna_attention_attrs *attrs, vfloat score) {
    return attrs->softcap != 0 ? vtanh(score * (1 / attrs->softcap)) * attrs->softcap : score;
}

/* What takes the place of score + bias where a key is hidden. */
INLINE vfloat hidden_score(const ulna_attention_attrs *attrs, vfloat score, vfloat bias) {
    switch (attrs->masking) {
    case ULNA_MASKING_ADD:
        return score + (bias + attrs->fill);
    case ULNA_MASKING_REPLACE:
        return bias + attrs->fill;
    case ULNA_MASKING_REPLACE_BIASED:
        return vsplat(attrs->fill);
    default:
        return vsplat(-INFINITY);
    }
}

INLINE vfloat final_score(const ulna_attention_attrs *attrs, vfloat score, vfloat bias,
                          vint is_seen) {
    score = capped(attrs, score);
    return vselect(is_seen, score + bias, hidden_score(attrs, score, bias));
}

/* Skipping blocks whose keys are not omitted, and so could still reach the result */

/* A score this far below the largest has a weight of exactly 0. */
#define NEGLIGIBLE_GAP 104.0F

/* The next power of two above all magnitudes in some rows. Infinite if there is a NaN. */
static inline float magnitude_bound(ulna_tokens rows, int64_t first, int64_t end, int64_t length) {
    /* Without the sign, a float's highest byte is its exponent. */
    vuint8 largest = {0};
    for (int64_t row = first; row < end; row++)
        FOR_EACH_VECTOR(i, lanes, length, {
            const vuint bits = (vuint)vload_int32(rows.data + row * rows.stride + i, lanes);
            largest = vmax_uint8(largest, (vuint8)(bits << 1));
        });
    return 2 * vlargest((vfloat)(((vuint)largest >> 24 << 23)) + FLT_MIN);
}

/* The same for a block of a head, reading only what `known` does not cover yet. */
static inline float block_bound(ulna_rows_bound *known, ulna_tokens rows, int64_t first,
                                int64_t keys, int64_t length) {
    if (known->head != rows.data)
        *known = (ulna_rows_bound){rows.data, {first, first}, 0};
    if (first < known->span.first || first + keys > known->span.end) {
        const float before = magnitude_bound(rows, first, known->span.first, length);
        const float after = magnitude_bound(rows, known->span.end, first + keys, length);
        known->magnitude = fmaxf(known->magnitude, fmaxf(before, after));
        known->span = (ulna_key_span){ulna_min(known->span.first, first),
                                      ulna_max(known->span.end, first + keys)};
    }
    return known->magnitude;
}

/* No score in a block is larger in magnitude. Not finite if a query or key is not. `*query_bound`
 * is negative until it is first needed. */
static inline float score_bound(const ulna_attention_job *job, int64_t first, int64_t keys,
                                float *query_bound) {
    const float room_for_rounding = 2;
    if (*query_bound < 0)
        *query_bound = magnitude_bound(job->q, 0, job->queries, job->depth);
    return *query_bound * fabsf(job->attrs.scale) *
           block_bound(&job->bounds->keys, job->k, first, keys, job->depth) * (float)job->depth *
           room_for_rounding;
}

/* The largest bias in a block, or infinity if one is not below `limit`. */
static inline float largest_bias(const ulna_attention_job *job, int64_t first, int64_t keys,
                                 float limit) {
    const ulna_tokens bias = job->bias;
    vfloat largest = vsplat(-INFINITY);
    for (int64_t query = bias.stride ? job->queries - 1 : 0; query >= 0; query--) {
        const float *row = bias.data + query * bias.stride + (job->bias_has_keys ? first : 0);
        FOR_EACH_VECTOR(i, lanes, job->bias_has_keys ? keys : 1, {
            const vfloat x = vpad(vload(row + i, lanes), lanes, -INFINITY);
            largest = vmax(vselect(x < limit, x, vsplat(INFINITY)), largest);
        });
        /* The last query sees the most, so its row settles nearly every block that is needed. */
        if (query == job->queries - 1 && vlargest(largest) == INFINITY)
            break;
    }
    return vlargest(largest);
}

/* Would a block add exactly nothing for queries that have each met a score of `peak` or more? */
static inline bool is_negligible(const ulna_attention_job *job, cover seen, int64_t first,
                                 int64_t keys, float peak, float *query_bound) {
    const bool is_hidden = seen == NONE_SEEN;
    if (seen == SOME_SEEN)
        return false;
    const float bias = job->bias.data ? largest_bias(job, first, keys,
                                                     is_hidden ? INFINITY : peak - NEGLIGIBLE_GAP)
                                      : 0;
    if (bias == INFINITY)
        return false;
    const bool is_replaced = is_hidden && job->attrs.masking != ULNA_MASKING_ADD;
    const float score = is_replaced ? 0 : score_bound(job, first, keys, query_bound);
    const float highest =
        is_hidden ? hidden_score(&job->attrs, vsplat(score), vsplat(bias))[0] : score + bias;
    return highest - peak < -NEGLIGIBLE_GAP &&
           block_bound(&job->bounds->values, job->v, first, keys, job->value_depth) < INFINITY;
}

#endif
