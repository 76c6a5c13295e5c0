/* Telling a file's format from its bytes. */
#ifndef ULNA_API_FORMATS_H
#define ULNA_API_FORMATS_H

#include "formats/format.h"

/* Fails with what the file seems to be instead, where that can be told. */
ulna_status ulna_find_format(const ulna_storage *file, const ulna_format **format,
                             ulna_error *error);
/* The format of that name, in any letter case, if it can be written. */
ulna_status ulna_find_saver(const char *name, const ulna_format **format, ulna_error *error);

#endif
