/* Exif data, for how the camera was held. */
#ifndef ULNA_CLI_FILES_EXIF_H
#define ULNA_CLI_FILES_EXIF_H

#include "files/file.h"

/* Exif's code for a JPEG or PNG picture. 1 is upright, and 5 to 8 swap its width and height. */
size_t exif_orientation(const file_contents *file);

#endif
