/* What a folder of cached files needs. A cache can do without any of its files, so none of these
 * says why it failed. */
#ifndef ULNA_BASE_OS_CACHE_FILES_H
#define ULNA_BASE_OS_CACHE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ULNA_PATH_CAPACITY = 4096
};

/* Finds the folder for the user's caches. False if there is none, or the process is privileged and
 * so must not let its caller choose one. */
bool ulna_find_cache_folder(char path[ULNA_PATH_CAPACITY]);
/* Makes a folder and those above it, for this user alone. */
void ulna_make_folders(const char *path);

/* Gives all of a file, in memory to free. NULL if it is missing, empty or over `max_size`. */
void *ulna_read_small_file(const char *path, size_t max_size, size_t *size);
/* Sets a file's time of modification to now. */
void ulna_touch_file(const char *path);
void ulna_remove_file(const char *path);

typedef struct ulna_file_info {
    uint64_t size;
    double modified; /* in seconds, on the clock of time() */
} ulna_file_info;

/* False unless it is a regular file, and no link to one. */
bool ulna_inspect_file(const char *path, ulna_file_info *info);

#endif
