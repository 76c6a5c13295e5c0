/* Turning int32 sums into 8-bit results while they are in registers. */
#ifndef ULNA_CPU_KERNELS_GEMM_REQUANTIZE_H
#define ULNA_CPU_KERNELS_GEMM_REQUANTIZE_H

#include "backends/cpu/kernels/gemm/types.h"
#include "backends/cpu/kernels/vector.h"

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

/* Clamps after packing four vectors into one, where it costs a quarter as much. */
INLINE vuint8 vnarrow(const vint four[4], narrowing to) {
    return vmin_uint8(vmax_uint8(vpack_uint8(four), to.low), to.high) ^ to.flip;
}

/* Stores `count` quarters of what vnarrow() gave, from quarter `first` on. */
INLINE void vstore_quarters(char *target, vuint8 x, int first, int count) {
    memcpy(target, (const char *)&x + first * LANES, (size_t)count * LANES);
}

#endif
