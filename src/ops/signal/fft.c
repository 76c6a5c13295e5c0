/* Powers of two use Stockham's algorithm, which needs no reordering. Other lengths become a
 * convolution with a chirp (Bluestein's algorithm). */
#include "ops/signal/fft.h"

#include <math.h>
#include <string.h>

ulna_complex ulna_root_of_unity(int64_t numerator, int64_t denominator) {
    double angle = -2 * M_PI * (double)numerator / (double)denominator;
    return (ulna_complex){cos(angle), sin(angle)};
}

static inline ulna_complex times_minus_i(ulna_complex a) {
    return (ulna_complex){a[1], a[0]} * (ulna_complex){1, -1};
}

/* Splits each of `stride` interleaved transforms into four. */
static void split_in_four(const ulna_fft *fft, int64_t stride, const ulna_complex *from,
                          ulna_complex *to) {
    int64_t quarter = fft->size / 4;
    for (int64_t start = 0; start < quarter; start += stride) {
        ulna_complex w1 = fft->roots[start], w2 = fft->roots[2 * start], w3 = fft->roots[3 * start];
        const ulna_complex *x = from + start;
        ulna_complex *y = to + 4 * start;
        for (int64_t i = 0; i < stride; i++) {
            ulna_complex even_sum = x[i] + x[i + 2 * quarter];
            ulna_complex even_difference = x[i] - x[i + 2 * quarter];
            ulna_complex odd_sum = x[i + quarter] + x[i + 3 * quarter];
            ulna_complex odd_difference = times_minus_i(x[i + quarter] - x[i + 3 * quarter]);
            y[i] = even_sum + odd_sum;
            y[i + stride] = ulna_complex_multiply(even_difference + odd_difference, w1);
            y[i + 2 * stride] = ulna_complex_multiply(even_sum - odd_sum, w2);
            y[i + 3 * stride] = ulna_complex_multiply(even_difference - odd_difference, w3);
        }
    }
}

/* Transforms `fft->size` numbers in `data` or `spare`, and gives whichever holds the result. */
static ulna_complex *transform(const ulna_fft *fft, ulna_complex *x) {
    int64_t stride = 1;
    for (; 4 * stride <= fft->size; stride *= 4) {
        ulna_complex *y = x == fft->data ? fft->spare : fft->data;
        split_in_four(fft, stride, x, y);
        x = y;
    }
    for (int64_t i = 0; stride < fft->size && i < stride; i++) {
        ulna_complex a = x[i], b = x[i + stride];
        x[i] = a + b;
        x[i + stride] = a - b;
    }
    return x;
}

static int64_t size_for(int64_t length) {
    int64_t least = (length & (length - 1)) == 0 ? length : 2 * length - 1, size = 1;
    while (size < least)
        size *= 2;
    return size;
}

int64_t ulna_fft_memory(int64_t length) {
    int64_t size = size_for(length);
    return size == length ? 3 * size : 4 * size + length;
}

static void set_up_convolution(ulna_fft *fft) {
    size_t bytes = (size_t)fft->size * sizeof(ulna_complex);
    fft->filter = fft->roots + fft->size;
    fft->chirp = fft->filter + fft->size;
    memset(fft->data, 0, bytes);
    for (int64_t i = 0; i < fft->length; i++) {
        fft->chirp[i] = ulna_root_of_unity(i * i % (2 * fft->length), 2 * fft->length);
        fft->data[i] = ulna_conjugate(fft->chirp[i]) / (double)fft->size;
        fft->data[(fft->size - i) % fft->size] = fft->data[i];
    }
    memcpy(fft->filter, transform(fft, fft->data), bytes);
}

ulna_fft ulna_fft_set_up(int64_t length, ulna_complex *memory) {
    int64_t size = size_for(length), quarter = size / 4;
    ulna_fft fft = {length, size, memory, .spare = memory + size, .roots = memory + 2 * size};
    for (int64_t i = 0; i < 3 * quarter; i++)
        fft.roots[i] =
            i < quarter ? ulna_root_of_unity(i, size) : times_minus_i(fft.roots[i - quarter]);
    if (size != length)
        set_up_convolution(&fft);
    return fft;
}

const ulna_complex *ulna_fft_run(const ulna_fft *fft) {
    ulna_complex *x = fft->data;
    if (fft->size == fft->length)
        return transform(fft, x);
    for (int64_t i = 0; i < fft->size; i++)
        x[i] = i < fft->length ? ulna_complex_multiply(x[i], fft->chirp[i]) : (ulna_complex){0};
    x = transform(fft, x);
    /* Conjugating on both sides makes the next transform an inverse one. */
    for (int64_t i = 0; i < fft->size; i++)
        x[i] = ulna_conjugate(ulna_complex_multiply(x[i], fft->filter[i]));
    x = transform(fft, x);
    for (int64_t i = 0; i < fft->length; i++)
        x[i] = ulna_complex_multiply(ulna_conjugate(x[i]), fft->chirp[i]);
    return x;
}
