#include "backends/cpu/kernels/reduce.h"

#include "backends/cpu/kernels/loops.h"

enum {
    CHAINS = 4 /* totals in flight, so that none waits for its last addition */
};

/* How to reduce. Inlining makes its fields constants, so the choices among them cost nothing. */
typedef struct method {
    ulna_reduction total;
    bool stays_8bit; /* a vector holds 8-bit values, which `flip` makes unsigned */
    uint8_t flip;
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
    return vload_numbers(x, m.total.type, lanes);
}

INLINE vfloat join(method m, vfloat total, vfloat x) {
    if (m.stays_8bit)
        return (vfloat)vmax_uint8((vuint8)total, (vuint8)x);
    if (m.total.kind == ULNA_REDUCE_SUM)
        return total + x;
    return m.total.kind == ULNA_REDUCE_MAX ? vmax_or_nan(total, x) : vmin_or_nan(total, x);
}

INLINE void store(method m, char *y, vfloat total, int lanes) {
    if (m.stays_8bit)
        vstore_bytes(y, (vuint8)total ^ m.flip, lanes);
    else
        vstore(y, (total + m.total.offset) * m.total.factor, lanes);
}

/* One vector from each of the first `chains` rows. */
INLINE void total_vectors(method m, const ulna_windows *w, ulna_even_rows y, ulna_even_rows x,
                          int chains, int lanes) {
    vfloat totals[CHAINS];
    UNROLLED
    for (int i = 0; i < chains; i++)
        totals[i] = vsplat(identity(m));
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
    const int x_size = size_of(m.total.type), y_size = m.stays_8bit ? 1 : 4;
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

static bool is(const ulna_reduction *total, ulna_reduce_kind kind, ulna_type type) {
    return total->kind == kind && total->type == type;
}

static void of_windows(const ulna_reduction *total, ulna_even_rows y, const ulna_windows *windows) {
    if (is(total, ULNA_REDUCE_SUM, ULNA_FLOAT32))
        total_windows(method_of(total, ULNA_REDUCE_SUM, ULNA_FLOAT32), y, *windows);
    else if (is(total, ULNA_REDUCE_MAX, ULNA_FLOAT32))
        total_windows(method_of(total, ULNA_REDUCE_MAX, ULNA_FLOAT32), y, *windows);
    else if (is(total, ULNA_REDUCE_SUM, ULNA_INT8))
        total_windows(method_of(total, ULNA_REDUCE_SUM, ULNA_INT8), y, *windows);
    else if (is(total, ULNA_REDUCE_SUM, ULNA_UINT8))
        total_windows(method_of(total, ULNA_REDUCE_SUM, ULNA_UINT8), y, *windows);
    else
        total_windows(method_of(total, total->kind, total->type), y, *windows);
}

static void max_8bit(ulna_type type, ulna_even_rows y, const ulna_windows *windows) {
    const ulna_reduction bytes = {.type = ULNA_UINT8};
    const uint8_t flip = type == ULNA_INT8 ? 128 : 0;
    if (windows->channels >= VECTOR_SIZE)
        total_windows((method){bytes, true, flip, VECTOR_SIZE}, y, *windows);
    else
        total_windows((method){bytes, true, flip, VECTOR_SIZE / 2}, y, *windows);
}

INLINE float total_of_lanes(method m, vfloat x) {
    if (m.total.kind == ULNA_REDUCE_SUM)
        return vsum(x);
    if (vany(vis_nan(x)))
        return NAN;
    return m.total.kind == ULNA_REDUCE_MAX ? vlargest(x) : -vlargest(-x);
}

INLINE void total_rows(method m, float *y, ulna_even_rows x, int64_t count, int64_t length) {
    const int size = size_of(m.total.type);
    int64_t wide = length & -(CHAINS * LANES);
    for (int64_t row = 0; row < count; row++) {
        const char *from = ulna_even_row(x, row);
        vfloat total = vsplat(identity(m));
        if (wide > 0) {
            vfloat totals[CHAINS] = {total, total, total, total};
            for (const char *end = from + wide * size; from < end; from += CHAINS * LANES * size) {
                UNROLLED
                for (int i = 0; i < CHAINS; i++)
                    totals[i] = join(m, totals[i], load(m, from + i * LANES * size, LANES));
            }
            total = join(m, join(m, totals[0], totals[1]), join(m, totals[2], totals[3]));
        }
        FOR_EACH_VECTOR(
            i, lanes, length - wide,
            total = join(m, total, vpad(load(m, from + i * size, lanes), lanes, identity(m))));
        y[row] = (total_of_lanes(m, total) + m.total.offset) * m.total.factor;
    }
}

static void of_rows(const ulna_reduction *total, float *y, ulna_even_rows x, int64_t count,
                    int64_t length) {
    if (is(total, ULNA_REDUCE_SUM, ULNA_FLOAT32))
        total_rows(method_of(total, ULNA_REDUCE_SUM, ULNA_FLOAT32), y, x, count, length);
    else if (is(total, ULNA_REDUCE_MAX, ULNA_FLOAT32))
        total_rows(method_of(total, ULNA_REDUCE_MAX, ULNA_FLOAT32), y, x, count, length);
    else
        total_rows(method_of(total, total->kind, total->type), y, x, count, length);
}

const ulna_reduce_kernels ULNA_KERNELS(reduce) = {of_windows, max_8bit, of_rows};
