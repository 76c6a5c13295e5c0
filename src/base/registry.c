/* The custom operators and back ends that a runtime knows. */
#include <string.h>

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

const ulna_backend *ulna_runtime_find_backend(const ulna_runtime *runtime, const char *name,
                                              size_t length) {
    for (size_t i = 0; i < runtime->backend_count; i++) {
        const ulna_backend *backend = runtime->backends[i];
        if (strlen(backend->name) == length && memcmp(backend->name, name, length) == 0)
            return backend;
    }
    return NULL;
}

ulna_status ulna_runtime_register_backend(ulna_runtime *runtime, const ulna_backend *backend,
                                          ulna_error *error) {
    ulna_backend full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_backend, &full, backend, error));
    if (!runtime || !full.name || !full.describe || !full.create || !full.destroy ||
        !full.supports || !full.compile)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a back end needs a runtime, a name and all its required functions");
    if (!full.name[0] || strpbrk(full.name, ",. ") || strcmp(full.name, "runtime") == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a back end cannot be named '%s'", full.name);
    if (ulna_runtime_find_backend(runtime, full.name, strlen(full.name)))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "back end '%s' is already registered",
                         full.name);

    const ulna_backend *copy = ulna_arena_copy(&runtime->arena, &full, 1, sizeof full);
    if (!copy || !ULNA_APPEND(&runtime->arena, runtime->backends, runtime->backend_count, copy))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}
