#include "files/bitmap.h"

#include "support/fail.h"

#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<stb_image_resize.h>)
#include <stb_image_resize.h>
#else /* stb has replaced it, with the same arguments under another name */
#include <stb_image_resize2.h>
#define stbir_resize_uint8 stbir_resize_uint8_linear
#endif

#define JPEG_MAGIC "\xff\xd8"

bool bitmap_recognise(const file_contents *file) {
    return file_starts_with(file, JPEG_MAGIC) || file_starts_with(file, "\x89PNG") ||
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

static size_t ordered_number(const file_contents *file, size_t offset, size_t width,
                             bool is_big_endian) {
    uint64_t number = file_number(file, offset, width);
    return is_big_endian ? __builtin_bswap64(number) >> (64 - 8 * width) : number;
}

/* Where the Exif data starts among a JPEG's segments, or 0. */
static size_t find_exif(const file_contents *file) {
    const size_t exif_marker = 0xffe1, scan_marker = 0xffda;
    const char name[6] = "Exif";
    for (size_t at = 2; at + 4 + sizeof name < file->size;) {
        size_t marker = ordered_number(file, at, 2, true);
        if (marker == exif_marker && memcmp(file->bytes + at + 4, name, sizeof name) == 0)
            return at + 4 + sizeof name;
        if (marker == scan_marker)
            break;
        at += 2 + ordered_number(file, at + 2, 2, true);
    }
    return 0;
}

/* Exif's code for how the camera was held, where 1 is upright. */
static size_t find_orientation(const file_contents *file) {
    const size_t orientation_tag = 0x112, entry_size = 12, value_offset = 8;
    size_t exif = file_starts_with(file, JPEG_MAGIC) ? find_exif(file) : 0;
    if (!exif)
        return 1;
    bool is_big_endian = file->bytes[exif] == 'M';
    size_t directory = exif + ordered_number(file, exif + 4, 4, is_big_endian);
    size_t entry = directory + 2;
    for (size_t left = ordered_number(file, directory, 2, is_big_endian); left > 0; left--) {
        if (ordered_number(file, entry, 2, is_big_endian) == orientation_tag)
            return ordered_number(file, entry + value_offset, 2, is_big_endian);
        entry += entry_size;
    }
    return 1;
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

bool bitmap_decode(const file_contents *file, int channels, bitmap *picture, ulna_error *error) {
    static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    byte_source source = {.file = file};
    *picture = (bitmap){.channels = channels};
    picture->pixels = stbi_load_from_callbacks(&callbacks, &source, &picture->width,
                                               &picture->height, NULL, channels);
    if (picture->pixels && picture->width > 0 && picture->height > 0 && !source.was_exhausted) {
        turn_upright(picture, find_orientation(file));
        return true;
    }
    const char *reason = picture->pixels ? "no pixels" : stbi_failure_reason();
    reason = reason ? reason : "no reason given";
    free(picture->pixels);
    if (source.was_exhausted || strcmp(reason, "outofdata") == 0)
        return REFUSE(error, "%s is truncated: the picture ends early", file->path);
    return REFUSE(error, "%s is a damaged or unsupported picture: %s", file->path, reason);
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
