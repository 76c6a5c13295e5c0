/* AArch64's 3 by 3 depthwise convolution of int8. Its vectors are so short that it pays to take the
 * 16 channels of a pixel at once: it walks along a row, and zips the three pixels of each new
 * column into K groups. All weights stay in registers. */
#ifndef ULNA_CPU_KERNELS_DEPTHWISE_ZIPPED_H
#define ULNA_CPU_KERNELS_DEPTHWISE_ZIPPED_H

#include "backends/cpu/kernels/depthwise/depthwise.h"
#include "backends/cpu/kernels/gemm/requantize.h"
#include "backends/cpu/kernels/gemm/sums.h"

/* A K group or a sum for each of 16 channels. */
typedef struct sixteen {
    vint of[4];
} sixteen;

/* The rows under the window, from the bottom up. A row of padding has a stride of 0. */
typedef struct window_rows {
    const char *pixels[3];
    int64_t strides[3];
} window_rows;

INLINE window_rows rows_below(const ulna_depthwise_job *job, int64_t top, const char *padding) {
    window_rows rows;
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const int64_t row = top + 2 - i;
        const bool is_inside = (uint64_t)row < (uint64_t)job->plane_rows;
        rows.pixels[i] = is_inside ? job->plane + row * job->pitch : padding;
        rows.strides[i] = is_inside ? VECTOR_SIZE : 0;
    }
    return rows;
}

/* The fourth element of each K group is a filler, which meets a weight of zero. */
INLINE sixteen next_column(window_rows *rows) {
    int8x16_t pixels[3];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        pixels[i] = (int8x16_t)vload_vector(rows->pixels[i]);
        rows->pixels[i] += rows->strides[i];
    }
    int8x16x2_t lower = vzipq_s8(pixels[0], pixels[1]), upper = vzipq_s8(pixels[2], pixels[2]);
    int16x8x2_t first = vzipq_s16((int16x8_t)lower.val[0], (int16x8_t)upper.val[0]);
    int16x8x2_t second = vzipq_s16((int16x8_t)lower.val[1], (int16x8_t)upper.val[1]);
    return (sixteen){
        {(vint)first.val[0], (vint)first.val[1], (vint)second.val[0], (vint)second.val[1]}};
}

INLINE sixteen load_sixteen(const char *source) {
    sixteen x;
    UNROLLED
    for (int v = 0; v < 4; v++)
        x.of[v] = vload_vector(source + v * VECTOR_SIZE);
    return x;
}

INLINE sixteen add_column(sixteen sums, sixteen column, sixteen weights) {
    UNROLLED
    for (int v = 0; v < 4; v++)
        sums.of[v] = (vint)vdotq_s32((int32x4_t)sums.of[v], (int8x16_t)column.of[v],
                                     (int8x16_t)weights.of[v]);
    return sums;
}

INLINE void convolve_zipped(const ulna_depthwise_job *job, const char *padding, int stride) {
    const sixteen left = load_sixteen(job->weights);
    const sixteen middle = load_sixteen(job->weights + sizeof(sixteen));
    const sixteen right = load_sixteen(job->weights + 2 * sizeof(sixteen));
    const narrowing to = narrowing_of(job->requantization);
    /* No registers are left for these, and a load takes the place of a copy. */
    volatile vfloat scales[4], biases[4];
    UNROLLED
    for (int v = 0; v < 4; v++) {
        scaling by = scaling_at(job->requantization, v * LANES);
        scales[v] = by.scale;
        biases[v] = by.bias;
    }

    const char *start = job->start;
    const int64_t columns = job->columns, output_stride = job->output_stride;
    char *output = job->output;
    for (int64_t y = 0; y < job->rows; y++) {
        window_rows rows = rows_below(job, job->top + y * stride, padding);
        /* The sums of the next outputs, which have seen one and two of their columns. */
        sixteen once = add_column(load_sixteen(start), next_column(&rows), left), twice;
        if (stride == 1) {
            sixteen column = next_column(&rows);
            twice = add_column(once, column, middle);
            once = add_column(load_sixteen(start), column, left);
        }
        for (int64_t x = 0; x < columns; x++, output += output_stride) {
            if (stride == 2)
                twice = add_column(once, next_column(&rows), middle);
            sixteen column = next_column(&rows), sums = add_column(twice, column, right);
            UNROLLED
            for (int v = 0; v < 4; v++)
                sums.of[v] = vrescale(sums.of[v], (scaling){scales[v], biases[v]});
            vstore_vector(output, (vint)vnarrow(sums.of, to));
            if (stride == 1)
                twice = add_column(once, column, middle);
            once = add_column(load_sixteen(start), column, left);
        }
    }
}

/* Gives false, having done nothing, for any other window or if the results are not requantized. */
static __attribute__((noinline)) bool try_zipped(const ulna_depthwise_job *job,
                                                 const char *padding) {
    if (job->across.size != 3 || job->vectors != 4 || !job->requantization)
        return false;
    if (job->across.stride == 1)
        convolve_zipped(job, padding, 1);
    else
        convolve_zipped(job, padding, 2);
    return true;
}

#endif
