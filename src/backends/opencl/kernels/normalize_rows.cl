/* Layer, instance, group, RMS and L2 normalization. The scale and the bias are in the epilogue. */

/* As in ulna_normalize_kind. */
enum {
    STANDARD,
    RMS,
    L2,
};

/* The squares are those of elements that were multiplied by `unit`, and so is the result. */
INLINE float deviation_of(job j, float squares, float unit) {
    return KIND == L2 ? op_max(sqrt(squares), EPSILON * unit)
                      : sqrt(squares / LENGTH + EPSILON * unit * unit);
}

/* For a row whose squares overflow, or underflow with no epsilon to outweigh them. Gives its centre
 * and deviation, both times a power of two that brings the row near 1, and that unit. Other rows of
 * the work group do not come here, so there can be no barrier, and each thread reads the whole
 * row. */
INLINE float3 measure_rescaled(job j, row_share s) {
    float largest = KIND == L2 ? EPSILON : sqrt(EPSILON), centre = 0, squares = 0;
    for (int k = 0; k < s.length; k++)
        largest = fmax(largest, fabs(load(j.x, s.start + ALONG(k))));
    float unit = ldexp(1.0f, -clamp(ilogb(largest), FLT_MIN_EXP, -FLT_MIN_EXP));
    for (int k = 0; KIND == STANDARD && k < s.length; k++)
        centre += load(j.x, s.start + ALONG(k)) * unit;
    centre /= LENGTH;
    for (int k = 0; k < s.length; k++)
        squares += op_squared_difference(load(j.x, s.start + ALONG(k)) * unit, centre);
    return (float3)(centre, deviation_of(j, squares, unit), unit);
}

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
    const float least_deviation = 0x1p-50f; /* leaves a sum of squares all its digits */
    float centre = KIND == STANDARD ? mean_of(j, s) : 0, squares = 0;
    FOR_EACH_ELEMENT (s)
        squares += op_squared_difference(load(j.x, i), centre);
    float3 row = (float3)(centre, deviation_of(j, total_of(s, SUM, squares), 1), 1);
    if (!(row.y > least_deviation && row.y < INFINITY))
        row = measure_rescaled(j, s);
    FOR_EACH_ELEMENT (s)
        store_result(j, i, (load(j.x, i) * row.z - row.x) / row.y);
}
