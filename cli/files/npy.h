/* NumPy's .npy files. */
#ifndef ULNA_CLI_FILES_NPY_H
#define ULNA_CLI_FILES_NPY_H

#include "files/file.h"

#include <ulna/ulna.h>

/* The type that holds `type` in a file: a wider one where NumPy lacks it. */
ulna_type npy_type_for(ulna_type type);

bool npy_recognize(const file_contents *file);
/* Takes every version, byte order and axis order. */
bool npy_decode(const file_contents *file, ulna_value *value, ulna_error *error);
void npy_write(const char *path, const ulna_value *value);

#endif
