#include "files/picture.h"

#include "describe.h"
#include "fail.h"
#include "value.h"

#include <limits.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<stb_image_resize.h>)
#include <stb_image_resize.h>
#else /* stb has replaced it, with the same arguments under another name */
#include <stb_image_resize2.h>
#define stbir_resize_uint8 stbir_resize_uint8_linear
#endif

enum {
    MAX_CHANNELS = 4,
    COLOUR_CHANNELS = 3,
    ALPHA = 3
};

typedef struct bitmap {
    int width;
    int height;
    int channels;
    uint8_t *pixels;
} bitmap;

/* An input's shape, read as that of a picture. Any size may be ULNA_UNKNOWN. */
typedef struct picture_frame {
    int32_t rank;
    bool is_channels_first;
    int64_t height;
    int64_t width;
    int64_t channels;
} picture_frame;

/* number = pixel * gain + offset, for each channel */
typedef struct pixel_mapping {
    double gain[MAX_CHANNELS];
    double offset[MAX_CHANNELS];
    bool is_stored; /* the numbers are not quantised any further */
} pixel_mapping;

bool picture_recognise(const file_contents *file) {
    return file_starts_with(file, "\xff\xd8") || file_starts_with(file, "\x89PNG") ||
           file_starts_with(file, "BM");
}

/* stb makes up zeros past the end of a file. Feeding it through callbacks shows when it does. */
typedef struct byte_source {
    const file_contents *file;
    size_t position;
    bool was_exhausted;
} byte_source;

static size_t advance(byte_source *source, int wanted) {
    size_t left = source->file->size - source->position;
    size_t count = (size_t)wanted < left ? (size_t)wanted : left;
    source->position += count;
    return count;
}

static int read_bytes(void *user, char *bytes, int wanted) {
    byte_source *source = user;
    const char *start = source->file->bytes + source->position;
    size_t count = advance(source, wanted);
    memcpy(bytes, start, count);
    source->was_exhausted |= count == 0 && wanted > 0;
    return (int)count;
}

static void skip_bytes(void *user, int count) {
    advance(user, count);
}

static int is_at_end(void *user) {
    const byte_source *source = user;
    return source->position == source->file->size;
}

static bitmap decode(const file_contents *file, int channels) {
    static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    byte_source source = {.file = file};
    bitmap picture = {.channels = channels};
    picture.pixels = stbi_load_from_callbacks(&callbacks, &source, &picture.width, &picture.height,
                                              NULL, channels);
    if (source.was_exhausted)
        fail("%s is truncated: the picture ends early", file->path);
    if (!picture.pixels)
        fail("%s is a damaged or unsupported picture: %s", file->path, stbi_failure_reason());
    if (picture.width < 1 || picture.height < 1)
        fail("%s is a picture without pixels", file->path);
    return picture;
}

static void resize(bitmap *picture, int width, int height) {
    if (picture->width == width && picture->height == height)
        return;
    uint8_t *pixels = allocate((size_t)width * (size_t)height, (size_t)picture->channels);
    if (!stbir_resize_uint8(picture->pixels, picture->width, picture->height, 0, pixels, width,
                            height, 0, picture->channels))
        fail_memory();
    free(picture->pixels);
    *picture = (bitmap){width, height, picture->channels, pixels};
}

static bool is_channel_count(int64_t size) {
    return size == 1 || size == COLOUR_CHANNELS || size == MAX_CHANNELS;
}

static bool is_extent(int64_t size) {
    return size == ULNA_UNKNOWN || (size > 0 && size <= INT_MAX / MAX_CHANNELS);
}

/* Takes [1,H,W,C] and [1,C,H,W], either without its batch axis, and [H,W]. */
static bool find_frame(const ulna_shape *declared, const char *layout, picture_frame *frame) {
    int32_t rank = declared->rank == ULNA_UNKNOWN ? 4 : declared->rank;
    if (rank < 2 || rank > 4)
        return false;
    int64_t dims[4] = {1, ULNA_UNKNOWN, ULNA_UNKNOWN, ULNA_UNKNOWN};
    for (int32_t axis = 0; axis < declared->rank; axis++)
        dims[4 - rank + axis] = declared->dims[axis];

    if (rank == 2)
        *frame = (picture_frame){rank, true, dims[2], dims[3], 1};
    else if (layout ? strcasecmp(layout, "nchw") == 0
                    : is_channel_count(dims[1]) && !is_channel_count(dims[3]))
        *frame = (picture_frame){rank, true, dims[2], dims[3], dims[1]};
    else
        *frame = (picture_frame){rank, false, dims[1], dims[2], dims[3]};
    if (frame->channels == ULNA_UNKNOWN)
        frame->channels = COLOUR_CHANNELS;

    bool is_vector = rank < 4 && frame->height == 1;
    return (dims[0] == 1 || dims[0] == ULNA_UNKNOWN) && !is_vector && is_extent(frame->height) &&
           is_extent(frame->width) && is_channel_count(frame->channels);
}

static ulna_shape shape_of(const picture_frame *frame, const bitmap *picture) {
    const int64_t first[] = {1, picture->channels, picture->height, picture->width};
    const int64_t last[] = {1, picture->height, picture->width, picture->channels};
    ulna_shape shape = {.rank = frame->rank};
    for (int32_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (frame->is_channels_first ? first : last)[4 - shape.rank + axis];
    return shape;
}

/* The usual preprocessing of the frameworks that favour each layout. */
static picture_options guess_for_floats(const picture_frame *frame, const char *path) {
    picture_options guess = {.range = {2, {0, 1}}};
    const char *flags = "--range 0,1";
    if (frame->channels == COLOUR_CHANNELS && frame->is_channels_first) {
        guess.mean = (number_list){3, {0.485, 0.456, 0.406}};
        guess.deviation = (number_list){3, {0.229, 0.224, 0.225}};
        flags = "--mean 0.485,0.456,0.406 --std 0.229,0.224,0.225";
    } else if (frame->channels == COLOUR_CHANNELS) {
        guess.range.items[0] = -1;
        flags = "--range -1,1";
    }
    note("assuming %s for %s", flags, path);
    return guess;
}

static double for_channel(const number_list *list, int channel, double otherwise) {
    if (list->count == 0 || channel == ALPHA)
        return otherwise;
    return list->items[list->count == 1 ? 0 : channel];
}

static pixel_mapping mapping_from(const picture_options *options) {
    /* Means and deviations come in two traditions, for 0..1 and for 0..255. */
    bool is_in_bytes = options->mean.items[0] > 1 || options->deviation.items[0] > 1;
    double low = options->range.count ? options->range.items[0] : 0;
    double high = options->range.count ? options->range.items[1] : is_in_bytes ? UINT8_MAX : 1;
    pixel_mapping mapping = {0};
    for (int channel = 0; channel < MAX_CHANNELS; channel++) {
        double deviation = for_channel(&options->deviation, channel, 1);
        mapping.gain[channel] = (high - low) / UINT8_MAX / deviation;
        mapping.offset[channel] = (low - for_channel(&options->mean, channel, 0)) / deviation;
    }
    return mapping;
}

static pixel_mapping choose_mapping(const picture_options *options, const ulna_value *input,
                                    const picture_frame *frame, const char *path) {
    if (frame->channels == 1 && (options->mean.count > 1 || options->deviation.count > 1))
        fail("the input '%s' is grey, so --mean and --std take one number each", input->name);
    if (options->range.count || options->mean.count || options->deviation.count)
        return mapping_from(options);
    bool is_real = type_is_float(input->type) ||
                   (input->quant.count > 0 && ulna_type_bits(input->type) > CHAR_BIT);
    if (is_real) {
        picture_options guess = guess_for_floats(frame, path);
        return mapping_from(&guess);
    }
    /* An 8-bit input was calibrated on pictures, so its steps are the pixels' own. */
    double low = input->type == ULNA_INT8 ? INT8_MIN : 0;
    pixel_mapping mapping = mapping_from(&(picture_options){.range = {2, {low, low + UINT8_MAX}}});
    mapping.is_stored = true;
    return mapping;
}

ulna_value picture_decode(const file_contents *file, const ulna_value *input,
                          const ulna_shape *declared, const picture_options *options) {
    picture_frame frame;
    bool holds_pixels = ulna_type_bits(input->type) >= CHAR_BIT && input->type != ULNA_BOOL &&
                        input->type != ULNA_COMPLEX64;
    if (!holds_pixels || !find_frame(declared, options->layout, &frame))
        fail("%s is a picture, but the input '%s' is %s, which is not one picture with 1, 3 or 4 "
             "channels; give a .npy file",
             file->path, input->name, describe_tensor(input->type, declared).text);

    bitmap picture = decode(file, (int)frame.channels);
    resize(&picture, frame.width == ULNA_UNKNOWN ? picture.width : (int)frame.width,
           frame.height == ULNA_UNKNOWN ? picture.height : (int)frame.height);
    pixel_mapping mapping = choose_mapping(options, input, &frame, file->path);
    ulna_shape shape = shape_of(&frame, &picture);
    ulna_value value = value_create(input->type, &shape);
    if (!mapping.is_stored)
        value.quant = input->quant;

    int channels = picture.channels;
    int64_t area = (int64_t)picture.width * picture.height;
    for (int channel = 0; channel < channels; channel++) {
        bool is_mirrored = options->bgr && channels >= COLOUR_CHANNELS && channel != ALPHA;
        const uint8_t *plane = picture.pixels + (is_mirrored ? 2 - channel : channel);
        for (int64_t i = 0; i < area; i++)
            ulna_value_set(&value,
                           frame.is_channels_first ? channel * area + i : i * channels + channel,
                           plane[i * channels] * mapping.gain[channel] + mapping.offset[channel]);
    }
    free(picture.pixels);
    return value;
}
