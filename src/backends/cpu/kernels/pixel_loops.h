/* The loops that make a ulna_pixel_row, a vector of columns at a time. */
#ifndef ULNA_CPU_KERNELS_PIXEL_LOOPS_H
#define ULNA_CPU_KERNELS_PIXEL_LOOPS_H

#include "backends/cpu/kernels/pixel_row.h"
#include "backends/cpu/kernels/vector.h"

INLINE vuint8 load_windows(const uint8_t *row, const int32_t *starts) {
#if LANES == 4
    return vload_bytes(row + starts[0], ULNA_PIXEL_WINDOW);
#else
#define WINDOW(index) _mm_loadu_si128((const void *)(row + starts[index]))
#if LANES == 8
    return (vuint8)_mm256_inserti128_si256(_mm256_castsi128_si256(WINDOW(0)), WINDOW(1), 1);
#else
    __m512i half = _mm512_inserti32x4(_mm512_castsi128_si512(WINDOW(0)), WINDOW(1), 1);
    return (vuint8)_mm512_inserti32x4(_mm512_inserti32x4(half, WINDOW(2), 2), WINDOW(3), 3);
#endif
#undef WINDOW
#endif
}

INLINE vfloat sample_row(const uint8_t *row, const ulna_pixel_columns *table, int64_t column) {
    vuint pairs;
    if (table->windows) {
        pairs =
            (vuint)vlookup_nibbles(load_windows(row, table->windows + column / ULNA_PIXEL_GROUP),
                                   vload_bytes(table->picks + column, VECTOR_SIZE));
    } else {
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            pairs[lane] = row[table->firsts[column + lane]] |
                          (uint32_t)row[table->seconds[column + lane]] << 24;
    }
    const vfloat first = vto_float((vint)(pairs & 255)), second = vto_float((vint)(pairs >> 24));
    return first + (second - first) * vload(table->weights + column, LANES);
}

/* Lane i is a[order[i]], where `b` continues `a`. */
INLINE vfloat shuffle_two(vfloat a, vfloat b, vint order) {
#if defined(__clang__)
    vfloat x;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = order[lane] < LANES ? a[order[lane] % LANES] : b[order[lane] % LANES];
    return x;
#else
    return __builtin_shuffle(a, b, order);
#endif
}

INLINE void store_interleaved(float *to, const vfloat *channels, int depth) {
    if (depth != 3) {
        for (int lane = 0; lane < LANES; lane++)
            for (int k = 0; k < depth; k++)
                to[lane * depth + k] = channels[k][lane];
        return;
    }
    UNROLLED
    for (int first = 0; first < 3 * LANES; first += LANES) {
        vint two = {0}, third = {0};
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            const int pixel = (first + lane) / 3, channel = (first + lane) % 3;
            two[lane] = pixel + channel % 2 * LANES;
            third[lane] = channel == 2 ? LANES + pixel : lane;
        }
        vstore(to + first,
               shuffle_two(shuffle_two(channels[0], channels[1], two), channels[2], third), LANES);
    }
}

INLINE void read_vector(float *restrict to, const ulna_pixel_row *row, int64_t column, int planes,
                        int depth) {
    vfloat samples[ULNA_PIXEL_CHANNELS] = {0};
    UNROLLED
    for (int p = 0; p < ULNA_PIXEL_CHANNELS; p++) {
        if (p >= planes)
            continue;
        const vfloat upper = sample_row(row->upper[p], &row->columns[p], column);
        samples[p] =
            upper + (sample_row(row->lower[p], &row->columns[p], column) - upper) * row->weight;
    }
    vfloat channels[ULNA_PIXEL_CHANNELS] = {0};
    UNROLLED
    for (int k = 0; k < ULNA_PIXEL_CHANNELS; k++) {
        const ulna_pixel_channel *channel = &row->channels[k];
        vfloat level = vsplat(channel->bias);
        UNROLLED
        for (int p = 0; p < ULNA_PIXEL_CHANNELS; p++)
            if (p < planes)
                level += samples[p] * channel->factors[p];
        level = vclamp(level, vsplat(0), vsplat(255));
        channels[k] = level * channel->gain + channel->offset;
    }
    store_interleaved(to, channels, depth);
}

INLINE void read_vectors(float *restrict to, const ulna_pixel_row *row, int planes, int depth) {
    float tail[ULNA_PIXEL_CHANNELS * LANES];
    for (int64_t column = 0; column < row->count; column += LANES)
        read_vector(column + LANES <= row->count ? to + column * depth : tail, row, column, planes,
                    depth);
    const int64_t rest = row->count % LANES;
    memcpy(to + (row->count - rest) * depth, tail, (size_t)(rest * depth) * sizeof(float));
}

static void read_pixels(float *restrict to, const ulna_pixel_row *row) {
    if (row->plane_count == 3 && row->channel_count == 3)
        read_vectors(to, row, 3, 3);
    else
        read_vectors(to, row, row->plane_count, row->channel_count);
}

#endif
