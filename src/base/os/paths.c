#include "base/os/paths.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool ulna_path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static char *copy_of(ulna_arena *arena, const char *text) {
    char *copy = ulna_arena_text(arena, text, strlen(text));
    if (!copy)
        errno = ENOMEM;
    return copy;
}

const char *ulna_path_folder(ulna_arena *arena, const char *path) {
    char *copy = copy_of(arena, path);
    return copy ? dirname(copy) : NULL;
}

const char *ulna_path_resolve(ulna_arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? copy_of(arena, resolved) : NULL;
}

bool ulna_path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    bool is_root = length == 1;
    return strncmp(path, folder, length) == 0 &&
           (is_root || path[length] == '/' || path[length] == '\0');
}

bool ulna_path_may_leave(const char *relative) {
    for (const char *dots = relative; (dots = strstr(dots, "..")); dots += 2)
        if ((dots == relative || dots[-1] == '/') && (dots[2] == '\0' || dots[2] == '/'))
            return true;
    return *relative == '/';
}

static bool ends_in(const char *name, const char *suffix) {
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(name + length - suffix_length, suffix) == 0;
}

bool ulna_list_folder(ulna_arena *arena, const char *folder, const char *suffix,
                      ulna_listing *listing) {
    *listing = (ulna_listing){0};
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return false;
    bool is_whole = true;
    for (int i = 0; i < count; i++) {
        if (ends_in(entries[i]->d_name, suffix)) {
            const char *name = copy_of(arena, entries[i]->d_name);
            is_whole &= name && ULNA_APPEND(arena, listing->names, listing->count, name);
        }
        free(entries[i]);
    }
    free(entries);
    errno = is_whole ? 0 : ENOMEM;
    return is_whole;
}
