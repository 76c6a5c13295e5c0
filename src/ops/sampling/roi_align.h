/* Where the samples of a ROI_ALIGN fall in its input. */
#ifndef ULNA_OPS_SAMPLING_ROI_ALIGN_H
#define ULNA_OPS_SAMPLING_ROI_ALIGN_H

#include "graph/op.h"

/* A box along one axis. Positions are f32, as in the frameworks, since they decide the counts. */
typedef struct ulna_roi_side {
    float start, bin;
    int64_t samples; /* in each bin */
    int64_t length;  /* of the image */
} ulna_roi_side;

typedef struct ulna_roi {
    int64_t image;
    ulna_roi_side sides[2]; /* down and across */
} ulna_roi;

/* The two pixels around a position; both weigh nothing if it is outside the image. */
typedef struct ulna_roi_neighbours {
    int64_t pixels[2];
    double weights[2];
} ulna_roi_neighbours;

/* Reads one box, or refuses it. Of the call, it uses the attributes, the inputs and the error. */
ulna_status ulna_roi_of(const ulna_call *call, int64_t box, ulna_roi *roi);
ulna_roi_neighbours ulna_roi_neighbours_of(const ulna_roi_side *s, int64_t bin, int64_t sample);

#endif
