/* Operators that slide a window over the one to three spatial axes of an image. */
#ifndef ULNA_OPS_WINDOW_H
#define ULNA_OPS_WINDOW_H

#include <stdint.h>

#include <ulna/ops/matrix.h>

enum {
    /* CONV(x, weights, bias?) -> y. The weights' I axis spans the input channels of one group, so
     * a depthwise convolution has as many groups as input channels, and I = 1. `weights` and
     * `bias` may have any float or quantized type, whatever `x` has. */
    ULNA_OP_CONV = 0x300,
    /* CONV_TRANSPOSE(x, weights, bias?, size?) -> y. The weights' I axis spans all channels of
     * `x`, and O the output channels of one group. Padding crops the output. `size` lists the
     * output's spatial dimensions; the automatic paddings are then those of a convolution from y
     * to x. Without it, "same" multiplies each dimension by its stride. */
    ULNA_OP_CONV_TRANSPOSE = 0x301,
    /* POOL(x) -> y */
    ULNA_OP_POOL = 0x302,
    /* RESIZE(x, sizes?, scales?, region?) -> y, on any axes of any tensor. `sizes` or `scales`
     * has an entry for every axis; given both, the sizes shape y and the scales place its pixels.
     * A size of -1 keeps the input's. `region` is for ULNA_COORDINATES_CROP: the start of every
     * axis, then the end of every axis, as fractions. */
    ULNA_OP_RESIZE = 0x303,
};

typedef enum ulna_padding {
    ULNA_PADDING_EXPLICIT = 0,
    ULNA_PADDING_SAME = 1,       /* ceil(input / stride) outputs; an odd pixel goes at the end */
    ULNA_PADDING_SAME_LOWER = 2, /* an odd pixel goes at the start */
} ulna_padding;

/* One entry for each spatial axis. A stride or dilation of 0 counts as 1. Pads must be 0
 * unless the padding is explicit. */
typedef struct ulna_window {
    int32_t strides[3];
    int32_t dilations[3];
    ulna_padding padding;
    int32_t pads_before[3];
    int32_t pads_after[3];
} ulna_window;

/* The order of the weights' axes. HW stands for all the spatial ones. */
typedef enum ulna_weight_layout {
    ULNA_WEIGHTS_OHWI = 0,
    ULNA_WEIGHTS_OIHW = 1,
    ULNA_WEIGHTS_HWIO = 2,
    ULNA_WEIGHTS_IHWO = 3,
    ULNA_WEIGHTS_IOHW = 4,
    ULNA_WEIGHTS_HWOI = 5,
} ulna_weight_layout;

/* For CONV and CONV_TRANSPOSE. */
typedef struct ulna_conv_attrs {
    ulna_window window;
    ulna_weight_layout weight_layout;
    int32_t groups;                   /* 0 counts as 1 */
    ulna_dynamic_range dynamic_range; /* CONV only */
    int32_t output_padding[3];        /* CONV_TRANSPOSE only: added at the end of each axis */
} ulna_conv_attrs;

typedef enum ulna_pool_kind {
    ULNA_POOL_MAX = 0,
    ULNA_POOL_AVERAGE = 1,
    ULNA_POOL_L2 = 2, /* the root of the mean square */
} ulna_pool_kind;

typedef struct ulna_pool_attrs {
    ulna_pool_kind kind;
    int32_t size[3];
    ulna_window window;
    int32_t ceil_mode;     /* keep a last, partial window if it starts before the end padding */
    int32_t count_padding; /* padding counts in the divisor; a partial window's overhang never */
} ulna_pool_attrs;

typedef enum ulna_resize_mode {
    ULNA_RESIZE_NEAREST = 0,
    ULNA_RESIZE_LINEAR = 1,
    ULNA_RESIZE_CUBIC = 2,
} ulna_resize_mode;

/* Where output index i falls in the input. */
typedef enum ulna_coordinates {
    ULNA_COORDINATES_HALF_PIXEL = 0,           /* (i + 0.5) / scale - 0.5 */
    ULNA_COORDINATES_ASYMMETRIC = 1,           /* i / scale */
    ULNA_COORDINATES_ALIGN_CORNERS = 2,        /* i * (input - 1) / (output - 1) */
    ULNA_COORDINATES_PYTORCH_HALF_PIXEL = 3,   /* half pixel, but 0 for a single output */
    ULNA_COORDINATES_HALF_PIXEL_SYMMETRIC = 4, /* half pixel, centred after the size is rounded */
    ULNA_COORDINATES_PIXEL_CENTER = 5,         /* (i + 0.5) / scale */
    ULNA_COORDINATES_CROP = 6,                 /* corners aligned with those of `region` */
} ulna_coordinates;

typedef enum ulna_rounding {
    ULNA_ROUND_FLOOR = 0,
    ULNA_ROUND_CEIL = 1,
    ULNA_ROUND_HALF_DOWN = 2,
    ULNA_ROUND_HALF_UP = 3,
} ulna_rounding;

typedef struct ulna_resize_attrs {
    ulna_resize_mode mode;
    ulna_coordinates coordinates;
    ulna_rounding rounding; /* for nearest */
    float cubic_coefficient;
    int32_t exclude_outside; /* taps outside the input weigh nothing, rather than repeat its edge */
    int32_t antialias;
    float extrapolation; /* the result where a cropped coordinate leaves the input */
    /* Rather than divide by the scale, multiply by input / output, as TensorFlow does. The two
     * differ in float32's last bit, which can decide the nearest pixel. */
    int32_t multiply_by_step;
} ulna_resize_attrs;

#endif
