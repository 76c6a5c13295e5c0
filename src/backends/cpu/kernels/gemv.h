/* GEMV: one vector times a matrix that is read in place, without packing. Strides count floats. */
#ifndef ULNA_CPU_KERNELS_GEMV_H
#define ULNA_CPU_KERNELS_GEMV_H

#include "backends/cpu/kernels/loops.h"

enum {
    GEMV_SUMS = 4 /* that are made side by side, to hide an addition's latency */
};

INLINE void dot_some_rows(float *y, const float *x, const float *rows, int64_t stride,
                          int64_t length, int count) {
    vfloat sums[GEMV_SUMS] = {{0}};
    FOR_EACH_VECTOR(i, lanes, length, {
        vfloat factor = vload(x + i, lanes);
        UNROLLED
        for (int row = 0; row < count; row++)
            sums[row] += vload(rows + row * stride + i, lanes) * factor;
    });
    UNROLLED
    for (int row = 0; row < count; row++)
        y[row] = vsum(sums[row]);
}

/* y[i] = x . rows[i] */
INLINE void dot_rows(float *y, const float *x, const float *rows, int64_t stride, int64_t count,
                     int64_t length) {
    int64_t row = 0;
    for (; row + GEMV_SUMS <= count; row += GEMV_SUMS)
        dot_some_rows(y + row, x, rows + row * stride, stride, length, GEMV_SUMS);
    for (; row < count; row++)
        dot_some_rows(y + row, x, rows + row * stride, stride, length, 1);
}

INLINE void mix_some_columns(float *y, const float *x, const float *rows, int64_t stride,
                             int64_t count, int vectors, int lanes) {
    vfloat sums[GEMV_SUMS] = {{0}};
    for (int64_t row = 0; row < count; row++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[v] += vload(rows + row * stride + v * LANES, lanes) * x[row];
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        vstore(y + v * LANES, sums[v], lanes);
}

/* y = the sum of x[i] * rows[i] */
INLINE void mix_rows(float *y, const float *x, const float *rows, int64_t stride, int64_t count,
                     int64_t length) {
    int64_t i = 0;
    UNROLLED
    for (int halvings = 0; halvings <= 2; halvings++) {
        const int vectors = GEMV_SUMS >> halvings;
        for (; i + vectors * LANES <= length; i += vectors * LANES)
            mix_some_columns(y + i, x, rows + i, stride, count, vectors, LANES);
    }
    if (i < length)
        mix_some_columns(y + i, x, rows + i, stride, count, 1, lanes_at(i, length));
}

#endif
