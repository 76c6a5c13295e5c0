/* AArch64's 3 by 3 depthwise convolution of floats. One vector's weights stay in registers
 * while the window slides along two rows of outputs, so that each pixel is loaded once for both. */
#ifndef ULNA_CPU_KERNELS_DEPTHWISE_SLIDING_H
#define ULNA_CPU_KERNELS_DEPTHWISE_SLIDING_H

#include "backends/cpu/kernels/depthwise/window_rows.h"
#include "backends/cpu/kernels/gemm/sums.h"

typedef struct form {
    int stride, height; /* of the window, and in rows of outputs */
    bool clamps;
} form;

enum {
    MAX_ROWS = 5 /* of the plane, under two of outputs */
};

typedef struct slide {
    vreal weights[3][3], low, high;
    const volatile loose_vsums *start; /* a load takes the place of a copy */
    window_row rows[MAX_ROWS];
    vreal column[MAX_ROWS];
    vreal sums[3][2]; /* the columns of outputs that are under way take turns in these slots */
    int64_t output_pitch;
} slide;

INLINE int rows_under(form f) {
    return (f.height - 1) * f.stride + 3;
}

INLINE void load_column(slide *s, form f) {
    UNROLLED
    for (int i = 0; i < rows_under(f); i++)
        s->column[i] = (vreal)next_pixel(&s->rows[i]);
}

enum {
    NO_SLOT = -1
};

/* Adds the next column to the outputs in these slots, as their first, middle and last tap. */
INLINE void add_column(slide *s, int first, int middle, int last, form f) {
    load_column(s, f);
    UNROLLED
    for (int y = 0; y < f.height; y++)
        if (first != NO_SLOT)
            s->sums[first][y] = *s->start;
    UNROLLED
    for (int i = 0; i < 3 * 3 * f.height; i++) {
        const int y = i % f.height, tap = 2 - i / f.height % 3, row = i / f.height / 3;
        const int slot = tap == 0 ? first : tap == 1 ? middle : last;
        if (slot != NO_SLOT)
            s->sums[slot][y] =
                vdot_real(s->sums[slot][y], s->column[y * f.stride + row], s->weights[row][tap]);
    }
}

/* Adds what the outputs in a slot still lack, and stores them. */
INLINE void finish_outputs(slide *s, int slot, char *output, form f) {
    if (f.stride == 2)
        add_column(s, NO_SLOT, slot, NO_SLOT, f);
    add_column(s, (slot + 3 - f.stride) % 3, f.stride == 1 ? (slot + 1) % 3 : NO_SLOT, slot, f);
    UNROLLED
    for (int y = 0; y < f.height; y++) {
        const vreal sums = s->sums[slot][y];
        vstore_vector(output + y * s->output_pitch,
                      f.clamps ? vclamp_real(sums, s->low, s->high) : sums);
    }
}

INLINE void slide_along(slide *s, const ulna_depthwise_job *job, int64_t first_row, int64_t offset,
                        form f) {
    static const vreal zeros;
    const int64_t stride = job->output_stride, top = job->top + first_row * f.stride;
    char *output = job->output + first_row * s->output_pitch + offset;
    UNROLLED
    for (int i = 0; i < rows_under(f); i++)
        s->rows[i] = row_at(job, top + i, offset, PLANE_VECTORS * VECTOR_SIZE, &zeros);
    add_column(s, 0, NO_SLOT, NO_SLOT, f);
    if (f.stride == 1)
        add_column(s, 1, 0, NO_SLOT, f);
    int64_t left = job->columns;
    for (; left >= 3; left -= 3, output = opaque(output + 3 * stride)) {
        finish_outputs(s, 0, output, f);
        finish_outputs(s, 1, output + stride, f);
        finish_outputs(s, 2, output + 2 * stride, f);
    }
    if (left > 0)
        finish_outputs(s, 0, output, f);
    if (left > 1)
        finish_outputs(s, 1, output + stride, f);
}

INLINE void slide_over_plane(const ulna_depthwise_job *job, int stride, bool clamps) {
    slide s;
    s.output_pitch = job->columns * job->output_stride;
    s.low = vsplat_real(clamps ? job->bounds->low : 0);
    s.high = vsplat_real(clamps ? job->bounds->high : 0);
    const int64_t tap_size = job->vectors * VECTOR_SIZE;
    for (int64_t offset = 0; offset < tap_size; offset += VECTOR_SIZE) {
        s.start = (const void *)((const char *)job->start + offset);
        UNROLLED
        for (int tap = 0; tap < 3 * 3; tap++)
            s.weights[tap / 3][tap % 3] = vload_vector(job->weights + tap * tap_size + offset);
        int64_t row = 0;
        for (; row + 2 <= job->rows; row += 2)
            slide_along(&s, job, row, offset, (form){stride, 2, clamps});
        if (row < job->rows)
            slide_along(&s, job, row, offset, (form){stride, 1, clamps});
    }
}

static bool is_3(ulna_plane_window window, int64_t stride) {
    return window.size == 3 && window.stride == stride && window.dilation == 1;
}

/* Gives false, having done nothing, for any other window. */
static __attribute__((noinline)) bool try_sliding(const ulna_depthwise_job *given) {
    const ulna_depthwise_job job = *given; /* which no store can change */
    const int64_t stride = job.across.stride;
    if (stride > 2 || !is_3(job.down, stride) || !is_3(job.across, stride))
        return false;
    if (stride == 1 && job.bounds)
        slide_over_plane(&job, 1, true);
    else if (stride == 1)
        slide_over_plane(&job, 1, false);
    else if (job.bounds)
        slide_over_plane(&job, 2, true);
    else
        slide_over_plane(&job, 2, false);
    return true;
}

#endif
