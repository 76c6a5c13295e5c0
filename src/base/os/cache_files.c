#include "base/os/cache_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ulna_find_cache_folder(char path[ULNA_PATH_CAPACITY]) {
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (caches && caches[0] == '/')
        return snprintf(path, ULNA_PATH_CAPACITY, "%s", caches) < ULNA_PATH_CAPACITY;
    return home && *home &&
           snprintf(path, ULNA_PATH_CAPACITY, "%s/.cache", home) < ULNA_PATH_CAPACITY;
}

void ulna_make_folders(const char *path) {
    char copy[ULNA_PATH_CAPACITY];
    snprintf(copy, sizeof copy, "%s/", path);
    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, S_IRWXU);
        *slash = '/';
    }
}

static void *read_all(int file, size_t max_size, size_t *size) {
    struct stat facts;
    if (fstat(file, &facts) != 0 || facts.st_size <= 0 || (uint64_t)facts.st_size > max_size)
        return NULL;
    *size = (size_t)facts.st_size;
    void *bytes = malloc(*size);
    if (bytes && read(file, bytes, *size) == facts.st_size)
        return bytes;
    free(bytes);
    return NULL;
}

/* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
void *ulna_read_small_file(const char *path, size_t max_size, size_t *size) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *bytes = read_all(file, max_size, size);
    close(file);
    return bytes;
}

void ulna_touch_file(const char *path) {
    utimensat(AT_FDCWD, path, NULL, 0);
}

void ulna_remove_file(const char *path) {
    unlink(path);
}

bool ulna_inspect_file(const char *path, ulna_file_info *info) {
    struct stat facts;
    if (lstat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    info->size = (uint64_t)facts.st_size;
    info->modified = (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec / 1e9;
    return true;
}
