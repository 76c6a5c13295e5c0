#include "files/bitmap.h"

#include "files/budget.h"
#include "files/draft.h"
#include "files/exif.h"
#include "files/png.h"
#include "support/fail.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<stb_image_resize.h>)
#include <stb_image_resize.h>
#else /* stb has replaced it, with the same arguments under another name */
#include <stb_image_resize2.h>
#define stbir_resize_uint8 stbir_resize_uint8_linear
#endif

/* The most that the decoder holds for each sample of a file. A PNG has its unpacked data, perhaps
 * in a buffer that has just doubled, and its pixels. A progressive JPEG has 16-bit coefficients and
 * its planes. */
#define COPIES_WHILE_DECODING 3

bool bitmap_recognize(const file_contents *file) {
    return file_starts_with(file, "\xff\xd8") || png_recognize(file) ||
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

static void turn_upright(bitmap *picture, size_t orientation) {
    if (orientation < 2 || orientation > 8)
        return;
    bool is_transposed = orientation >= 5;
    bool mirrors_columns = orientation % 4 == (is_transposed ? 0 : 2) || orientation % 4 == 3;
    bool mirrors_rows = orientation % 4 == (is_transposed ? 2 : 0) || orientation % 4 == 3;
    size_t width = (size_t)picture->width, height = (size_t)picture->height;
    size_t depth = (size_t)picture->channels;
    uint8_t *pixels = allocate(width * height, depth);
    for (size_t row = 0; row < height; row++) {
        for (size_t column = 0; column < width; column++) {
            size_t y = mirrors_rows ? height - 1 - row : row;
            size_t x = mirrors_columns ? width - 1 - column : column;
            memcpy(pixels + (is_transposed ? x * height + y : y * width + x) * depth,
                   picture->pixels + (row * width + column) * depth, depth);
        }
    }
    free(picture->pixels);
    picture->pixels = pixels;
    if (is_transposed)
        *picture = (bitmap){picture->height, picture->width, picture->channels, pixels};
}

static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};

/* Judges by the header. One that cannot be read is left for the decoder to refuse. */
static bool is_within_limits(const file_contents *file, int channels, const ulna_limits *limits,
                             ulna_error *error) {
    int width = 0, height = 0, own_channels = 0;
    if (!stbi_info_from_callbacks(&callbacks, &(byte_source){.file = file}, &width, &height,
                                  &own_channels))
        return true;
    int depth = stbi_is_16_bit_from_callbacks(&callbacks, &(byte_source){.file = file}) ? 2 : 1;
    double area = (double)width * fabs((double)height); /* a BMP's height may be negative */
    double samples = area * own_channels * depth;
    /* The result is copied once, to make it 8-bit or to turn it. */
    double memory =
        (double)file->size + COPIES_WHILE_DECODING * samples + area * channels * (depth + 1);
    if (!budget_allows(limits, file->path, area * channels, memory, error))
        return false;
    if (!limits->memory_bytes || !png_recognize(file) ||
        !png_inflates_beyond(file, (size_t)fmin((double)limits->memory_bytes / 2, INT_MAX)))
        return true;
    return REFUSE(error,
                  "%s holds far more data than pixels, and passes the limit memory_bytes=%" PRIu64,
                  file->path, limits->memory_bytes);
}

bool bitmap_decode(const file_contents *file, int channels, const ulna_limits *limits,
                   bitmap *picture, ulna_error *error) {
    if (!is_within_limits(file, channels, limits, error))
        return false;
    byte_source source = {.file = file};
    *picture = (bitmap){.channels = channels};
    picture->pixels = stbi_load_from_callbacks(&callbacks, &source, &picture->width,
                                               &picture->height, NULL, channels);
    if (picture->pixels && picture->width > 0 && picture->height > 0 && !source.was_exhausted) {
        turn_upright(picture, exif_orientation(file));
        return true;
    }
    const char *reason = picture->pixels ? "no pixels" : stbi_failure_reason();
    reason = reason ? reason : "no reason given";
    free(picture->pixels);
    if (source.was_exhausted || strcmp(reason, "outofdata") == 0)
        return REFUSE(error, "%s is truncated: the picture ends early", file->path);
    return REFUSE(error, "%s is a damaged or unsupported picture: %s", file->path, reason);
}

void bitmap_crop(bitmap *picture, int width, int height) {
    size_t depth = (size_t)picture->channels, row_size = (size_t)width * depth;
    size_t top = (size_t)(picture->height - height) / 2,
           left = (size_t)(picture->width - width) / 2;
    for (size_t row = 0; row < (size_t)height; row++)
        memmove(picture->pixels + row * row_size,
                picture->pixels + ((top + row) * (size_t)picture->width + left) * depth, row_size);
    picture->width = width;
    picture->height = height;
}

void bitmap_resize(bitmap *picture, int width, int height) {
    if (picture->width == width && picture->height == height)
        return;
    uint8_t *pixels = allocate((size_t)width * (size_t)height, (size_t)picture->channels);
    if (!stbir_resize_uint8(picture->pixels, picture->width, picture->height, 0, pixels, width,
                            height, 0, picture->channels))
        fail_memory();
    free(picture->pixels);
    *picture = (bitmap){width, height, picture->channels, pixels};
}

void bitmap_pad(bitmap *picture, const bitmap *ground, int left, int top, uint8_t grey) {
    size_t depth = (size_t)picture->channels, row_size = (size_t)picture->width * depth;
    size_t pitch = (size_t)ground->width * depth, size = pitch * (size_t)ground->height;
    uint8_t *pixels = memset(allocate(size, 1), grey, size);
    for (size_t row = 0; row < (size_t)picture->height; row++)
        memcpy(pixels + ((size_t)top + row) * pitch + (size_t)left * depth,
               picture->pixels + row * row_size, row_size);
    free(picture->pixels);
    *picture = (bitmap){ground->width, ground->height, picture->channels, pixels};
}

static void write_bytes(void *stream, void *bytes, int size) {
    fwrite(bytes, 1, (size_t)size, stream);
}

void bitmap_write(const bitmap *picture, const char *path) {
    const int jpeg_quality = 92;
    int width = picture->width, height = picture->height, depth = picture->channels;
    FILE *stream = draft_create(path);
    int is_written = 0;
    if (file_has_extension(path, ".png"))
        is_written =
            stbi_write_png_to_func(write_bytes, stream, width, height, depth, picture->pixels, 0);
    else if (file_has_extension(path, ".bmp"))
        is_written =
            stbi_write_bmp_to_func(write_bytes, stream, width, height, depth, picture->pixels);
    else
        is_written = stbi_write_jpg_to_func(write_bytes, stream, width, height, depth,
                                            picture->pixels, jpeg_quality);
    if (!is_written)
        fail_memory();
    draft_commit(stream, path);
}
