#include "graph_edits.h"

#include "inputs/pixels.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Reads "1,?,?,3". No dimensions at all make a scalar. */
static ulna_shape parse_shape(const char *text) {
    ulna_shape shape = {0};
    for (const char *rest = text; *rest; rest += *rest == ',') {
        char *end = NULL;
        errno = 0;
        int64_t size = strtoll(rest, &end, 10);
        const char *next = *rest == '?' ? rest + 1 : end;
        if (next == rest || errno == ERANGE || size < ULNA_UNKNOWN || (*next && *next != ',') ||
            shape.rank == ULNA_MAX_RANK)
            fail_usage("--shape takes up to %d sizes, such as 1,?,?,3, not '%s'", ULNA_MAX_RANK,
                       text);
        shape.dims[shape.rank++] = *rest == '?' ? ULNA_UNKNOWN : size;
        rest = next;
    }
    return shape;
}

static size_t find_graph_input(const ulna_graph *graph, const char *name, size_t length) {
    char *names = text_format("%s", "");
    for (size_t i = 0; i < ulna_graph_input_count(graph); i++) {
        const char *candidate = ulna_graph_input(graph, i)->name;
        if (strlen(candidate) == length && memcmp(candidate, name, length) == 0) {
            free(names);
            return i;
        }
        text_add_item(&names, "'%s'", candidate);
    }
    fail("--shape: the model has no input '%.*s'; its inputs are %s", (int)length, name, names);
}

static void declare_shapes(ulna_graph *graph, const argument_list *shapes) {
    size_t next_unnamed = 0;
    for (size_t i = 0; i < shapes->count; i++) {
        const char *word = shapes->items[i];
        const char *equals = strrchr(word, '=');
        ulna_shape shape = parse_shape(equals ? equals + 1 : word);
        size_t index =
            equals ? find_graph_input(graph, word, (size_t)(equals - word)) : next_unnamed++;
        ulna_error error;
        if (ulna_graph_set_input_shape(graph, index, &shape, &error) != ULNA_OK)
            fail("--shape %s: %s", word, error.message);
    }
}

static bool accept_pixels(ulna_graph *graph, size_t index, const cli_options *options) {
    const ulna_tensor *tensor = ulna_graph_input(graph, index);
    picture_frame frame;
    if (tensor->shape.rank != 4 ||
        !find_frame(tensor->type, &tensor->shape, options->picture.layout, &frame))
        return false;
    ulna_value input = {.name = tensor->name, .type = tensor->type, .quant = tensor->quant};
    picture_options picture = complete_picture_options(options, &input);
    pixel_mapping mapping = choose_mapping(&picture, &input, &frame);
    const char *mirrored = frame.channels == MAX_CHANNELS ? "bgra" : "bgr";
    ulna_pixel_conversion conversion = {
        .size = sizeof conversion,
        .frame_channels = options->pixels,
        .model_channels = options->picture.bgr && frame.channels > 1 ? mirrored : NULL,
        .layout = frame.is_channels_first ? ULNA_CHANNELS_FIRST : ULNA_CHANNELS_LAST,
    };
    for (int channel = 0; channel < MAX_CHANNELS; channel++) {
        conversion.mean[channel] = (float)(-mapping.offset[channel] / mapping.gain[channel]);
        conversion.deviation[channel] = (float)(1 / mapping.gain[channel]);
    }
    ulna_error error;
    if (ulna_graph_accept_pixels(graph, index, &conversion, &error) != ULNA_OK)
        fail("--pixels: %s", error.message);
    return true;
}

static void compile_in_pixels(ulna_graph *graph, const cli_options *options) {
    bool has_picture = false;
    for (size_t i = 0; i < ulna_graph_input_count(graph); i++)
        has_picture |= accept_pixels(graph, i, options);
    if (!has_picture)
        fail("--pixels: no input of the model is a picture, such as [1,224,224,3]");
}

void edit_graph(ulna_graph *graph, const cli_options *options) {
    declare_shapes(graph, &options->shapes);
    if (options->pixels)
        compile_in_pixels(graph, options);
}
