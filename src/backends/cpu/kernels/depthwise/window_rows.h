/* Walking along the rows under a window, on AArch64. */
#ifndef ULNA_CPU_KERNELS_DEPTHWISE_WINDOW_ROWS_H
#define ULNA_CPU_KERNELS_DEPTHWISE_WINDOW_ROWS_H

#include "backends/cpu/kernels/depthwise/depthwise.h"
#include "backends/cpu/kernels/vector.h"

/* A row of padding is one pixel with a stride of 0. */
typedef struct window_row {
    const char *pixel;
    int64_t stride;
} window_row;

/* `offset` is in bytes, into each pixel of the plane. */
INLINE window_row row_at(const ulna_depthwise_job *job, int64_t row, int64_t offset,
                         int64_t pixel_size, const void *padding) {
    if ((uint64_t)row >= (uint64_t)job->plane_rows)
        return (window_row){padding, 0};
    return (window_row){job->plane + row * job->pitch + offset, pixel_size};
}

INLINE vint next_pixel(window_row *row) {
    return vload_and_advance(&row->pixel, row->stride);
}

#endif
