/* Whole files and folders. */
#ifndef ULNA_CLI_FILES_FILE_H
#define ULNA_CLI_FILES_FILE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct file_contents {
    const char *path;
    char *bytes; /* the caller's to free; a NUL follows the last */
    size_t size;
} file_contents;

/* Reads pipes too. */
file_contents file_read(const char *path);
bool file_starts_with(const file_contents *file, const char *prefix);

FILE *file_create(const char *path);
/* Fails if anything that was written has been lost. */
void file_finish(FILE *stream, const char *path);

/* Makes a folder and its parents, unless they exist. */
void folder_create(const char *path);

#endif
