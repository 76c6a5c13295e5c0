#include "backends/cpu/kernels/blend.h"

#include "backends/cpu/kernels/float64.h"
#include "backends/cpu/kernels/pixel_loops.h"
#include "ops/support/number.h"

typedef int32_t vhalf_int __attribute__((vector_size(VECTOR_SIZE / 2)));

INLINE void blend_rows(ulna_even_rows y, const char *a, const char *b, const ulna_blend *blends,
                       int64_t count, int64_t length) {
    for (int64_t row = 0; row < count; row++) {
        const float *first = (const float *)(a + blends[row].first);
        const float *second = (const float *)(b + blends[row].second);
        float *to = ulna_even_row(y, row);
        float share = blends[row].share, rest = 1 - share;
        if (length == 1)
            *to = *first * rest + *second * share;
        else
            FOR_EACH_VECTOR(
                i, lanes, length,
                vstore(to + i, vload(first + i, lanes) * rest + vload(second + i, lanes) * share,
                       lanes));
    }
}

static void blend(ulna_even_rows y, const void *a, const void *b, const ulna_blend *blends,
                  int64_t count, int64_t length) {
    if (length == 1)
        blend_rows(y, a, b, blends, count, 1);
    else
        blend_rows(y, a, b, blends, count, length);
}

enum {
    /* With so many sums side by side, a tap is read once for all, and their latencies overlap. */
    TAP_VECTORS = 4
};

/* For some vectors of one row, each of `lanes` elements. */
INLINE void apply_to_vectors(const ulna_tap_job *job, ulna_type type, bool takes_largest,
                             int64_t row, int64_t column, int vectors, int lanes) {
    const bool is_integer = type != ULNA_FLOAT32 && type != ULNA_FLOAT16;
    const char *x = (const char *)job->x + column * size_of(type);
    float *y = (float *)job->y + row * job->length + column;
    vfloat totals[TAP_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        totals[v] =
            job->continues ? vload(y + v * LANES, lanes) : vsplat(takes_largest ? -INFINITY : 0);
    for (int64_t i = job->starts[row]; i < job->starts[row + 1]; i++) {
        const ulna_tap tap = job->taps[i];
        const float weight = is_integer ? tap.weight * job->coding->scale : tap.weight;
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            vfloat run = vload_numbers(x + tap.offset + v * LANES * size_of(type), type, lanes);
            if (is_integer)
                run -= job->coding->zero_point;
            totals[v] =
                takes_largest ? vmax_or_nan(totals[v], run * weight) : totals[v] + run * weight;
        }
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        vstore(y + v * LANES, totals[v], lanes);
}

/* The job is copied, as the compiler must assume that any store changes the original. */
INLINE void apply_to_rows(ulna_tap_job job, ulna_type type, bool takes_largest) {
    for (int64_t row = 0; row < job.count; row++) {
        int64_t done = 0;
        for (; done + TAP_VECTORS * LANES <= job.length; done += TAP_VECTORS * LANES)
            apply_to_vectors(&job, type, takes_largest, row, done, TAP_VECTORS, LANES);
        FOR_EACH_VECTOR(i, lanes, job.length - done,
                        apply_to_vectors(&job, type, takes_largest, row, done + i, 1, lanes));
    }
}

INLINE double wide_total(const ulna_tap_job *job, ulna_type type, int64_t row, int64_t column,
                         double total) {
    for (int64_t i = job->starts[row]; i < job->starts[row + 1]; i++) {
        const char *run = (const char *)job->x + job->taps[i].offset;
        const double x =
            type == ULNA_INT32 ? ((const int32_t *)run)[column] : ((const double *)run)[column];
        const double term = x * job->taps[i].wide_weight;
        total = job->takes_largest ? ulna_real_max(total, term) : total + term;
    }
    return total;
}

/* One vector of a sum, from `column` on. */
INLINE void wide_totals(const ulna_tap_job *job, ulna_type type, int64_t row, int64_t column,
                        double *y) {
    vf64 totals = job->continues ? (vf64)vload(y, LANES) : (vf64){0};
    for (int64_t i = job->starts[row]; i < job->starts[row + 1]; i++) {
        const char *run = (const char *)job->x + job->taps[i].offset;
        vhalf_int integers;
        if (type == ULNA_INT32)
            memcpy(&integers, (const int32_t *)run + column, sizeof integers);
        totals += job->taps[i].wide_weight *
                  (type == ULNA_INT32 ? __builtin_convertvector(integers, vf64)
                                      : (vf64)vload((const double *)run + column, LANES));
    }
    vstore(y, (vfloat)totals, LANES);
}

INLINE void apply_in_f64(ulna_tap_job job, ulna_type type) {
    const double identity = job.takes_largest ? -INFINITY : 0;
    const int64_t whole = job.takes_largest ? 0 : job.length & -(LANES / 2);
    double *y = job.y;
    for (int64_t row = 0; row < job.count; row++, y += job.length) {
        for (int64_t i = 0; i < whole; i += LANES / 2)
            wide_totals(&job, type, row, i, y + i);
        for (int64_t i = whole; i < job.length; i++)
            y[i] = wide_total(&job, type, row, i, job.continues ? y[i] : identity);
    }
}

static void apply_taps(const ulna_tap_job *job) {
    const ulna_type type = job->coding->type;
    if (type == ULNA_FLOAT32 && !job->takes_largest)
        apply_to_rows(*job, ULNA_FLOAT32, false);
    else if (type == ULNA_UINT8 && !job->takes_largest)
        apply_to_rows(*job, ULNA_UINT8, false);
    else if (type == ULNA_FLOAT64)
        apply_in_f64(*job, ULNA_FLOAT64);
    else if (type == ULNA_INT32)
        apply_in_f64(*job, ULNA_INT32);
    else /* The rarer cases share one loop, which tests the type as it goes. */
        apply_to_rows(*job, type, job->takes_largest);
}

const ulna_blend_kernels ULNA_KERNELS(blend) = {blend, apply_taps, read_pixels};
