/* Normalizes contiguous rows that are short enough for each thread to hold its HELD vectors. It
 * takes the same steps as normalize_rows.cl, but waits for memory only once. */

#define FOR_EACH_HELD(n) FOR_UNROLLED (n, HELD)

KERNEL(normalize_held) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    const float first = load1(j.x, s.length > 0 ? s.start : 0);
    float4 x[HELD], scales[HELD], biases[HELD], distances = 0;
    int places[HELD];
    FOR_EACH_HELD(n) {
        const int k = 4 * (s.part + n * SPLIT), i = k < s.length ? s.start + k : 0;
        places[n] = k < s.length ? i : -1;
        x[n] = load4(j.x, i);
        scales[n] = FETCH_scale(i);
        biases[n] = FETCH_bias(i);
        distances += k < s.length ? x[n] - first : 0;
    }
    const float centre =
        KIND == STANDARD ? first + total_of(s, SUM, dot(distances, (float4)1)) / LENGTH : 0;
    float squares = 0;
    FOR_EACH_HELD(n)
    squares += places[n] >= 0 ? dot(x[n] - centre, x[n] - centre) : 0;
    const float3 row = measure(j, s, centre, squares);
    const float inverse = 1 / row.y;
    FOR_EACH_HELD(n)
    x[n] = apply_epilogue(j, max(places[n], 0),
                          (x[n] * row.z - row.x) * inverse * scales[n] + biases[n]);
    FOR_EACH_HELD(n)
    if (places[n] >= 0)
        store(j.y, places[n], x[n]);
}
