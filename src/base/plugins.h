/* Back ends in shared objects. Loading one can be slow, so that waits until they are asked for. */
#ifndef ULNA_BASE_PLUGINS_H
#define ULNA_BASE_PLUGINS_H

#include <ulna/backend.h>

#include "base/arena.h"
#include "base/threads/guard.h"

typedef struct ulna_plugin {
    ulna_backend backend;
    const char *path;
    void *library;
} ulna_plugin;

typedef struct ulna_plugins {
    ulna_guard guard;
    bool is_loaded; /* from then on nothing changes */
    ulna_arena arena;
    const char *user_path; /* or NULL */
    ulna_plugin *loaded;
    size_t loaded_count;
    const char **skipped; /* "path: reason" */
    size_t skipped_count;
    const char **folders; /* the real paths of those that have been read */
    size_t folder_count;
} ulna_plugins;

/* `user_path` may be NULL. False if memory runs out, though they must still be released. */
bool ulna_plugins_init(ulna_plugins *plugins, const char *user_path);
void ulna_plugins_release(ulna_plugins *plugins);

/* Loads them, unless that has happened. Any thread may call it. The child of a fork that came while
 * they were being loaded has none. */
const ulna_plugins *ulna_runtime_plugins(const ulna_runtime *runtime);
/* Searches those that are loaded so far. NULL if there is none of that name. */
const ulna_plugin *ulna_plugins_find(const ulna_plugins *plugins, const char *name, size_t length);

#endif
