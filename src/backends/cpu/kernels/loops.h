/* What kernels that stream over rows share: loops, ragged ends, and keeping NaN. */
#ifndef ULNA_CPU_KERNELS_LOOPS_H
#define ULNA_CPU_KERNELS_LOOPS_H

#include "backends/cpu/kernels/vector.h"

/* Pairs of 32-bit lanes, with the first in the low half; and a vector of one lane from each
 * pair. */
typedef uint64_t vpair __attribute__((vector_size(VECTOR_SIZE)));
typedef uint32_t vhalf_uint __attribute__((vector_size(VECTOR_SIZE / 2)));

/* NOLINTBEGIN(bugprone-macro-parentheses): `index` and `lanes` are being declared */
/* Runs a statement for each piece of `width` among `count` elements, and for what remains. It finds
 * the piece's start in `index`, and its length in `lanes`: a constant in all but the last. */
#define FOR_EACH_PIECE(index, lanes, count, width, ...)                                            \
    do {                                                                                           \
        int64_t index = 0, index##_end = (count);                                                  \
        for (; index + (width) <= index##_end; index += (width)) {                                 \
            const int lanes = (width);                                                             \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        if (index < index##_end) {                                                                 \
            const int lanes = (int)(index##_end - index) & ((width)-1);                            \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

#define FOR_EACH_VECTOR(index, lanes, count, ...)                                                  \
    FOR_EACH_PIECE(index, lanes, count, LANES, __VA_ARGS__)

INLINE vint vis_nan(vfloat x) {
    return x != x; /* NOLINT(misc-redundant-expression) */
}

/* For what is about to be quantized, where a NaN counts as zero. */
INLINE vfloat vnan_to_zero(vfloat x) {
    return (vfloat)((vint)x & ~vis_nan(x));
}

/* Infinities, NaNs, and numbers whose squares overflow. No ordinary data comes near these, so the
 * kernels that reorder arithmetic leave them to slower ones that do not. */
INLINE vint vis_extreme(vfloat x) {
    return (vint)vabs(x) >= (vint)vsplat(0x1p64F);
}

/* `mask` is the result of a comparison. */
INLINE bool vany(vint mask) {
    return vsum(vto_float(mask)) != 0;
}

/* A lane of all ones is a NaN. Of two zeros, these give `a`. */
INLINE vfloat vmax_or_nan(vfloat a, vfloat b) {
    return (vfloat)((vint)vmax(b, a) | vis_nan(b));
}

INLINE vfloat vmin_or_nan(vfloat a, vfloat b) {
    return (vfloat)((vint)vmin(b, a) | vis_nan(b));
}

/* `x` in its first `count` lanes, and `filler` in the rest. */
INLINE vfloat vpad(vfloat x, int count, float filler) {
    return count == LANES ? x : vselect(vfirst_lanes(count), x, vsplat(filler));
}

#endif
