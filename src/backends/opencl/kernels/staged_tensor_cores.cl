/* The staged GEMM's micro-kernel on tensor cores. A vector of sums is two neighbouring columns, and
 * the two that are 8 further on. */

INLINE uint2 own_corner(void) {
    uint lane = get_local_id(0) % 32;
    return warp_corner() + (uint2)(lane / 4, lane % 4 * 2);
}

/* Each eight threads of the warp name the chunks of one matrix, and all get a pair of each. */
INLINE uint4 load_matrices(uint chunk) {
    uint a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(chunk));
    return (uint4)(a, b, c, d);
}

INLINE void multiply_stage(const local uint4 *stage, float4 sums[TILE_ROWS][TILE_VECTORS]) {
    const uint lane = get_local_id(0) % 32, odd = lane / 8 % 2, late = lane / 16;
    const uint2 named = warp_corner() + lane % 8;
    FOR_UNROLLED (step, UNROLL) {
        uint chunk = 2 * (own_slice() * UNROLL + step);
        uint4 x[TILE_ROWS / 2];
        FOR_UNROLLED (pair, TILE_ROWS / 2)
            x[pair] = load_matrices(
                address_of(stage, x_place(named.x + odd * THREADS_DOWN, chunk + late)) +
                16 * 2 * pair * THREADS_DOWN * STAGE_CHUNKS);
        FOR_EACH_VECTOR (v) {
            uint4 w = load_matrices(
                address_of(stage, w_place(2 * own_slice() * UNROLL + odd, named.y + 8 * late)) +
                16 * (2 * step * W_LINE_SIZE + 4 * v * THREADS_ACROSS));
            FOR_UNROLLED (pair, TILE_ROWS / 2) {
                float4 upper = sums[2 * pair][v], lower = sums[2 * pair + 1][v];
                float4 lefts = mma((float4)(upper.lo, lower.lo), x[pair].xz, x[pair].yw, w.lo);
                float4 rights = mma((float4)(upper.hi, lower.hi), x[pair].xz, x[pair].yw, w.hi);
                sums[2 * pair][v] = (float4)(lefts.lo, rights.lo);
                sums[2 * pair + 1][v] = (float4)(lefts.hi, rights.hi);
            }
        }
    }
}

INLINE void spill(local float *target, float4 sums) {
    *(local float2 *)target = sums.lo;
    *(local float2 *)(target + 8) = sums.hi;
}
