/* Fast Fourier transforms, of as many signals at once as a vector has lanes, and their
 * magnitudes. */
#ifndef ULNA_CPU_KERNELS_FFT_H
#define ULNA_CPU_KERNELS_FFT_H

#include "backends/cpu/kernels/variant.h"

enum {
    ULNA_LARGEST_RADIX = 13 /* a butterfly's cost grows with the square of its radix */
};

typedef struct ulna_fft_kernels {
    int lanes;
    /* One pass of decimation in frequency, in place. A sample is a vector of real parts and one of
     * imaginary parts. Each run of `span` samples becomes `radix` runs, the ith of which transforms
     * to the frequencies that leave the remainder i. `roots` are the pairs of
     * exp(-2 pi i k / length). */
    void (*split)(void *samples, int64_t length, int64_t span, int radix, const float *roots);
    /* The magnitudes of `count` complex numbers, each a real and an imaginary part. */
    void (*magnitudes)(float *y, const float *x, int64_t count);
} ulna_fft_kernels;

#endif
