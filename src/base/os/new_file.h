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

/* The same for a file that can be made again, and that its reader checks: it is for this user
 * alone, and nothing waits for the disk. */
ulna_status ulna_write_cache_file(const char *path, ulna_fill_fn *fill, void *user,
                                  ulna_error *error);

/* Where a file system has no nameless files, a process that is killed may leave a draft behind,
 * whose name begins and ends so. */
#define ULNA_DRAFT_PREFIX "ulna-"
#define ULNA_DRAFT_SUFFIX ".part"

#endif
