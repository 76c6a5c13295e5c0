/* The vector primitives for NEON. See portable.h for what they mean. */
#ifndef ULNA_CPU_KERNELS_VECTOR_NEON_H
#define ULNA_CPU_KERNELS_VECTOR_NEON_H

#include <arm_neon.h>

#include "backends/cpu/kernels/vector/pieces.h"

INLINE uint8x8_t load_8_at_most(const void *source, int size) {
    return size == 8 ? vld1_u8(source) : vcreate_u8(load_last_pieces(source, size));
}

INLINE void store_8_at_most(void *target, uint8x8_t x, int size) {
    if (size == 8)
        vst1_u8(target, x);
    else
        store_last_pieces(target, vget_lane_u64((uint64x1_t)x, 0), size);
}

INLINE vuint8 vload_bytes(const void *source, int size) {
    if (size == VECTOR_SIZE)
        return (vuint8)vld1q_u8(source);
    uint8x8_t rest = vcreate_u8(load_last_pieces(source, size));
    return (vuint8)(size & 8 ? vcombine_u8(vld1_u8(source), rest)
                             : vcombine_u8(rest, vdup_n_u8(0)));
}

INLINE void vstore_bytes(void *target, vuint8 x, int size) {
    if (size == VECTOR_SIZE) {
        vst1q_u8(target, (uint8x16_t)x);
        return;
    }
    uint64x2_t halves = (uint64x2_t)x;
    if (size & 8)
        vst1_u8(target, vget_low_u8((uint8x16_t)x));
    store_last_pieces(target, size & 8 ? halves[1] : halves[0], size);
}

INLINE vint vload_int32(const void *source, int count) {
    return (vint)vload_bytes(source, count * 4);
}

INLINE void vstore_int32(void *target, vint x, int count) {
    vstore_bytes(target, (vuint8)x, count * 4);
}

INLINE vint16 vload_as_int16(const void *source, ulna_type type, int count) {
    uint8x8_t x = load_8_at_most(source, count);
    return type == ULNA_INT8 ? (vint16)vmovl_s8((int8x8_t)x) : (vint16)vmovl_u8(x);
}

INLINE vint vload_widened(const void *source, ulna_type type, int count) {
    int16x4_t int16s = type == ULNA_INT16
                           ? (int16x4_t)load_8_at_most(source, count * 2)
                           : vget_low_s16((int16x8_t)vload_as_int16(source, type, count));
    return (vint)vmovl_s16(int16s);
}

INLINE int16x8_t narrow_int32(vint first, vint second) {
    return vuzpq_s16((int16x8_t)first, (int16x8_t)second).val[0];
}

INLINE void vstore_narrowed(void *target, vint x, ulna_type type, int count) {
    uint8x8_t narrow = type == ULNA_INT16 ? (uint8x8_t)vmovn_s32((int32x4_t)x)
                                          : (uint8x8_t)vmovn_s16(narrow_int32(x, x));
    store_8_at_most(target, narrow, count * size_of(type));
}

INLINE void vstore_narrowed_pair(void *target, vint first, vint second, ulna_type type) {
    if (type == ULNA_INT16)
        vstore_bytes(target, (vuint8)narrow_int32(first, second), VECTOR_SIZE);
    else
        vst1_s8(target, vmovn_s16(narrow_int32(first, second)));
}

INLINE vfloat vselect(vint mask, vfloat if_set, vfloat if_clear) {
    return vbslq_f32((uint32x4_t)mask, if_set, if_clear);
}

/* NEON's own minimum and maximum give a NaN if either operand is one, so only vclamp() uses
 * them. */
INLINE vfloat vmin(vfloat a, vfloat b) {
    return vselect(a < b, a, b);
}

INLINE vfloat vmax(vfloat a, vfloat b) {
    return vselect(a > b, a, b);
}

#define HAS_NAN_KEEPING_CLAMP
INLINE vfloat vclamp_keeping_nan(vfloat x, vfloat low, vfloat high) {
    return vminq_f32(vmaxq_f32(x, low), high);
}

INLINE vuint8 vmax_uint8(vuint8 a, vuint8 b) {
    return (vuint8)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b);
}

INLINE float vsum(vfloat x) {
    float32x2_t two = vget_low_f32(x) + vget_high_f32(x);
    return vget_lane_f32(vpadd_f32(two, two), 0);
}

INLINE float vlargest(vfloat x) {
    float32x2_t two = vmax_f32(vget_low_f32(x), vget_high_f32(x));
    return vget_lane_f32(vpmax_f32(two, two), 0);
}

INLINE void vtranspose(vint rows[LANES]) {
    int32x4x2_t even = vzipq_s32((int32x4_t)rows[0], (int32x4_t)rows[2]);
    int32x4x2_t odd = vzipq_s32((int32x4_t)rows[1], (int32x4_t)rows[3]);
    UNROLLED
    for (int half = 0; half < 2; half++) {
        int32x4x2_t mixed = vzipq_s32(even.val[half], odd.val[half]);
        rows[2 * half] = (vint)mixed.val[0];
        rows[2 * half + 1] = (vint)mixed.val[1];
    }
}

#define HAS_WIDENING_INT8_DOTS

INLINE vint vdot_int8_widening(vint sums, vint a, vint b) {
    const int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    const int16x8_t high = vmull_s8(vget_high_s8((int8x16_t)a), vget_high_s8((int8x16_t)b));
#if defined(__aarch64__)
    const int16x8_t pairs = vpaddq_s16(low, high);
#else
    const int16x8_t pairs = vcombine_s16(vpadd_s16(vget_low_s16(low), vget_high_s16(low)),
                                         vpadd_s16(vget_low_s16(high), vget_high_s16(high)));
#endif
    return (vint)vpadalq_s16((int32x4_t)sums, pairs);
}

#if defined(__aarch64__)
#include "backends/cpu/kernels/vector/neon64.h"
#else
#include "backends/cpu/kernels/vector/neon32.h"
#endif

#endif
