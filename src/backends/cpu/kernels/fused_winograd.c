#include "backends/cpu/kernels/fused_winograd.h"

#include "backends/cpu/kernels/loops.h"
#include "backends/cpu/kernels/winograd_schemes.h"

enum {
    TAPS = 3, /* along each axis */
    SIDE = 6,
};

_Static_assert(ULNA_MR == ULNA_FUSED_TILES && ULNA_NR == LANES, "the kernel list has this tile");

/* A copy of the inputs at one row of points, whose addresses take only one register. */
typedef float row_inputs[SIDE][ULNA_FUSED_TILES][ULNA_MAX_FUSED_DEPTH];

#define FOR_EACH_SUM(point, tile)                                                                  \
    UNROLLED for (int point = 0; point < SIDE; point++)                                            \
        UNROLLED for (int tile = 0; tile < ULNA_FUSED_TILES; tile++)

/* One channel's weights at a row of points. The compiler drops what only other rows need. */
INLINE void transform_row(const char *const *taps, int64_t spacing, int row, vuint *points) {
    vuint half[TAPS];
    UNROLLED
    for (int column = 0; column < TAPS; column++) {
        vuint x[TAPS], y[SIDE];
        UNROLLED
        for (int i = 0; i < TAPS; i++)
            x[i] = (vuint)vload_int32(taps[i] + column * spacing, LANES);
        evaluate(&four_of_3, four_of_3.filter, x, TAPS, y, REALS);
        half[column] = y[row];
    }
    evaluate(&four_of_3, four_of_3.filter, half, TAPS, points, REALS);
}

/* One vector of columns, for one row of points. */
INLINE void multiply_row(const ulna_fused_winograd_job *job, row_inputs inputs, int64_t vector,
                         int row) {
    const int64_t row_size = job->vectors * VECTOR_SIZE, spacing = job->taps.spacing;
    const char *taps[TAPS];
    UNROLLED
    for (int i = 0; i < TAPS; i++)
        taps[i] = job->taps.first + i * TAPS * spacing + vector * VECTOR_SIZE;
    /* Each of the six rows prefetches one or two of the nine taps, and each vector a part. */
    const char *upcoming = job->upcoming_taps.first + row * job->upcoming_taps.spacing +
                           vector * job->depth * VECTOR_SIZE;
    const int64_t second_tap = SIDE * job->upcoming_taps.spacing;

    vfloat sums[SIDE][ULNA_FUSED_TILES];
    FOR_EACH_SUM (p, t)
        sums[p][t] = (vfloat){0};
    for (int64_t k = 0; k < job->depth; k++, upcoming += VECTOR_SIZE) {
        __builtin_prefetch(upcoming, 0, 2);
        if (row + SIDE < TAPS * TAPS)
            __builtin_prefetch(upcoming + second_tap, 0, 2);
        vuint weights[SIDE];
        transform_row(taps, spacing, row, weights);
        FOR_EACH_SUM (p, t)
            sums[p][t] = vdot_f32(sums[p][t], (vfloat)weights[p], vsplat(inputs[p][t][k]));
        UNROLLED
        for (int i = 0; i < TAPS; i++)
            taps[i] = opaque(taps[i] + row_size);
    }

    const ulna_matrices all = job->sums;
    const int64_t count = job->tiles;
    const bool adds = job->adds;
    char *target = all.first + row * SIDE * all.spacing + vector * VECTOR_SIZE;
    FOR_EACH_SUM (p, t) {
        char *sum = target + p * all.spacing + t * row_size;
        if (t < count)
            vstore(sum, adds ? sums[p][t] + vload(sum, LANES) : sums[p][t], LANES);
    }
}

/* Tiles past the last repeat it. */
static void copy_inputs(const ulna_fused_winograd_job *job, int row, row_inputs target) {
    for (int p = 0; p < SIDE; p++) {
        for (int t = 0; t < ULNA_FUSED_TILES; t++) {
            const float *source =
                (const float *)(job->inputs.first + (row * SIDE + p) * job->inputs.spacing +
                                ulna_min(t, job->tiles - 1) * job->input_stride);
            FOR_EACH_VECTOR(k, lanes, job->depth,
                            vstore(&target[p][t][k], vload(source + k, lanes), LANES));
        }
    }
}

static void multiply(const ulna_fused_winograd_job *job) {
    _Alignas(VECTOR_SIZE) row_inputs inputs;
    UNROLLED
    for (int row = 0; row < SIDE; row++) {
        copy_inputs(job, row, inputs);
        for (int64_t vector = 0; vector < job->vectors; vector++)
            multiply_row(job, inputs, vector, row);
    }
}

const ulna_fused_winograd_kernels ULNA_KERNELS(fused_winograd) = {multiply};
