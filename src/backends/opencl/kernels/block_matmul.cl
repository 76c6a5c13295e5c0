/* Multiplies rounded activations by block weights. In the terms of rows.cl, a "row" is a column of
 * the weights, and its elements are runs. The columns of up to three siblings are numbered through.
 * A thread has TOKENS_AT_ONCE rows of the activations. If it IS_GATED, it has the same column of
 * two matrices, and the epilogue gets the second product as its partner. */

/* Some compilers define the macros of extensions that their device lacks, and some lack the newer
 * functions in OpenCL C 1.2. So both must agree. */
#if HAS_PTX
INLINE int dot_bytes(uint a, uint b, int sum) {
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}
#elif HAS_KHRONOS_DOT && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
#define dot_bytes(a, b, sum) (sum + dot_4x8packed_ss_int(a, b))
#elif HAS_ARM_DOT && defined(cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define dot_bytes(a, b, sum) (sum + arm_dot(as_char4(a), as_char4(b)))
#else
INLINE int dot_bytes(uint a, uint b, int sum) {
    const short4 products = convert_short4(as_char4(a)) * convert_short4(as_char4(b));
    return sum + products.x + products.y + products.z + products.w;
}
#endif

#define PRODUCTS (IS_GATED ? 2 : 1)
#define FOR_EACH_TOKEN(t) FOR_UNROLLED (t, TOKENS_AT_ONCE)

/* `rows` are the tokens' rounded rows. */
INLINE void add_run(const global uchar *column, int run, const ROUNDED uint4 *const *rows,
                    float sums[TOKENS_AT_ONCE]) {
    run_codes codes;
    load_codes(column, run, &codes);
    const float2 first = scaling_of(column, 32 * run), second = scaling_of(column, 32 * run + 16);
    uint levels[8];
    FOR_UNROLLED (four, 8)
        levels[four] = levels_of(&codes, four);
    FOR_EACH_TOKEN(t) {
        const run_summary summary = ((const ROUNDED run_summary *)(rows[t] + 2 * RUNS))[run];
        const int2 totals = convert_int2(summary.sums);
        int dots[2] = {-ZERO_LEVEL * totals.x, -ZERO_LEVEL * totals.y};
        uint bytes[8];
        FOR_UNROLLED (n, 2)
            vstore4(rows[t][2 * run + n], n, bytes);
        FOR_UNROLLED (four, 8)
            dots[four / 4] = dot_bytes(levels[four], bytes[four], dots[four / 4]);
        float sum = GROUP_LENGTH == 16 ? first.x * dots[0] + second.x * dots[1]
                                       : first.x * (dots[0] + dots[1]);
        if (OFFSETS_AT)
            sum += first.y * totals.x + second.y * totals.y;
        sums[t] += sum * summary.scale;
    }
}

KERNEL(block_matmul) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    const int own = IS_GATED ? 0 : (s.row >= COLUMNS_0) + (s.row >= COLUMNS_0 + COLUMNS_1);
    const int column = s.row - (own > 0 ? COLUMNS_0 : 0) - (own > 1 ? COLUMNS_1 : 0);
    const int first_token = get_group_id(1) * TOKENS_AT_ONCE;
    const ROUNDED uint4 *rows[TOKENS_AT_ONCE];
#if ROUNDS_ITS_INPUT
    local uint4 rounded[ROW_VECTORS];
    local float4 shared[ROUNDERS];
    /* The weights are on their way while the row is rounded. */
    for (int at = 128 * s.part; s.length > 0 && at < COLUMN_SIZE + 127; at += 128 * SPLIT)
        FOR_UNROLLED (p, PRODUCTS)
            fetch_early(WEIGHTS(own + p) + column * COLUMN_SIZE + min(at, COLUMN_SIZE - 1));
    round_row(j, 0, rounded, shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    rows[0] = rounded;
#else
    FOR_EACH_TOKEN(t)
    rows[t] = (const global uint4 *)j.rounded.bytes +
              min(first_token + t, ROUNDED_ROWS - 1) * ROW_VECTORS;
#endif

    float sums[PRODUCTS][TOKENS_AT_ONCE] = {0};
#pragma unroll UNROLL
    for (int run = s.part; run < s.length; run += SPLIT)
        FOR_UNROLLED (p, PRODUCTS)
            add_run(WEIGHTS(own + p) + column * COLUMN_SIZE, run, rows, sums[p]);
    FOR_UNROLLED (p, PRODUCTS)
        FOR_EACH_TOKEN(t)
    sums[p][t] = total_of(s, SUM, sums[p][t]);

    const int width = own == 0 ? COLUMNS_0 : own == 1 ? COLUMNS_1 : ROWS - COLUMNS_0 - COLUMNS_1;
    FOR_EACH_TOKEN(t) {
        if (s.length == 0 || t % SPLIT != s.part || first_token + t >= TOKENS)
            continue;
        const int i = (first_token + t) * width + column;
        job with_partner = j;
        with_partner.partner = IS_GATED ? sums[PRODUCTS - 1][t] + BIAS(1, column) : 0;
        store_in_output(j, own, i, apply_epilogue(with_partner, i, sums[0][t] + BIAS(own, column)));
    }
}
