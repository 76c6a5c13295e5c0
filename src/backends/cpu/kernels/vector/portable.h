/* The vector primitives in plain C, which defines them for every instruction set. */
#ifndef ULNA_CPU_KERNELS_VECTOR_PORTABLE_H
#define ULNA_CPU_KERNELS_VECTOR_PORTABLE_H

INLINE vbyte vload_bytes(const void *source, int size) {
    vbyte x = {0};
    memcpy(&x, source, (size_t)size);
    return x;
}

INLINE void vstore_bytes(void *target, vbyte x, int size) {
    memcpy(target, &x, (size_t)size);
}

INLINE vint vload_words(const void *source, int count) {
    return (vint)vload_bytes(source, count * 4);
}

INLINE void vstore_words(void *target, vint x, int count) {
    vstore_bytes(target, (vbyte)x, count * 4);
}

/* From int8, uint8 or int16. */
INLINE vint vload_widened(const void *source, ulna_type type, int count) {
    vbyte bytes = vload_bytes(source, count * size_of(type));
    if (type == ULNA_INT16) {
        vshort shorts = (vshort)bytes;
        return (vint){shorts[0], shorts[1], shorts[2], shorts[3]};
    }
    vint x = {bytes[0], bytes[1], bytes[2], bytes[3]};
    return type == ULNA_INT8 ? (x ^ 128) - 128 : x;
}

/* Up to 2 * LANES of int8 or uint8. */
INLINE vshort vload_shorts(const void *source, ulna_type type, int count) {
    vbyte b = vload_bytes(source, count);
    vshort x = {b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]};
    return type == ULNA_INT8 ? (x ^ 128) - 128 : x;
}

/* To int8, uint8 or int16, whose range the lanes must be in. */
INLINE void vstore_narrowed(void *target, vint x, ulna_type type, int count) {
    if (type == ULNA_INT16)
        memcpy(target, (int16_t[]){x[0], x[1], x[2], x[3]}, (size_t)count * 2);
    else
        memcpy(target, (uint8_t[]){x[0], x[1], x[2], x[3]}, (size_t)count);
}

/* The same for two whole vectors, which is quicker than one by one. */
INLINE void vstore_narrowed_pair(void *target, vint first, vint second, ulna_type type) {
    vstore_narrowed(target, first, type, LANES);
    vstore_narrowed((char *)target + LANES * size_of(type), second, type, LANES);
}

/* `mask` is the result of a comparison. */
INLINE vfloat vselect(vint mask, vfloat if_set, vfloat if_clear) {
    return (vfloat)(((vint)if_set & mask) | ((vint)if_clear & ~mask));
}

/* These give `b` if either is a NaN. */
INLINE vfloat vmin(vfloat a, vfloat b) {
    vfloat x;
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = a[lane] < b[lane] ? a[lane] : b[lane];
    return x;
}

INLINE vfloat vmax(vfloat a, vfloat b) {
    vfloat x;
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return x;
}

INLINE vbyte vmax_bytes(vbyte a, vbyte b) {
    vbyte x;
    for (int lane = 0; lane < VECTOR_SIZE; lane++)
        x[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return x;
}

INLINE float vsum(vfloat x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

/* Of lanes that are not NaN. */
INLINE float vlargest(vfloat x) {
    x = vmax(x, (vfloat){x[2], x[3], x[0], x[1]});
    return x[0] > x[1] ? x[0] : x[1];
}

INLINE void vtranspose(vint rows[LANES]) {
    vint a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    UNROLLED
    for (int i = 0; i < LANES; i++)
        rows[i] = (vint){a[i], b[i], c[i], d[i]};
}

/* a * b + sums, for a loop that has no register to spare. */
INLINE vfloat vdot_floats(vfloat sums, vfloat a, vfloat b) {
    return a * b + sums;
}

/* Adds to each lane the products of its two int16 in `a` and `b`. Sums wrap around. */
INLINE vint vdot_shorts(vint sums, vint a, vint b) {
    vuint low = (vuint)((vint)((vuint)a << 16) >> 16) * (vuint)((vint)((vuint)b << 16) >> 16);
    return (vint)((vuint)sums + low + (vuint)(a >> 16) * (vuint)(b >> 16));
}

#include "backends/cpu/kernels/vector/by_lanes.h"

/* Sets that have the instructions also define
 * - HAS_BYTE_DOTS and vdot_bytes(): the same with four ULNA_LEFT_BYTES in `a` and four int8 in `b`;
 *   with them vmin_bytes(); vpack_bytes(), which saturates four vectors of int32 to one of uint8;
 *   and vshift_in_bytes(), which moves each lane up a byte and loads a new lowest one;
 * - HAS_NONZERO_BITS and vnonzero_bits(): a bit for each lane that is not zero;
 * - HAS_BFLOAT_DOTS and vdot_bfloats(): the same with two bfloat16 each, and float sums. */

#endif
