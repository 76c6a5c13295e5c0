/* What the attention kernels share: masks, the running softmax, and storing a result. A `head`
 * counts through the batch, and a `row` through all heads' queries. */

/* As in ulna_masking and ulna_clearing. */
enum {
    OMIT,
    ADD,
    REPLACE,
    REPLACE_BIASED,
};
enum {
    CLEARS_NONE,
    CLEARS_NAN,
    CLEARS_HIDDEN,
};

/* Gives the visible keys as [x, y), as ulna_find_visible_keys() does. */
INLINE int2 visible_keys(job j, int row) {
    long first = 0, end = KEYS, position = row % QUERIES;
#ifdef HAS_first_key
    first = load_index(j.first_key, INDEX_first_key(row));
#endif
#ifdef HAS_key_count
    end = load_index(j.key_count, INDEX_key_count(row));
#endif
#ifdef HAS_offset
    position += load_index(j.offset, INDEX_offset(row));
#endif
    if (IS_BOTTOM_RIGHT)
        position += end - QUERIES;
    if (WINDOW)
        first = max(first, position - WINDOW + 1);
    if (WINDOW_AHEAD)
        end = min(end, position + WINDOW_AHEAD);
    return (int2)(clamp(first, 0L, (long)KEYS), clamp(end, 0L, (long)KEYS));
}

typedef struct {
    int2 span;
    int bias, mask; /* the offsets of its rows of these */
} query_masks;

INLINE query_masks masks_of(job j, int row) {
    return (query_masks){visible_keys(j, row), INDEX_bias(row), INDEX_mask(row)};
}

/* The keys that any of a work group's queries needs. */
INLINE int2 needed_keys(job j, const local int2 *spans, int count) {
    if (MASKING != OMIT || !HAS_LIMITS)
        return (int2)(0, KEYS);
    int2 all = spans[0];
    for (int n = 1; n < count; n++)
        all = (int2)(min(all.x, spans[n].x), max(all.y, spans[n].y));
    return all;
}

typedef struct {
    float score;
    bool is_seen;
    bool counts; /* towards the query's having any key */
} scored_key;

/* A key from `end` on does not exist. */
INLINE scored_key score_key(job j, query_masks masks, int key, int end, float product) {
    const int at = min(key, end - 1);
    bool is_seen = !HAS_LIMITS || (key >= masks.span.x & key < masks.span.y);
    float score = product * SCALE, bias = 0;
#ifdef HAS_mask
    is_seen &= AT(uchar, j.mask, masks.mask + at * STEP_mask) != 0;
#endif
#ifdef HAS_bias
    bias = load1(j.bias, masks.bias + at * STEP_bias);
#endif
    if (IS_CAPPED)
        score = tanh(score / SOFTCAP) * SOFTCAP;
    score = is_seen                     ? score + bias
            : MASKING == ADD            ? score + (bias + FILL)
            : MASKING == REPLACE        ? bias + FILL
            : MASKING == REPLACE_BIASED ? FILL
                                        : -INFINITY;
    is_seen &= key < end;
    return (scored_key){key < end ? score : -INFINITY, is_seen,
                        is_seen & (MASKING != OMIT || IS_CACHED || bias != -INFINITY)};
}

/* The softmax runs over blocks of keys. Weights are relative to the largest score so far, which
 * passes over NaN, and earlier sums fade when it grows. */

#if USES_TENSOR_CORES
#define exponential native_exp /* far finer than the f16 that it becomes */
#else
#define exponential exp
#endif

INLINE float fading(float earlier_largest, float largest) {
    return earlier_largest == largest ? 1 : exponential(earlier_largest - largest);
}

INLINE float weight_of(scored_key key, float largest) {
    return exponential(key.score - (largest == -INFINITY ? 0 : largest));
}

/* What a key's value is multiplied by. The total takes the weight as it is. */
INLINE float cleared(float weight, scored_key key) {
    return (CLEARING != CLEARS_NONE && isnan(weight)) || (CLEARING == CLEARS_HIDDEN && !key.is_seen)
               ? 0
               : weight;
}

typedef struct {
    float largest, total, has_key;
} query_summary;

/* A weight of 0 does not keep out a NaN in a value that is to be omitted. So a sum that has become
 * NaN is made again, key by key. */
INLINE floatn sum_seen_values(job j, int head, int query, int column, float largest) {
    const query_masks masks = masks_of(j, head * QUERIES + query);
    floatn sum = 0;
#pragma unroll 1
    for (int key = masks.span.x; key < masks.span.y; key++) {
        float product = 0;
#pragma unroll 1
        for (int d = 0; d < DEPTH; d += LANES)
            product += dot(load_query(j, head, query, d), load_key(j, key_start(j, head, key), d));
        const scored_key scored = score_key(j, masks, key, masks.span.y, product);
        if (scored.is_seen)
            sum += weight_of(scored, largest) * load_value(j, value_start(j, head, key), column);
    }
    return sum;
}

INLINE void store_attended(job j, int head, int query, int column, floatn sum, query_summary s) {
    floatn result;
    if (s.total > 0) {
        if (MASKING == OMIT && HIDES_KEYS && isnan(dot(sum, (floatn)1)))
            sum = sum_seen_values(j, head, query, column, s.largest);
        result = sum / s.total;
    } else if (MASKING == OMIT || KEYS == 0) {
        result = s.has_key != 0 && s.total != 0 ? NAN : 0;
    } else {
        const bool is_cleared = CLEARING == CLEARS_NAN || (CLEARING == CLEARS_HIDDEN && !s.has_key);
        result = is_cleared ? sum * 0 : (floatn)NAN;
    }
    store_result(j, START_y(head) + query * STRIDE_y + column, result);
}
