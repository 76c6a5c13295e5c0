#include "reports/drawing.h"

#include "files/bitmap.h"
#include "support/text.h"
#include "support/value.h"

#include <math.h>
#include <stb_easy_font.h>
#include <stdlib.h>

enum {
    PIXELS_PER_DOT = 400, /* lines and letters grow with the picture */
    CAPTION_DOTS = 11,
    CAPTION_LETTERS = 40,
    MAX_STROKES = 16 * CAPTION_LETTERS
};

typedef struct colour {
    uint8_t channels[COLOUR_CHANNELS];
} colour;

/* As stb_easy_font writes them, four to a stroke. */
typedef struct font_vertex {
    float x, y, z;
    uint8_t unused[4];
} font_vertex;

static colour colour_of(int64_t class_index) {
    static const colour palette[] = {{{0, 114, 178}},  {{213, 94, 0}},  {{0, 138, 95}},
                                     {{178, 60, 150}}, {{170, 120, 0}}, {{100, 70, 200}},
                                     {{200, 30, 60}},  {{0, 130, 150}}};
    return palette[(uint64_t)class_index % (sizeof palette / sizeof *palette)];
}

static bitmap read_again(const picture_view *view, const cli_options *options) {
    ulna_error error;
    file_contents file;
    bitmap picture;
    if (!file_read(view->path, &options->limits, &file, &error) ||
        !bitmap_decode(&file, COLOUR_CHANNELS, &options->limits, &picture, &error))
        fail("--draw: %s", error.message);
    free(file.bytes);
    return picture;
}

static void finish(bitmap *picture, const cli_options *options) {
    bitmap_write(picture, options->drawing);
    free(picture->pixels);
}

/* Mixes `share` of the paint into the part of `area` that lies in the picture. */
static void fill(bitmap *picture, ulna_rectangle area, colour paint, double share) {
    for (int64_t y = area.top < 0 ? 0 : area.top; y < area.top + area.height && y < picture->height;
         y++) {
        for (int64_t x = area.left < 0 ? 0 : area.left;
             x < area.left + area.width && x < picture->width; x++) {
            uint8_t *pixel = picture->pixels + (y * picture->width + x) * COLOUR_CHANNELS;
            for (int i = 0; i < COLOUR_CHANNELS; i++)
                pixel[i] = (uint8_t)lround(pixel[i] + share * (paint.channels[i] - pixel[i]));
        }
    }
}

static void draw_caption(bitmap *picture, char *text, ulna_rectangle box, int64_t dot,
                         colour paint) {
    for (char *letter = text; *letter; letter++)
        if (*letter < ' ' || *letter > '~') /* the font has only ASCII */
            *letter = '?';
    int64_t height = CAPTION_DOTS * dot, top = box.top >= height ? box.top - height : box.top;
    fill(picture, (ulna_rectangle){box.left, top, (stb_easy_font_width(text) + 3) * dot, height},
         paint, 1);
    font_vertex strokes[MAX_STROKES][4];
    int count = stb_easy_font_print(2, 2, text, NULL, strokes, sizeof strokes);
    for (int i = 0; i < count; i++) {
        font_vertex from = strokes[i][0], to = strokes[i][2];
        ulna_rectangle stroke = {box.left + lroundf(from.x) * dot, top + lroundf(from.y) * dot,
                                 lroundf(to.x - from.x) * dot, lroundf(to.y - from.y) * dot};
        fill(picture, stroke, (colour){{UINT8_MAX, UINT8_MAX, UINT8_MAX}}, 1);
    }
}

static void draw_outline(bitmap *picture, ulna_rectangle box, int64_t line, colour paint) {
    const ulna_rectangle sides[] = {{box.left, box.top, box.width, line},
                                    {box.left, box.top + box.height - line, box.width, line},
                                    {box.left, box.top, line, box.height},
                                    {box.left + box.width - line, box.top, line, box.height}};
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        fill(picture, sides[i], paint, 1);
}

void draw_boxes(const box_list *list, const picture_view *view, const cli_options *options) {
    bitmap picture = read_again(view, options);
    int64_t dot = 1 + (picture.width + picture.height) / 2 / PIXELS_PER_DOT;
    for (size_t i = list->count; i-- > 0;) {
        const ulna_detection *found = &list->boxes[i];
        int64_t left = lroundf(found->left), top = lroundf(found->top);
        ulna_rectangle box = {left, top, lroundf(found->right) - left,
                              lroundf(found->bottom) - top};
        char caption[CAPTION_LETTERS];
        if (list->names[i])
            snprintf(caption, sizeof caption, "%.30s %.2f", list->names[i], (double)found->score);
        else
            snprintf(caption, sizeof caption, "%d %.2f", (int)found->class_index,
                     (double)found->score);
        draw_outline(&picture, box, dot + 1, colour_of(found->class_index));
        draw_caption(&picture, caption, box, dot, colour_of(found->class_index));
    }
    finish(&picture, options);
}

/* The classes lie along the shorter of the outer axes, unless the last two make the square. */
static bool read_as_mask(const ulna_value *mask, picture_frame *frame) {
    const int64_t *dims = mask->shape.dims;
    if (mask->shape.rank == 3)
        *frame = (picture_frame){3, true, dims[1], dims[2], 1};
    else if (mask->shape.rank != 4)
        return false;
    else if (dims[1] != dims[2] && (dims[2] == dims[3] || dims[1] < dims[3]))
        *frame = (picture_frame){4, true, dims[2], dims[3], dims[1]};
    else
        *frame = (picture_frame){4, false, dims[1], dims[2], dims[3]};
    return dims[0] == 1 && frame->height > 1 && frame->width > 1 && frame->channels > 0 &&
           mask->type != ULNA_COMPLEX64;
}

static int64_t class_of_pixel(const ulna_value *mask, const picture_frame *frame, int64_t pixel) {
    if (frame->channels == 1) {
        double number = ulna_value_get(mask, pixel);
        return type_is_float(mask->type) || mask->quant.count ? number >= 0.5
                                                              : (int64_t)fmin(number, INT32_MAX);
    }
    int64_t step = frame->is_channels_first ? frame->height * frame->width : 1;
    int64_t first = frame->is_channels_first ? pixel : pixel * frame->channels, best = 0;
    for (int64_t i = 1; i < frame->channels; i++)
        if (ulna_value_get(mask, first + i * step) > ulna_value_get(mask, first + best * step))
            best = i;
    return best;
}

void draw_segmentation(const ulna_value *mask, const picture_view *view,
                       const cli_options *options) {
    picture_frame frame;
    if (!mask || !read_as_mask(mask, &frame))
        fail("--draw: the model is not an SSD or YOLO, and its first output is not a mask such as "
             "[1,256,256,21]; --output names another");
    bitmap picture = read_again(view, options);
    const ulna_rectangle *part = &view->part;
    for (int64_t y = 0; y < frame.height; y++) {
        int64_t top = y * part->height / frame.height,
                bottom = (y + 1) * part->height / frame.height;
        for (int64_t x = 0; x < frame.width; x++) {
            int64_t left = x * part->width / frame.width,
                    right = (x + 1) * part->width / frame.width;
            int64_t class_index = class_of_pixel(mask, &frame, y * frame.width + x);
            ulna_rectangle cell = {part->left + left, part->top + top, right - left, bottom - top};
            if (class_index != 0)
                fill(&picture, cell, colour_of(class_index), 0.5);
        }
    }
    finish(&picture, options);
}
