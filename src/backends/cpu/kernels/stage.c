#include "backends/cpu/kernels/stage.h"

#include "backends/cpu/kernels/loops.h"

typedef enum route {
    COPY_FLOATS, /* from any type */
    GATE_FLOATS,
    QUANTISE,
    ROUND,       /* to bfloats or halves */
    COPY_SHORTS, /* from any integer type */
    FLIP_BYTES,
} route;

INLINE int lanes_of(route way) {
    return way == FLIP_BYTES ? 4 * LANES : way == COPY_SHORTS ? 2 * LANES : LANES;
}

INLINE void store_steps(char *target, vfloat x, ulna_dynamic_quant range, ulna_words words) {
    vfloat low = vsplat(INT8_MIN - range.zero_point), high = vsplat(INT8_MAX - range.zero_point);
    vfloat steps = vclamp(vround(vnan_to_zero(x / range.scale)), low, high);
    if (words == ULNA_FLOATS)
        vstore(target, steps, LANES);
    else if (words == ULNA_SHORTS)
        vstore_narrowed(target, vto_int(steps), ULNA_INT16, LANES);
    else
        vstore_narrowed(target, vto_int(steps - low) + ULNA_LOWEST_LEFT_BYTE, ULNA_LEFT_BYTES,
                        LANES);
}

INLINE void store_bfloats(char *target, vfloat x) {
    vuint bits = (vuint)x;
    vuint rounded = bits + 0x7fff + (bits >> 16 & 1);
    vint is_nan = (vint)vabs(x) > 0x7f800000;
    vstore_narrowed(target, ((vint)rounded | is_nan) >> 16, ULNA_INT16, LANES);
}

INLINE void stage_vector(const ulna_staging *s, const char *source, char *target, int64_t channel,
                         int count, route way, ulna_type type) {
    source += channel * size_of(type);
    if (way == FLIP_BYTES) {
        vbyte x = vload_bytes(source, count) ^ (uint8_t)s->zero_point;
        vstore_bytes(target + channel, x, VECTOR_SIZE);
    } else if (way == COPY_SHORTS) {
        vshort x = type == ULNA_INT16 ? (vshort)vload_bytes(source, 2 * count)
                                      : vload_shorts(source, type, count);
        vstore_bytes(target + 2 * channel, (vbyte)(x - (int16_t)s->zero_point), VECTOR_SIZE);
    } else {
        vfloat x = vload_numbers(source, type, count);
        if (way == GATE_FLOATS || (way == ROUND && s->gates))
            x *= vload(s->gates + channel, count);
        if (type != ULNA_FLOAT32 && type != ULNA_FLOAT16)
            x -= (float)s->zero_point;
        if (way == QUANTISE)
            store_steps(target + channel * ulna_element_size(s->words), x, *s->range, s->words);
        else if (way == ROUND && s->words == ULNA_HALVES)
            vstore_halves(target + 2 * channel, x, LANES);
        else if (way == ROUND)
            store_bfloats(target + 2 * channel, x);
        else
            vstore(target + 4 * channel, x, LANES);
    }
}

INLINE void stage_by(ulna_staging s, ulna_pixel_copy copy, route way, ulna_type type) {
    const int lanes = lanes_of(way);
    if (!s.gates && copy.source_stride == copy.channels * size_of(type) &&
        copy.target_stride == copy.channels * ulna_element_size(s.words)) {
        copy.channels *= copy.pixels;
        copy.pixels = 1;
    }
    /* The planes of depthwise convolutions. */
    if (way == COPY_FLOATS && copy.channels == PLANE_VECTORS * LANES) {
        for (int64_t pixel = 0; pixel < copy.pixels; pixel++) {
            const char *source = copy.source + pixel * copy.source_stride;
            char *target = copy.target + pixel * copy.target_stride;
            UNROLLED
            for (int v = 0; v < PLANE_VECTORS; v++)
                stage_vector(&s, source, target, v * LANES, LANES, way, type);
        }
        return;
    }
    for (int64_t pixel = 0; pixel < copy.pixels; pixel++) {
        const char *source = copy.source + pixel * copy.source_stride;
        char *target = copy.target + pixel * copy.target_stride;
        int64_t channel = 0;
        for (; channel + lanes <= copy.channels; channel += lanes)
            stage_vector(&s, source, target, channel, lanes, way, type);
        if (channel < copy.channels)
            stage_vector(&s, source, target, channel, (int)(copy.channels - channel), way, type);
    }
}

INLINE void stage_integers(const ulna_staging *s, const ulna_pixel_copy *copy, ulna_type type) {
    if (s->words == ULNA_SHORTS)
        stage_by(*s, *copy, COPY_SHORTS, type);
    else
        stage_by(*s, *copy, COPY_FLOATS, type);
}

/* The range is a copy, so that no store can be thought to change it. */
INLINE void quantise_to(ulna_words words, ulna_dynamic_quant range, const ulna_pixel_copy *copy) {
    stage_by((ulna_staging){.type = ULNA_FLOAT32, .words = words, .range = &range}, *copy, QUANTISE,
             ULNA_FLOAT32);
}

static void stage(const ulna_staging *s, const ulna_pixel_copy *copy) {
    if (s->range && s->words == ULNA_BYTES)
        quantise_to(ULNA_BYTES, *s->range, copy);
    else if (s->range)
        quantise_to(s->words, *s->range, copy);
    else if (ulna_words_round(s->words))
        stage_by(*s, *copy, ROUND, ULNA_FLOAT32);
    else if (s->words == ULNA_BYTES)
        stage_by(*s, *copy, FLIP_BYTES, ULNA_UINT8);
    else if (s->gates)
        stage_by(*s, *copy, GATE_FLOATS, ULNA_FLOAT32);
    else if (s->type == ULNA_FLOAT32)
        stage_by(*s, *copy, COPY_FLOATS, ULNA_FLOAT32);
    else if (s->type == ULNA_FLOAT16)
        stage_by(*s, *copy, COPY_FLOATS, ULNA_FLOAT16);
    else if (s->type == ULNA_INT8)
        stage_integers(s, copy, ULNA_INT8);
    else if (s->type == ULNA_UINT8)
        stage_integers(s, copy, ULNA_UINT8);
    else
        stage_integers(s, copy, ULNA_INT16);
}

static void transpose(const char *rows, int64_t stride, int64_t count, char *target,
                      int64_t target_stride, bool narrows) {
    for (int64_t first = 0; first < count; first += LANES) {
        vint block[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            block[i] = vload_words(rows + i * stride + first * ULNA_WORD_SIZE, LANES);
            /* The next rows of a file, in the order of memory. */
            __builtin_prefetch(rows + LANES * stride + (first + i) * VECTOR_SIZE, 0, 2);
        }
        vtranspose(block);
        UNROLLED
        for (int i = 0; i < LANES; i++, target += target_stride) {
            if (first + i == count)
                return;
            vint pairs = (block[i] >> 8 & ~0xff) | (block[i] & 0xff);
            if (narrows)
                vstore_narrowed(target, pairs, ULNA_INT16, LANES);
            else
                vstore_words(target, block[i], LANES);
        }
    }
}

/* Missing lanes read as zero, which every range takes in. */
static void measure_range(const float *numbers, int64_t count, ulna_bounds *bounds) {
    vfloat low = vsplat(bounds->low), high = vsplat(bounds->high);
    int64_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        vfloat a = vload(numbers + i, LANES), b = vload(numbers + i + LANES, LANES);
        low = vmin(vmin(b, vmin(a, vsplat(0))), low);
        high = vmax(vmax(b, vmax(a, vsplat(0))), high);
    }
    for (; i < count; i += LANES) {
        vfloat x = vload(numbers + i, lanes_at(i, count));
        low = vmin(x, low);
        high = vmax(x, high);
    }
    *bounds = (ulna_bounds){-vlargest(-low), vlargest(high)};
}

static void sum_by_sign(const float *numbers, int64_t count, ulna_bounds *sums) {
    vfloat low = {0}, high = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat x = vload(numbers + i, lanes_at(i, count));
        low += vmin(x, vsplat(0));
        high += vmax(x, vsplat(0));
    }
    sums->low += vsum(low);
    sums->high += vsum(high);
}

static bool holds_extremes(const float *numbers, int64_t count) {
    vint found = {0};
    FOR_EACH_VECTOR(i, lanes, count, found |= vis_extreme(vload(numbers + i, lanes)));
    return vany(found);
}

static void sum_columns(const char *panel, int64_t words, int64_t vectors, int32_t *sums) {
    for (int64_t v = 0; v < vectors; v++) {
        vint total = {0};
        for (int64_t word = 0; word < words; word++) {
            vuint x =
                (vuint)vload_words(panel + (word * vectors + v) * VECTOR_SIZE, LANES) ^ 0x80808080;
            vuint pairs = (x & 0x00ff00ff) + (x >> 8 & 0x00ff00ff);
            total += (vint)((pairs & 0xffff) + (pairs >> 16));
        }
        vstore_words(sums + v * LANES, total - (int32_t)words * 4 * 128, LANES);
    }
}

const ulna_stage_kernels ULNA_KERNELS(stage) = {stage,       transpose,      measure_range,
                                                sum_by_sign, holds_extremes, sum_columns};
