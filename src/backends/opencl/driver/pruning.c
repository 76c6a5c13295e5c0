#include "backends/opencl/driver/pruning.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"

enum {
    /* A network's programs take a few megabytes, so this holds those of some dozens. */
    MOST_BYTES = 256 << 20,
    /* Writing takes moments, so a draft of this age is that of a process which was killed. */
    ABANDONED_AFTER_SECONDS = 24 * 60 * 60,
    KEY_DIGITS = 16,
};

typedef struct entry {
    const char *name;
    struct timespec used;
    off_t bytes;
} entry;

typedef struct listing {
    ulna_arena arena;
    entry *entries;
    size_t count;
} listing;

/* NULL unless the name is a key and an extension. */
static const char *extension_of(const char *name) {
    bool has_key = strspn(name, "0123456789abcdef") == KEY_DIGITS && name[KEY_DIGITS] == '.';
    return has_key ? name + KEY_DIGITS + 1 : NULL;
}

static bool is_abandoned(const char *extension, const struct stat *facts) {
    return strncmp(extension, OCL_DRAFT, strlen(OCL_DRAFT)) == 0 &&
           time(NULL) - facts->st_mtime > ABANDONED_AFTER_SECONDS;
}

static void survey(DIR *folder, const char *wanted, listing *list) {
    for (const struct dirent *file; (file = readdir(folder));) {
        const char *name = file->d_name, *extension = extension_of(name);
        struct stat facts;
        if (!extension || fstatat(dirfd(folder), name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(facts.st_mode))
            continue;
        if (is_abandoned(extension, &facts))
            unlinkat(dirfd(folder), name, 0);
        if (strcmp(extension, wanted) != 0)
            continue;
        entry found = {ulna_arena_text(&list->arena, name, strlen(name)), facts.st_mtim,
                       facts.st_size};
        if (!found.name || !ULNA_APPEND(&list->arena, list->entries, list->count, found))
            return;
    }
}

static int latest_first(const void *left, const void *right) {
    const struct timespec *a = &((const entry *)left)->used, *b = &((const entry *)right)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec > b->tv_sec ? -1 : 1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

void ocl_cache_prune(const ocl_cache *cache, const char *extension) {
    DIR *folder = cache->folder ? opendir(cache->folder) : NULL;
    if (!folder)
        return;
    listing list = {0};
    survey(folder, extension, &list);
    if (list.count > 1)
        qsort(list.entries, list.count, sizeof *list.entries, latest_first);
    size_t kept = 0;
    for (off_t room = MOST_BYTES; kept < list.count && list.entries[kept].bytes <= room; kept++)
        room -= list.entries[kept].bytes;
    for (size_t i = kept; i < list.count; i++)
        unlinkat(dirfd(folder), list.entries[i].name, 0);
    ulna_arena_release(&list.arena);
    closedir(folder);
}
