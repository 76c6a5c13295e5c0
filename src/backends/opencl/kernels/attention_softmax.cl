/* Turns attention's scores into its weights, in place. A key that is omitted gets a weight of minus
 * zero, by which attention_repair.cl knows it. */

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

/* The index is clamped, so that sums of a few do not overflow. */
INLINE long load_index(tensor t, int i) {
    return clamp(t.type == INT64 ? AT(long, t, i) : (long)AT(int, t, i), -(1L << 60), 1L << 60);
}

/* Gives the visible keys as [x, y), as ulna_find_visible_keys() does. */
INLINE int2 visible_keys(job j, int row) {
    long first = 0, end = LENGTH, position = row % QUERIES;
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
    return (int2)(convert_int_sat(first), convert_int_sat(end));
}

INLINE bool sees(job j, int2 span, int key, int i) {
#ifdef HAS_mask
    if (FETCH_mask(i) == 0)
        return false;
#endif
    return !HAS_LIMITS || (key >= span.x && key < span.y);
}

INLINE float bias_at(job j, int i) {
#ifdef HAS_bias
    return FETCH_bias(i);
#else
    return 0;
#endif
}

INLINE float final_score(job j, float score, float bias, bool is_seen) {
    if (IS_CAPPED)
        score = tanh(score / SOFTCAP) * SOFTCAP;
    return is_seen                     ? score + bias
           : MASKING == ADD            ? score + (bias + FILL)
           : MASKING == REPLACE        ? bias + FILL
           : MASKING == REPLACE_BIASED ? FILL
                                       : -INFINITY;
}

KERNEL(attention_softmax) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    const int2 span = s.length > 0 ? visible_keys(j, s.row) : (int2)0;
    float largest = -INFINITY, has_key = 0, sum = 0;
    FOR_EACH_ELEMENT (s) {
        const bool is_seen = sees(j, span, k, i);
        const float bias = bias_at(j, i), score = final_score(j, load(j.x, i), bias, is_seen);
        if (CHANGES_SCORES)
            store(j.x, i, score);
        largest = op_max(largest, score);
        has_key = is_seen && bias != -INFINITY ? 1 : has_key;
    }
    largest = total_of(s, MAXIMUM, largest);
    if (MASKING == OMIT && CHANGES_SCORES)
        largest = total_of(s, MAXIMUM, has_key) != 0 ? largest : -INFINITY;
    FOR_EACH_ELEMENT (s)
        sum += exp(load(j.x, i) - largest);
    sum = total_of(s, SUM, sum);
    FOR_EACH_ELEMENT (s) {
        const bool is_seen = sees(j, span, k, i);
        float weight = exp(load(j.x, i) - largest) / sum;
        if (MASKING == OMIT && (!is_seen || largest == -INFINITY))
            weight = -0.0f;
        if ((CLEARING == CLEARS_NAN && isnan(sum)) || (CLEARING == CLEARS_HIDDEN && !is_seen))
            weight = 0;
        store(j.x, i, weight);
    }
}
