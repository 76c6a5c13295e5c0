/* A tile is transformed down each of its columns and then, if it has two axes, along each row. */
#include "backends/cpu/kernels/winograd.h"

#include "backends/cpu/kernels/loops.h"
#include "backends/cpu/kernels/winograd_schemes.h"

/* What the transforms are specialized for. */
typedef struct variant {
    const scheme *scheme;
    bool has_rows;
    lane_kind lanes;
} variant;

typedef vuint half_transformed[MAX_POINTS][MAX_POINTS];

INLINE void keep_column(half_transformed half, int column, const vuint *x, int count) {
    UNROLLED
    for (int row = 0; row < count; row++)
        half[row][column] = x[row];
}

/* Finishes the filter's or the input's transform, whose rows have `count` elements. */
INLINE void store_points(variant v, const matrix *m, half_transformed half, int count, char *target,
                         int64_t spacing) {
    const int side = points_of(v.scheme), columns = v.has_rows ? side : 1;
    UNROLLED
    for (int row = 0; row < side; row++) {
        vuint points[MAX_POINTS] = {half[row][0]};
        if (v.has_rows)
            evaluate(v.scheme, m, half[row], count, points, v.lanes);
        UNROLLED
        for (int column = 0; column < columns; column++)
            vstore_and_advance(&target, (vint)points[column], spacing);
    }
}

INLINE void transform_filters_as(variant v, ulna_matrices taps, int64_t tap_count, int64_t size,
                                 ulna_matrices points) {
    const scheme *s = v.scheme;
    const int columns = v.has_rows ? s->taps : 1;
    for (int64_t at = 0; at < size; at += VECTOR_SIZE) {
        half_transformed half;
        UNROLLED
        for (int column = 0; column < columns; column++) {
            vuint x[MAX_POINTS], y[MAX_POINTS];
            UNROLLED
            for (int row = 0; row < s->taps; row++) {
                const int64_t offset = (row * columns + column) * taps.spacing + at;
                x[row] = v.has_rows || row < tap_count
                             ? (vuint)vload_int32(taps.first + offset, LANES)
                             : (vuint){0};
            }
            evaluate(s, s->filter, x, s->taps, y, v.lanes);
            keep_column(half, column, y, points_of(s));
        }
        store_points(v, s->filter, half, s->taps, points.first + at, points.spacing);
    }
}

/* An int8 is read as a uint8 with its top bit flipped. */
INLINE vuint load_centred(const ulna_winograd_form *form, const char *source, int count) {
    const int16_t flip = form->type == ULNA_INT8 ? 128 : 0, zero = form->zero_point + flip;
    return (vuint)((vload_as_int16(source, ULNA_UINT8, count) ^ flip) - zero);
}

/* For floats, `type` is the form's as a constant. */
INLINE void transform_input_vector(variant v, const ulna_winograd_form *form, ulna_type type,
                                   const char *const *pixels, int64_t channel, int count,
                                   char *target, int64_t spacing) {
    const scheme *s = v.scheme;
    const int side = points_of(s), columns = v.has_rows ? side : 1;
    half_transformed half;
    for (int column = 0; column < columns; column++) {
        vuint x[MAX_POINTS], y[MAX_POINTS];
        UNROLLED
        for (int row = 0; row < side; row++) {
            const char *source = pixels[row * columns + column] + channel * size_of(type);
            x[row] = v.lanes == REALS ? (vuint)vload_reals(source, type, count)
                                      : load_centred(form, source, count);
        }
        evaluate(s, s->input, x, side, y, v.lanes);
        keep_column(half, column, y, side);
    }
    store_points(v, s->input, half, side, target, spacing);
}

INLINE void transform_input_of(variant v, ulna_winograd_form form, ulna_type type,
                               const char *const *pixels, int64_t channels, ulna_matrices points) {
    const int count = v.lanes == REALS ? REAL_LANES : 2 * LANES;
    FOR_EACH_PIECE(channel, lanes, channels, count, {
        transform_input_vector(v, &form, type, pixels, channel, lanes, points.first,
                               points.spacing);
        points.first += VECTOR_SIZE;
    });
}

INLINE void transform_input_as(variant v, ulna_winograd_form form, const char *const *pixels,
                               int64_t channels, ulna_matrices points) {
    if (v.lanes != REALS)
        transform_input_of(v, form, ULNA_UINT8, pixels, channels, points);
    else if (form.type == ULNA_FLOAT16)
        transform_input_of(v, form, ULNA_FLOAT16, pixels, channels, points);
    else
        transform_input_of(v, form, ULNA_FLOAT32, pixels, channels, points);
}

/* Divides by the scheme's scale, and adds `start`. */
INLINE vint finish(variant v, vuint x, vuint start) {
    const float scale = v.scheme->scale * (v.has_rows ? v.scheme->scale : 1);
    if (v.lanes == REALS)
        return (vint)((vreal)x * vsplat_real(1 / scale) + (vreal)start);
    /* A whole scale is a power of two, or 9 times one. */
    const uint32_t inverse_of_9 = 0x38e38e39; /* modulo 2^32 */
    const int shift = __builtin_ctz((unsigned)scale);
    x *= (unsigned)scale >> shift == 9 ? inverse_of_9 : 1;
    return (vint)((vuint)((vint)x >> shift) + start);
}

/* For f32, `checks` adds up the squares of three rows of points, which between them depend on
 * every input and tap. So they overflow if any is extreme, and cost less than testing each. In f16
 * the transform itself can overflow, so it adds up zero times each result. */
INLINE void transform_output_as(variant v, ulna_matrices points, int64_t size, const char *start,
                                char *const *pixels, vreal checks[3]) {
    const scheme *s = v.scheme;
    const int side = points_of(s), columns = v.has_rows ? side : 1;
    const int witnesses[3] = {0, 1, side - 1}, width = v.has_rows ? s->outputs : 1;
    for (int64_t at = 0; at < size; at += VECTOR_SIZE) {
        half_transformed half;
        for (int column = 0; column < columns; column++) {
            const char *point = points.first + column * points.spacing + at;
            vuint x[MAX_POINTS], y[MAX_POINTS];
            UNROLLED
            for (int row = 0; row < side; row++)
                x[row] = (vuint)vload_and_advance(&point, columns * points.spacing);
            UNROLLED
            for (int i = 0; i < 3; i++)
                if (v.lanes == REALS && REAL_SIZE == sizeof(float))
                    checks[i] += (vreal)x[witnesses[i]] * (vreal)x[witnesses[i]];
            interpolate(s, x, y, v.lanes);
            keep_column(half, column, y, s->outputs);
        }
        const vuint first = (vuint)vload_int32(start + at, LANES);
        UNROLLED
        for (int row = 0; row < s->outputs; row++) {
            vuint y[MAX_POINTS] = {half[row][0]};
            if (v.has_rows)
                interpolate(s, half[row], y, v.lanes);
            UNROLLED
            for (int column = 0; column < width; column++) {
                if (REAL_TYPE == ULNA_FLOAT16)
                    checks[column % 3] += (vreal)y[column] * vsplat_real(0);
                vstore_int32(pixels[row * width + column] + at, finish(v, y[column], first), LANES);
            }
        }
    }
}

/* Calls `function` with the form's variant as a constant. */
#define SPECIALIZE(function, form, integer_lanes, ...)                                             \
    do {                                                                                           \
        const bool is_f32 = REAL_TYPE == ULNA_FLOAT32;                                             \
        const bool is_real = !is_f32 || (form)->gemm_type == ULNA_GEMM_F32;                        \
        if ((form)->scheme == ULNA_WINOGRAD_4X4_OF_3X3 && is_real)                                 \
            function((variant){&four_of_3, true, REALS}, __VA_ARGS__);                             \
        else if ((form)->scheme == ULNA_WINOGRAD_4X4_OF_3X3)                                       \
            function((variant){&whole_four_of_3, true, integer_lanes}, __VA_ARGS__);               \
        else if ((form)->scheme == ULNA_WINOGRAD_2X2_OF_3X3 && is_real)                            \
            function((variant){&two_of_3, true, REALS}, __VA_ARGS__);                              \
        else if ((form)->scheme == ULNA_WINOGRAD_2X2_OF_3X3)                                       \
            function((variant){&two_of_3, true, integer_lanes}, __VA_ARGS__);                      \
        else if ((form)->scheme == ULNA_WINOGRAD_4_OF_3 || !is_f32)                                \
            function((variant){&four_of_3, false, REALS}, __VA_ARGS__);                            \
        else if ((form)->scheme == ULNA_WINOGRAD_4_OF_4)                                           \
            function((variant){&four_of_4, false, REALS}, __VA_ARGS__);                            \
        else                                                                                       \
            function((variant){&four_of_5, false, REALS}, __VA_ARGS__);                            \
    } while (0)

static void transform_filters(const ulna_winograd_form *form, ulna_matrices taps, int64_t tap_count,
                              int64_t size, ulna_matrices points) {
    SPECIALIZE(transform_filters_as, form, INT16S, taps, tap_count, size, points);
}

static void transform_input(const ulna_winograd_form *form, const char *const *pixels,
                            int64_t channels, ulna_matrices points) {
    SPECIALIZE(transform_input_as, form, INT16S, *form, pixels, channels, points);
}

static bool transform_output(const ulna_winograd_form *form, ulna_matrices points, int64_t size,
                             const void *start, char *const *pixels) {
    vreal checks[3] = {{0}};
    SPECIALIZE(transform_output_as, form, INT32S, points, size, start, pixels, checks);
    return form->gemm_type == ULNA_GEMM_INT16 ||
           isfinite(vsum_real(checks[0] + checks[1] + checks[2]));
}

const ulna_winograd_kernels ULNA_KERNELS(winograd) = {transform_filters, transform_input,
                                                      transform_output};
