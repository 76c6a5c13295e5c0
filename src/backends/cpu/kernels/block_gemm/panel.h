/* Reading a panel of block weights, as it is packed or once it is expanded. */
#ifndef ULNA_CPU_KERNELS_BLOCK_GEMM_PANEL_H
#define ULNA_CPU_KERNELS_BLOCK_GEMM_PANEL_H

#include "backends/cpu/kernels/block_gemm/block_gemm.h"
#include "backends/cpu/kernels/vector.h"

enum {
    VECTORS = ULNA_NR / LANES
};

#define FOR_EACH_COLUMN_VECTOR(v) UNROLLED for (int v = 0; v < VECTORS; v++)

/* Where a group's codes are. All but the pointer and the levels are constants after inlining. */
typedef struct codes {
    const char *data;
    bool is_expanded; /* a vector for each K group and vector of columns, in that order */
    int bits;         /* once they have been looked up, 8 stands for a level */
    bool has_levels;
    vuint8 levels;
    int first_k_group; /* in the run, if they are packed */
} codes;

INLINE vuint plane_at(const char *plane, int bits, int k_group) {
    const int fields = 8 / bits;
    const vuint merged = (vuint)vload_int32(plane + k_group / fields * VECTOR_SIZE, LANES);
#if defined(__ARM_NEON)
    /* It can shift bytes, which leaves nothing above the last field. */
    if (bits < 8 && k_group % fields == fields - 1)
        return (vuint)((vuint8)merged >> (8 - bits));
#endif
    return merged >> (k_group % fields * bits) & 0x01010101U * ((1U << bits) - 1);
}

INLINE vint codes_at(codes c, int k_group, int v) {
    if (c.is_expanded)
        return vload_int32(c.data + (k_group * VECTORS + v) * VECTOR_SIZE, LANES);
    const int bits = c.has_levels ? 4 : c.bits, low_bits = ulna_low_plane_bits(bits);
    const char *planes = c.data + v * bits * VECTOR_SIZE;
    k_group += c.first_k_group;
    vuint bytes = plane_at(planes, low_bits, k_group);
    if (bits > low_bits)
        bytes |= plane_at(planes + low_bits * VECTOR_SIZE, bits - low_bits, k_group) << low_bits;
    return (vint)(c.has_levels ? (vuint)vlookup_nibbles(c.levels, (vuint8)bytes) : bytes);
}

typedef struct group_scales {
    vfloat scales[VECTORS], offsets[VECTORS];
} group_scales;

/* Walks through a packed panel, a run at a time. */
typedef struct cursor {
    const ulna_block_layout *layout;
    const char *next;
    int64_t runs_left; /* in the block */
    group_scales block;
    const char *factors; /* of the run's next group */
} cursor;

INLINE void take_numbers(const char **next, ulna_type type, vfloat *numbers) {
    FOR_EACH_COLUMN_VECTOR (v)
        numbers[v] = vload_numbers(*next + v * LANES * size_of(type), type, LANES);
    *next += ULNA_NR * size_of(type);
}

INLINE void begin_block(cursor *c) {
    group_scales *block = &c->block;
    c->runs_left = c->layout->block_length / ULNA_RUN_LENGTH;
    if (c->layout->scale_type == ULNA_FLOAT16)
        take_numbers(&c->next, ULNA_FLOAT16, block->scales);
    else
        take_numbers(&c->next, ULNA_FLOAT32, block->scales);
    if (c->layout->offsets == ULNA_STORED_OFFSETS) {
        take_numbers(&c->next, ULNA_FLOAT16, block->offsets);
    } else if (c->layout->offsets == ULNA_ZERO_POINT_OFFSETS) {
        take_numbers(&c->next, ULNA_INT8, block->offsets);
        FOR_EACH_COLUMN_VECTOR (v)
            block->offsets[v] *= -block->scales[v];
    }
}

/* Gives the run's codes. `stored_bits` is the layout's `code_bits`. */
INLINE const char *take_run(cursor *c, int stored_bits, int group_length) {
    if (c->layout->block_length == ULNA_RUN_LENGTH || c->runs_left == 0)
        begin_block(c);
    c->runs_left--;
    c->factors = c->next;
    if (c->layout->has_factors)
        c->next += ULNA_RUN_LENGTH / group_length * (c->layout->offsets ? 2 : 1) * ULNA_NR;
    const char *data = c->next;
    c->next += stored_bits * VECTORS * VECTOR_SIZE;
    return data;
}

INLINE group_scales take_group(cursor *c) {
    group_scales group = c->block;
    vfloat factors[VECTORS];
    if (!c->layout->has_factors)
        return group;
    take_numbers(&c->factors, ULNA_INT8, factors);
    FOR_EACH_COLUMN_VECTOR (v)
        group.scales[v] *= factors[v];
    if (!c->layout->offsets)
        return group;
    take_numbers(&c->factors, ULNA_INT8, factors);
    FOR_EACH_COLUMN_VECTOR (v)
        group.offsets[v] *= factors[v];
    return group;
}

/* A tile header defines
 *     WIDE_ZERO_CODE, for ulna_block_gemm_kernels;
 *     MULTIPLY_ADDS, that the processor does in a cycle;
 *     bits_that_matter(bits): the most bits that are multiplied in the same way as so many;
 *     sum_group(sums, rows, group, c, k_groups, height), which sets the sums of a group of each
 *     row's run, beginning with the run's `starts`. */
typedef vint integer_tile[ULNA_MR][VECTORS];

#define FOR_EACH_ROW(r) UNROLLED for (int r = 0; r < height; r++)

INLINE vint splat_k_group(const ulna_rounded_run *run, int k_group) {
    int32_t four;
    memcpy(&four, run->codes + 4 * k_group, sizeof four);
    return vsplat_int(four);
}

INLINE void start_sums(integer_tile sums, const ulna_rounded_run *const *rows, int group,
                       int height) {
    FOR_EACH_ROW (r)
        FOR_EACH_COLUMN_VECTOR (v)
            sums[r][v] = vsplat_int(rows[r]->starts[group]);
}

#endif
