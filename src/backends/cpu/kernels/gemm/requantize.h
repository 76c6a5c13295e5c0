/* Turning int32 sums into 8-bit results while they are in registers. */
#ifndef ULNA_CPU_KERNELS_GEMM_REQUANTIZE_H
#define ULNA_CPU_KERNELS_GEMM_REQUANTIZE_H

#include "backends/cpu/kernels/gemm/types.h"
#include "backends/cpu/kernels/vector.h"

#if ULNA_REQUANTIZES_IN_FIXED_POINT

/* For one vector of columns. */
typedef int32x4_t scaling;

INLINE scaling scaling_at(const ulna_requantization *how, int64_t column) {
    return vld1q_s32(how->multipliers + column);
}

/* Gives twice the result, rounded down, so that it is only rounded once: as it is narrowed. */
INLINE vint vrescale(vint sums, scaling by) {
    return (vint)vqdmulhq_s32((int32x4_t)sums, by);
}

typedef struct narrowing {
    int16x8_t offset;
    bool only_saturates;
    vuint8 low, high, flip;
} narrowing;

INLINE narrowing narrowing_of(const ulna_requantization *how) {
    return (narrowing){vdupq_n_s16(how->signed_offset), false, how->low + (vuint8){0},
                       how->high + (vuint8){0}, how->flip + (vuint8){0}};
}

/* The same for a requantization that `only_saturates`, in fewer instructions. */
INLINE narrowing saturation_of(const ulna_requantization *how) {
    return (narrowing){.offset = vdupq_n_s16(how->signed_offset), .only_saturates = true};
}

/* With intrinsics, GCC copies each half-filled register. */
INLINE int16x8_t round_pair(vint first, vint second, narrowing to) {
    __asm__("sqrshrn %0.4h, %0.4s, #1\n\tsqrshrn2 %0.8h, %1.4s, #1" : "+&w"(first) : "w"(second));
    return vqaddq_s16((int16x8_t)first, to.offset);
}

INLINE vuint8 vnarrow(const vint four[4], narrowing to) {
    vuint8 x = (vuint8)round_pair(four[0], four[1], to);
    __asm__("sqxtn %0.8b, %0.8h\n\tsqxtn2 %0.16b, %1.8h"
            : "+&w"(x)
            : "w"(round_pair(four[2], four[3], to)));
    return to.only_saturates ? x : vmin_uint8(vmax_uint8(x ^ 128, to.low), to.high) ^ to.flip;
}

#else

/* For one vector of columns. */
typedef struct scaling {
    vfloat scale, bias;
} scaling;

INLINE scaling scaling_at(const ulna_requantization *how, int64_t column) {
    return (scaling){vload(how->scales + column, LANES),
                     vload(how->biases + column, LANES) + how->offset};
}

INLINE vint vrescale(vint sums, scaling by) {
    return vto_int(vto_float(sums) * by.scale + by.bias);
}

typedef struct narrowing {
    vuint8 low, high, flip;
} narrowing;

INLINE narrowing narrowing_of(const ulna_requantization *how) {
    return (narrowing){how->low + (vuint8){0}, how->high + (vuint8){0}, how->flip + (vuint8){0}};
}

#define saturation_of narrowing_of

/* Clamps after packing four vectors into one, where it costs a quarter as much. */
INLINE vuint8 vnarrow(const vint four[4], narrowing to) {
    return vmin_uint8(vmax_uint8(vpack_uint8(four), to.low), to.high) ^ to.flip;
}

#endif

/* Stores `count` quarters of what vnarrow() gave, from quarter `first` on. */
INLINE void vstore_quarters(char *target, vuint8 x, int first, int count) {
    memcpy(target, (const char *)&x + first * LANES, (size_t)count * LANES);
}

#endif
