/* The rest of portable.h: the primitives that 32-bit NEON has no instructions for either. */
#ifndef ULNA_CPU_KERNELS_VECTOR_BY_LANES_H
#define ULNA_CPU_KERNELS_VECTOR_BY_LANES_H

#include "base/float16.h"

INLINE vfloat vload_f16(const void *source, int count) {
    vint16 halves = (vint16)vload_bytes(source, count * 2);
    vfloat x = {0};
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = ulna_f32_from_f16((uint16_t)halves[lane]);
    return x;
}

INLINE void vstore_f16(void *target, vfloat x, int count) {
    uint16_t halves[LANES];
    for (int lane = 0; lane < LANES; lane++)
        halves[lane] = ulna_f16_from_f32(x[lane]);
    memcpy(target, halves, (size_t)count * 2);
}

INLINE vfloat vsqrt(vfloat x) {
    return (vfloat){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

/* Ties go to even. Adding 2^23 leaves no bits for a fraction. */
INLINE vfloat vround(vfloat x) {
    vint sign = (vint)x & INT32_MIN;
    vfloat magnitude = (vfloat)((vint)x ^ sign);
    vfloat rounded = (vfloat)((vint)((magnitude + 0x1p23F) - 0x1p23F) | sign);
    return vselect(magnitude < 0x1p23F, rounded, x);
}

/* Rounds ties to even. Beyond 2^22, and for a NaN, the result is arbitrary. */
INLINE vint vto_int(vfloat x) {
    return (vint)((vuint)(x + 0x1.8p23F) - (vuint)vsplat(0x1.8p23F));
}

#endif
