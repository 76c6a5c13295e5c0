/* Looks elements up. Each of the AXES takes the next of an element's indices, and has a length and
 * a stride. The other axes are KEPT. */

#ifdef CODE_BITS
/* The table is block weights, whose rows have DEPTH elements. `i` is a multiple of 4. */
INLINE float4 look_up(job j, uint i) {
    const global uchar *row = j.x.bytes + i / DEPTH * COLUMN_SIZE;
    const int k = i % DEPTH;
    run_codes codes;
    load_codes(row, k / 32, &codes);
    const float2 scaling = scaling_of(row, k);
    const int4 levels = convert_int4(as_char4(levels_of(&codes, k % 32 / 4))) - ZERO_LEVEL;
    return convert_float4(levels) * scaling.x + scaling.y;
}
#else
#define look_up(j, i) load(j.x, i)
#endif

KERNEL(gather) {
    DECLARE_JOB(j);
    int i = get_global_id(0) * LANES;
    if (i >= COUNT)
        return;
    int offset = KEPT(i), next = PICK(i);
    bool is_in_range = true;
#define TAKE_INDEX(length, stride)                                                                 \
    {                                                                                              \
        long index = load_index(j.indices, next++);                                                \
        is_in_range &= index >= (NO_NEGATIVES ? 0 : -length) && index < length;                    \
        offset += is_in_range ? (int)(index < 0 ? index + length : index) * stride : 0;            \
    }
    AXES(TAKE_INDEX)
    if (is_in_range)
        store_result(j, i, look_up(j, offset));
    else
        atomic_xchg(&AT(int, j.table, 0), 1); /* the host reads this after the run */
}
