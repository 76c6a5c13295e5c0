#include "files/file.h"

#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    BLOCK_SIZE = 1 << 16
};

file_contents file_read(const char *path) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        fail("cannot open %s: %s", path, strerror(errno));
    file_contents file = {.path = path};
    size_t received = 0;
    do {
        file.bytes = grow(file.bytes, file.size / BLOCK_SIZE, BLOCK_SIZE);
        received = fread(file.bytes + file.size, 1, BLOCK_SIZE, stream);
        file.size += received;
    } while (received == BLOCK_SIZE);
    if (ferror(stream))
        fail("cannot read %s: %s", path, strerror(errno));
    fclose(stream);
    file.bytes[file.size] = '\0';

    if (file.size == 0)
        fail("%s is empty", path);
    if (file_starts_with(&file, "version https://git-lfs"))
        fail("%s is a Git LFS pointer; fetch the file itself with 'git lfs pull'", path);
    return file;
}

bool file_starts_with(const file_contents *file, const char *prefix) {
    return strncmp(file->bytes, prefix, strlen(prefix)) == 0;
}

FILE *file_create(const char *path) {
    FILE *stream = fopen(path, "wb");
    if (!stream)
        fail("cannot create %s: %s", path, strerror(errno));
    return stream;
}

void file_finish(FILE *stream, const char *path) {
    bool has_failed = ferror(stream);
    if (fclose(stream) != 0 || has_failed)
        fail("cannot write %s: %s", path, strerror(errno));
}

void folder_create(const char *path) {
    char *folder = text_format("%s/", path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            fail("cannot create the folder %s: %s", folder, strerror(errno));
        *slash = '/';
    }
    free(folder);
}
