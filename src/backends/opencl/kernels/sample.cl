/* Padding and resizing. Along each of the AXES that change, a table lists the taps of every
 * output: an offset into x, which is negative for FILL, and a weight. */

KERNEL(sample) {
    DECLARE_JOB(j);
    int i = get_global_id(0) * LANES;
    if (i >= COUNT)
        return;
    floatn sum = -0.0f; /* which keeps the sign of a zero that is only copied */
    for (int tap = 0; tap < TAPS; tap++) {
        int offset = KEPT(i), rest = tap;
        float weight = 1;
        bool is_filled = false;
#define TAKE_TAP(inner, length, taps, first)                                                       \
    {                                                                                              \
        int2 entry = AT(int2, j.table, first + i / inner % length * taps + rest % taps);           \
        offset += entry.x;                                                                         \
        weight *= as_float(entry.y);                                                               \
        is_filled |= entry.x < 0;                                                                  \
        rest /= taps;                                                                              \
    }
        AXES(TAKE_TAP)
        if (weight != 0)
            sum += weight * (is_filled ? (floatn)FILL : load(j.x, offset));
    }
    store_result(j, i, sum);
}
