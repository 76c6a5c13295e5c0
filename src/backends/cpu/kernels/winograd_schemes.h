/* The matrices of Winograd's transforms, and multiplying a few vectors with them.
 *
 * The filter and the input are polynomials. They are evaluated at the point 0, at some pairs of
 * opposite sign, and at infinity. Every constant factor is left to the output's matrix, which keeps
 * the filter's cheap enough to apply in each run. */
#ifndef ULNA_CPU_KERNELS_WINOGRAD_SCHEMES_H
#define ULNA_CPU_KERNELS_WINOGRAD_SCHEMES_H

#include "backends/cpu/kernels/reals.h"

enum {
    MAX_POINTS = 8 /* along one axis */
};

/* A row for each point. The second of a pair has no entries, since they are the first's with the
 * odd ones negated. For the filter and the input, those are yet to be multiplied by the radius. */
typedef float matrix[MAX_POINTS][MAX_POINTS];

typedef struct scheme {
    int outputs, taps;
    int pairs;
    float radii[3]; /* each pair's distance from 0 */
    const matrix *filter, *input, *output;
    float scale; /* that results come out multiplied by, along each axis */
} scheme;

/* clang-format off */
static const scheme two_of_3 = {
    .outputs = 2, .taps = 3, .pairs = 1, .radii = {1}, .scale = 2,
    .filter = &(const matrix){{1}, {1, 1, 1}, {0}, {0, 0, 1}},
    .input = &(const matrix){{1, 0, -1}, {0, 1, 1}, {0}, {0, 1, 0, -1}},
    .output = &(const matrix){{2}, {1, 1}, {0}, {0, -2}},
};

static const scheme whole_four_of_3 = {
    .outputs = 4, .taps = 3, .pairs = 2, .radii = {1, 2}, .scale = 24,
    .filter = &(const matrix){{1}, {1, 1, 1}, {0}, {1, 1, 4}, {0}, {0, 0, 1}},
    .input = &(const matrix){
        {4, 0, -5, 0, 1}, {0, -4, -4, 1, 1}, {0}, {0, -1, -1, 1, 1}, {0}, {0, 4, 0, -5, 0, 1},
    },
    .output = &(const matrix){{6}, {-4, -4, -4, -4}, {0}, {1, 2, 4, 8}, {0}, {0, 0, 0, 24}},
};

/* For floats. With its pairs on both sides of 1, its worst error is a quarter of the last one's. */
static const scheme four_of_3 = {
    .outputs = 4, .taps = 3, .pairs = 2, .radii = {0.75F, 1.5F}, .scale = 7.59375F,
    .filter = &(const matrix){{1}, {1, 1, 0.5625F}, {0}, {1, 1, 2.25F}, {0}, {0, 0, 1}},
    .input = &(const matrix){
        {1.265625F, 0, -2.8125F, 0, 1},
        {0, -2.25F, -2.25F, 1, 1}, {0},
        {0, -0.5625F, -0.5625F, 1, 1}, {0},
        {0, 1.265625F, 0, -2.8125F, 0, 1},
    },
    .output = &(const matrix){
        {6}, {-4, -3, -2.25F, -1.6875F}, {0}, {1, 1.5F, 2.25F, 3.375F}, {0}, {0, 0, 0, 7.59375F},
    },
};

/* Without their last row and column, these serve 7 points. */
static const matrix filter_at_8 = {
    {1}, {1, 1, 1, 1, 1}, {0}, {1, 1, 4, 4, 16}, {0}, {1, 1, 0.25F, 0.25F, 0.0625F}, {0},
    {0, 0, 0, 0, 1},
};
static const matrix input_at_8 = {
    {-1, 0, 5.25F, 0, -5.25F, 0, 1},
    {0, 1, 1, -4.25F, -4.25F, 1, 1}, {0},
    {0, 0.25F, 0.25F, -1.25F, -1.25F, 1, 1}, {0},
    {0, 4, 4, -5, -5, 1, 1}, {0},
    {0, -1, 0, 5.25F, 0, -5.25F, 0, 1},
};
static const matrix output_at_8 = {
    {-90}, {-20, -20, -20, -20}, {0}, {1, 2, 4, 8}, {0}, {64, 32, 16, 8}, {0}, {0, 0, 0, 90},
};
static const scheme four_of_4 = {4, 4, 3, {1, 2, 0.5F}, &filter_at_8, &input_at_8, &output_at_8, 90};
static const scheme four_of_5 = {4, 5, 3, {1, 2, 0.5F}, &filter_at_8, &input_at_8, &output_at_8, 90};
/* clang-format on */

INLINE int points_of(const scheme *s) {
    return s->outputs + s->taps - 1;
}

typedef enum lane_kind {
    REALS,
    INT16S,
    INT32S,
} lane_kind;

typedef uint16_t vuint16 __attribute__((vector_size(VECTOR_SIZE)));

/* What the compiler knows to add for free. */
INLINE vuint nothing(lane_kind lanes) {
    return lanes == REALS ? (vuint)vsplat_real(-0.0F) : (vuint){0};
}

/* The factor is a constant, so a zero or a one costs no multiplication. */
INLINE vuint add_multiple(vuint sum, vuint x, float factor, lane_kind lanes) {
    if (factor == 0)
        return sum;
    if (lanes == REALS)
        return (vuint)((vreal)x * vsplat_real(factor) + (vreal)sum);
    if (lanes == INT16S)
        return (vuint)((vuint16)x * (uint16_t)(int32_t)factor + (vuint16)sum);
    return x * (uint32_t)(int32_t)factor + sum;
}

INLINE bool is_in_pair(const scheme *s, int point) {
    return point > 0 && point <= 2 * s->pairs;
}

/* Adds up every `gap`th term from `first` on. Those with a factor of 1 come first, so that the
 * sum need not begin with a multiplication. */
INLINE vuint add_terms(const float *factors, const vuint *x, int first, int gap, int count,
                       lane_kind lanes) {
    vuint sum = nothing(lanes);
    UNROLLED
    for (int pass = 0; pass < 2; pass++) {
        UNROLLED
        for (int i = first; i < count; i += gap)
            if ((factors[i] == 1) == (pass == 0))
                sum = add_multiple(sum, x[i], factors[i], lanes);
    }
    return sum;
}

/* From `count` taps or inputs to the points. A pair shares its even and its odd terms. */
INLINE void evaluate(const scheme *s, const matrix *m, const vuint *x, int count, vuint *points,
                     lane_kind lanes) {
    UNROLLED
    for (int point = 0; point < points_of(s); point++) {
        if (!is_in_pair(s, point)) {
            points[point] = add_terms((*m)[point], x, 0, 1, count, lanes);
        } else if (point % 2) {
            const vuint even = add_terms((*m)[point], x, 0, 2, count, lanes);
            const vuint odd = add_terms((*m)[point], x, 1, 2, count, lanes);
            points[point] = add_multiple(even, odd, s->radii[point / 2], lanes);
            points[point + 1] = add_multiple(even, odd, -s->radii[point / 2], lanes);
        }
    }
}

/* From the points to the outputs. Even outputs take each pair's sum, and odd ones its
 * difference. */
INLINE void interpolate(const scheme *s, const vuint *points, vuint *outputs, lane_kind lanes) {
    UNROLLED
    for (int output = 0; output < s->outputs; output++) {
        vuint terms[MAX_POINTS];
        float factors[MAX_POINTS];
        UNROLLED
        for (int point = 0; point < points_of(s); point++) {
            factors[point] = (*s->output)[point][output];
            terms[point] = points[point];
            if (is_in_pair(s, point) && point % 2)
                terms[point] =
                    add_multiple(points[point], points[point + 1], output % 2 ? -1 : 1, lanes);
        }
        outputs[output] = add_terms(factors, terms, 0, 1, points_of(s), lanes);
    }
}

#endif
