/* Operators that read an image at computed positions. */
#ifndef ULNA_OPS_SAMPLING_H
#define ULNA_OPS_SAMPLING_H

#include <stdint.h>

enum {
    /* GRID_SAMPLE(x, grid) -> y, as torch.nn.functional.grid_sample. `grid` is shaped like y, but
     * its last axis has a coordinate for each spatial axis of x, the last of those first. */
    ULNA_OP_GRID_SAMPLE = 0xa00,
    /* ROI_ALIGN(x, boxes, images) -> y, as torchvision.ops.roi_align. `boxes` is [N, 4]: left,
     * top, right and bottom. `images` is [N], and picks from x's batch. y is [N, size...,
     * channels]. */
    ULNA_OP_ROI_ALIGN = 0xa01,
};

typedef enum ulna_grid_mode {
    ULNA_GRID_LINEAR = 0,
    ULNA_GRID_NEAREST = 1,
    ULNA_GRID_CUBIC = 2,
} ulna_grid_mode;

typedef enum ulna_grid_coordinates {
    ULNA_GRID_EDGES = 0,   /* -1 and 1 are the image's outer edges */
    ULNA_GRID_CORNERS = 1, /* they are the centres of its first and last pixels */
    ULNA_GRID_PIXELS = 2,  /* a coordinate is a pixel's index */
} ulna_grid_coordinates;

/* What lies outside the image. */
typedef enum ulna_grid_border {
    ULNA_BORDER_ZEROS = 0,
    ULNA_BORDER_EDGE = 1,
    ULNA_BORDER_REFLECT = 2,
} ulna_grid_border;

typedef struct ulna_grid_sample_attrs {
    ulna_grid_mode mode;
    ulna_grid_coordinates coordinates;
    ulna_grid_border border;
} ulna_grid_sample_attrs;

typedef struct ulna_roi_align_attrs {
    int32_t size[2];
    float scale;        /* from the boxes' units to pixels */
    int32_t samples;    /* along each side of a bin; 0 is one for each pixel */
    int32_t half_pixel; /* pixel i is centred on i + 0.5, and boxes may be smaller than one */
    int32_t largest;    /* a bin gives its largest weighted pixel, as in ONNX, not its mean */
} ulna_roi_align_attrs;

#endif
