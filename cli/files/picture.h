/* JPEG, PNG and BMP files as a model's input. */
#ifndef ULNA_CLI_FILES_PICTURE_H
#define ULNA_CLI_FILES_PICTURE_H

#include "files/file.h"
#include "options.h"

bool picture_recognise(const file_contents *file);
/* Resizes, lays out, normalises and quantises a picture for `input`. Where the declared height or
 * width is open, it is the picture's. */
ulna_value picture_decode(const file_contents *file, const ulna_value *input,
                          const ulna_shape *declared, const picture_options *options);

#endif
