/* Whole files. */
#ifndef ULNA_CLI_FILES_FILE_H
#define ULNA_CLI_FILES_FILE_H

#include <ulna/ulna.h>

typedef struct file_contents {
    const char *path;
    char *bytes; /* the caller's to free; a NUL follows the last */
    size_t size;
} file_contents;

/* Reads pipes too. An empty file is refused. */
bool file_read(const char *path, const ulna_limits *limits, file_contents *file, ulna_error *error);

bool file_starts_with(const file_contents *file, const char *prefix);
/* In any letter case. `extensions` is a list such as ".txt.csv". */
bool file_has_extension(const char *path, const char *extensions);
/* The little-endian number of `width` bytes, or 0 if the file ends before it does. */
uint64_t file_number(const file_contents *file, size_t offset, size_t width);
uint64_t file_ordered_number(const file_contents *file, size_t offset, size_t width,
                             bool is_big_endian);

/* Where the text of a UTF-8 file starts. */
bool file_text(const file_contents *file, char **text, ulna_error *error);
/* Cuts the next line off `*text`, however it ends. NULL after the last. */
char *next_line(char **text);

#endif
