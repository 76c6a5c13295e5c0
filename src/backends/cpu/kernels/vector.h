/* The layer that kernels are written against.
 *
 * Vectors are the compiler's own, so arithmetic, comparisons, shifts and v[lane] are plain C, a
 * scalar operand is broadcast, and a cast keeps the bits. Each instruction set supplies the few
 * primitives that C cannot spell; vector/portable.h says what they mean.
 *
 * Loads and stores need no alignment, and take a count of 1 to LANES elements: no other byte is
 * touched, and missing lanes read as zero. Everything is inlined, so constant counts and types
 * cost nothing. */
#ifndef ULNA_CPU_KERNELS_VECTOR_H
#define ULNA_CPU_KERNELS_VECTOR_H

#include <math.h>
#include <string.h>

#include "backends/cpu/kernels/variant.h"
#include "base/numbers.h"

#define CACHE_LINE 64 /* bytes that one prefetch brings */

/* UNROLLED goes before a loop with a constant count, so that the arrays that it indexes can live in
 * registers. With a sanitizer's checks in them, such loops take far too long to compile. */
#if defined(ULNA_SANITIZED)
#define INLINE static inline
#define UNROLLED
#elif defined(__clang__)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")
#endif

/* The kernel list defines LANES, the 32-bit lanes of a vector, and REGISTERS, how many vectors the
 * processor holds. */

enum {
    VECTOR_SIZE = LANES * 4,
    /* The f32 vectors in each pixel of a depthwise convolution's plane: at least a cache line, if
     * there are registers for so wide a tile. */
    PLANE_VECTORS = LANES == 4 && REGISTERS == 32 ? 4 : 2,
};

typedef float vfloat __attribute__((vector_size(VECTOR_SIZE)));
typedef int32_t vint __attribute__((vector_size(VECTOR_SIZE)));
typedef uint32_t vuint __attribute__((vector_size(VECTOR_SIZE)));
typedef int16_t vint16 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint8_t vuint8 __attribute__((vector_size(VECTOR_SIZE)));

/* The size of an element, for the types that vectors are loaded from. */
INLINE int size_of(ulna_type type) {
    return type == ULNA_INT8 || type == ULNA_UINT8      ? 1
           : type == ULNA_INT16 || type == ULNA_FLOAT16 ? 2
                                                        : 4;
}

/* How many of `count` elements the vector that starts at `index` holds. */
INLINE int lanes_at(int64_t index, int64_t count) {
    return (int)ulna_min(count - index, LANES);
}

/* Hides a pointer's origin. From an unrolled loop, the compiler would otherwise derive a variable
 * of its own for each address, and run out of registers. */
INLINE void *opaque(const void *pointer) {
    __asm__("" : "+r"(pointer));
    return (void *)pointer;
}

INLINE vfloat vsplat(float value) {
    return value - (vfloat){0}; /* unlike a sum, this keeps the sign of a zero */
}

INLINE vint vsplat_int(int32_t value) {
    return value + (vint){0};
}

INLINE vfloat vto_float(vint x) {
    return __builtin_convertvector(x, vfloat);
}

#include ULNA_VECTOR_HEADER

INLINE vfloat vload(const void *source, int count) {
    return (vfloat)vload_int32(source, count);
}

INLINE void vstore(void *target, vfloat x, int count) {
    vstore_int32(target, (vint)x, count);
}

/* These move a whole vector, and then the pointer by `stride` bytes. Compilers do not use AArch64's
 * instructions that do both. */

INLINE vint vload_and_advance(const char **source, int64_t stride) {
    vint x;
#if defined(__aarch64__) && !defined(ULNA_SANITIZED)
    __asm__ volatile("ld1 {%0.16b}, [%1], %2" : "=w"(x), "+r"(*source) : "r"(stride) : "memory");
#else
    x = vload_int32(*source, LANES);
    *source = opaque(*source + stride);
#endif
    return x;
}

INLINE void vstore_and_advance(char **target, vint x, int64_t stride) {
#if defined(__aarch64__) && !defined(ULNA_SANITIZED)
    __asm__ volatile("st1 {%1.16b}, [%0], %2" : "+r"(*target) : "w"(x), "r"(stride) : "memory");
#else
    vstore_int32(*target, x, LANES);
    *target = opaque(*target + stride);
#endif
}

/* The stored values of an int8, uint8, int16, int32, float16 or float32 tensor, as floats. */
INLINE vfloat vload_numbers(const void *source, ulna_type type, int count) {
    if (type == ULNA_FLOAT32)
        return vload(source, count);
    if (type == ULNA_FLOAT16)
        return vload_f16(source, count);
    return vto_float(type == ULNA_INT32 ? vload_int32(source, count)
                                        : vload_widened(source, type, count));
}

/* A NaN in `x` stays. */
INLINE vfloat vclamp(vfloat x, vfloat low, vfloat high) {
#if defined(HAS_NAN_KEEPING_CLAMP)
    return vclamp_keeping_nan(x, low, high);
#else
    return vmin(high, vmax(low, x));
#endif
}

INLINE vfloat vabs(vfloat x) {
    return (vfloat)((vint)x & INT32_MAX);
}

/* All ones in the first `count` lanes. */
INLINE vint vfirst_lanes(int count) {
    vint index;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        index[lane] = lane;
    return index < count;
}

#endif
