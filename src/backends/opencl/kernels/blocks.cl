/* Reading a column of block weights, in runs of 32. A weight stands for
 *     scale * scale factor * level + offset * offset factor,
 * where a block has the scale and the offset, and each group in it the factors. A run's codes are a
 * plane of LOW_BITS words, and then one with the rest of their bits. */

/* Four levels that lie in a word are ZERO_LEVEL too high. */
#define ZERO_LEVEL (CODE_BITS == 8 ? ZERO_CODE - 128 : ZERO_CODE)

typedef struct {
    uint words[CODE_BITS];
} run_codes;

INLINE void load_codes(const global uchar *column, int run, run_codes *codes) {
#if CODE_BITS % 4 == 0
    FOR_UNROLLED (n, CODE_BITS / 4)
        vstore4(((const global uint4 *)column)[run * (CODE_BITS / 4) + n], n, codes->words);
#else
    FOR_UNROLLED (n, CODE_BITS)
        codes->words[n] = ((const global uint *)column)[run * CODE_BITS + n];
#endif
}

INLINE uint field_of(const uint *plane, int bits, int four) {
    return plane[four * bits / 8] >> (four * bits % 8) & 0x01010101u * ((1u << bits) - 1);
}

/* Weights 4 * four to 4 * four + 3 of a run, as signed bytes. */
INLINE uint levels_of(const run_codes *codes, int four) {
    uint word = field_of(codes->words, LOW_BITS, four);
#if CODE_BITS > LOW_BITS
    word |= field_of(codes->words + LOW_BITS, CODE_BITS - LOW_BITS, four) << LOW_BITS;
#endif
#ifdef LEVELS
    uint levels = 0;
    FOR_UNROLLED (i, 4) {
        const uint code = word >> 8 * i & 15;
        levels |= (uint)((code < 8 ? LEVELS.x : LEVELS.y) >> code % 8 * 8 & 255) << 8 * i;
    }
    return levels;
#else
    return CODE_BITS == 8 ? word ^ 0x80808080u : word;
#endif
}

INLINE float load_factor(const global uchar *column, int reals_at, int factors_at, int k) {
    const global uchar *reals = column + reals_at;
    const float real = SCALE_SIZE == 2 ? vload_half(k / BLOCK_LENGTH, (const global half *)reals)
                                       : ((const global float *)reals)[k / BLOCK_LENGTH];
    return factors_at ? real * (char)column[factors_at + k / GROUP_LENGTH] : real;
}

/* For weight `k`: what its level is multiplied by, and what is then added. */
INLINE float2 scaling_of(const global uchar *column, int k) {
    return (float2)(load_factor(column, SCALES_AT, SCALE_FACTORS_AT, k),
                    OFFSETS_AT ? load_factor(column, OFFSETS_AT, OFFSET_FACTORS_AT, k) : -0.0f);
}
