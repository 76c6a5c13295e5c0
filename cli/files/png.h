/* The chunks of a PNG file, for what the decoder does not tell. */
#ifndef ULNA_CLI_FILES_PNG_H
#define ULNA_CLI_FILES_PNG_H

#include "files/file.h"

bool png_recognize(const file_contents *file);
/* Where the contents of the first chunk of a name start, or 0. */
size_t png_find_chunk(const file_contents *file, const char *name);
/* Would the decoder find more than `size` bytes in the compressed data? It unpacks all of that,
 * however few pixels the header declares. */
bool png_inflates_beyond(const file_contents *file, size_t size);

#endif
