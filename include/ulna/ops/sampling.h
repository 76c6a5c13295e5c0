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
    /* READ_FRAME(frames) -> y: scales a camera's uint8 frames bilinearly, converts their colours
     * and normalizes them. y is [batch, size..., channel_count], and float32 unless declared. */
    ULNA_OP_READ_FRAME = 0xa02,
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

/* How a frame lies in memory. Its tensor has the shape that OpenCV gives it, after a batch axis. */
typedef enum ulna_frame_format {
    ULNA_FRAME_PACKED = 0, /* [rows, columns, channels], such as RGB */
    /* These are [rows + ceil(rows / 2), bytes in a row of luma]: luma, and then chroma at half the
     * size. */
    ULNA_FRAME_NV12 = 1, /* U and V take turns */
    ULNA_FRAME_NV21 = 2, /* V and U take turns */
    ULNA_FRAME_I420 = 3, /* a plane of U and one of V, whose rows have half the bytes */
    ULNA_FRAME_YUYV = 4, /* [rows, columns, 2]: Y U Y V for each pair of pixels */
} ulna_frame_format;

/* Luma is from 16 to 235, or else has the full range. */
typedef enum ulna_color_space {
    ULNA_BT601 = 0, /* as OpenCV assumes */
    ULNA_BT709 = 1,
    ULNA_BT601_FULL = 2, /* as in JPEG, and from Android's cameras */
    ULNA_BT709_FULL = 3,
} ulna_color_space;

/* How a picture gets another size. */
typedef enum ulna_fit {
    ULNA_FIT_NONE = 0, /* it keeps its own */
    ULNA_FIT_STRETCH = 1,
    ULNA_FIT_CROP = 2,      /* it keeps its proportions, and its centre is cut out */
    ULNA_FIT_LETTERBOX = 3, /* it keeps its proportions, between two bars */
} ulna_fit;

typedef struct ulna_read_frame_attrs {
    ulna_frame_format format;
    ulna_color_space color_space;
    ulna_fit fit;
    int32_t size[2]; /* y's height and width, unless there is no fit */
    /* The picture's, if the frame has padding to its right or below it. 0 means all of the frame.
     */
    int32_t width, height;
    int32_t channel_count; /* up to 4 */
    /* Channel i of y is gains[i] * the frame's channel sources[i] + offsets[i]. A YUV frame's
     * channels are red, green, blue and luma, each clamped to the range of 0 to 255. */
    int32_t sources[4];
    float gains[4];
    float offsets[4];
    float fill; /* of a letterbox's bars, in every channel of the frame */
} ulna_read_frame_attrs;

#endif
