#include "backends/cpu/kernels/reduce.h"

#include "backends/cpu/kernels/windows.h"

static bool is(const ulna_reduction *total, ulna_reduce_kind kind, ulna_type type) {
    return total->kind == kind && total->type == type;
}

static void of_windows(const ulna_reduction *total, ulna_even_rows y, const ulna_windows *windows) {
    if (is(total, ULNA_REDUCE_SUM, ULNA_FLOAT32))
        total_windows(method_of(total, ULNA_REDUCE_SUM, ULNA_FLOAT32), y, *windows);
    else if (is(total, ULNA_REDUCE_MAX, ULNA_FLOAT32))
        total_windows(method_of(total, ULNA_REDUCE_MAX, ULNA_FLOAT32), y, *windows);
    else if (is(total, ULNA_REDUCE_MAX, ULNA_FLOAT16))
        total_windows(method_of(total, ULNA_REDUCE_MAX, ULNA_FLOAT16), y, *windows);
    else if (is(total, ULNA_REDUCE_SUM, ULNA_INT8))
        total_windows(method_of(total, ULNA_REDUCE_SUM, ULNA_INT8), y, *windows);
    else if (is(total, ULNA_REDUCE_SUM, ULNA_UINT8))
        total_windows(method_of(total, ULNA_REDUCE_SUM, ULNA_UINT8), y, *windows);
    else
        total_windows(method_of(total, total->kind, total->type), y, *windows);
}

static void rms_of_windows(const ulna_reduction *total, ulna_even_rows y,
                           const ulna_windows *windows) {
    method m = method_of(total, ULNA_REDUCE_SUM, total->type);
    m.is_rms = true;
    total_windows(m, y, *windows);
}

static void max_stored(ulna_type type, ulna_even_rows y, const ulna_windows *windows) {
    const ulna_reduction bytes = {.type = ULNA_UINT8};
    const uint8_t flip = type == ULNA_INT8 ? 128 : 0;
    ulna_windows w = *windows;
    if (type == ULNA_FLOAT64) {
        w.channels *= 2;
        total_windows((method){{.type = ULNA_FLOAT32}, .is_f64 = true, .width = LANES}, y, w);
    } else if (w.channels >= VECTOR_SIZE) {
        total_windows((method){bytes, true, flip, .width = VECTOR_SIZE}, y, w);
    } else {
        total_windows((method){bytes, true, flip, .width = VECTOR_SIZE / 2}, y, w);
    }
}

/* Its lanes are still to be joined. */
INLINE vfloat total_of_row(method m, const char *from, int64_t length) {
    const int size = size_of(m.total.type);
    const int64_t wide = length & -(CHAINS * LANES);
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
    FOR_EACH_VECTOR(i, lanes, length - wide,
                    total =
                        join(m, total, vpad(load(m, from + i * size, lanes), lanes, identity(m))));
    return total;
}

INLINE void sum_rows(method m, float *y, ulna_even_rows x, int64_t count, int64_t length) {
    for (int64_t row = 0; row < count; row++)
        y[row] = (vsum(total_of_row(m, ulna_even_row(x, row), length)) + m.total.offset) *
                 m.total.factor;
}

/* Joining a vector's lanes is slow where a NaN must be kept, so a square of them is transposed. */
INLINE void search_rows(method m, float *y, ulna_even_rows x, int64_t count, int64_t length) {
    vint totals[LANES] = {{0}};
    for (int64_t first = 0; first < count; first += LANES) {
        const int rows = lanes_at(first, count);
        for (int i = 0; i < rows; i++)
            totals[i] = (vint)total_of_row(m, ulna_even_row(x, first + i), length);
        vtranspose(totals);
        vfloat total = (vfloat)totals[0];
        for (int i = 1; i < LANES; i++)
            total = join(m, total, (vfloat)totals[i]);
        store(m, (char *)(y + first), total, rows);
    }
}

/* Bytes are summed as integers, a whole vector at a time. An int8 is first made unsigned. */
static void sum_rows_of_bytes(const ulna_reduction *total, float *y, ulna_even_rows x,
                              int64_t count, int64_t length) {
    const uint32_t low_bytes = 0x00ff00ff;
    const uint8_t flip = total->type == ULNA_INT8 ? 128 : 0;
    const float excess = (float)(flip * ulna_round_up(length, VECTOR_SIZE));
    for (int64_t row = 0; row < count; row++) {
        const char *from = ulna_even_row(x, row);
        vint sums = {0};
        FOR_EACH_PIECE(i, size, length, VECTOR_SIZE, {
            const vuint bytes = (vuint)(vload_bytes(from + i, size) ^ flip);
            const vuint pairs = (bytes & low_bytes) + (bytes >> 8 & low_bytes);
            sums += (vint)((pairs & UINT16_MAX) + (pairs >> 16));
        });
        y[row] = (vsum(vto_float(sums)) - excess + total->offset) * total->factor;
    }
}

static void of_rows(const ulna_reduction *total, float *y, ulna_even_rows x, int64_t count,
                    int64_t length) {
    if (is(total, ULNA_REDUCE_SUM, ULNA_FLOAT32))
        sum_rows(method_of(total, ULNA_REDUCE_SUM, ULNA_FLOAT32), y, x, count, length);
    else if (total->kind == ULNA_REDUCE_SUM && size_of(total->type) == 1)
        sum_rows_of_bytes(total, y, x, count, length);
    else if (total->kind == ULNA_REDUCE_SUM)
        sum_rows(method_of(total, ULNA_REDUCE_SUM, total->type), y, x, count, length);
    else if (is(total, ULNA_REDUCE_MAX, ULNA_FLOAT32))
        search_rows(method_of(total, ULNA_REDUCE_MAX, ULNA_FLOAT32), y, x, count, length);
    else if (is(total, ULNA_REDUCE_MIN, ULNA_FLOAT32))
        search_rows(method_of(total, ULNA_REDUCE_MIN, ULNA_FLOAT32), y, x, count, length);
    else
        search_rows(method_of(total, total->kind, total->type), y, x, count, length);
}

static ulna_extremes extremes(const float *x, int64_t length) {
    vfloat low = vsplat(INFINITY), high = vsplat(-INFINITY);
    vint nans = {0};
    FOR_EACH_VECTOR(i, lanes, length, {
        const vfloat next = vpad(vload(x + i, lanes), lanes, x[0]);
        low = vmin(next, low);
        high = vmax(next, high);
        nans |= vis_nan(next);
    });
    return vany(nans) ? (ulna_extremes){NAN, NAN}
                      : (ulna_extremes){-vlargest(-low), vlargest(high)};
}

const ulna_reduce_kernels ULNA_KERNELS(reduce) = {of_windows, rms_of_windows, max_stored, of_rows,
                                                  extremes};
