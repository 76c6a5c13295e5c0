#include "files/bitmap.h"
#include "files/budget.h"
#include "files/metadata.h"
#include "inputs/pixels.h"
#include "inputs/readers.h"
#include "support/describe.h"
#include "support/fail.h"
#include "support/value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* Published accuracies on ImageNet resize the shorter side to 256, and keep the central 224. */
#define DEFAULT_CROP 0.875
#define LETTERBOX_GREY 114

static ulna_shape shape_of(const picture_frame *frame, const bitmap *picture) {
    const int64_t first[] = {1, picture->channels, picture->height, picture->width};
    const int64_t last[] = {1, picture->height, picture->width, picture->channels};
    ulna_shape shape = {.rank = frame->rank};
    for (int32_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (frame->is_channels_first ? first : last)[4 - shape.rank + axis];
    return shape;
}

/* With --pixels the model converts, and takes the uint8 pixels as a camera would give them. */
static picture_options options_for(const cli_options *options, const ulna_value *input) {
    if (!options->pixels)
        return complete_picture_options(options, input);
    return (picture_options){.layout = "nhwc", .bgr = tolower(options->pixels[0]) == 'b'};
}

/* 0 if all of the picture is to be stretched. One that already has the input's size has been
 * prepared for it, as MNIST's and CIFAR's are, and is cropped only on request. */
static double crop_share(const cli_options *options, const picture_frame *frame,
                         const bitmap *picture) {
    if (options->crop > 0 || !options->crops_by_default)
        return options->crop;
    if (frame->width == ULNA_UNKNOWN || frame->height == ULNA_UNKNOWN ||
        (frame->width == picture->width && frame->height == picture->height))
        return 0;
    note_once("assuming --crop %g, as for ImageNet; --stretch keeps the whole picture",
              DEFAULT_CROP);
    return DEFAULT_CROP;
}

/* Keeps `share` of each side of the largest central part that has the proportions of `fitted`. */
static void crop(bitmap *picture, const bitmap *fitted, double share) {
    if (share == 0)
        return;
    double scale = share * fmin((double)picture->width / fitted->width,
                                (double)picture->height / fitted->height);
    bitmap_crop(picture, (int)fmax(1, round(scale * fitted->width)),
                (int)fmax(1, round(scale * fitted->height)));
}

static picture_view fit(bitmap *picture, const bitmap *fitted, const input_target *target,
                        const picture_frame *frame) {
    int width = picture->width, height = picture->height;
    double share = crop_share(target->options, frame, picture);
    crop(picture, fitted, share);
    picture_view view = {.part = {(width - picture->width) / 2, (height - picture->height) / 2,
                                  picture->width, picture->height},
                         .fit = ULNA_FIT_STRETCH};
    normalization stated;
    if (share == 0 && metadata_find(target->input->name, &stated) && stated.is_letterboxed)
        view.fit = ULNA_FIT_LETTERBOX;
    ulna_rectangle place =
        ulna_fit_picture(view.fit, picture->width, picture->height, fitted->width, fitted->height);
    bitmap_resize(picture, (int)place.width, (int)place.height);
    if (view.fit == ULNA_FIT_LETTERBOX)
        bitmap_pad(picture, fitted, (int)place.left, (int)place.top, LETTERBOX_GREY);
    return view;
}

bool read_picture(const file_contents *file, const input_target *target, ulna_value *value,
                  ulna_error *error) {
    const ulna_value *input = target->input;
    picture_options options = options_for(target->options, input);
    picture_frame frame;
    if (!find_frame(input->type, target->declared, options.layout, &frame))
        return REFUSE(error,
                      "%s is a picture, but the input '%s' is %s, which is not one picture with "
                      "1, 3 or 4 channels; give a .npy file",
                      file->path, input->name, describe_tensor(input->type, target->declared).text);
    bitmap picture;
    const ulna_limits *limits = &target->options->limits;
    if (!bitmap_decode(file, (int)frame.channels, limits, &picture, error))
        return false;
    bitmap fitted = {.width = frame.width == ULNA_UNKNOWN ? picture.width : (int)frame.width,
                     .height = frame.height == ULNA_UNKNOWN ? picture.height : (int)frame.height,
                     .channels = picture.channels};
    ulna_shape shape = shape_of(&frame, &fitted);
    double bytes = value_bytes(input->type, &shape);
    if (!budget_allows(limits, file->path, bytes, bytes + value_bytes(ULNA_UINT8, &shape), error)) {
        free(picture.pixels);
        return false;
    }
    picture_view view = fit(&picture, &fitted, target, &frame);
    view.path = file->path;
    if (target->view)
        *target->view = view;
    pixel_mapping mapping = choose_mapping(&options, input, &frame);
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
