#include "files/file.h"

#include "files/budget.h"
#include "support/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    BLOCK_SIZE = 1 << 16 /* what a pipe holds on Linux */
};

static bool read_stream(FILE *stream, const ulna_limits *limits, file_contents *file,
                        ulna_error *error) {
    size_t received = 0;
    do {
        file->bytes = grow(file->bytes, file->size / BLOCK_SIZE, BLOCK_SIZE);
        received = fread(file->bytes + file->size, 1, BLOCK_SIZE, stream);
        file->size += received;
        if (!budget_allows(limits, file->path, 0, (double)file->size, error))
            return false;
    } while (received == BLOCK_SIZE);
    file->bytes[file->size] = '\0';
    if (ferror(stream))
        return REFUSE(error, "cannot read %s: %s", file->path, strerror(errno));
    if (file->size == 0)
        return REFUSE(error, "%s is empty", file->path);
    if (file_starts_with(file, "version https://git-lfs"))
        return REFUSE(error, "%s is a Git LFS pointer; fetch the file itself with 'git lfs pull'",
                      file->path);
    return true;
}

bool file_read(const char *path, const ulna_limits *limits, file_contents *file,
               ulna_error *error) {
    *file = (file_contents){.path = path};
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return REFUSE(error, "cannot open %s: %s", path, strerror(errno));
    bool is_read = read_stream(stream, limits, file, error);
    fclose(stream);
    if (!is_read)
        free(file->bytes);
    return is_read;
}

bool file_starts_with(const file_contents *file, const char *prefix) {
    return strncmp(file->bytes, prefix, strlen(prefix)) == 0;
}

bool file_has_extension(const char *path, const char *extensions) {
    const char *extension = strrchr(path, '.');
    const char *found = extension ? strcasestr(extensions, extension) : NULL;
    return found && strchr(".", found[strlen(extension)]);
}

uint64_t file_number(const file_contents *file, size_t offset, size_t width) {
    if (offset > file->size || width > file->size - offset)
        return 0;
    uint64_t number = 0;
    while (width-- > 0)
        number = number << 8 | (uint8_t)file->bytes[offset + width];
    return number;
}

uint64_t file_ordered_number(const file_contents *file, size_t offset, size_t width,
                             bool is_big_endian) {
    uint64_t number = file_number(file, offset, width);
    return is_big_endian ? __builtin_bswap64(number) >> (64 - 8 * width) : number;
}

bool file_text(const file_contents *file, char **text, ulna_error *error) {
    if (strlen(file->bytes) < file->size)
        return REFUSE(error, "%s is not UTF-8 text; if it is UTF-16, save it as UTF-8", file->path);
    *text = file->bytes + (file_starts_with(file, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    return true;
}

char *next_line(char **text) {
    char *line = *text;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}
