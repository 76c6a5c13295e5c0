/* Reductions. */

/* A sum of quantised numbers, made exactly in steps. Threads share their totals as floats, so the
 * high and low bits go apart. */
INLINE float sum_steps(job j, row_share s) {
    const int low_range = 1 << 12;
    long own = 0;
    FOR_EACH_ELEMENT (s)
        own += (int)rint(load(j.x, i) * j.x.inverse_scale);
    float high = total_of(s, SUM, own / low_range), low = total_of(s, SUM, own % low_range);
    return (high * low_range + low) * j.x.scale;
}

KERNEL(reduce) {
    OPEN_JOB(j);
    OPEN_ROW(s);
    const bool adds_steps = KIND <= MEAN && j.x.type != FLOAT32 && j.x.type != FLOAT16;
    float total =
        adds_steps ? sum_steps(j, s) / (KIND == MEAN ? LENGTH : 1) : reduce_row(j, s, KIND, 1);
    if (s.part == 0 && s.row < ROWS)
        finish(j, s.row, total);
}
