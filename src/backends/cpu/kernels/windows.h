/* Reducing each channel over the taps of some windows. Built for f16, it only picks maxima. */
#ifndef ULNA_CPU_KERNELS_WINDOWS_H
#define ULNA_CPU_KERNELS_WINDOWS_H

#include "backends/cpu/kernels/float64.h"
#include "backends/cpu/kernels/reals.h"
#include "backends/cpu/kernels/reduce.h"

enum {
    CHAINS = 4 /* totals in flight, so that none waits for its last addition */
};

/* How to reduce. Inlining makes its fields constants, so the choices among them cost nothing. */
typedef struct method {
    ulna_reduction total;
    bool stays_8bit; /* a vector holds 8-bit values, which `flip` makes unsigned */
    uint8_t flip;
    bool is_f64; /* it holds float64, each of which counts as two channels */
    bool is_rms;
    int width; /* the channels in a vector */
} method;

INLINE method method_of(const ulna_reduction *total, ulna_reduce_kind kind, ulna_type type) {
    return (method){.total = {kind, type, total->offset, total->factor}, .width = LANES};
}

INLINE float identity(method m) {
    if (m.stays_8bit || m.total.kind == ULNA_REDUCE_SUM)
        return 0;
    return m.total.kind == ULNA_REDUCE_MAX ? -INFINITY : INFINITY;
}

INLINE vfloat load(method m, const char *x, int lanes) {
    if (m.stays_8bit)
        return (vfloat)(vload_bytes(x, lanes) ^ m.flip);
    if (REAL_TYPE == ULNA_FLOAT16)
        return (vfloat)vload_reals(x, REAL_TYPE, lanes);
    const vfloat stored = vload_numbers(x, m.total.type, lanes);
    return m.is_rms ? (stored + m.total.offset) * (stored + m.total.offset) : stored;
}

INLINE vfloat join(method m, vfloat total, vfloat x) {
    if (m.stays_8bit)
        return (vfloat)vmax_uint8((vuint8)total, (vuint8)x);
    if (m.is_f64)
        return (vfloat)VSELECT_F64(
            (vint)((vf64)total > (vf64)x) | (vint)((vf64)total != (vf64)total), total, x);
    if (m.total.kind == ULNA_REDUCE_SUM)
        return total + x;
#if defined(ULNA_FOR_F16)
    __asm__("fmax %0.8h, %0.8h, %1.8h"
            : "+w"(total)
            : "w"(x)); /* the casts would cost GCC a copy */
    return total;
#elif defined(__aarch64__) && defined(HAS_NAN_KEEPING_CLAMP)
    return m.total.kind == ULNA_REDUCE_MAX ? vmaxq_f32(total, x) : vminq_f32(total, x);
#else
    return m.total.kind == ULNA_REDUCE_MAX ? vmax_or_nan(total, x) : vmin_or_nan(total, x);
#endif
}

INLINE void store(method m, char *y, vfloat total, int lanes) {
    if (m.stays_8bit)
        vstore_bytes(y, (vuint8)total ^ m.flip, lanes);
    else if (REAL_TYPE == ULNA_FLOAT16)
        vstore_reals(y, (vreal)total, REAL_TYPE, lanes);
    else if (m.is_f64 || m.is_rms)
        vstore(y, m.is_rms ? vsqrt(total * m.total.factor) : total, lanes);
    else
        vstore(y, (total + m.total.offset) * m.total.factor, lanes);
}

/* One vector from each of the first `chains` rows. */
INLINE void total_vectors(method m, const ulna_windows *w, ulna_even_rows y, ulna_even_rows x,
                          int chains, int lanes) {
    vfloat totals[CHAINS];
    UNROLLED
    for (int i = 0; i < chains; i++)
        totals[i] = m.is_f64 ? (vfloat)(-INFINITY + (vf64){0}) : (vfloat)vsplat_real(identity(m));
    for (int64_t tap = 0; tap < w->tap_count; tap++) {
        UNROLLED
        for (int i = 0; i < chains; i++)
            totals[i] =
                join(m, totals[i], load(m, (char *)ulna_even_row(x, i) + w->taps[tap], lanes));
    }
    UNROLLED
    for (int i = 0; i < chains; i++)
        store(m, ulna_even_row(y, i), totals[i], lanes);
}

/* The chains are neighbouring channels while there are enough, and then neighbouring windows. */
INLINE void total_windows(method m, ulna_even_rows y, ulna_windows w) {
    const int width = m.width;
    const int x_size = size_of(m.total.type), y_size = m.stays_8bit ? 1 : REAL_SIZE;
    int64_t wide = w.channels & -(CHAINS * width);
    for (int64_t first = 0; first < w.count; first += CHAINS) {
        int64_t count = ulna_min(w.count - first, CHAINS);
        for (int64_t i = first; i < first + count; i++) {
            ulna_even_rows to = {ulna_even_row(y, i), width * y_size};
            ulna_even_rows from = {ulna_even_row(w.starts, i), width * x_size};
            for (int64_t c = 0; c < wide; c += CHAINS * width)
                total_vectors(m, &w, ulna_even_rows_at(to, c * y_size),
                              ulna_even_rows_at(from, c * x_size), CHAINS, width);
        }
        for (int64_t c = wide; c < w.channels; c += width) {
            /* A ragged end overlaps the vector before it, if there is one. */
            int64_t start = ulna_max(ulna_min(c, w.channels - width), 0);
            int lanes = (int)ulna_min(w.channels, width);
            ulna_even_rows to = ulna_even_rows_at(y, first * y.stride + start * y_size);
            ulna_even_rows from =
                ulna_even_rows_at(w.starts, first * w.starts.stride + start * x_size);
            if (count == CHAINS && lanes == width) {
                total_vectors(m, &w, to, from, CHAINS, width);
                continue;
            }
            for (int64_t i = 0; i < count; i++)
                total_vectors(m, &w, ulna_even_rows_at(to, i * to.stride),
                              ulna_even_rows_at(from, i * from.stride), 1, lanes);
        }
    }
}

#endif
