/* Appends a run's keys and values to the cache. With tables, it turns the keys on their way, and
 * the queries into y. A thread has one element of a token's keys, values and queries, in that
 * order. */

#define KEY_ELEMENTS (KEY_HEADS * DEPTH)
#define VALUE_ELEMENTS (KEY_HEADS * COLUMNS)

INLINE float load_new(job j, bool is_value, int token, int head, int d) {
    return is_value ? load1(j.v, START_v(head) + token * STRIDE_v + d)
                    : load_turned(j, j.k, START_k(head) + token * STRIDE_k, token * STRIDE_angles, d);
}

/* As ulna_kv_write() does it. A NaN or an infinity is kept by the scale. */
INLINE float scale_for_bytes(job j, bool is_value, int token, int head) {
    float largest = 0;
    for (int d = 0; d < (is_value ? COLUMNS : DEPTH); d++) {
        const float magnitude = fabs(load_new(j, is_value, token, head, d));
        largest = op_max(largest, magnitude);
    }
    return largest / 127;
}

KERNEL(kv_append) {
    DECLARE_JOB(j);
    const int token = get_global_id(0) / TOKEN_ELEMENTS, i = get_global_id(0) % TOKEN_ELEMENTS;
    if (token >= QUERIES)
        return;
#ifdef HAS_cos
    const int of_queries = i - KEY_ELEMENTS - VALUE_ELEMENTS;
    if (of_queries >= 0) {
        store(j.y, token * HEADS * DEPTH + of_queries,
              load_turned(j, j.q, query_start(j, of_queries / DEPTH, token), token * STRIDE_angles,
                          of_queries % DEPTH));
        return;
    }
#endif
    const bool is_value = i >= KEY_ELEMENTS;
    const int head = is_value ? (i - KEY_ELEMENTS) / COLUMNS : i / DEPTH;
    const int d = is_value ? (i - KEY_ELEMENTS) % COLUMNS : i % DEPTH;
    const int position = KEYS - QUERIES + token;
    float number = load_new(j, is_value, token, head, d);
    if (IS(j.cache, INT8)) {
        const float scale = scale_for_bytes(j, is_value, token, head);
        number *= scale < FLT_MIN ? 0 : 1 / scale;
        if (d == 0)
            *scale_of(j, head, position, is_value) = scale;
    }
    store(j.cache,
          is_value ? value_offset(j, head, position) + d
                   : key_offset(j, head, position) + d * PAGE_TOKENS,
          number);
}
