/* Where the outputs of a RESIZE fall in its input. */
#ifndef ULNA_OPS_WINDOW_RESIZE_H
#define ULNA_OPS_WINDOW_RESIZE_H

#include "graph/op.h"

typedef struct ulna_resize_axis {
    int64_t input, output;
    float scale;      /* outputs for each input */
    float start, end; /* of the region: 0 and 1 unless it is cropped */
    bool is_kept;     /* output i is input i */
} ulna_resize_axis;

/* For a node's four inputs, with the data of all but the first, and its output's shape. */
ulna_resize_axis ulna_resize_axis_of(const ulna_resize_attrs *attrs,
                                     const ulna_value *const *inputs, const ulna_shape *output,
                                     int axis);
/* The position of an output in the input, which may be outside it. The arithmetic is float32, as
 * in the frameworks, because that decides which pixel is the nearest. */
float ulna_resize_source(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                         int64_t output);
/* The input that ULNA_RESIZE_NEAREST takes for an output. */
int64_t ulna_resize_nearest(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                            int64_t output);

/* One input's part in an output, along one axis. */
typedef struct ulna_resize_tap {
    int64_t offset;
    double weight;
} ulna_resize_tap;

/* The taps of the present output along one axis. There are none where it is extrapolated. */
typedef struct ulna_resize_filter {
    ulna_resize_axis axis;
    int64_t stride; /* an offset is an index times this */
    double stretch;
    int64_t reach;
    ulna_resize_tap *taps; /* the caller provides room for twice `reach` */
    int64_t tap_count;
} ulna_resize_filter;

ulna_resize_filter ulna_resize_filter_for(const ulna_resize_attrs *attrs, ulna_resize_axis axis,
                                          int64_t stride);
void ulna_resize_place_filter(const ulna_resize_attrs *attrs, ulna_resize_filter *f,
                              int64_t output);

#endif
