/* Making a file into the value of one input. Each reader gives the input's type, and a shape that
 * the model declares, or else says why it cannot. */
#ifndef ULNA_CLI_INPUTS_READERS_H
#define ULNA_CLI_INPUTS_READERS_H

#include "files/file.h"
#include "inputs/pixels.h"

typedef struct input_target {
    const ulna_value *input;
    const ulna_shape *declared;
    const cli_options *options;
    picture_view *view; /* that a picture's reader fills, or NULL */
} input_target;

typedef bool input_reader(const file_contents *file, const input_target *target, ulna_value *value,
                          ulna_error *error);

/* arrays.c */
input_reader read_npy;
input_reader read_text;
input_reader read_raw;
/* Settles the dynamic dimensions of `declared` so that it holds `count` elements. If the first is
 * one of several, it becomes `rows`. */
bool solve_shape(const ulna_shape *declared, int64_t count, int64_t rows, ulna_shape *shape);

/* picture.c: resized, laid out, normalized and quantized. A dynamic height or width is the
 * picture's. */
input_reader read_picture;

/* sound.c: resampled, and cut or padded unless the input's length is dynamic. */
input_reader read_sound;

#endif
