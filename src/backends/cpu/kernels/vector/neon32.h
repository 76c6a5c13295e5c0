/* The vector primitives that 32-bit NEON has its own way to. */
#ifndef ULNA_CPU_KERNELS_VECTOR_NEON32_H
#define ULNA_CPU_KERNELS_VECTOR_NEON32_H

#include "backends/cpu/kernels/vector/by_lanes.h"

/* One look-up takes 32 entries, and leaves alone the bytes whose index lies beyond them. */
INLINE vuint8 vlookup(const uint8_t *table, vuint8 x) {
    uint8x8_t low = {0}, high = {0};
    UNROLLED
    for (int first = 0; first < 256; first += 32) {
        uint8x8x4_t entries;
        memcpy(&entries, table + first, sizeof entries);
        const uint8x16_t indices = (uint8x16_t)(x ^ (uint8_t)first);
        low = vtbx4_u8(low, entries, vget_low_u8(indices));
        high = vtbx4_u8(high, entries, vget_high_u8(indices));
    }
    return (vuint8)vcombine_u8(low, high);
}

INLINE vuint8 vlookup_nibbles(vuint8 table, vuint8 x) {
    const uint8x8x2_t entries = {{vget_low_u8((uint8x16_t)table), vget_high_u8((uint8x16_t)table)}};
    return (vuint8)vcombine_u8(vtbl2_u8(entries, vget_low_u8((uint8x16_t)x)),
                               vtbl2_u8(entries, vget_high_u8((uint8x16_t)x)));
}

INLINE vuint8 vpack_uint8(const vint four[4]) {
    const int16x8_t low =
        vcombine_s16(vqmovn_s32((int32x4_t)four[0]), vqmovn_s32((int32x4_t)four[1]));
    const int16x8_t high =
        vcombine_s16(vqmovn_s32((int32x4_t)four[2]), vqmovn_s32((int32x4_t)four[3]));
    return (vuint8)vcombine_u8(vqmovun_s16(low), vqmovun_s16(high));
}

INLINE vfloat vdot_f32(vfloat sums, vfloat a, vfloat b) {
    __asm__ volatile("vmla.f32 %q0, %q1, %q2" : "+w"(sums) : "w"(a), "w"(b));
    return sums;
}

INLINE vint vdot_int16(vint sums, vint a, vint b) {
    int16x4x2_t left = vuzp_s16(vget_low_s16((int16x8_t)a), vget_high_s16((int16x8_t)a));
    int16x4x2_t right = vuzp_s16(vget_low_s16((int16x8_t)b), vget_high_s16((int16x8_t)b));
    int32x4_t first = vmlal_s16((int32x4_t)sums, left.val[0], right.val[0]);
    return (vint)vmlal_s16(first, left.val[1], right.val[1]);
}

#endif
