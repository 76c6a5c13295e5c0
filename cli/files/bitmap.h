/* JPEG, PNG and BMP files. */
#ifndef ULNA_CLI_FILES_BITMAP_H
#define ULNA_CLI_FILES_BITMAP_H

#include "files/file.h"

typedef struct bitmap {
    int width;
    int height;
    int channels;
    uint8_t *pixels; /* row by row; the caller's to free */
} bitmap;

bool bitmap_recognize(const file_contents *file);
/* Gives grey, RGB or RGBA, by `channels`, and turns a photograph upright as its Exif data says. */
bool bitmap_decode(const file_contents *file, int channels, const ulna_limits *limits,
                   bitmap *picture, ulna_error *error);
/* Keeps the centre. */
void bitmap_crop(bitmap *picture, int width, int height);
void bitmap_resize(bitmap *picture, int width, int height);
/* Puts it at `left` and `top` on a grey ground that has the size of `ground`. */
void bitmap_pad(bitmap *picture, const bitmap *ground, int left, int top, uint8_t grey);
/* As PNG, JPEG or BMP, by the extension, which must be among these. */
#define BITMAP_EXTENSIONS ".png.jpg.jpeg.bmp"
void bitmap_write(const bitmap *picture, const char *path);

#endif
