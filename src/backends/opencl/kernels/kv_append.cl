/* Appends a run's keys and values to the cache. With tables, it turns the keys on their way, and
 * the queries into y. A thread has one element of a token's keys and values, or after
 * those of its queries. */

KERNEL(kv_append) {
    DECLARE_JOB(j);
    const int token = get_global_id(0) / TOKEN_ELEMENTS, i = get_global_id(0) % TOKEN_ELEMENTS;
    if (token >= QUERIES)
        return;
#ifdef HAS_cos
    const int of_queries = i - KEY_HEADS * (DEPTH + COLUMNS);
    if (of_queries >= 0) {
        store(j.y, token * HEADS * DEPTH + of_queries,
              load_turned(j, j.q, query_start(j, of_queries / DEPTH, token), token * STRIDE_angles,
                          of_queries % DEPTH));
        return;
    }
#endif
    append_element(j, token, i / (DEPTH + COLUMNS), i % (DEPTH + COLUMNS));
}
