/* The ZIP archive at the end of a model's file. */
#ifndef ULNA_FORMATS_ARCHIVE_H
#define ULNA_FORMATS_ARCHIVE_H

#include "graph/metadata.h"

/* Where the archive starts that ends some bytes, or their size if none does. */
size_t ulna_archive_start(const uint8_t *bytes, size_t size);

#endif
