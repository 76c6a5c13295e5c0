/* What a row is divided by, in layer, instance, group, RMS and L2 normalization. */

/* As in ulna_normalize_kind. */
enum {
    STANDARD,
    RMS,
    L2,
};

/* The squares are those of elements that were multiplied by `unit`, and so is the result. */
INLINE float deviation_of(job j, float squares, float unit) {
    return KIND == L2 ? combine(MAXIMUM, sqrt(squares), EPSILON * unit)
                      : sqrt(squares / LENGTH + EPSILON * unit * unit);
}

/* For a row whose squares overflow, or underflow with no epsilon to outweigh them. Gives its centre
 * and deviation, both times a power of two that brings the row near 1, and that unit. Other rows of
 * the work group do not come here, so there can be no barrier, and each thread reads the whole
 * row. */
INLINE float3 measure_rescaled(job j, row_share s) {
    float largest = KIND == L2 ? EPSILON : sqrt(EPSILON), centre = 0, squares = 0;
#pragma unroll 1
    for (int k = 0; k < s.length; k++)
        largest = fmax(largest, fabs(load1(j.x, s.start + ALONG(k))));
    float unit = ldexp(1.0f, -clamp(ilogb(largest), FLT_MIN_EXP, -FLT_MIN_EXP));
#pragma unroll 1
    for (int k = 0; KIND == STANDARD && k < s.length; k++)
        centre += load1(j.x, s.start + ALONG(k)) * unit;
    centre /= LENGTH;
#pragma unroll 1
    for (int k = 0; k < s.length; k++) {
        float distance = load1(j.x, s.start + ALONG(k)) * unit - centre;
        squares += distance * distance;
    }
    return (float3)(centre, deviation_of(j, squares, unit), unit);
}

/* Gives those three for any row. All the work group's threads come here. */
INLINE float3 measure(job j, row_share s, float centre, float own_squares) {
    const float least_deviation = 0x1p-50f; /* leaves a sum of squares all its digits */
    const float deviation = deviation_of(j, total_of(s, SUM, own_squares), 1);
    return deviation > least_deviation && deviation < INFINITY ? (float3)(centre, deviation, 1)
                                                               : measure_rescaled(j, s);
}
