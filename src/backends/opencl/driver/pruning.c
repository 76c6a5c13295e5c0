#include "backends/opencl/driver/pruning.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/os/new_file.h"
#include "base/os/paths.h"

enum {
    /* A network's programs take a few megabytes, so this holds those of some dozens. */
    MAX_TOTAL_SIZE = 256 << 20,
    /* Writing takes moments, so a draft of this age is that of a process which was killed. */
    ABANDONED_AFTER_SECONDS = 24 * 60 * 60,
    KEY_DIGITS = 16,
};

typedef struct entry {
    const char *path;
    ulna_file_info info;
} entry;

static bool is_cached_as(const char *name, const char *extension) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && name[KEY_DIGITS] == '.' &&
           strcmp(name + KEY_DIGITS + 1, extension) == 0;
}

static bool is_draft(const char *name) {
    const char *suffix = strrchr(name, '.');
    return strncmp(name, ULNA_DRAFT_PREFIX, strlen(ULNA_DRAFT_PREFIX)) == 0 && suffix &&
           strcmp(suffix, ULNA_DRAFT_SUFFIX) == 0;
}

/* Removes abandoned drafts, and puts the files with the extension in `entries`. Gives their count.
 */
static size_t survey(ulna_arena *arena, const char *folder, const ulna_listing *listing,
                     const char *extension, entry *entries) {
    size_t count = 0;
    for (const char **name = listing->names; name < listing->names + listing->count; name++) {
        if (!is_cached_as(*name, extension) && !is_draft(*name))
            continue;
        entry found = {.path = ulna_arena_format(arena, "%s/%s", folder, *name)};
        if (!found.path || !ulna_inspect_file(found.path, &found.info))
            continue;
        if (!is_draft(*name))
            entries[count++] = found;
        else if ((double)time(NULL) - found.info.modified > ABANDONED_AFTER_SECONDS)
            ulna_remove_file(found.path);
    }
    return count;
}

static int latest_first(const void *left, const void *right) {
    double a = ((const entry *)left)->info.modified, b = ((const entry *)right)->info.modified;
    return (a < b) - (a > b);
}

static void prune(ulna_arena *arena, const char *folder, const char *extension) {
    ulna_listing listing;
    if (!ulna_list_folder(arena, folder, "", &listing) || listing.count == 0)
        return;
    entry *entries = ULNA_NEW(arena, entry, listing.count);
    if (!entries)
        return;
    const size_t count = survey(arena, folder, &listing, extension, entries);
    qsort(entries, count, sizeof *entries, latest_first);
    size_t kept = 0;
    for (uint64_t room = MAX_TOTAL_SIZE; kept < count && entries[kept].info.size <= room; kept++)
        room -= entries[kept].info.size;
    for (size_t i = kept; i < count; i++)
        ulna_remove_file(entries[i].path);
}

void ocl_cache_prune(const ocl_cache *cache, const char *extension) {
    ulna_arena arena = {0};
    if (cache->folder)
        prune(&arena, cache->folder, extension);
    ulna_arena_release(&arena);
}
