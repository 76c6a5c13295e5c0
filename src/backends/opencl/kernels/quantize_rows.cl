/* Quantizes each row to 8 bits over its own range, as ulna_dynamic_range describes, and dequantizes
 * it again. */

KERNEL(quantize_rows) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    float low = fmin(reduce_row(j, s, LEAST, 1), 0);
    float high = -fmin(reduce_row(j, s, LEAST, -1), 0);
    float scale = IS_SYMMETRIC ? fmax(-low, high) / 127 : (high - low) / 255;
    bool has_no_offset = IS_SYMMETRIC || scale < FLT_MIN || scale == INFINITY;
    float zero_point = has_no_offset ? 0 : rint(-low / scale) - 128;
    scale = scale < FLT_MIN ? 1 : scale;
    FOR_EACH_ELEMENT (s) {
        float centred = nan_to_zero(rint(load(j.x, i) / scale));
        store_result(j, i, scale * bounded(centred, -128 - zero_point, 127 - zero_point));
    }
}
