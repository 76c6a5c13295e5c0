/* The custom operators and back ends that a runtime knows. */
#include <string.h>

#include <ulna/inspect.h>

#include "base/runtime.h"

const ulna_custom_op *ulna_runtime_find_op(const ulna_runtime *runtime, const char *name) {
    for (size_t i = 0; i < runtime->custom_op_count; i++)
        if (strcmp(runtime->custom_ops[i]->name, name) == 0)
            return runtime->custom_ops[i];
    return NULL;
}

ulna_status ulna_runtime_register_op(ulna_runtime *runtime, const ulna_custom_op *op,
                                     ulna_error *error) {
    ulna_custom_op full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_custom_op, &full, op, error));
    if (!runtime || !full.name || !full.infer || !full.run)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a custom operator needs a runtime, a name, a shape rule and a kernel");
    if (ulna_runtime_find_op(runtime, full.name))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "operator '%s' is already registered",
                         full.name);

    ulna_arena *arena = &runtime->arena;
    full.name = ulna_arena_text(arena, full.name, strlen(full.name));
    const ulna_custom_op *copy = ulna_arena_copy(arena, &full, 1, sizeof full);
    if (!full.name || !copy ||
        !ULNA_APPEND(arena, runtime->custom_ops, runtime->custom_op_count, copy))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}

bool ulna_backend_is_named(const ulna_backend *backend, const char *name, size_t length) {
    return strlen(backend->name) == length && memcmp(backend->name, name, length) == 0;
}

const ulna_backend *ulna_runtime_find_registered(const ulna_runtime *runtime, const char *name,
                                                 size_t length) {
    for (size_t i = 0; i < runtime->backend_count; i++)
        if (ulna_backend_is_named(runtime->backends[i], name, length))
            return runtime->backends[i];
    return NULL;
}

const ulna_backend *ulna_runtime_find_backend(const ulna_runtime *runtime, const char *name,
                                              size_t length) {
    const ulna_backend *backend = ulna_runtime_find_registered(runtime, name, length);
    if (backend)
        return backend;
    const ulna_plugin *plugin = ulna_plugins_find(ulna_runtime_plugins(runtime), name, length);
    return plugin ? &plugin->backend : NULL;
}

ulna_status ulna_read_backend(ulna_backend *full, const ulna_backend *given, ulna_error *error) {
    ULNA_TRY(ULNA_READ_SIZED(ulna_backend, full, given, error));
    if (!full->name || !full->describe || !full->create || !full->destroy || !full->supports ||
        !full->compile)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a back end needs a name and all its required functions");
    if (!full->name[0] || strpbrk(full->name, ",. =") || strcmp(full->name, "runtime") == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a back end cannot be named '%s'", full->name);
    return ULNA_OK;
}

ulna_status ulna_runtime_register_backend(ulna_runtime *runtime, const ulna_backend *backend,
                                          ulna_error *error) {
    if (!runtime)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the runtime is NULL");
    ulna_backend full;
    ULNA_TRY(ulna_read_backend(&full, backend, error));
    if (ulna_runtime_find_registered(runtime, full.name, strlen(full.name)) ||
        ulna_plugins_find(&runtime->plugins, full.name, strlen(full.name)))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "back end '%s' is already registered",
                         full.name);

    const ulna_backend *copy = ulna_arena_copy(&runtime->arena, &full, 1, sizeof full);
    if (!copy || !ULNA_APPEND(&runtime->arena, runtime->backends, runtime->backend_count, copy))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}

size_t ulna_runtime_backend_count(const ulna_runtime *runtime) {
    return runtime->backend_count + ulna_runtime_plugins(runtime)->loaded_count;
}

static const ulna_plugin *plugin_at(const ulna_runtime *runtime, size_t index) {
    if (index < runtime->backend_count || index >= ulna_runtime_backend_count(runtime))
        return NULL;
    return &runtime->plugins.loaded[index - runtime->backend_count];
}

static const ulna_backend *backend_at(const ulna_runtime *runtime, size_t index) {
    if (index < runtime->backend_count)
        return runtime->backends[index];
    const ulna_plugin *plugin = plugin_at(runtime, index);
    return plugin ? &plugin->backend : NULL;
}

const char *ulna_runtime_backend_name(const ulna_runtime *runtime, size_t index) {
    const ulna_backend *backend = backend_at(runtime, index);
    return backend ? backend->name : NULL;
}

const char *ulna_runtime_backend_path(const ulna_runtime *runtime, size_t index) {
    const ulna_plugin *plugin = plugin_at(runtime, index);
    return plugin ? plugin->path : NULL;
}

const char *ulna_runtime_skipped_plugin(const ulna_runtime *runtime, size_t index) {
    const ulna_plugins *plugins = ulna_runtime_plugins(runtime);
    return index < plugins->skipped_count ? plugins->skipped[index] : NULL;
}

ulna_status ulna_runtime_describe_backend(const ulna_runtime *runtime, size_t index, char *text,
                                          size_t capacity, ulna_error *error) {
    const ulna_backend *backend = runtime ? backend_at(runtime, index) : NULL;
    if (!backend || !text || capacity == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "there is no such back end, or no room for text");
    ulna_error detail = {0};
    ulna_status status = backend->describe(text, capacity, &detail);
    return status == ULNA_OK ? ULNA_OK : ulna_fail(error, status, "%s", detail.message);
}
