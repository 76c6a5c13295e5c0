/* How an input holds a picture, and which numbers stand for its pixels. */
#ifndef ULNA_CLI_INPUTS_PIXELS_H
#define ULNA_CLI_INPUTS_PIXELS_H

#include "options.h"

#include <ulna/graph.h>

enum {
    COLOUR_CHANNELS = 3,
    ALPHA = 3,
    MAX_CHANNELS = 4
};

/* An input's shape, read as that of a picture. The height and width may be ULNA_UNKNOWN. */
typedef struct picture_frame {
    int32_t rank;
    bool is_channels_first;
    int64_t height;
    int64_t width;
    int64_t channels;
} picture_frame;

/* What a model saw of a picture. */
typedef struct picture_view {
    const char *path;
    ulna_rectangle part; /* in the picture's pixels */
    ulna_fit fit;        /* of that part to the input */
} picture_view;

/* real number = pixel * gain + offset, for each of the input's channels */
typedef struct pixel_mapping {
    double gain[MAX_CHANNELS];
    double offset[MAX_CHANNELS];
} pixel_mapping;

/* Takes [1,H,W,C] and [1,C,H,W], either without its batch axis, and [H,W]. */
bool find_frame(ulna_type type, const ulna_shape *declared, const char *layout,
                picture_frame *frame);
/* The command line's, with the mean and deviation of the model's metadata if it gives none. */
picture_options complete_picture_options(const cli_options *options, const ulna_value *input);
/* What the options say, or else a guess from the input's type and layout. */
pixel_mapping choose_mapping(const picture_options *options, const ulna_value *input,
                             const picture_frame *frame);

#endif
