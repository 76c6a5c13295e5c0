/* Spectra. */
#ifndef ULNA_OPS_SIGNAL_H
#define ULNA_OPS_SIGNAL_H

#include <stdint.h>

enum {
    /* DFT(x) -> y: the discrete Fourier transform along `axis`. The last axis of x has a real
     * part and perhaps an imaginary one; that of y has both. */
    ULNA_OP_DFT = 0x900,
    /* MAGNITUDE(x) -> y: the absolute values of complex numbers. The last axis of x has their real
     * and imaginary parts, and y lacks it. */
    ULNA_OP_MAGNITUDE = 0x901,
};

typedef struct ulna_dft_attrs {
    int32_t axis;
    int32_t inverse;   /* which also divides by the length */
    int32_t one_sided; /* keep only the first length / 2 + 1 frequencies */
} ulna_dft_attrs;

#endif
