#include "backends/cpu/kernels/winograd.h"

#include <float.h>

#include "backends/cpu/kernels/loops.h"

enum {
    MAX_SIDE = 6,
    TAPS = 3 * 3,
};

typedef struct matrix {
    int rows, columns;
    int8_t entries[MAX_SIDE][MAX_SIDE];
} matrix;

typedef struct scheme {
    matrix filter, input, output;
    /* Results come out multiplied by 2^shift * odd_scale. */
    int shift, odd_scale;
    uint32_t odd_inverse; /* modulo 2^32 */
} scheme;

static const scheme small_scheme = {
    .filter = {4, 3, {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}}},
    .input = {4, 4, {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}},
    .output = {2, 4, {{1, 1, 1, 0}, {0, 1, -1, -1}}},
    .shift = 2,
    .odd_scale = 1,
    .odd_inverse = 1,
};

/* A factor of 4 is moved from the filter's last row to the output's last column, so that
 * transformed filters fit in int16. */
static const scheme large_scheme = {
    .filter = {6, 3, {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}}},
    .input = {6,
              6,
              {{4, 0, -5, 0, 1, 0},
               {0, -4, -4, 1, 1, 0},
               {0, 4, -4, -1, 1, 0},
               {0, -2, -1, 2, 1, 0},
               {0, 2, -1, -2, 1, 0},
               {0, 4, 0, -5, 0, 1}}},
    .output =
        {4,
         6,
         {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 4}}},
    .shift = 6,
    .odd_scale = 9,
    .odd_inverse = 0x38e38e39,
};

typedef enum lane_kind {
    F32_LANES,
    INT16_LANES,
    INT32_LANES,
} lane_kind;

typedef uint16_t vuint16 __attribute__((vector_size(VECTOR_SIZE)));

INLINE vuint add_multiple(vuint sum, vuint x, int factor, lane_kind lanes) {
    if (lanes == F32_LANES)
        return (vuint)((vfloat)x * (float)factor + (vfloat)sum);
    if (lanes == INT16_LANES)
        return (vuint)((vuint16)x * (uint16_t)factor + (vuint16)sum);
    return x * (uint32_t)factor + sum;
}

/* The matrix is a constant, so its zeros and ones cost nothing. The points come in pairs of
 * opposite sign, and the output's rows share the sum and the difference of each. */
INLINE vuint combine(const matrix *m, int row, const vuint *x, lane_kind lanes) {
    const int8_t *entries = m->entries[row];
    vuint sum = lanes == F32_LANES ? (vuint)vsplat(-0.0F) : (vuint){0};
    UNROLLED
    for (int i = m->columns - 1; i >= 0; i--) {
        const int first = i % 2 ? i : i - 1;
        const bool is_paired = m->rows < m->columns && i > 0 && first + 1 < m->columns &&
                               __builtin_abs(entries[first]) == __builtin_abs(entries[first + 1]);
        if (entries[i] == 0 || (is_paired && i != first))
            continue;
        vuint term =
            is_paired ? add_multiple(x[i], x[i + 1], entries[i + 1] / entries[i], lanes) : x[i];
        sum = add_multiple(sum, term, entries[i], lanes);
    }
    return sum;
}

/* A tile becomes M X M' in two passes. The first takes one column of X, and fills one of `half`;
 * then combine() turns each row of `half` into one of the result. */
INLINE void transform_column(const matrix *m, const vuint *x, int column,
                             vuint half[MAX_SIDE][MAX_SIDE], lane_kind lanes) {
    UNROLLED
    for (int row = 0; row < m->rows; row++)
        half[row][column] = combine(m, row, x, lanes);
}

INLINE void transform_rows(const matrix *m, vuint half[MAX_SIDE][MAX_SIDE], char *matrices,
                           int64_t spacing, lane_kind lanes) {
    for (int row = 0; row < m->rows; row++) {
        vuint x[MAX_SIDE];
        UNROLLED
        for (int column = 0; column < m->columns; column++)
            x[column] = half[row][column];
        UNROLLED
        for (int column = 0; column < m->rows; column++, matrices += spacing)
            vstore_int32(matrices, (vint)combine(m, column, x, lanes), LANES);
    }
}

INLINE void transform_filters_by(const scheme *s, char *matrices, int64_t spacing,
                                 lane_kind lanes) {
    const matrix *m = &s->filter;
    const char *taps = matrices + (m->rows * m->rows - TAPS) * spacing;
    vint extremes = {0};
    for (int64_t at = 0; lanes == F32_LANES && at < TAPS * spacing; at += VECTOR_SIZE)
        extremes |= vis_extreme(vload(taps + at, LANES));
    if (vany(extremes)) {
        memset(matrices, UINT8_MAX, (size_t)(taps - matrices));
        return;
    }
    for (int64_t at = 0; at < spacing; at += VECTOR_SIZE) {
        vuint half[MAX_SIDE][MAX_SIDE];
        for (int column = 0; column < 3; column++) {
            vuint x[3];
            UNROLLED
            for (int row = 0; row < 3; row++) {
                x[row] = (vuint)vload_int32(taps + (row * 3 + column) * spacing + at, LANES);
                if (lanes == F32_LANES)
                    x[row] = (vuint)((vfloat)x[row] * (1.0F / (float)(s->odd_scale << s->shift)));
            }
            transform_column(m, x, column, half, lanes);
        }
        transform_rows(m, half, matrices + at, spacing, lanes);
    }
}

INLINE void transform_input_vector(const matrix *m, const ulna_winograd_form *form,
                                   const char *const *pixels, int64_t channel, int count,
                                   char *matrices, int64_t spacing, lane_kind lanes) {
    /* An int8 is read as a uint8 with its top bit flipped. */
    const int16_t flip = form->type == ULNA_INT8 ? 128 : 0, zero = form->zero_point + flip;
    vuint half[MAX_SIDE][MAX_SIDE];
    for (int column = 0; column < m->columns; column++) {
        vuint x[MAX_SIDE];
        UNROLLED
        for (int row = 0; row < m->columns; row++) {
            const char *pixel = pixels[row * m->columns + column];
            x[row] =
                lanes == F32_LANES
                    ? (vuint)vload_int32(pixel + channel * 4, count)
                    : (vuint)((vload_as_int16(pixel + channel, ULNA_UINT8, count) ^ flip) - zero);
        }
        transform_column(m, x, column, half, lanes);
    }
    transform_rows(m, half, matrices, spacing, lanes);
}

INLINE void transform_input_by(const scheme *s, const ulna_winograd_form *form,
                               const char *const *pixels, int64_t channels, char *matrices,
                               int64_t spacing, lane_kind lanes) {
    const int count = lanes == F32_LANES ? LANES : 2 * LANES;
    int64_t channel = 0;
    for (; channel + count <= channels; channel += count, matrices += VECTOR_SIZE)
        transform_input_vector(&s->input, form, pixels, channel, count, matrices, spacing, lanes);
    if (channel < channels)
        transform_input_vector(&s->input, form, pixels, channel, (int)(channels - channel),
                               matrices, spacing, lanes);
}

/* For f32, `squares` adds up the squares of three rows of points, which between them depend on
 * every input. So they overflow if any input is extreme, and cost less than testing each. */
INLINE void transform_output_by(const scheme *s, const char *matrices, int64_t spacing,
                                int64_t size, const char *start, char *const *pixels,
                                vfloat squares[3], lane_kind lanes) {
    const matrix *m = &s->output;
    const int witnesses[3] = {0, 1, m->columns - 1};
    for (int64_t at = 0; at < size; at += VECTOR_SIZE) {
        vuint half[MAX_SIDE][MAX_SIDE], x[MAX_SIDE];
        for (int column = 0; column < m->columns; column++) {
            const char *point = matrices + column * spacing + at;
            UNROLLED
            for (int row = 0; row < m->columns; row++, point += m->columns * spacing)
                x[row] = (vuint)vload_int32(point, LANES);
            UNROLLED
            for (int i = 0; i < 3; i++)
                if (lanes == F32_LANES)
                    squares[i] += (vfloat)x[witnesses[i]] * (vfloat)x[witnesses[i]];
            transform_column(m, x, column, half, lanes);
        }
        vuint first = (vuint)vload_int32(start + at, LANES);
        for (int row = 0; row < m->rows; row++) {
            UNROLLED
            for (int column = 0; column < m->columns; column++)
                x[column] = half[row][column];
            UNROLLED
            for (int column = 0; column < m->rows; column++) {
                vuint sum = combine(m, column, x, lanes);
                if (lanes == INT32_LANES)
                    sum = (vuint)((vint)(sum * s->odd_inverse) >> s->shift);
                vstore_int32(pixels[row * m->rows + column] + at,
                             (vint)add_multiple(sum, first, 1, lanes), LANES);
            }
        }
    }
}

/* Calls `function` with the form's scheme and lanes as constants. */
#define SPECIALIZE(function, form, integer_lanes, ...)                                             \
    do {                                                                                           \
        if ((form)->gemm_type == ULNA_GEMM_F32 && (form)->tile == 4)                               \
            function(&large_scheme, __VA_ARGS__, F32_LANES);                                       \
        else if ((form)->gemm_type == ULNA_GEMM_F32)                                               \
            function(&small_scheme, __VA_ARGS__, F32_LANES);                                       \
        else if ((form)->tile == 4)                                                                \
            function(&large_scheme, __VA_ARGS__, integer_lanes);                                   \
        else                                                                                       \
            function(&small_scheme, __VA_ARGS__, integer_lanes);                                   \
    } while (0)

static void transform_filters(const ulna_winograd_form *form, char *matrices, int64_t spacing) {
    SPECIALIZE(transform_filters_by, form, INT16_LANES, matrices, spacing);
}

static void transform_input(const ulna_winograd_form *form, const char *const *pixels,
                            int64_t channels, char *matrices, int64_t spacing) {
    SPECIALIZE(transform_input_by, form, INT16_LANES, form, pixels, channels, matrices, spacing);
}

static bool transform_output(const ulna_winograd_form *form, const char *matrices, int64_t spacing,
                             int64_t size, const void *start, char *const *pixels) {
    vfloat squares[3] = {{0}};
    SPECIALIZE(transform_output_by, form, INT32_LANES, matrices, spacing, size, start, pixels,
               squares);
    return form->gemm_type != ULNA_GEMM_F32 || isfinite(vsum(squares[0] + squares[1] + squares[2]));
}

/* Along an axis, the first and last points are multiples of the outer taps, and the middle tap is
 * all that points 1 and 2 differ by. `points` has those four, and `taps` gets three. */
INLINE void recover_line(const matrix *m, const vfloat *points, vfloat *taps, int tap_stride) {
    taps[0] = points[0] * (1.0F / (float)m->entries[0][0]);
    taps[tap_stride] = (points[1] - points[2]) * (0.5F / (float)m->entries[1][1]);
    taps[2 * tap_stride] = points[3] * (1.0F / (float)m->entries[m->rows - 1][2]);
}

/* Undoes transform_filters_by() for one vector of one channel. */
INLINE void recover_taps(const scheme *s, const char *matrices, int64_t spacing, vfloat *taps) {
    const matrix *m = &s->filter;
    if (isnan(vload(matrices, LANES)[0])) {
        for (int tap = 0; tap < TAPS; tap++)
            taps[tap] = vload(matrices + (m->rows * m->rows - TAPS + tap) * spacing, LANES);
        return;
    }
    const int lines[4] = {0, 1, 2, m->rows - 1};
    vfloat half[3][4], sizes = {0};
    for (int column = 0; column < 4; column++) {
        vfloat points[4];
        for (int row = 0; row < 4; row++)
            points[row] = vload(matrices + (lines[row] * m->rows + lines[column]) * spacing, LANES);
        recover_line(m, points, &half[0][column], 4);
    }
    for (int row = 0; row < 3; row++)
        recover_line(m, half[row], taps + 3 * row, 1);
    for (int tap = 0; tap < TAPS; tap++) {
        taps[tap] *= (float)(s->odd_scale << s->shift);
        sizes += vabs(taps[tap]);
    }
    /* Times an infinite input, rounding noise would give an infinity where a zero tap gives a NaN.
     * Only the centre tap is recovered with any noise. */
    taps[TAPS / 2] =
        vselect(vabs(taps[TAPS / 2]) <= sizes * FLT_EPSILON, vsplat(0), taps[TAPS / 2]);
}

static void convolve_directly(const ulna_winograd_form *form, const char *const *inputs,
                              int64_t channels, const char *filters, int64_t size,
                              const float *start, char *const *outputs) {
    const scheme *s = form->tile == 4 ? &large_scheme : &small_scheme;
    const int tile = s->output.rows, side = s->output.columns;
    for (int64_t at = 0; at < size; at += VECTOR_SIZE) {
        vfloat sums[MAX_SIDE][MAX_SIDE] = {{{0}}}, taps[TAPS];
        for (int64_t channel = 0; channel < channels; channel++) {
            recover_taps(s, filters + channel * size + at, channels * size, taps);
            for (int y = 0; y < tile; y++) {
                for (int x = 0; x < tile; x++) {
                    const char *const *window = inputs + y * side + x;
                    UNROLLED
                    for (int tap = 0; tap < TAPS; tap++)
                        sums[y][x] +=
                            taps[tap] * ((const float *)window[tap / 3 * side + tap % 3])[channel];
                }
            }
        }
        const vfloat first = vload((const char *)start + at, LANES);
        for (int pixel = 0; pixel < tile * tile; pixel++)
            vstore(outputs[pixel] + at, sums[pixel / tile][pixel % tile] + first, LANES);
    }
}

const ulna_winograd_kernels ULNA_KERNELS(winograd) = {transform_filters, transform_input,
                                                      transform_output, convolve_directly};
