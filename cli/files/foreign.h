/* Kinds of file that people bring, and that the program cannot read. */
#ifndef ULNA_CLI_FILES_FOREIGN_H
#define ULNA_CLI_FILES_FOREIGN_H

#include "files/file.h"

/* Says what the file is and what to do, such as "a GIF picture; save it as...". NULL if unknown. */
const char *foreign_describe(const file_contents *file);

#endif
