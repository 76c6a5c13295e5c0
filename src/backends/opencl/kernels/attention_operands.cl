/* Where ATTENTION's keys and values lie. kv_cache.cl has the same for CACHED_ATTENTION. */

typedef int key_place, value_place;

INLINE int query_start(job j, int head, int query) {
    return START_q(head) + query * STRIDE_q;
}

INLINE floatn load_query(job j, int head, int query, int d) {
    return load(j.q, query_start(j, head, query) + d);
}

INLINE key_place key_start(job j, int head, int key) {
    return START_k(head) + key * STRIDE_k;
}

INLINE value_place value_start(job j, int head, int key) {
    return START_v(head) + key * STRIDE_v;
}

INLINE floatn load_key(job j, key_place start, int d) {
    return load(j.k, start + d);
}

INLINE floatn load_value(job j, value_place start, int column) {
    return load(j.v, start + column);
}
