/* The multiply-add of the words that this file is compiled for, which the build names. */
#ifndef ULNA_CPU_KERNELS_WORDS_SUMS_H
#define ULNA_CPU_KERNELS_WORDS_SUMS_H

#include "backends/cpu/kernels/vector.h"
#include "backends/cpu/kernels/words.h"

#if defined(ULNA_FOR_FLOATS)
#define WORD_ELEMENTS 1
typedef vfloat vwords;
#elif defined(ULNA_FOR_BYTES)
#define WORD_ELEMENTS 4
typedef vint vwords;
#else
#define WORD_ELEMENTS 2
typedef vint vwords;
#endif

#if defined(ULNA_FOR_SHORTS) || defined(ULNA_FOR_BYTES)
typedef vint vsums;
#else
#define SUMS_ARE_FLOATS
typedef vfloat vsums;
#endif

/* Sets that multiply only in other ways have a tile of their own. */
#if !defined(ULNA_IN_PAIRS) && !defined(ULNA_FOR_HALVES)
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
#endif

/* Integer sums wrap around, which the Winograd transforms count on. */
INLINE vsums vadd_sums(vsums a, vsums b) {
#if defined(SUMS_ARE_FLOATS)
    return a + b;
#else
    return (vint)((vuint)a + (vuint)b);
#endif
}

/* Unlike memcpy(), these never make the compiler take a vector for one wide integer. */
typedef vwords loose_vwords __attribute__((aligned(1), may_alias));
typedef vsums loose_vsums __attribute__((aligned(1), may_alias));

INLINE vwords vload_vector(const char *source) {
    return *(const loose_vwords *)source;
}

INLINE void vstore_vector(char *target, vsums x) {
    *(loose_vsums *)target = x;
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
