/* Reductions. */

/* Sums quantized numbers exactly, as centred values. Threads exchange their totals as floats, so
 * the high and low bits are summed apart. */
INLINE float sum_centred(job j, row_share s) {
    const int low_range = 1 << 12;
    long own = 0;
    FOR_EACH_ELEMENT (s)
        own += (int)rint(load(j.x, i) * j.x.inverse_scale);
    float high = total_of(s, SUM, own / low_range), low = total_of(s, SUM, own % low_range);
    return (high * low_range + low) * j.x.scale;
}

KERNEL(reduce) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    const bool is_quantized_sum = KIND <= MEAN && j.x.type != FLOAT32 && j.x.type != FLOAT16;
    float total = is_quantized_sum ? sum_centred(j, s) / (KIND == MEAN ? LENGTH : 1)
                                   : reduce_row(j, s, KIND, 1);
    if (s.part == 0 && s.row < ROWS)
        store_result(j, s.row, total);
}
