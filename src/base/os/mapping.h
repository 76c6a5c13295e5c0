/* Files that are mapped for reading. */
#ifndef ULNA_BASE_OS_MAPPING_H
#define ULNA_BASE_OS_MAPPING_H

#include "base/status.h"

typedef struct ulna_mapping {
    uint8_t *bytes; /* NULL for an empty file */
    size_t size;
    uint64_t identity; /* a hash of which file it is, its size and its times */
    /* For ulna_mapping_has_changed(). Keeping the file open would do too, but a model may have
     * thousands of files. */
    uint64_t file, revision;
    char path[];
} ulna_mapping;

/* Takes only regular files. */
ulna_status ulna_mapping_open(const char *path, ulna_mapping **mapping, ulna_error *error);
/* Accepts NULL. */
void ulna_mapping_close(ulna_mapping *mapping);

/* Has the file been written to since it was mapped? One that was deleted, or replaced by renaming
 * another, has not. */
bool ulna_mapping_has_changed(const ulna_mapping *mapping);
/* Drops the file's pages from the process's memory. They come back if they are touched. */
void ulna_mapping_evict(const ulna_mapping *mapping);

#endif
