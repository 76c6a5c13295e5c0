/* For kernels that combine the LENGTH elements of each of ROWS rows. Element k of a row lies at
 * START(row) + ALONG(k). SPLIT threads share a row, and neighbouring threads read neighbouring
 * elements: of one row if it IS_CONTIGUOUS, and else of several. */

/* As in ulna_reduce_kind, but for the last two: extremes that pass over NaNs. */
enum {
    SUM,
    MEAN,
    MAXIMUM,
    MINIMUM,
    PRODUCT,
    LEAST,
    GREATEST,
};

#define ROWS_PER_GROUP (THREADS / SPLIT)

typedef struct {
    int row, start;
    int part;   /* among the SPLIT */
    int length; /* 0 past the last row, where threads only take part in barriers */
    local float *totals;
} row_share;

INLINE row_share share_row(job j, local float *totals) {
    int id = get_local_id(0);
    int member = IS_CONTIGUOUS ? id / SPLIT : id % ROWS_PER_GROUP;
    int part = IS_CONTIGUOUS ? id % SPLIT : id / ROWS_PER_GROUP;
    int row = get_group_id(0) * ROWS_PER_GROUP + member;
    return (row_share){row, START(row), part, row < ROWS ? LENGTH : 0, totals + member};
}

#define DECLARE_ROW(s)                                                                             \
    local float totals[THREADS];                                                                   \
    const row_share s = share_row(j, totals)

/* `i` is the offset of element `k`. */
#define FOR_EACH_ELEMENT(s)                                                                        \
    _Pragma("unroll 4") for (int k = s.part, i; i = s.start + ALONG(k), k < s.length; k += SPLIT)

INLINE float neutral(int kind) {
    return kind == MAXIMUM   ? -INFINITY
           : kind == MINIMUM ? INFINITY
           : kind >= LEAST   ? NAN
                             : kind == PRODUCT;
}

INLINE float combine(int kind, float a, float b) {
    return kind == MAXIMUM    ? (a > b || a != a ? a : b)
           : kind == MINIMUM  ? (a < b || a != a ? a : b)
           : kind == LEAST    ? fmin(a, b)
           : kind == GREATEST ? fmax(a, b)
           : kind == PRODUCT  ? a * b
                              : a + b;
}

/* Combines the parts' totals, and gives the result to all of them. */
INLINE float total_of(row_share s, int kind, float own) {
#if HAS_PTX && IS_CONTIGUOUS
    FOR_UNROLLED (bit, 5)
        if (1 << bit < SPLIT)
            own = combine(kind, own, exchange_in_warp(own, 1 << bit));
    if (SPLIT > 32) {
        barrier(CLK_LOCAL_MEM_FENCE); /* the last total has been read */
        if (s.part % 32 == 0)
            s.totals[s.part / 32 * ROWS_PER_GROUP] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        own = s.totals[0];
        for (int warp = 1; warp < SPLIT / 32; warp++)
            own = combine(kind, own, s.totals[warp * ROWS_PER_GROUP]);
    }
#elif SPLIT > 1
    enum {
        GATHERERS = SPLIT > 16 ? 16 : 1
    };
    barrier(CLK_LOCAL_MEM_FENCE); /* the last total has been read */
    s.totals[s.part * ROWS_PER_GROUP] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (s.part < GATHERERS) {
        for (int part = s.part + GATHERERS; part < SPLIT; part += GATHERERS)
            own = combine(kind, own, s.totals[part * ROWS_PER_GROUP]);
        s.totals[s.part * ROWS_PER_GROUP] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    own = s.totals[0];
    for (int part = 1; part < GATHERERS; part++)
        own = combine(kind, own, s.totals[part * ROWS_PER_GROUP]);
#endif
    return own;
}

#ifdef HAS_x
/* Reduces a row of x, with each element times `factor`. */
INLINE float reduce_row(job j, row_share s, int kind, float factor) {
    float own = neutral(kind);
    FOR_EACH_ELEMENT (s)
        own = combine(kind, own, load1(j.x, i) * factor);
    return total_of(s, kind, own) / (kind == MEAN ? LENGTH : 1);
}
#endif
