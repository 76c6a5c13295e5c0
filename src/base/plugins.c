#include "base/plugins.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/runtime.h"

bool ulna_plugins_init(ulna_plugins *plugins, const char *user_path) {
    ulna_guard_init(&plugins->guard);
    if (user_path)
        plugins->user_path = ulna_arena_text(&plugins->arena, user_path, strlen(user_path));
    return !user_path || plugins->user_path;
}

void ulna_plugins_release(ulna_plugins *plugins) {
    for (size_t i = 0; i < plugins->loaded_count; i++)
        dlclose(plugins->loaded[i].library);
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

/* The loader maps what the program headers promise, and dies of a signal if it is not there. */
static bool is_truncated(int file, uint64_t length) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false; /* the loader refuses it, with a better message */
    for (size_t i = 0; i < header.e_phnum; i++)
        if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_offset > length || segment.p_filesz > length - segment.p_offset)
            return true;
    return false;
}

static ulna_status open_library(const char *path, void **library, ulna_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return ulna_fail(error, ULNA_ERROR_IO, "%s", strerror(errno));
    struct stat facts;
    bool is_regular = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
    bool is_whole = is_regular && !is_truncated(file, (uint64_t)facts.st_size);
    close(file);
    if (!is_whole)
        return ulna_fail(error, ULNA_ERROR_IO, "it is %s",
                         is_regular ? "truncated" : "not a regular file");
    /* Drivers that a plug-in pulls in seldom survive being unloaded. */
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return *library ? ULNA_OK : ulna_fail(error, ULNA_ERROR_IO, "it does not load: %s", dlerror());
}

static ulna_status greet(void *library, ulna_backend *backend, ulna_error *error) {
    const ulna_backend *(*entry)(uint32_t *);
    void *symbol = dlsym(library, "ulna_plugin_entry");
    if (!symbol)
        return ulna_fail(error, ULNA_ERROR_INVALID, "it exports no ulna_plugin_entry()");
    memcpy(&entry, &symbol, sizeof entry);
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

static ulna_status admit(ulna_runtime *runtime, ulna_plugin plugin, ulna_error *error) {
    ulna_plugins *plugins = &runtime->plugins;
    ULNA_TRY(greet(plugin.library, &plugin.backend, error));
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
    ulna_status status = plugin.path ? open_library(plugin.path, &plugin.library, &error)
                                     : ulna_out_of_memory(&error);
    /* Meeting one file twice, through a link, is no fault. */
    bool is_repeat = false;
    for (size_t i = 0; i < plugins->loaded_count; i++)
        is_repeat |= plugins->loaded[i].library == plugin.library;
    if (status == ULNA_OK && !is_repeat)
        status = admit(runtime, plugin, &error);
    if (status != ULNA_OK)
        skip(runtime, plugin.path ? plugin.path : name, error.message);
    if (plugin.library && (status != ULNA_OK || is_repeat))
        dlclose(plugin.library);
}

static int is_shared_object(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".so") == 0;
}

static bool is_first_visit(ulna_plugins *plugins, const char *folder) {
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return true;
    for (size_t i = 0; i < plugins->folder_count; i++)
        if (strcmp(plugins->folders[i], real) == 0)
            return false;
    const char *copy = ulna_arena_text(&plugins->arena, real, strlen(real));
    if (copy)
        (void)ULNA_APPEND(&plugins->arena, plugins->folders, plugins->folder_count, copy);
    return true;
}

static void load_folder(ulna_runtime *runtime, const char *folder, bool may_be_missing) {
    if (!is_first_visit(&runtime->plugins, folder))
        return;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_shared_object, alphasort);
    if (count < 0) {
        if (!may_be_missing || errno != ENOENT)
            skip(runtime, folder, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        load_file(runtime, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void load_folders(ulna_runtime *runtime, const char *list) {
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        const char *folder = ulna_arena_text(&runtime->plugins.arena, list, length);
        if (folder && length > 0)
            load_folder(runtime, folder, false);
    }
}

/* The file that this code is in: the shared library, or else the program. */
static const char *own_file(void) {
    static const char anchor = 0;
    Dl_info own, program;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number. */
    const void *in_program = (const void *)getauxval(AT_PHDR);
    bool is_library =
        dladdr(&anchor, &own) && dladdr(in_program, &program) && own.dli_fbase != program.dli_fbase;
    return is_library ? own.dli_fname : "/proc/self/exe";
}

/* An installation can be moved, so its plug-ins are found from where Ulna itself lies. */
static void load_neighbours(ulna_runtime *runtime) {
    char home[PATH_MAX];
    if (!realpath(own_file(), home))
        return;
    *strrchr(home, '/') = '\0';
    const char *name = strrchr(home, '/');
    const char *way = name && strcmp(name, "/bin") == 0 ? "/" ULNA_LIBRARIES_FROM_PROGRAMS : "";
    const char *folder = ulna_arena_format(&runtime->plugins.arena, "%s%s/ulna-plugins", home, way);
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
        if (!getauxval(AT_SECURE)) {
            load_folders(loader, getenv("ULNA_PLUGIN_PATH"));
            load_neighbours(loader);
        }
        load_folder(loader, ULNA_PLUGIN_FOLDER, true);
        plugins->is_loaded = true;
    }
    ulna_guard_unlock(&plugins->guard);
    return plugins;
}
