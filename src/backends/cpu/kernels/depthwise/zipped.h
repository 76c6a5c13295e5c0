/* AArch64's 3 by 3 depthwise convolution of int8. Its vectors are so short that it pays to take the
 * 16 channels of a pixel at once: it walks along a row, and zips the three pixels of each new
 * column into K groups. All weights stay in registers. */
#ifndef ULNA_CPU_KERNELS_DEPTHWISE_ZIPPED_H
#define ULNA_CPU_KERNELS_DEPTHWISE_ZIPPED_H

#include "backends/cpu/kernels/depthwise/window_rows.h"
#include "backends/cpu/kernels/gemm/requantize.h"
#include "backends/cpu/kernels/gemm/sums.h"

/* A K group or a sum for each of 16 channels. */
typedef struct sixteen {
    vint of[4];
} sixteen;

/* From the bottom up. */
typedef struct window_rows {
    window_row of[3];
} window_rows;

INLINE window_rows rows_below(const ulna_depthwise_job *job, int64_t top, const char *padding) {
    window_rows rows;
    UNROLLED
    for (int i = 0; i < 3; i++)
        rows.of[i] = row_at(job, top + 2 - i, 0, VECTOR_SIZE, padding);
    return rows;
}

/* The fourth element of each K group is a filler, which meets a weight of zero. */
INLINE sixteen next_column(window_rows *rows) {
    int8x16_t pixels[3];
    UNROLLED
    for (int i = 0; i < 3; i++)
        pixels[i] = (int8x16_t)next_pixel(&rows->of[i]);
    int8x16x2_t lower = vzipq_s8(pixels[0], pixels[1]), upper = vzipq_s8(pixels[2], pixels[2]);
    int16x8x2_t first = vzipq_s16((int16x8_t)lower.val[0], (int16x8_t)upper.val[0]);
    int16x8x2_t second = vzipq_s16((int16x8_t)lower.val[1], (int16x8_t)upper.val[1]);
    return (sixteen){
        {(vint)first.val[0], (vint)first.val[1], (vint)second.val[0], (vint)second.val[1]}};
}

INLINE sixteen load_sixteen(const void *source) {
    const volatile loose_vsums *vectors = source; /* a load takes the place of a copy */
    return (sixteen){{vectors[0], vectors[1], vectors[2], vectors[3]}};
}

INLINE sixteen add_column(sixteen sums, sixteen column, sixteen weights) {
    UNROLLED
    for (int v = 0; v < 4; v++)
        sums.of[v] = vdot_int8(sums.of[v], column.of[v], weights.of[v]);
    return sums;
}

typedef struct convolution {
    sixteen left, middle, right; /* the columns of the window */
    const void *start;
    sixteen multipliers;
    narrowing to;
    char *output;
    int64_t output_stride;
} convolution;

/* Adds an output's last column and stores it. Gives the sums of the output that begins there. */
INLINE sixteen finish_output(convolution *c, sixteen sums, sixteen column) {
    sums = add_column(sums, column, c->right);
    UNROLLED
    for (int v = 0; v < 4; v++)
        sums.of[v] = vrescale(sums.of[v], (scaling)c->multipliers.of[v]);
    vstore_vector(c->output, (vint)vnarrow(sums.of, c->to));
    c->output += c->output_stride;
    return add_column(load_sixteen(c->start), column, c->left);
}

/* Two outputs are under way. They take turns in the same registers. */
INLINE void convolve_dense_row(convolution *c, window_rows rows, int64_t columns) {
    sixteen even = add_column(load_sixteen(c->start), next_column(&rows), c->left);
    sixteen column = next_column(&rows);
    even = add_column(even, column, c->middle);
    sixteen odd = add_column(load_sixteen(c->start), column, c->left);
    for (; columns >= 2; columns -= 2) {
        column = next_column(&rows);
        odd = add_column(odd, column, c->middle);
        even = finish_output(c, even, column);
        column = next_column(&rows);
        even = add_column(even, column, c->middle);
        odd = finish_output(c, odd, column);
    }
    if (columns > 0)
        finish_output(c, even, next_column(&rows));
}

INLINE void convolve_strided_row(convolution *c, window_rows rows, int64_t columns) {
    sixteen sums = add_column(load_sixteen(c->start), next_column(&rows), c->left);
    for (; columns > 0; columns--) {
        sums = add_column(sums, next_column(&rows), c->middle);
        sums = finish_output(c, sums, next_column(&rows));
    }
}

INLINE void convolve_zipped(const ulna_depthwise_job *job, const char *padding, int stride,
                            bool only_saturates) {
    convolution c = {
        .left = load_sixteen(job->weights),
        .middle = load_sixteen(job->weights + sizeof(sixteen)),
        .right = load_sixteen(job->weights + 2 * sizeof(sixteen)),
        .start = job->start,
        .multipliers = load_sixteen(job->requantization->multipliers),
        .to =
            only_saturates ? saturation_of(job->requantization) : narrowing_of(job->requantization),
        .output = job->output,
        .output_stride = job->output_stride,
    };
    for (int64_t y = 0; y < job->rows; y++) {
        const window_rows rows = rows_below(job, job->top + y * stride, padding);
        if (stride == 1)
            convolve_dense_row(&c, rows, job->columns);
        else
            convolve_strided_row(&c, rows, job->columns);
    }
}

/* Gives false, having done nothing, for any other window or if the results are not requantized. */
static __attribute__((noinline)) bool try_zipped(const ulna_depthwise_job *job,
                                                 const char *padding) {
    if (job->across.size != 3 || job->vectors != 4 || !job->requantization)
        return false;
    const bool only_saturates = job->requantization->only_saturates;
    if (job->across.stride == 1 && only_saturates)
        convolve_zipped(job, padding, 1, true);
    else if (job->across.stride == 1)
        convolve_zipped(job, padding, 1, false);
    else if (only_saturates)
        convolve_zipped(job, padding, 2, true);
    else
        convolve_zipped(job, padding, 2, false);
    return true;
}

#endif
