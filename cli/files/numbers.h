/* Text files of numbers, such as CSV. */
#ifndef ULNA_CLI_FILES_NUMBERS_H
#define ULNA_CLI_FILES_NUMBERS_H

#include "files/file.h"

/* Gives float64 numbers as [rows, columns], with a single column as one row, or as a vector if the
 * rows differ in length. It cuts up the file's bytes. */
bool numbers_decode(const file_contents *file, ulna_value *value, ulna_error *error);

#endif
