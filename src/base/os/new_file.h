/* Writing a file so that its path holds either all of it, or what it held before. */
#ifndef ULNA_BASE_OS_NEW_FILE_H
#define ULNA_BASE_OS_NEW_FILE_H

#include <ulna/graph.h>

#include "base/status.h"

/* Passes a file's contents to `write`, with `file` as its user. */
typedef ulna_status ulna_fill_fn(void *user, ulna_sink_fn *write, void *file, ulna_error *error);

/* Fills a draft beside `path`, and renames it once it is on the disk. A file that is replaced
 * keeps its permissions, and a link to it stays a link. Whoever has it mapped is undisturbed. */
ulna_status ulna_write_new_file(const char *path, ulna_fill_fn *fill, void *user,
                                ulna_error *error);

#endif
