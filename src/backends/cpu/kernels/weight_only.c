/* The GEMV multiplies the integers as they are stored. Each is masked out of its K group but not
 * shifted down, since prepare_row() has divided the activations to make up for that. A block's zero
 * point is subtracted at its end, times the sum of the activations over the block. */
#include "backends/cpu/kernels/weight_only.h"

#include "backends/cpu/kernels/loops.h"

enum {
    VECTORS = REGISTERS / 8,
    COLUMNS = VECTORS * LANES,
    CHAINS = 8 / VECTORS,     /* of sums for each vector, to hide their latency */
    MAX_FIELDS = 8,           /* weights in a K group */
    PREFETCH_DISTANCE = 2048, /* in bytes: about one memory latency */
};

#define FOR_EACH_SUM(index, count, vector)                                                         \
    UNROLLED for (int index = 0; index < (count); index++)                                         \
        UNROLLED for (int vector = 0; vector < VECTORS; vector++)

INLINE bool holds_integers(const ulna_weight_only_panel *panel) {
    return panel->type == ULNA_UINT4 || panel->type == ULNA_UINT8;
}

/* The last field holds the sign bit, so that one is shifted down. */
INLINE vfloat field_in_place(vuint k_groups, int field, int bits) {
    const int shift = field * bits;
    return vto_float(
        (vint)(shift + bits == 32 ? k_groups >> shift : k_groups & ((1U << bits) - 1) << shift));
}

INLINE float worth_of_field(int field, int bits) {
    return (field + 1) * bits == 32 ? 1 : 1.0F / (float)(1U << field * bits);
}

INLINE vfloat load_16bit_floats(const char *source, ulna_type type) {
    return type == ULNA_FLOAT16 ? vload_f16(source, LANES)
                                : (vfloat)((vuint)vload_widened(source, ULNA_INT16, LANES) << 16);
}

INLINE vfloat load_zero_points(const ulna_weight_only_panel *panel, int64_t index) {
    return vload_numbers(panel->zero_points + index, ULNA_UINT8, LANES);
}

INLINE int64_t place_of_block_sums(const ulna_weight_only_panel *panel) {
    return ulna_round_up(panel->depth, ulna_max(LANES, MAX_FIELDS));
}

static void prepare_row(const ulna_weight_only_panel *panel, const float *x, float *prepared) {
    const int64_t depth = panel->depth;
    if (!holds_integers(panel)) {
        memcpy(prepared, x, (size_t)depth * sizeof(float));
        return;
    }
    const int bits = panel->type == ULNA_UINT4 ? 4 : 8;
    float worths[MAX_FIELDS + LANES];
    for (int i = 0; i < MAX_FIELDS + LANES; i++)
        worths[i] = worth_of_field(i & (32 / bits - 1), bits);
    float *block_sums = prepared + place_of_block_sums(panel);
    memset(prepared + depth, 0, (size_t)(block_sums - prepared - depth) * sizeof(float));
    FOR_EACH_VECTOR(
        i, lanes, depth,
        vstore(prepared + i, vload(x + i, lanes) * vload(worths + i % MAX_FIELDS, LANES), LANES));
    for (int64_t first = 0; first < depth; first += panel->block_depth) {
        vfloat sum = {0};
        FOR_EACH_VECTOR(i, lanes, ulna_min(depth - first, panel->block_depth),
                        sum += vload(x + first + i, lanes));
        *block_sums++ = vsum(sum);
    }
}

INLINE void prefetch(const char *weights, int size) {
    UNROLLED
    for (int byte = 0; byte < size; byte += CACHE_LINE)
        __builtin_prefetch(weights + PREFETCH_DISTANCE + byte);
}

INLINE void multiply_integers(ulna_weight_only_panel panel, const float *x, vfloat *totals,
                              int bits) {
    const int fields = 32 / bits;
    const float *block_sums = x + place_of_block_sums(&panel);
    const char *weights = panel.weights;
    for (int64_t i = 0, block = 0; i < panel.depth; block++) {
        vfloat sums[CHAINS][VECTORS] = {{{0}}};
        for (int64_t end = ulna_min(i + panel.block_depth, panel.depth); i < end; i += fields) {
            prefetch(weights, VECTORS * VECTOR_SIZE);
            FOR_EACH_SUM (field, fields, v) {
                vuint k_groups = (vuint)vload_int32(weights + v * VECTOR_SIZE, LANES);
                sums[field % CHAINS][v] = vdot_f32(sums[field % CHAINS][v], vsplat(x[i + field]),
                                                   field_in_place(k_groups, field, bits));
            }
            weights += VECTORS * VECTOR_SIZE;
        }
        FOR_EACH_SUM (chain, CHAINS - 1, v)
            sums[0][v] += sums[chain + 1][v];
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            const int64_t index = block * COLUMNS + v * LANES;
            totals[v] += (sums[0][v] - load_zero_points(&panel, index) * block_sums[block]) *
                         vload(panel.scales + index, LANES);
        }
    }
}

INLINE void multiply_16bit_floats(ulna_weight_only_panel panel, const float *x, vfloat *totals,
                                  ulna_type type) {
    vfloat sums[CHAINS][VECTORS] = {{{0}}};
    int64_t i = 0;
    for (; i + CHAINS <= panel.depth; i += CHAINS) {
        const char *weights = panel.weights + i * COLUMNS * 2;
        prefetch(weights, CHAINS * COLUMNS * 2);
        FOR_EACH_SUM (chain, CHAINS, v)
            sums[chain][v] +=
                load_16bit_floats(weights + (chain * COLUMNS + v * LANES) * 2, type) * x[i + chain];
    }
    for (; i < panel.depth; i++) {
        FOR_EACH_SUM (chain, 1, v)
            sums[chain][v] +=
                load_16bit_floats(panel.weights + (i * COLUMNS + v * LANES) * 2, type) * x[i];
    }
    FOR_EACH_SUM (chain, CHAINS, v)
        totals[v] += sums[chain][v];
}

/* Dequantizes each weight first. A row with an infinity needs that, as subtracting the zero points
 * afterwards would give a NaN. */
__attribute__((noinline)) static void multiply_dequantized(const ulna_weight_only_panel *panel,
                                                           const float *x, float *sums) {
    const int bits = panel->type == ULNA_UINT4 ? 4 : 8, fields = 32 / bits;
    for (int64_t i = 0; i < panel->depth; i++) {
        const int field = (int)(i % fields);
        const float worth = worth_of_field(field, bits);
        for (int v = 0; v < VECTORS; v++) {
            const int64_t index = i / panel->block_depth * COLUMNS + v * LANES;
            const char *k_groups = panel->weights + (i / fields * COLUMNS + v * LANES) * 4;
            vfloat stored =
                field_in_place((vuint)vload_int32(k_groups, LANES), field, bits) * worth;
            vfloat weights =
                (stored - load_zero_points(panel, index)) * vload(panel->scales + index, LANES);
            vstore(sums + v * LANES, vload(sums + v * LANES, LANES) + weights * (x[i] / worth),
                   LANES);
        }
    }
}

static void multiply_row(const ulna_weight_only_panel *panel, const float *prepared,
                         const float *start, float *sums) {
    vfloat totals[VECTORS];
    memcpy(totals, start, sizeof totals);
    if (panel->type == ULNA_UINT4)
        multiply_integers(*panel, prepared, totals, 4);
    else if (panel->type == ULNA_UINT8)
        multiply_integers(*panel, prepared, totals, 8);
    else if (panel->type == ULNA_FLOAT16)
        multiply_16bit_floats(*panel, prepared, totals, ULNA_FLOAT16);
    else
        multiply_16bit_floats(*panel, prepared, totals, ULNA_BFLOAT16);
    vint extremes = {0};
    UNROLLED
    for (int v = 0; v < VECTORS; v++)
        extremes |= vis_extreme(totals[v]);
    memcpy(sums, totals, sizeof totals);
    if (holds_integers(panel) && vany(extremes)) {
        memcpy(sums, start, sizeof totals);
        multiply_dequantized(panel, prepared, sums);
    }
}

INLINE void expand_integers(ulna_weight_only_panel panel, int64_t first, int64_t vectors,
                            vfloat *target, int bits) {
    const int fields = 32 / bits;
    for (int64_t i = 0, block = 0; i < panel.depth; i += fields, target += fields * vectors) {
        block += i == (block + 1) * panel.block_depth;
        const char *weights = panel.weights + (i / fields * COLUMNS + first) * 4;
        prefetch(weights, VECTORS * VECTOR_SIZE);
        for (int64_t v = 0; v < vectors; v++) {
            const int64_t index = block * COLUMNS + first + v * LANES;
            const vfloat scale = vload(panel.scales + index, LANES);
            const vfloat zero_point = load_zero_points(&panel, index);
            const vuint k_groups = (vuint)vload_int32(weights + v * VECTOR_SIZE, LANES);
            UNROLLED
            for (int field = 0; field < fields; field++)
                target[field * vectors + v] =
                    (field_in_place(k_groups, field, bits) * worth_of_field(field, bits) -
                     zero_point) *
                    scale;
        }
    }
}

static void expand(const ulna_weight_only_panel *panel, int64_t first, int64_t count,
                   float *floats) {
    const int64_t vectors = ulna_divide_up(count, LANES);
    const ulna_weight_only_panel p = *panel;
    vfloat *target = (vfloat *)floats;
    if (p.type == ULNA_UINT4) {
        expand_integers(p, first, vectors, target, 4);
    } else if (p.type == ULNA_UINT8) {
        expand_integers(p, first, vectors, target, 8);
    } else {
        for (int64_t i = 0; i < p.depth; i++)
            for (int64_t v = 0; v < vectors; v++)
                *target++ =
                    load_16bit_floats(p.weights + (i * COLUMNS + first + v * LANES) * 2, p.type);
    }
}

const ulna_weight_only_kernels ULNA_KERNELS(weight_only) = {COLUMNS, prepare_row, multiply_row,
                                                            expand};
