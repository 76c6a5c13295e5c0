/* NVIDIA's tensor cores, which multiply f16 and add f32. Their instruction deals its matrices out
 * to a warp, as 4 threads across and 8 down. */

INLINE uint4 pack_eight(float4 first, float4 second) {
    return (uint4)(pack_pair(first.x, first.y), pack_pair(first.z, first.w),
                   pack_pair(second.x, second.y), pack_pair(second.z, second.w));
}

/* Eight neighbours. `i` is a multiple of 8. */
INLINE uint4 load_f16(tensor t, int i) {
    if (IS(t, FLOAT16))
        return *(global uint4 *)&AT(ushort, t, i);
    return pack_eight(load4(t, i), load4(t, i + 4));
}

/* Adds a product of 16 by 16 and 16 by 8. A thread has two columns of an upper and a lower row of
 * the sums. It gives two pairs along the depth of each of those rows, and of column `down` of w. */
INLINE float4 mma(float4 sums, uint2 upper, uint2 lower, uint2 w) {
    float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(w.x), "r"(w.y));
    return (float4)(a, b, c, d);
}
