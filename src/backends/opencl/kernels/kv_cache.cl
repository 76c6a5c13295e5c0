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

/* The rest is what attention_operands.cl has for ATTENTION. */

INLINE int query_start(job j, int head, int query) {
    return START_q(head) + query * STRIDE_q;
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
