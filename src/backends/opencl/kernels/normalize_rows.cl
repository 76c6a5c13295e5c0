/* Normalizes rows of any length and stride. */

/* Sums the distances from the first element. A sum of the elements themselves would round the mean
 * of nearly constant data by more than their spread. */
INLINE float mean_of(job j, row_share s) {
    float first = s.length > 0 ? load(j.x, s.start) : 0, distances = 0;
    FOR_EACH_ELEMENT (s)
        distances += load(j.x, i) - first;
    return first + total_of(s, SUM, distances) / LENGTH;
}

KERNEL(normalize_rows) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    float centre = KIND == STANDARD ? mean_of(j, s) : 0, squares = 0;
    FOR_EACH_ELEMENT (s)
        squares += (load(j.x, i) - centre) * (load(j.x, i) - centre);
    const float3 row = measure(j, s, centre, squares);
    FOR_EACH_ELEMENT (s)
        store_result(j, i, (load(j.x, i) * row.z - row.x) / row.y * FETCH_scale(i) + FETCH_bias(i));
}
