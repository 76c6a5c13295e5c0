/* Scaling a GEMM's sums, and storing them. */

/* Where a result belongs in y, or -1 if that is nowhere. */
INLINE int target_of(job j, int batch, int row, int column) {
    bool is_wanted = (row < ROWS) & (column < COLUMNS);
#ifdef SCATTER
    /* A transposed convolution is one GEMM for each phase of its stride. */
    int3 position = position_of(row, OUTPUT) * SCATTER + position_of(batch, SCATTER) - CROP;
    is_wanted &= is_inside(position, SCATTERED);
    row = pixel_at(row / volume_of(OUTPUT), position, SCATTERED);
#endif
    return is_wanted ? Y_BATCH(batch) + row * Y_ROW_STRIDE + column : -1;
}

/* Four columns' scales and biases. */
typedef struct {
    float4 scale, bias;
} column_factors;

INLINE column_factors factors_of(job j, int batch, int column) {
    int at = batch * W_DEPTH_STRIDE + min(column, (COLUMNS - 1) & ~3);
    column_factors factors = {(float4)1, (float4)-0.0f};
#ifdef HAS_scales
    factors.scale = load4(j.scales, at);
#endif
#ifdef HAS_bias
    factors.bias = load4(j.bias, at);
#endif
    return factors;
}

INLINE float4 scale_and_shift(float4 sum, column_factors factors) {
    return sum * factors.scale + factors.bias;
}

/* Stores `count` vectors of four columns each. */
INLINE void store_vectors(job j, int batch, int count, const int *targets, const int *columns,
                          float4 *results) {
#if LANES == 4
    /* All the epilogue's loads come first, so that none has to wait for a store. */
    FOR_UNROLLED (n, count)
        results[n] = apply_epilogue(j, max(targets[n], 0), results[n]);
    FOR_UNROLLED (n, count)
        if (targets[n] >= 0)
            store_in_output(j, batch, targets[n], results[n]);
#else
    FOR_UNROLLED (n, count)
        for (int lane = 0; targets[n] >= 0 && lane < min(4, COLUMNS - columns[n]); lane++)
            store_in_output(j, batch, targets[n] + lane,
                            apply_epilogue(j, targets[n] + lane, lane_of(results[n], lane)));
#endif
}
