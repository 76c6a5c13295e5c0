#include "backends/cpu/kernels/fft.h"

#include "backends/cpu/kernels/loops.h"

typedef struct sample {
    vfloat real, imaginary;
} sample;

INLINE sample add(sample a, sample b) {
    return (sample){a.real + b.real, a.imaginary + b.imaginary};
}

INLINE sample subtract(sample a, sample b) {
    return (sample){a.real - b.real, a.imaginary - b.imaginary};
}

INLINE sample rotate(sample a, const float *roots, int64_t index) {
    float cosine = roots[2 * index], sine = roots[2 * index + 1];
    return (sample){a.real * cosine - a.imaginary * sine, a.real * sine + a.imaginary * cosine};
}

/* The butterflies. They transform the samples that lie `stride` apart, and multiply result i by
 * root i * `twiddle`. */
INLINE void split_in_two(sample *x, int64_t stride, const float *roots, int64_t twiddle) {
    sample difference = subtract(x[0], x[stride]);
    x[0] = add(x[0], x[stride]);
    x[stride] = rotate(difference, roots, twiddle);
}

INLINE void split_in_four(sample *x, int64_t stride, const float *roots, int64_t twiddle) {
    sample even = add(x[0], x[2 * stride]), even_difference = subtract(x[0], x[2 * stride]);
    sample odd = add(x[stride], x[3 * stride]), odd_difference = subtract(x[stride], x[3 * stride]);
    sample turned = {odd_difference.imaginary, -odd_difference.real};
    x[0] = add(even, odd);
    x[stride] = rotate(add(even_difference, turned), roots, twiddle);
    x[2 * stride] = rotate(subtract(even, odd), roots, 2 * twiddle);
    x[3 * stride] = rotate(subtract(even_difference, turned), roots, 3 * twiddle);
}

INLINE void split_in_any(sample *x, int64_t stride, const float *roots, int64_t twiddle, int radix,
                         int64_t length) {
    sample inputs[ULNA_LARGEST_RADIX];
    for (int i = 0; i < radix; i++)
        inputs[i] = x[i * stride];
    for (int i = 0; i < radix; i++) {
        sample sum = inputs[0];
        for (int64_t j = 1, turn = i * (length / radix), root = turn; j < radix; j++) {
            sum = add(sum, rotate(inputs[j], roots, root));
            root += root + turn < length ? turn : turn - length;
        }
        x[i * stride] = rotate(sum, roots, i * twiddle);
    }
}

static void split(void *samples, int64_t length, int64_t span, int radix, const float *roots) {
    const int64_t stride = span / radix, runs = length / span;
    for (sample *run = samples; run < (sample *)samples + length; run += span) {
        for (int64_t i = 0; i < stride; i++) {
            if (radix == 4)
                split_in_four(run + i, stride, roots, i * runs);
            else if (radix == 2)
                split_in_two(run + i, stride, roots, i * runs);
            else
                split_in_any(run + i, stride, roots, i * runs, radix, length);
        }
    }
}

INLINE vfloat swap_neighbours(vfloat x) {
    return (vfloat)((vpair)x << 32 | (vpair)x >> 32);
}

/* Dividing by a power of two near the larger part keeps the squares within a float's range. */
INLINE void store_magnitudes(float *y, const float *x, int count) {
    const uint32_t exponent_bits = 0x7f800000, twice_one = 0x7f000000;
    vfloat parts = vabs(vload(x, 2 * count));
    vfloat larger =
        vmin(vmax(vmax(parts, swap_neighbours(parts)), vsplat(0x1p-120F)), vsplat(0x1p120F));
    vuint unit = (vuint)larger & exponent_bits;
    parts *= (vfloat)(twice_one - unit);
    vfloat squares = parts * parts;
    vfloat twice_over = vsqrt(squares + swap_neighbours(squares)) * (vfloat)unit;
    vhalf_uint results = __builtin_convertvector((vpair)twice_over, vhalf_uint);
    memcpy(y, &results, (size_t)count * sizeof(float));
}

static void magnitudes(float *y, const float *x, int64_t count) {
    FOR_EACH_PIECE(i, pairs, count, LANES / 2, store_magnitudes(y + i, x + 2 * i, pairs));
}

const ulna_fft_kernels ULNA_KERNELS(fft) = {LANES, split, magnitudes};
