/* The GEMM's micro-kernel on tensor cores.
 *
 * The instruction deals a matrix out in pairs of numbers, but neither the order of the depth nor
 * that of the columns matters to a GEMM. So each thread loads one whole K block of 8, and ends up
 * with four neighbouring columns, as in the plain micro-kernel. The weights are packed as [K
 * block][column][8], with whole groups of 16 columns.
 */

INLINE float4 add_k_blocks(float4 sums, uint4 upper, uint4 lower, uint4 w) {
    return mma(mma(sums, upper.lo, lower.lo, w.lo), upper.hi, lower.hi, w.hi);
}

INLINE void multiply(job j, thread_tile s, const patch *rows, int start, int end,
                     float4 sums[TILE_ROWS][TILE_VECTORS]) {
    int across = get_local_id(0) % 4, down = get_local_id(0) / 4 % 8;
    int supplied = down / 2 * 4 + down % 2; /* this column of each 16, and the next but one */
#pragma unroll UNROLL
    for (int first = start; first < end; first += 4 * SPLIT) {
        int k_block = first + 4 * s.slice + across;
        bool is_left_over = K_BLOCKS % (4 * SPLIT) != 0 && k_block >= K_BLOCKS;
        k_block = is_left_over ? 0 : k_block;
        uint4 x[TILE_ROWS];
        FOR_EACH_ROW (r) {
            int offset = locate(j, rows[r], k_block);
            x[r] = load_f16(j.x, IS_PADDING(offset) ? 0 : offset);
            x[r] = IS_PADDING(offset) | is_left_over ? 0 : x[r];
        }
        FOR_EACH_VECTOR (v) {
            int column = (min(column_of(s, v), COLUMNS - 1) & ~15) + supplied;
            int offset = W_BATCH(s.batch) + (k_block * W_DEPTH_STRIDE + column) * 8;
            uint4 left = load_f16(j.w, offset), right = load_f16(j.w, offset + 16);
            left = is_left_over ? 0 : left; /* they could be infinite */
            right = is_left_over ? 0 : right;
            FOR_UNROLLED (pair, TILE_ROWS / 2) {
                int r = 2 * pair;
                float4 upper = sums[r][v], lower = sums[r + 1][v];
                float4 lefts = add_k_blocks((float4)(upper.lo, lower.lo), x[r], x[r + 1], left);
                float4 rights = add_k_blocks((float4)(upper.hi, lower.hi), x[r], x[r + 1], right);
                sums[r][v] = (float4)(lefts.lo, rights.lo);
                sums[r + 1][v] = (float4)(lefts.hi, rights.hi);
            }
        }
    }
}
