#include "backends/cpu/kernels/block_gemm/block_gemm.h"

#include <float.h>

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/functions.h"
#include "backends/cpu/kernels/loops.h"
#include ULNA_TILE_HEADER

#if !defined(SHORT_TILE_ROWS)
#define SHORT_TILE_ROWS ULNA_MR
#endif

enum {
    RUN_VECTORS = ULNA_RUN_LENGTH / LANES,
    /* A lone row fetches so far ahead that memory's latency is covered at its full speed. */
    PREFETCH_DISTANCE = 4096,
};

/* Rounding activations */

INLINE void round_run(const float *x, int zero_code, int group_length, ulna_rounded_run *run) {
    vfloat numbers[RUN_VECTORS], largest = vsplat(0), spoilt = vsplat(0);
    UNROLLED
    for (int i = 0; i < RUN_VECTORS; i++) {
        numbers[i] = vload(x + i * LANES, LANES);
        spoilt = (vfloat)((vint)spoilt | vis_nan(numbers[i]));
        largest = vmax(vabs(numbers[i]), largest);
    }
    /* An infinite scale stands for a NaN too: its codes are zeros, so its products are NaN. */
    run->scale = vlargest(vselect((vint)spoilt, vsplat(INFINITY), largest)) / INT8_MAX;
    const float inverse = run->scale < FLT_MIN ? 0 : 1 / run->scale;
    vint integers[RUN_VECTORS];
    UNROLLED
    for (int i = 0; i < RUN_VECTORS; i++) {
        numbers[i] = vround(vnan_to_zero(numbers[i] * inverse));
        integers[i] = vto_int(numbers[i]);
    }
    UNROLLED
    for (int i = 0; i < RUN_VECTORS; i += 2)
        vstore_narrowed_pair(run->codes + i * LANES, integers[i], integers[i + 1], ULNA_INT8);
    UNROLLED
    for (int group = 0; group < ULNA_RUN_LENGTH / group_length; group++) {
        vfloat sums = numbers[group * group_length / LANES];
        UNROLLED
        for (int i = 1; i < group_length / LANES; i++)
            sums += numbers[group * group_length / LANES + i];
        const float sum = vsum(sums);
        run->starts[group] = -zero_code * (int32_t)sum;
        run->sums[group] = sum * run->scale;
    }
}

static void round_row(const ulna_block_layout *layout, const float *x, ulna_rounded_run *runs) {
    const int64_t count = layout->depth / ULNA_RUN_LENGTH;
    const int zero_code = layout->zero_code;
    if (layout->group_length == ULNA_RUN_LENGTH)
        for (int64_t i = 0; i < count; i++)
            round_run(x + i * ULNA_RUN_LENGTH, zero_code, ULNA_RUN_LENGTH, &runs[i]);
    else
        for (int64_t i = 0; i < count; i++)
            round_run(x + i * ULNA_RUN_LENGTH, zero_code, ULNA_RUN_LENGTH / 2, &runs[i]);
}

/* What one row and many share */

typedef vfloat float_tile[ULNA_MR][VECTORS];

/* The address may lie past the weights, where a prefetch does no harm. */
INLINE void prefetch(const char *base, int64_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset)); /* NOLINT(*-to-ptr) */
}

INLINE void add_group(float_tile totals, const ulna_rounded_run *const *rows, int group, codes c,
                      const group_scales *scales, bool has_offsets, int group_length, int height) {
    integer_tile sums;
    sum_group(sums, rows, group, c, group_length / 4, height);
    FOR_EACH_ROW (r)
        FOR_EACH_COLUMN_VECTOR (v)
            totals[r][v] = vdot_f32(totals[r][v], vto_float(sums[r][v]) * scales->scales[v],
                                    vsplat(rows[r]->scale));
    if (!has_offsets)
        return;
    FOR_EACH_ROW (r)
        FOR_EACH_COLUMN_VECTOR (v)
            totals[r][v] = vdot_f32(totals[r][v], scales->offsets[v], vsplat(rows[r]->sums[group]));
}

static void activate(const ulna_unary_attrs *activation, vfloat *x, int count) {
    const vfloat alpha = vsplat(activation->alpha), beta = vsplat(activation->beta);
#define ACTIVATE(constant)                                                                         \
    for (int i = 0; activation->kind == (constant) && i < count; i++)                              \
        x[i] = vactivate(constant, x[i], alpha, beta);
    ULNA_FOR_EACH_ACTIVATION(ACTIVATE)
}

INLINE void store_tile(const ulna_block_job *job, float_tile totals, int64_t first_row, int height,
                       int columns) {
    for (int r = 0; job->bias && r < height; r++)
        for (int i = 0; i < columns; i += LANES)
            totals[r][i / LANES] += vload(job->bias + i, lanes_at(i, columns));
    if (job->activation)
        activate(job->activation, totals[0], height * VECTORS);
    for (int r = 0; r < height; r++) {
        for (int i = 0; i < columns; i += LANES) {
            const int lanes = lanes_at(i, columns);
            vfloat result = totals[r][i / LANES];
            if (job->combination != ULNA_COMBINE_NOTHING) {
                const vfloat other =
                    vload(job->other + (first_row + r) * job->other_stride + i, lanes);
                result =
                    job->combination == ULNA_COMBINE_BY_ADDING ? result + other : result * other;
            }
            vstore(job->output + (first_row + r) * job->output_stride + i, result, lanes);
        }
    }
}

static __attribute__((noinline)) void finish_tile(const ulna_block_job *job, float_tile totals,
                                                  int64_t first_row, int height) {
    if (job->columns == ULNA_NR)
        store_tile(job, totals, first_row, height, ULNA_NR);
    else
        store_tile(job, totals, first_row, height, (int)job->columns);
}

INLINE void keep_tile(float_tile kept, float_tile totals, int height) {
    FOR_EACH_ROW (r)
        FOR_EACH_COLUMN_VECTOR (v)
            kept[r][v] = totals[r][v];
}

/* Reading the packed panel: for one row, or to expand it */

/* An expanded panel has this for each group. A group of 16 leaves the last codes out. */
typedef struct expanded_group {
    group_scales scales;
    vint codes[ULNA_RUN_K_GROUPS * VECTORS];
} expanded_group;

INLINE int64_t expanded_group_size(int group_length) {
    return (int64_t)sizeof(group_scales) + group_length * ULNA_NR;
}

INLINE void expand_group(expanded_group *target, codes c, const group_scales *scales,
                         int group_length) {
    target->scales = *scales;
    UNROLLED
    for (int k = 0; k < group_length / 4; k++)
        FOR_EACH_COLUMN_VECTOR (v)
            target->codes[k * VECTORS + v] = codes_at(c, k, v);
#if defined(HAS_ARRANGEMENT)
    arrange(target->codes, group_length / 4);
#endif
}

INLINE void read_laid_out_panel(const ulna_block_job *job, ulna_block_layout layout, bool expands,
                                int bits, bool has_levels, int group_length) {
    cursor at = {&layout, job->panel, .runs_left = 0};
    codes c = {.bits = has_levels ? 8 : bits, .has_levels = has_levels};
    for (int i = 0; has_levels && i < VECTOR_SIZE; i++)
        c.levels[i] = layout.levels[i % 16];
    const ulna_rounded_run *row = job->left;
    char *expanded = job->scratch;
    float_tile totals, kept;
    FOR_EACH_COLUMN_VECTOR (v)
        totals[0][v] = vsplat(0);
    for (int64_t run = 0; run < layout.depth / ULNA_RUN_LENGTH; run++, row++) {
        c.data = take_run(&at, bits, group_length);
        UNROLLED
        for (int line = 0; line <= bits * VECTORS * VECTOR_SIZE; line += CACHE_LINE)
            prefetch(c.data, PREFETCH_DISTANCE + line);
        UNROLLED
        for (int group = 0; group < ULNA_RUN_LENGTH / group_length; group++) {
            const group_scales scales = take_group(&at);
            c.first_k_group = group * group_length / 4;
            if (expands) {
                expand_group((expanded_group *)expanded, c, &scales, group_length);
                expanded += expanded_group_size(group_length);
            } else {
                add_group(totals, &row, group, c, &scales, layout.offsets, group_length, 1);
            }
        }
    }
    if (expands)
        return;
    keep_tile(kept, totals, 1);
    finish_tile(job, kept, 0, 1);
}

INLINE void read_panel(const ulna_block_job *job, bool expands, int bits, bool has_levels,
                       int group_length) {
    read_laid_out_panel(job, *job->layout, expands, bits, has_levels, group_length);
}

/* Q4_0 and Q8_0 have one float16 for each run, and nothing else. With that known, a lone row needs
 * no branch. Gives false for any other layout. */
INLINE bool read_simple_panel(const ulna_block_job *job) {
    const ulna_block_layout *given = job->layout;
    const ulna_block_layout simple = {given->depth, ULNA_RUN_LENGTH, .scale_type = ULNA_FLOAT16};
    if (given->block_length != simple.block_length || given->scale_type != simple.scale_type ||
        given->has_levels || given->offsets || given->has_factors)
        return false;
    if (given->code_bits == 4)
        read_laid_out_panel(job, simple, false, 4, false, 32);
    else if (given->code_bits == 8)
        read_laid_out_panel(job, simple, false, 8, false, 32);
    return given->code_bits == 4 || given->code_bits == 8;
}

/* These are all the forms that the packing has. */
INLINE void read_any_panel(const ulna_block_job *job, bool expands) {
    const int bits = job->layout->code_bits;
    if (job->layout->has_levels)
        read_panel(job, expands, 4, true, 32);
    else if (bits == 4)
        read_panel(job, expands, 4, false, 32);
    else if (bits == 8)
        read_panel(job, expands, 8, false, 32);
    else if (bits == 5)
        read_panel(job, expands, 5, false, 32);
    else if (bits == 6)
        read_panel(job, expands, 6, false, 16);
    else if (bits == 3)
        read_panel(job, expands, 3, false, 16);
    else
        read_panel(job, expands, 2, false, 16);
}

/* Many rows */

/* Meanwhile it fetches some lines for each run, from `upcoming` bytes after the panel's start. */
INLINE void multiply_tile(const ulna_block_job *job, int64_t first_row, int64_t upcoming,
                          int lines_per_run, int bits, int group_length, int height) {
    const bool has_offsets = job->layout->offsets != ULNA_NO_OFFSETS;
    const int64_t runs = job->layout->depth / ULNA_RUN_LENGTH;
    const ulna_rounded_run *first_runs[ULNA_MR], *rows[ULNA_MR];
    float_tile totals, kept;
    FOR_EACH_ROW (r) {
        first_runs[r] = job->left + (first_row + r) * job->left_stride;
        FOR_EACH_COLUMN_VECTOR (v)
            totals[r][v] = vsplat(0);
    }
    const char *expanded = job->scratch;
    for (int64_t run = 0; run < runs; run++) {
        for (int line = 0; line < lines_per_run; line++)
            prefetch(job->panel, upcoming + (run * lines_per_run + line) * CACHE_LINE);
        FOR_EACH_ROW (r)
            rows[r] = first_runs[r] + run;
        UNROLLED
        for (int group = 0; group < ULNA_RUN_LENGTH / group_length; group++) {
            const expanded_group *g = (const expanded_group *)expanded;
            const codes c = {(const char *)g->codes, .is_expanded = true, .bits = bits};
            add_group(totals, rows, group, c, &g->scales, has_offsets, group_length, height);
            expanded += expanded_group_size(group_length);
        }
    }
    keep_tile(kept, totals, height);
    finish_tile(job, kept, first_row, height);
}

INLINE void multiply_full_tile(const ulna_block_job *job, int64_t first_row, int64_t upcoming,
                               int lines_per_run, int bits, int group_length) {
#if defined(HAS_OWN_TOTALS)
    (void)upcoming, (void)lines_per_run, (void)bits, (void)group_length;
    float_tile totals = {{{0}}};
    add_totals(job, first_row, (float *)totals);
    finish_tile(job, totals, first_row, ULNA_MR);
#else
    multiply_tile(job, first_row, upcoming, lines_per_run, bits, group_length, ULNA_MR);
#endif
}

INLINE void multiply_tiles(const ulna_block_job *job, int bits, int group_length) {
    /* The tiles take turns to fetch the next panel. */
    const int64_t runs = job->layout->depth / ULNA_RUN_LENGTH;
    const int64_t tiles = ulna_divide_up(job->rows, ULNA_MR);
    const int lines_per_run = (int)ulna_divide_up(job->panel_size, tiles * runs * CACHE_LINE);
    int64_t fetched = 0, row = 0;
#if defined(HAS_TILE_STATE)
    if (job->rows >= ULNA_MR)
        begin_tiles(group_length / 4);
#endif
    for (int height; row < job->rows; row += height) {
        const int64_t left = job->rows - row;
        const int64_t upcoming = job->panel_size + fetched;
        const int lines = fetched < job->panel_size ? lines_per_run : 0;
        height = left >= ULNA_MR ? ULNA_MR : (int)ulna_min(left, SHORT_TILE_ROWS);
#define TRY_HEIGHT(h)                                                                              \
    if ((h) <= SHORT_TILE_ROWS && (h) < ULNA_MR && height == (h))                                  \
    multiply_tile(job, row, upcoming, lines, bits, group_length, (h) < ULNA_MR ? (h) : 1)
        TRY_HEIGHT(1);
        TRY_HEIGHT(2);
        TRY_HEIGHT(3);
        TRY_HEIGHT(4);
        TRY_HEIGHT(5);
        TRY_HEIGHT(6);
        if (height == ULNA_MR)
            multiply_full_tile(job, row, upcoming, lines, bits, group_length);
        fetched += runs * lines * CACHE_LINE;
    }
#if defined(HAS_TILE_STATE)
    if (job->rows >= ULNA_MR)
        end_tiles();
#endif
}

INLINE void multiply_in_groups_of(const ulna_block_job *job, int group_length) {
    const int bits = bits_that_matter(job->layout->has_levels ? 8 : job->layout->code_bits);
    if (bits_that_matter(4) == 4 && bits == 4)
        multiply_tiles(job, 4, group_length);
    else if (bits_that_matter(6) == 6 && bits == 6)
        multiply_tiles(job, 6, group_length);
    else
        multiply_tiles(job, 8, group_length);
}

static __attribute__((noinline)) void multiply_rows(const ulna_block_job *job) {
    read_any_panel(job, true);
    if (job->layout->group_length == ULNA_RUN_LENGTH)
        multiply_in_groups_of(job, ULNA_RUN_LENGTH);
    else
        multiply_in_groups_of(job, ULNA_RUN_LENGTH / 2);
}

static void multiply(const ulna_block_job *job) {
    if (job->rows != 1)
        multiply_rows(job);
    else if (!read_simple_panel(job))
        read_any_panel(job, false);
}

const ulna_block_gemm_kernels ULNA_KERNELS(block_gemm) = {
    .lanes = LANES,
    .panel_columns = ULNA_NR,
    .wide_zero_code = WIDE_ZERO_CODE,
    .speed = MULTIPLY_ADDS,
    .round_row = round_row,
    .multiply = multiply,
};
