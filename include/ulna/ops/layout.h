/* Operators that rearrange elements, and those that make tensors from shapes. */
#ifndef ULNA_OPS_LAYOUT_H
#define ULNA_OPS_LAYOUT_H

#include <stdint.h>

/* Those that move elements keep their type and quantization. Only CONCAT and PAD requantize. */
enum {
    /* RESHAPE(x, shape) -> y. One entry may be -1, for what remains. */
    ULNA_OP_RESHAPE = 0x500,
    /* SQUEEZE(x, axes?) -> y. No `axes` means all of size 1. */
    ULNA_OP_SQUEEZE = 0x501,
    /* UNSQUEEZE(x, axes) -> y. The axes are positions in y. */
    ULNA_OP_UNSQUEEZE = 0x502,
    /* TRANSPOSE(x, order) -> y, whose axis i is axis order[i] of x */
    ULNA_OP_TRANSPOSE = 0x503,
    /* CONCAT(x...) -> y */
    ULNA_OP_CONCAT = 0x504,
    /* SPLIT(x, axis, sizes?) -> y... One size may be -1, for what remains. Without `sizes` the
     * parts are equal, but for a shorter last one. */
    ULNA_OP_SPLIT = 0x505,
    /* SLICE(x, starts, ends, axes?, steps?) -> y, as Python slices: negative positions count from
     * the end, and those out of range are clamped. No `axes` means the first ones. */
    ULNA_OP_SLICE = 0x506,
    /* PAD(x, pads, value?) -> y. `pads` is [rank, 2]: before and after; a negative one crops,
     * first. `value` has one element, and is a real zero by default. */
    ULNA_OP_PAD = 0x507,
    /* TILE(x, repeats) -> y */
    ULNA_OP_TILE = 0x508,
    /* BROADCAST(x, shape) -> y, whose shape is x's and `shape` broadcast together */
    ULNA_OP_BROADCAST = 0x509,
    /* SHAPE(x) -> dimensions, int64 unless declared */
    ULNA_OP_SHAPE = 0x50a,
    /* RANGE(start, limit, step) -> y */
    ULNA_OP_RANGE = 0x50b,
    /* SPACE_TO_BATCH(x, block, pads) -> y, and BATCH_TO_SPACE(x, block, crops) -> y, as in
     * TensorFlow. `block` has M entries, for the axes after the first; the last input is [M, 2]. */
    ULNA_OP_SPACE_TO_BATCH = 0x50c,
    ULNA_OP_BATCH_TO_SPACE = 0x50d,
    /* SPACE_TO_DEPTH(x) -> y, and DEPTH_TO_SPACE(x) -> y, on images with two spatial axes */
    ULNA_OP_SPACE_TO_DEPTH = 0x50e,
    ULNA_OP_DEPTH_TO_SPACE = 0x50f,
    /* CHANNEL_SHUFFLE(x) -> y: the channels, seen as [groups, rest], are transposed. */
    ULNA_OP_CHANNEL_SHUFFLE = 0x510,
};

typedef struct ulna_reshape_attrs {
    int32_t zero_copies; /* an entry of 0 stands for x's dimension in that place */
} ulna_reshape_attrs;

typedef struct ulna_concat_attrs {
    int32_t axis;
} ulna_concat_attrs;

typedef struct ulna_slice_attrs {
    /* It is an error unless 0 <= start <= end <= the axis's size. An end of INT64_MAX stands for
     * that size. */
    int32_t stays_inside;
} ulna_slice_attrs;

typedef enum ulna_pad_mode {
    ULNA_PAD_CONSTANT = 0,
    ULNA_PAD_REFLECT = 1,   /* the edge is not repeated */
    ULNA_PAD_SYMMETRIC = 2, /* the edge is repeated */
    ULNA_PAD_EDGE = 3,
    ULNA_PAD_WRAP = 4,
} ulna_pad_mode;

typedef struct ulna_pad_attrs {
    ulna_pad_mode mode;
} ulna_pad_attrs;

/* For SPACE_TO_DEPTH and DEPTH_TO_SPACE. */
typedef struct ulna_depth_attrs {
    int32_t block_size;
    int32_t channel_major; /* depth is [channel, row, column], not [row, column, channel] */
} ulna_depth_attrs;

typedef struct ulna_channel_shuffle_attrs {
    int32_t groups;
} ulna_channel_shuffle_attrs;

#endif
