/* What the kernels of READ_FRAME share: where a frame's samples lie, which of them each pixel of
 * the result blends, and how they become its channels. */
#ifndef ULNA_OPS_SAMPLING_READ_FRAME_H
#define ULNA_OPS_SAMPLING_READ_FRAME_H

#include "graph/op.h"

enum {
    ULNA_PIXEL_CHANNELS = 4
};

/* The samples of one component, such as U. Those of chroma each serve several pixels: the sample
 * of pixel (x, y) is in column x >> column_shift and row y >> row_shift. */
typedef struct ulna_pixel_plane {
    int64_t offset, row_stride, column_stride; /* in bytes */
    int row_shift, column_shift;
} ulna_pixel_plane;

typedef struct ulna_pixel_layout {
    int64_t width, height; /* of the picture */
    int64_t frame_size;    /* in bytes */
    int plane_count;
    ulna_pixel_plane planes[ULNA_PIXEL_CHANNELS];
    ulna_rectangle region; /* of the picture in the result */
} ulna_pixel_layout;

/* For shapes that the shape rule has accepted. */
ulna_pixel_layout ulna_pixel_layout_of(const ulna_read_frame_attrs *attrs,
                                       const ulna_shape *frames);

/* One of the result's rows or columns, as a blend of two neighbours in the picture. */
typedef struct ulna_pixel_taps {
    int32_t first, second; /* negative in a letterbox's bars */
    float weight;          /* of the second */
} ulna_pixel_taps;

ulna_pixel_taps ulna_pixel_row_taps(const ulna_pixel_layout *layout, int64_t row);
ulna_pixel_taps ulna_pixel_column_taps(const ulna_pixel_layout *layout, int64_t column);

/* A channel of the result is gain * clamp(bias + the sum of factors[i] * plane i, 0, 255) + offset.
 */
typedef struct ulna_pixel_channel {
    float factors[ULNA_PIXEL_CHANNELS];
    float bias, gain, offset;
    float bar; /* its value in a letterbox's bars */
} ulna_pixel_channel;

ulna_pixel_channel ulna_pixel_channel_of(const ulna_read_frame_attrs *attrs, int channel);

#endif
