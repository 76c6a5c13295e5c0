/* Finds the best K of a line's LENGTH elements, in no order, with one work group. Each has a key of
 * 64 bits, and the better of two has the larger: its number above, and its index below. The least
 * key that is kept is found a byte at a time (radix select). */

INLINE ulong key_of(job j, int line, int index) {
    const float x = load1(j.x, START(line) + index * STEP) + 0.0f; /* minus zero equals zero */
    const uint bits = isnan(x) ? INT_MAX : as_uint(x);
    const uint rank = bits >> 31 ? ~bits : bits | 1u << 31;
    return upsample(IS_SMALLEST ? ~rank : rank, ~(uint)index);
}

KERNEL(top_k_select) {
    DECLARE_JOB(j);
    local int counts[256], found;
    const int line = get_group_id(0), id = get_local_id(0);
    ulong least = 0;
    /* `wanted` of the `candidates`, which agree with `least` so far, are still to be chosen. */
    for (int shift = 56, wanted = K, candidates = LENGTH; wanted < candidates; shift -= 8) {
        for (int digit = id; digit < 256; digit += THREADS)
            counts[digit] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int index = id; index < LENGTH; index += THREADS) {
            const ulong digits = (key_of(j, line, index) ^ least) >> shift;
            if (digits < 256)
                atomic_inc(&counts[digits]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        int digit = 255;
        while (counts[digit] < wanted)
            wanted -= counts[digit--];
        candidates = counts[digit];
        least |= (ulong)digit << shift;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int index = id; index < LENGTH; index += THREADS) {
        const ulong key = key_of(j, line, index);
        if (key >= least)
            AT(ulong, j.y, line * K + atomic_inc(&found)) = key;
    }
}
