/* One row of READ_FRAME's result. */
#ifndef ULNA_CPU_KERNELS_PIXEL_ROW_H
#define ULNA_CPU_KERNELS_PIXEL_ROW_H

#include "ops/sampling/read_frame.h"

enum {
    /* A group of columns takes its samples from one window of bytes, if they lie close enough. */
    ULNA_PIXEL_GROUP = 4,
    ULNA_PIXEL_WINDOW = 16,
    ULNA_PIXEL_PADDING = 16 /* the tables have a multiple of so many columns */
};

/* How each column blends two samples of a plane's row. */
typedef struct ulna_pixel_columns {
    int32_t *firsts, *seconds; /* in bytes */
    float *weights;            /* of the second */
    int32_t *windows;          /* where that of each group starts; NULL if some group has none */
    uint32_t *picks; /* the first sample's place in its window, and in the top byte the second's */
} ulna_pixel_columns;

typedef struct ulna_pixel_row {
    int plane_count, channel_count;
    ulna_pixel_columns columns[ULNA_PIXEL_CHANNELS];
    ulna_pixel_channel channels[ULNA_PIXEL_CHANNELS];
    const uint8_t *upper[ULNA_PIXEL_CHANNELS], *lower[ULNA_PIXEL_CHANNELS];
    float weight; /* of the lower row */
    int64_t count;
} ulna_pixel_row;

#endif
