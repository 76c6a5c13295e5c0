/* The vector primitives in plain C, which defines them for every instruction set. */
#ifndef ULNA_CPU_KERNELS_VECTOR_PORTABLE_H
#define ULNA_CPU_KERNELS_VECTOR_PORTABLE_H

INLINE vuint8 vload_bytes(const void *source, int size) {
    vuint8 x = {0};
    memcpy(&x, source, (size_t)size);
    return x;
}

INLINE void vstore_bytes(void *target, vuint8 x, int size) {
    memcpy(target, &x, (size_t)size);
}

INLINE vint vload_int32(const void *source, int count) {
    return (vint)vload_bytes(source, count * 4);
}

INLINE void vstore_int32(void *target, vint x, int count) {
    vstore_bytes(target, (vuint8)x, count * 4);
}

/* Loads int8, uint8 or int16, and widens it to int32. */
INLINE vint vload_widened(const void *source, ulna_type type, int count) {
    vuint8 bytes = vload_bytes(source, count * size_of(type));
    if (type == ULNA_INT16) {
        vint16 int16s = (vint16)bytes;
        return (vint){int16s[0], int16s[1], int16s[2], int16s[3]};
    }
    vint x = {bytes[0], bytes[1], bytes[2], bytes[3]};
    return type == ULNA_INT8 ? (x ^ 128) - 128 : x;
}

/* Loads up to 2 * LANES of int8 or uint8, and widens them to int16. */
INLINE vint16 vload_as_int16(const void *source, ulna_type type, int count) {
    vuint8 b = vload_bytes(source, count);
    vint16 x = {b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]};
    return type == ULNA_INT8 ? (x ^ 128) - 128 : x;
}

/* Stores as int8, uint8 or int16. The lanes must be in that type's range. */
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

INLINE vuint8 vmax_uint8(vuint8 a, vuint8 b) {
    vuint8 x;
    for (int lane = 0; lane < VECTOR_SIZE; lane++)
        x[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return x;
}

INLINE float vsum(vfloat x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

/* The largest lane. None may be a NaN. */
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
INLINE vfloat vdot_f32(vfloat sums, vfloat a, vfloat b) {
    return a * b + sums;
}

/* Adds to each lane the products of its two int16 in `a` and `b`. Sums wrap around. */
INLINE vint vdot_int16(vint sums, vint a, vint b) {
    vuint low = (vuint)((vint)((vuint)a << 16) >> 16) * (vuint)((vint)((vuint)b << 16) >> 16);
    return (vint)((vuint)sums + low + (vuint)(a >> 16) * (vuint)(b >> 16));
}

/* Replaces each byte with its entry in a table of 256. */
INLINE vuint8 vlookup(const uint8_t *table, vuint8 x) {
    uint8_t bytes[VECTOR_SIZE];
    memcpy(bytes, &x, sizeof x);
    UNROLLED
    for (int lane = 0; lane < VECTOR_SIZE; lane++)
        x[lane] = table[bytes[lane]];
    return x;
}

/* The same for bytes below 16, and a table that is repeated to fill a vector. */
INLINE vuint8 vlookup_nibbles(vuint8 table, vuint8 x) {
    for (int lane = 0; lane < VECTOR_SIZE; lane++)
        x[lane] = table[x[lane]];
    return x;
}

/* Saturates four vectors of int32 to one of uint8. */
INLINE vuint8 vpack_uint8(const vint four[4]) {
    vuint8 x;
    for (int i = 0; i < VECTOR_SIZE; i++)
        x[i] = (uint8_t)ulna_clamp(four[i / LANES][i % LANES], 0, UINT8_MAX);
    return x;
}

#include "backends/cpu/kernels/vector/by_lanes.h"

/* Sets that have the instructions also define
 * - HAS_INT8_DOTS and vdot_int8(): the same with four ULNA_LEFT_8BIT_TYPE in `a` and four int8 in
 * `b`; with them vmin_uint8(), and vshift_in_bytes(), which moves each lane up a byte and loads a
 * new lowest one;
 * - HAS_WIDENING_INT8_DOTS and vdot_int8_widening(): the same for int8 on both sides, in several
 * instructions, where `b` is never -128;
 * - HAS_EXPONENT_SCALING, vfraction(): x less its nearest integer, or 0 for an infinity; and
 * vscale_by_exponent(): x times 2 to a whole power of any size;
 * - HAS_NONZERO_BITS and vnonzero_bits(): a bit for each lane that is not zero;
 * - HAS_BF16_DOTS and vdot_bf16(): the same with two bfloat16 each, and float sums. */

#endif
