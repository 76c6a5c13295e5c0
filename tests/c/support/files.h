/* Writing and spoiling files. */
#ifndef ULNA_TESTS_SUPPORT_FILES_H
#define ULNA_TESTS_SUPPORT_FILES_H

#include <sys/types.h>

#include "support/assertions.h"

/* A ulna_sink_fn whose user is a FILE. */
ulna_status write_to_stream(void *stream, const void *bytes, size_t size, ulna_error *error);
void flip_byte(const char *path, off_t position);

#endif
