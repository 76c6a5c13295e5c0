/* The multiply-add of the words that this file is compiled for, which the build names. */
#ifndef ULNA_CPU_KERNELS_WORDS_SUMS_H
#define ULNA_CPU_KERNELS_WORDS_SUMS_H

#include "backends/cpu/kernels/vector.h"
#include "backends/cpu/kernels/words.h"

#if defined(ULNA_FOR_FLOATS)
typedef vfloat vwords;
typedef vfloat vsums;
#elif defined(ULNA_FOR_BFLOATS)
typedef vint vwords;
typedef vfloat vsums;
#else
typedef vint vwords;
typedef vint vsums;
#endif

INLINE vsums vmultiply_add(vsums sums, vwords left, vwords right) {
#if defined(ULNA_FOR_FLOATS)
    return vdot_floats(sums, left, right);
#elif defined(ULNA_FOR_SHORTS)
    return vdot_shorts(sums, left, right);
#elif defined(ULNA_FOR_BYTES)
    return vdot_bytes(sums, left, right);
#else
    return vdot_bfloats(sums, left, right);
#endif
}

/* Integer sums wrap around, which the Winograd transforms count on. */
INLINE vsums vadd_sums(vsums a, vsums b) {
#if defined(ULNA_FOR_FLOATS) || defined(ULNA_FOR_BFLOATS)
    return a + b;
#else
    return (vint)((vuint)a + (vuint)b);
#endif
}

INLINE vwords vload_vector(const char *source) {
    vwords x;
    memcpy(&x, source, sizeof x);
    return x;
}

INLINE vwords vbroadcast_word(const char *source) {
#if defined(ULNA_FOR_FLOATS)
    return vsplat(*(const float *)source);
#else
    int32_t word;
    memcpy(&word, source, sizeof word);
    return vsplat_int(word);
#endif
}

#endif
