/* Where keys and values lie in a cache, which has the pages of ops/matrix/kv_cache.h. The cache
 * has KEY_HEADS heads, and `offset` is the position of the run's first token. */

#define PAGE_TOKENS 64
#define KEYS ((int)load_index(j.offset, 0) + QUERIES)

typedef struct {
    int start;
    float scale;
} key_place, value_place;

/* These three count elements, of which the scales of int8 take 8 for each token. */

INLINE int part_start(job j, int key_head, int token) {
    const int token_size = DEPTH + COLUMNS + (IS(j.cache, INT8) ? 8 : 0);
    return (token / PAGE_TOKENS * KEY_HEADS + key_head) * PAGE_TOKENS * token_size;
}

INLINE int key_offset(job j, int key_head, int token) {
    return part_start(j, key_head, token) + token % PAGE_TOKENS;
}

INLINE int value_offset(job j, int key_head, int token) {
    return part_start(j, key_head, token) + PAGE_TOKENS * DEPTH + token % PAGE_TOKENS * COLUMNS;
}

INLINE global float *scale_of(job j, int key_head, int token, bool is_value) {
    const int scales = part_start(j, key_head, token) + PAGE_TOKENS * (DEPTH + COLUMNS);
    return (global float *)(j.cache.bytes + scales) + is_value * PAGE_TOKENS + token % PAGE_TOKENS;
}

#if APPENDS
INLINE float load_new(job j, bool is_value, int token, int head, int d) {
    return is_value
               ? load1(j.v, START_v(head) + token * STRIDE_v + d)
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

/* `i` counts through a head's key, and then its value. */
INLINE void append_element(job j, int token, int head, int i) {
    const bool is_value = i >= DEPTH;
    const int d = is_value ? i - DEPTH : i;
    const int position = KEYS - QUERIES + token;
    float number = load_new(j, is_value, token, head, d);
    if (IS(j.cache, INT8)) {
        const float scale = scale_for_bytes(j, is_value, token, head);
        number *= scale < FLT_MIN ? 0 : 1 / scale;
        if (d == 0)
            *scale_of(j, head, position, is_value) = scale;
    }
    const int at = is_value ? value_offset(j, head, position) + d
                            : key_offset(j, head, position) + d * PAGE_TOKENS;
    if (IS(j.cache, INT8))
        AT(char, j.cache, at) = convert_char_sat_rte(number);
    else if (IS(j.cache, FLOAT16))
        vstore_half(number, at, (global half *)j.cache.bytes);
    else
        AT(float, j.cache, at) = number;
}
#endif

/* The rest is what attention_operands.cl has for ATTENTION. */

INLINE int query_start(job j, int head, int query) {
    return START_q(head) + query * STRIDE_q;
}

INLINE floatn load_query(job j, int head, int query, int d) {
    const int start = query_start(j, head, query);
#if !defined(HAS_cos)
    return load(j.q, start + d);
#elif LANES == 4
    return (float4)(load_turned(j, j.q, start, 0, d), load_turned(j, j.q, start, 0, d + 1),
                    load_turned(j, j.q, start, 0, d + 2), load_turned(j, j.q, start, 0, d + 3));
#else
    return load_turned(j, j.q, start, 0, d);
#endif
}

INLINE key_place key_start(job j, int head, int key) {
    const int own = head / (HEADS / KEY_HEADS);
    return (key_place){key_offset(j, own, key),
                       IS(j.cache, INT8) ? *scale_of(j, own, key, false) : 1};
}

INLINE value_place value_start(job j, int head, int key) {
    const int own = head / (HEADS / KEY_HEADS);
    return (value_place){value_offset(j, own, key),
                         IS(j.cache, INT8) ? *scale_of(j, own, key, true) : 1};
}

INLINE floatn load_key(job j, key_place key, int d) {
#if LANES == 4
    return gather4(j.cache, key.start + d * PAGE_TOKENS, PAGE_TOKENS) * key.scale;
#else
    return load1(j.cache, key.start + d * PAGE_TOKENS) * key.scale;
#endif
}

INLINE floatn load_value(job j, value_place value, int column) {
    return load(j.cache, value.start + column) * value.scale;
}
