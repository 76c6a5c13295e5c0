#include "base/plugins.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/library.h"
#include "base/os/paths.h"
#include "base/runtime.h"

bool ulna_plugins_init(ulna_plugins *plugins, const char *user_path) {
    ulna_guard_init(&plugins->guard);
    if (user_path)
        plugins->user_path = ulna_arena_text(&plugins->arena, user_path, strlen(user_path));
    return !user_path || plugins->user_path;
}

void ulna_plugins_release(ulna_plugins *plugins) {
    for (size_t i = 0; i < plugins->loaded_count; i++)
        ulna_library_close(plugins->loaded[i].library);
    ulna_arena_release(&plugins->arena);
}

const ulna_plugin *ulna_plugins_find(const ulna_plugins *plugins, const char *name, size_t length) {
    for (size_t i = 0; i < plugins->loaded_count; i++)
        if (ulna_backend_is_named(&plugins->loaded[i].backend, name, length))
            return &plugins->loaded[i];
    return NULL;
}

static void skip(ulna_runtime *runtime, const char *path, const char *reason) {
    ulna_plugins *plugins = &runtime->plugins;
    ulna_log(runtime, ULNA_LOG_INFO, "skipped %s: %s", path, reason);
    const char *text = ulna_arena_format(&plugins->arena, "%s: %s", path, reason);
    if (text)
        (void)ULNA_APPEND(&plugins->arena, plugins->skipped, plugins->skipped_count, text);
}

static ulna_status read_entry_point(void *library, ulna_backend *backend, ulna_error *error) {
    typedef const ulna_backend *entry_fn(uint32_t *);
    entry_fn *entry = (entry_fn *)ulna_library_function(library, "ulna_plugin_entry");
    if (!entry)
        return ulna_fail(error, ULNA_ERROR_INVALID, "it exports no ulna_plugin_entry()");
    uint32_t version = ULNA_PLUGIN_VERSION;
    const ulna_backend *given = entry(&version);
    if (version > ULNA_PLUGIN_VERSION)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "it needs version %u of the plug-in interface, but this Ulna has %u",
                         version, ULNA_PLUGIN_VERSION);
    if (!given || version == 0)
        return ulna_fail(error, ULNA_ERROR_INVALID, "it gives no back end, or no version");
    return ulna_read_backend(backend, given, error);
}

static ulna_status add_plugin(ulna_runtime *runtime, ulna_plugin plugin, ulna_error *error) {
    ulna_plugins *plugins = &runtime->plugins;
    ULNA_TRY(read_entry_point(plugin.library, &plugin.backend, error));
    const char *name = plugin.backend.name;
    const ulna_plugin *earlier = ulna_plugins_find(plugins, name, strlen(name));
    if (earlier || ulna_runtime_find_registered(runtime, name, strlen(name)))
        return ulna_fail(error, ULNA_ERROR_INVALID, "there is a back end '%s' already%s%s", name,
                         earlier ? ", in " : "", earlier ? earlier->path : "");
    if (!ULNA_APPEND(&plugins->arena, plugins->loaded, plugins->loaded_count, plugin))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}

static void load_file(ulna_runtime *runtime, const char *folder, const char *name) {
    ulna_plugins *plugins = &runtime->plugins;
    ulna_plugin plugin = {.path = ulna_arena_format(&plugins->arena, "%s/%s", folder, name)};
    ulna_error error;
    ulna_status status = plugin.path ? ulna_library_open(plugin.path, &plugin.library, &error)
                                     : ulna_out_of_memory(&error);
    /* Meeting one file twice, through a link, is no fault. */
    bool is_repeat = false;
    for (size_t i = 0; i < plugins->loaded_count; i++)
        is_repeat |= plugins->loaded[i].library == plugin.library;
    if (status == ULNA_OK && !is_repeat)
        status = add_plugin(runtime, plugin, &error);
    if (status != ULNA_OK)
        skip(runtime, plugin.path ? plugin.path : name, error.message);
    if (plugin.library && (status != ULNA_OK || is_repeat))
        ulna_library_close(plugin.library);
}

static bool is_first_visit(ulna_plugins *plugins, const char *folder) {
    const char *real = ulna_path_resolve(&plugins->arena, folder);
    if (!real)
        return true;
    for (size_t i = 0; i < plugins->folder_count; i++)
        if (strcmp(plugins->folders[i], real) == 0)
            return false;
    (void)ULNA_APPEND(&plugins->arena, plugins->folders, plugins->folder_count, real);
    return true;
}

static void load_folder(ulna_runtime *runtime, const char *folder, bool may_be_missing) {
    if (!is_first_visit(&runtime->plugins, folder))
        return;
    ulna_listing files;
    if (!ulna_list_folder(&runtime->plugins.arena, folder, ULNA_LIBRARY_SUFFIX, &files) &&
        (!may_be_missing || errno != ENOENT))
        skip(runtime, folder, strerror(errno));
    for (size_t i = 0; i < files.count; i++)
        load_file(runtime, folder, files.names[i]);
}

static void load_folders(ulna_runtime *runtime, const char *list) {
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ULNA_PATH_LIST_SEPARATOR);
        const char *folder = ulna_arena_text(&runtime->plugins.arena, list, length);
        if (folder && length > 0)
            load_folder(runtime, folder, false);
    }
}

/* An installation can be moved, so its plug-ins are found from where Ulna itself lies. */
static void load_installed(ulna_runtime *runtime) {
    ulna_arena *arena = &runtime->plugins.arena;
    const char *own_file = ulna_path_resolve(arena, ulna_own_file());
    const char *own_folder = own_file ? ulna_path_folder(arena, own_file) : NULL;
    if (!own_folder)
        return;
    const char *name = strrchr(own_folder, '/');
    const char *to_libraries =
        name && strcmp(name, "/bin") == 0 ? "/" ULNA_LIBRARIES_FROM_PROGRAMS : "";
    const char *folder = ulna_arena_format(arena, "%s%s/ulna-plugins", own_folder, to_libraries);
    if (folder)
        load_folder(runtime, folder, true);
}

const ulna_plugins *ulna_runtime_plugins(const ulna_runtime *runtime) {
    ulna_runtime *loader = (ulna_runtime *)runtime;
    ulna_plugins *plugins = &loader->plugins;
    static const ulna_plugins none;
    if (!ulna_guard_lock(&plugins->guard))
        return plugins->is_loaded ? plugins : &none;
    if (!plugins->is_loaded) {
        load_folders(loader, plugins->user_path);
        /* A set-user-ID program must not run code that its caller chooses. */
        if (!ulna_process_is_privileged()) {
            load_folders(loader, getenv("ULNA_PLUGIN_PATH"));
            load_installed(loader);
        }
        load_folder(loader, ULNA_PLUGIN_FOLDER, true);
        plugins->is_loaded = true;
    }
    ulna_guard_unlock(&plugins->guard);
    return plugins;
}
