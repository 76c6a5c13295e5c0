#include "files/bitmap.h"
#include "inputs/pixels.h"
#include "inputs/readers.h"
#include "support/describe.h"
#include "support/fail.h"
#include "support/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static ulna_shape shape_of(const picture_frame *frame, const bitmap *picture) {
    const int64_t first[] = {1, picture->channels, picture->height, picture->width};
    const int64_t last[] = {1, picture->height, picture->width, picture->channels};
    ulna_shape shape = {.rank = frame->rank};
    for (int32_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (frame->is_channels_first ? first : last)[4 - shape.rank + axis];
    return shape;
}

/* With --pixels the model converts, and takes the bytes as a camera would give them. */
static picture_options options_for(const cli_options *options) {
    if (!options->pixels)
        return options->picture;
    return (picture_options){.layout = "nhwc", .bgr = tolower(options->pixels[0]) == 'b'};
}

bool read_picture(const file_contents *file, const input_target *target, ulna_value *value,
                  ulna_error *error) {
    const ulna_value *input = target->input;
    picture_options options = options_for(target->options);
    picture_frame frame;
    if (!find_frame(input->type, target->declared, options.layout, &frame))
        return REFUSE(error,
                      "%s is a picture, but the input '%s' is %s, which is not one picture with "
                      "1, 3 or 4 channels; give a .npy file",
                      file->path, input->name, describe_tensor(input->type, target->declared).text);
    bitmap picture;
    if (!bitmap_decode(file, (int)frame.channels, &picture, error))
        return false;
    bitmap_resize(&picture, frame.width == ULNA_UNKNOWN ? picture.width : (int)frame.width,
                  frame.height == ULNA_UNKNOWN ? picture.height : (int)frame.height);
    pixel_mapping mapping = choose_mapping(&options, input, &frame);
    ulna_shape shape = shape_of(&frame, &picture);
    *value = value_create(input->type, &shape);
    value->quant = input->quant;

    int channels = picture.channels;
    int64_t area = (int64_t)picture.width * picture.height;
    for (int channel = 0; channel < channels; channel++) {
        bool is_mirrored = options.bgr && channels >= COLOUR_CHANNELS && channel != ALPHA;
        const uint8_t *plane = picture.pixels + (is_mirrored ? 2 - channel : channel);
        for (int64_t i = 0; i < area; i++)
            ulna_value_set(value,
                           frame.is_channels_first ? channel * area + i : i * channels + channel,
                           plane[i * channels] * mapping.gain[channel] + mapping.offset[channel]);
    }
    free(picture.pixels);
    return true;
}
