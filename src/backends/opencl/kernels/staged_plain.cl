/* The staged GEMM's micro-kernel in plain OpenCL. */

/* A thread's first row and column in the work group's tile. Each two neighbours share a column, and
 * each next but one a row, which lets NVIDIA's local memory serve them together. */
INLINE uint2 own_corner(void) {
    uint lane = get_local_id(0) % 32;
    return warp_corner() + (uint2)(lane / 8 * 2 + lane % 2, lane / 2 % 4 * 4);
}

INLINE void multiply_stage(const local uint4 *stage, float4 sums[TILE_ROWS][TILE_VECTORS]) {
    const uint2 own = own_corner();
    FOR_UNROLLED (step, UNROLL) {
        uint chunk = own_slice() * UNROLL + step;
        float4 x[TILE_ROWS];
        FOR_EACH_ROW (r)
            x[r] = as_float4(stage[x_place(own.x, chunk) + r * THREADS_DOWN * STAGE_CHUNKS]);
        FOR_UNROLLED (k, 4) {
            FOR_EACH_VECTOR (v) {
                float4 w = as_float4(stage[w_place(4 * chunk + k, own.y / 4 + v * THREADS_ACROSS)]);
                FOR_EACH_ROW (r)
                    sums[r][v] += lane_of(x[r], k) * w;
            }
        }
    }
}

/* Writes one vector of a thread's sums, where its first column is to be. */
INLINE void spill(local float *target, float4 sums) {
    *(local float4 *)target = sums;
}
