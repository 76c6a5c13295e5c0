/* The GEMM's micro-kernel in plain OpenCL. It reads straight from global memory, since mobile GPUs
 * have nothing quicker, and others' caches do as well at these sizes. */

INLINE float4 load_k_block(job j, int offset) {
    if (X_IS_ALIGNED)
        return load4(j.x, offset);
    float4 x = load1(j.x, offset);
    x.y = K_BLOCK > 1 ? load1(j.x, offset + X_CHANNEL_STRIDE) : 0;
    x.z = K_BLOCK > 2 ? load1(j.x, offset + 2 * X_CHANNEL_STRIDE) : 0;
    x.w = K_BLOCK > 3 ? load1(j.x, offset + 3 * X_CHANNEL_STRIDE) : 0;
    return x;
}

/* Multiplies the K blocks from `start` to `end`, and adds them to the sums. */
INLINE void multiply(job j, thread_tile s, const patch *rows, int start, int end,
                     float4 sums[TILE_ROWS][TILE_VECTORS]) {
#pragma unroll UNROLL
    for (int first = start; first < end; first += SPLIT) {
        bool is_left_over = K_BLOCKS % SPLIT != 0 && first + s.slice >= K_BLOCKS;
        int k_block = is_left_over ? 0 : first + s.slice;
        float4 x[TILE_ROWS];
        FOR_EACH_ROW (r) {
            int offset = locate(j, rows[r], k_block);
            x[r] = load_k_block(j, IS_PADDING(offset) ? 0 : offset);
            x[r] = IS_PADDING(offset) | is_left_over ? 0 : x[r];
        }
        FOR_UNROLLED (k, K_BLOCK) {
            int offset = W_BATCH(s.batch) + (k_block * K_BLOCK + k) * W_DEPTH_STRIDE;
            FOR_EACH_VECTOR (v) {
                float4 w = load_columns(j, offset, column_of(s, v));
                w = is_left_over ? 0 : w; /* it could be infinite */
                FOR_EACH_ROW (r)
                    sums[r][v] += lane_of(x[r], k) * w;
            }
        }
    }
}
