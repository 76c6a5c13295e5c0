/* Rounds one row in each work group, for a block_matmul.cl that does not do so itself. */

KERNEL(round_blocks) {
    DECLARE_JOB(j);
    local float4 shared[ROUNDERS];
    const int row = get_group_id(0);
    round_row(j, row, (global uint4 *)j.y.bytes + row * ROW_VECTORS, shared);
}
