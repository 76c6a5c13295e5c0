/* Fast Fourier transforms of any length, in memory that the caller provides. */
#ifndef ULNA_OPS_SIGNAL_FFT_H
#define ULNA_OPS_SIGNAL_FFT_H

#include <stdint.h>

/* The real part, then the imaginary one. As a vector, both are added or scaled at once. */
typedef double ulna_complex __attribute__((vector_size(16), aligned(8), may_alias));

static inline ulna_complex ulna_complex_multiply(ulna_complex a, ulna_complex b) {
    return a * b[0] + (ulna_complex){a[1], a[0]} * (ulna_complex){-b[1], b[1]};
}

static inline ulna_complex ulna_conjugate(ulna_complex a) {
    return a * (ulna_complex){1, -1};
}

/* exp(-2 pi i * numerator / denominator) */
ulna_complex ulna_root_of_unity(int64_t numerator, int64_t denominator);

/* Far beyond any real signal, and small enough that the square of an index fits an int64. */
#define ULNA_FFT_MAX_LENGTH ((int64_t)1 << 30)

typedef struct ulna_fft {
    int64_t length;
    int64_t size;       /* a power of two: `length`, or that of a convolution that stands for it */
    ulna_complex *data; /* where the caller puts `length` numbers for each transform */
    ulna_complex *spare, *roots, *chirp, *filter;
} ulna_fft;

/* How many complex numbers of memory ulna_fft_set_up() needs. `length` is at least 1. */
int64_t ulna_fft_memory(int64_t length);
ulna_fft ulna_fft_set_up(int64_t length, ulna_complex *memory);
/* The forward transform of `fft->data`, which is lost. The result lasts until the next one. */
const ulna_complex *ulna_fft_run(const ulna_fft *fft);

#endif
