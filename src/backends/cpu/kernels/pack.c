#include "backends/cpu/kernels/pack.h"

#include "backends/cpu/kernels/loops.h"

typedef enum route {
    COPY_F32, /* from any type */
    APPLY_GATES,
    QUANTIZE,
    ROUND,      /* to bf16 or f16 */
    COPY_INT16, /* from any integer type; and f16 as it is */
    FLIP_SIGN_BIT,
} route;

INLINE int lanes_of(route way) {
    return way == FLIP_SIGN_BIT ? 4 * LANES : way == COPY_INT16 ? 2 * LANES : LANES;
}

INLINE void store_quantized(char *target, vfloat x, ulna_dynamic_quant range,
                            ulna_gemm_type gemm_type) {
    vfloat low = vsplat(INT8_MIN - range.zero_point), high = vsplat(INT8_MAX - range.zero_point);
    vfloat centred = vclamp(vround(vnan_to_zero(x / range.scale)), low, high);
    if (gemm_type == ULNA_GEMM_F32)
        vstore(target, centred, LANES);
    else if (gemm_type == ULNA_GEMM_INT16)
        vstore_narrowed(target, vto_int(centred), ULNA_INT16, LANES);
    else
        vstore_narrowed(target, vto_int(centred - low) + ULNA_LEFT_8BIT_MIN, ULNA_LEFT_8BIT_TYPE,
                        LANES);
}

INLINE void store_bf16(char *target, vfloat x) {
    vuint bits = (vuint)x;
    vuint rounded = bits + 0x7fff + (bits >> 16 & 1);
    vint is_nan = (vint)vabs(x) > 0x7f800000;
    vstore_narrowed(target, ((vint)rounded | is_nan) >> 16, ULNA_INT16, LANES);
}

INLINE void convert_vector(const ulna_conversion *s, const char *source, char *target,
                           int64_t channel, int count, route way, ulna_type type) {
    source += channel * size_of(type);
    if (way == FLIP_SIGN_BIT) {
        vuint8 x = vload_bytes(source, count) ^ (uint8_t)s->zero_point;
        vstore_bytes(target + channel, x, VECTOR_SIZE);
    } else if (way == COPY_INT16) {
        vint16 x = type == ULNA_INT16 ? (vint16)vload_bytes(source, 2 * count)
                                      : vload_as_int16(source, type, count);
        vstore_bytes(target + 2 * channel, (vuint8)(x - (int16_t)s->zero_point), VECTOR_SIZE);
    } else {
        vfloat x = vload_numbers(source, type, count);
        if (way == APPLY_GATES || (way == ROUND && s->gates))
            x *= vload_numbers(s->gates + channel * size_of(type), type, count);
        if (type != ULNA_FLOAT32 && type != ULNA_FLOAT16)
            x -= (float)s->zero_point;
        if (way == QUANTIZE)
            store_quantized(target + channel * ulna_gemm_element_size(s->gemm_type), x, *s->range,
                            s->gemm_type);
        else if (way == ROUND && s->gemm_type == ULNA_GEMM_F16)
            vstore_f16(target + 2 * channel, x, LANES);
        else if (way == ROUND)
            store_bf16(target + 2 * channel, x);
        else
            vstore(target + 4 * channel, x, LANES);
    }
}

INLINE void convert_by(ulna_conversion s, ulna_pixel_copy copy, route way, ulna_type type) {
    const int lanes = lanes_of(way);
    if (!s.gates && copy.source_stride == copy.channels * size_of(type) &&
        copy.target_stride == copy.channels * ulna_gemm_element_size(s.gemm_type)) {
        copy.channels *= copy.pixels;
        copy.pixels = 1;
    }
    /* The planes of depthwise convolutions. */
    const int vectors = way == FLIP_SIGN_BIT ? 1 : PLANE_VECTORS;
    if ((way == COPY_F32 || type == ULNA_INT16 || way == FLIP_SIGN_BIT) &&
        copy.channels == vectors * lanes) {
        for (int64_t pixel = 0; pixel < copy.pixels; pixel++) {
            const char *source = copy.source + pixel * copy.source_stride;
            char *target = copy.target + pixel * copy.target_stride;
            UNROLLED
            for (int v = 0; v < vectors; v++)
                convert_vector(&s, source, target, v * lanes, lanes, way, type);
        }
        return;
    }
    for (int64_t pixel = 0; pixel < copy.pixels; pixel++) {
        const char *source = copy.source + pixel * copy.source_stride;
        char *target = copy.target + pixel * copy.target_stride;
        int64_t channel = 0;
        for (; LANES == 4 && way != QUANTIZE && channel + 4 * lanes <= copy.channels;
             channel += 4 * lanes) {
            UNROLLED
            for (int v = 0; v < 4; v++)
                convert_vector(&s, source, target, channel + v * lanes, lanes, way, type);
        }
        for (; channel + lanes <= copy.channels; channel += lanes)
            convert_vector(&s, source, target, channel, lanes, way, type);
        if (channel < copy.channels)
            convert_vector(&s, source, target, channel, (int)(copy.channels - channel), way, type);
    }
}

INLINE void convert_integers(const ulna_conversion *s, const ulna_pixel_copy *copy,
                             ulna_type type) {
    if (s->gemm_type == ULNA_GEMM_INT16)
        convert_by(*s, *copy, COPY_INT16, type);
    else
        convert_by(*s, *copy, COPY_F32, type);
}

INLINE void convert_f16(const ulna_conversion *s, const ulna_pixel_copy *copy) {
    if (s->gemm_type == ULNA_GEMM_F16 && !s->gates)
        convert_by((ulna_conversion){.gemm_type = ULNA_GEMM_F16}, *copy, COPY_INT16, ULNA_INT16);
    else if (s->gemm_type != ULNA_GEMM_F32)
        convert_by(*s, *copy, ROUND, ULNA_FLOAT16);
    else if (s->gates)
        convert_by(*s, *copy, APPLY_GATES, ULNA_FLOAT16);
    else
        convert_by(*s, *copy, COPY_F32, ULNA_FLOAT16);
}

/* The range is passed by value, so that the compiler need not reload it after a store. */
INLINE void quantize_to(ulna_gemm_type gemm_type, ulna_dynamic_quant range,
                        const ulna_pixel_copy *copy) {
    convert_by((ulna_conversion){.type = ULNA_FLOAT32, .gemm_type = gemm_type, .range = &range},
               *copy, QUANTIZE, ULNA_FLOAT32);
}

INLINE vfloat gated_codes(const ulna_conversion *s, const char *pixel, int64_t channel, int count) {
    const vfloat x = vload(pixel + channel * 4, count) * vload(s->gates + channel * 4, count);
    return vclamp(vnan_to_zero(x * s->lsbs_per_unit), vsplat(s->bounds.low),
                  vsplat(s->bounds.high));
}

/* The conversion is passed by value, so that the compiler need not reload it after a store. */
INLINE void quantize_gated(ulna_conversion s, ulna_pixel_copy copy, ulna_type type) {
    const int32_t offset = s.zero_point;
    for (int64_t pixel = 0; pixel < copy.pixels; pixel++) {
        const char *x = copy.source + pixel * copy.source_stride;
        char *y = copy.target + pixel * copy.target_stride;
        int64_t c = 0;
        for (; c + 2 * LANES <= copy.channels; c += 2 * LANES)
            vstore_narrowed_pair(y + c * size_of(type),
                                 vto_int(gated_codes(&s, x, c, LANES)) + offset,
                                 vto_int(gated_codes(&s, x, c + LANES, LANES)) + offset, type);
        for (; c < copy.channels; c += LANES)
            vstore_narrowed(y + c * size_of(type),
                            vto_int(gated_codes(&s, x, c, lanes_at(c, copy.channels))) + offset,
                            type, LANES);
    }
}

static void convert(const ulna_conversion *s, const ulna_pixel_copy *copy) {
    if (s->lsbs_per_unit != 0 && s->gemm_type == ULNA_GEMM_INT8)
        quantize_gated(*s, *copy, ULNA_LEFT_8BIT_TYPE);
    else if (s->lsbs_per_unit != 0)
        quantize_gated(*s, *copy, ULNA_INT16);
    else if (s->range && s->gemm_type == ULNA_GEMM_INT8)
        quantize_to(ULNA_GEMM_INT8, *s->range, copy);
    else if (s->range)
        quantize_to(s->gemm_type, *s->range, copy);
    else if (s->type == ULNA_FLOAT16)
        convert_f16(s, copy);
    else if (s->gemm_type == ULNA_GEMM_BF16 || s->gemm_type == ULNA_GEMM_F16)
        convert_by(*s, *copy, ROUND, ULNA_FLOAT32);
    else if (s->gemm_type == ULNA_GEMM_INT8)
        convert_by(*s, *copy, FLIP_SIGN_BIT, ULNA_UINT8);
    else if (s->gates)
        convert_by(*s, *copy, APPLY_GATES, ULNA_FLOAT32);
    else if (s->type == ULNA_FLOAT32)
        convert_by(*s, *copy, COPY_F32, ULNA_FLOAT32);
    else if (s->type == ULNA_INT8)
        convert_integers(s, copy, ULNA_INT8);
    else if (s->type == ULNA_UINT8)
        convert_integers(s, copy, ULNA_UINT8);
    else
        convert_integers(s, copy, ULNA_INT16);
}

static void transpose(const char *rows, int64_t stride, int64_t count, char *target,
                      int64_t target_stride, bool narrows) {
    for (int64_t first = 0; first < count; first += LANES) {
        vint block[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            block[i] = vload_int32(rows + i * stride + first * ULNA_K_GROUP_SIZE, LANES);
            /* Prefetches the next rows in the order of their addresses, as they may come from a
             * mapped file. */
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
                vstore_int32(target, block[i], LANES);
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

static void sum_columns(const char *panel, int64_t k_groups, int64_t vectors, int32_t *sums) {
    for (int64_t v = 0; v < vectors; v++) {
        vint total = {0};
        for (int64_t k_group = 0; k_group < k_groups; k_group++) {
            vuint x = (vuint)vload_int32(panel + (k_group * vectors + v) * VECTOR_SIZE, LANES) ^
                      0x80808080;
            vuint pairs = (x & 0x00ff00ff) + (x >> 8 & 0x00ff00ff);
            total += (vint)((pairs & 0xffff) + (pairs >> 16));
        }
        vstore_int32(sums + v * LANES, total - (int32_t)k_groups * 4 * 128, LANES);
    }
}

const ulna_pack_kernels ULNA_KERNELS(pack) = {convert,     transpose,      measure_range,
                                              sum_by_sign, holds_extremes, sum_columns};
