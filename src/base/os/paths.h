/* Names of files and folders. Text that these give lies in the arena. */
#ifndef ULNA_BASE_OS_PATHS_H
#define ULNA_BASE_OS_PATHS_H

#include "base/arena.h"

/* What stands between the folders of a list, as in PATH. */
#define ULNA_PATH_LIST_SEPARATOR ":"

bool ulna_path_exists(const char *path);
/* The folder that a path lies in, which is "." for a bare name. NULL if memory runs out. */
const char *ulna_path_folder(ulna_arena *arena, const char *path);
/* The absolute path with every link followed, or NULL with errno set. */
const char *ulna_path_resolve(ulna_arena *arena, const char *path);
/* Is it that folder, or below it? Both have been resolved. */
bool ulna_path_is_within(const char *path, const char *folder);
/* Could it name something outside the folder that it is joined to, even without links? */
bool ulna_path_may_leave(const char *relative);

typedef struct ulna_listing {
    const char **names; /* in alphabetical order */
    size_t count;
} ulna_listing;

/* Lists the names in a folder that end in `suffix`. False, with errno set, if that fails. */
bool ulna_list_folder(ulna_arena *arena, const char *folder, const char *suffix,
                      ulna_listing *listing);

#endif
