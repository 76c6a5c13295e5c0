#include "graph/metadata.h"

#include <string.h>

#include "base/numbers.h"

enum {
    LONGEST_NAME = 1 << 16
};

/* Takes the reference to the storage over. */
static ulna_status append(ulna_module *module, const char *name, ulna_storage *storage, size_t size,
                          ulna_error *error) {
    const ulna_metadata_entry made = {{name, storage->bytes, size}, storage};
    ulna_metadata_entry *entry = ulna_arena_copy(&module->arena, &made, 1, sizeof made);
    if (name && entry &&
        ULNA_APPEND(&module->arena, module->metadata, module->metadata_count, entry))
        return ULNA_OK;
    ulna_storage_release(storage);
    return ulna_out_of_memory(error);
}

ulna_status ulna_add_metadata(ulna_module *module, const char *prefix, ulna_span name,
                              ulna_span value, ulna_error *error) {
    ulna_storage *storage = NULL;
    ULNA_TRY(ulna_storage_copy(module->runtime, NULL, value.data, value.size, &storage, error));
    return append(module,
                  ulna_arena_format(&module->arena, "%s%.*s", prefix,
                                    (int)ulna_min((int64_t)name.size, LONGEST_NAME),
                                    name.data ? (const char *)name.data : ""),
                  storage, value.size, error);
}

const ulna_metadata *ulna_find_metadata(const ulna_module *module, const char *name) {
    for (size_t i = module->metadata_count; i-- > 0;)
        if (strcmp(module->metadata[i]->contents.name, name) == 0)
            return &module->metadata[i]->contents;
    return NULL;
}

ulna_status ulna_share_metadata(ulna_module *to, const ulna_module *from, ulna_error *error) {
    for (size_t i = 0; i < from->metadata_count; i++) {
        const ulna_metadata_entry *entry = from->metadata[i];
        const char *name = entry->contents.name;
        ULNA_TRY(append(to, ulna_arena_text(&to->arena, name, strlen(name)),
                        ulna_storage_retain(entry->storage), entry->contents.size, error));
    }
    return ULNA_OK;
}

void ulna_release_metadata(ulna_module *module) {
    for (size_t i = 0; i < module->metadata_count; i++)
        ulna_storage_release(module->metadata[i]->storage);
}

const ulna_metadata *ulna_graph_metadata(const ulna_graph *graph, size_t index) {
    const bool exists = graph && index < graph->module->metadata_count;
    return exists ? &graph->module->metadata[index]->contents : NULL;
}

ulna_status ulna_graph_add_metadata(ulna_graph *graph, const char *name, const void *data,
                                    size_t size, ulna_error *error) {
    if (!graph || !name || (!data && size > 0))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph, name or data is NULL");
    return ulna_add_metadata(graph->module, "", (ulna_span){name, strlen(name)},
                             (ulna_span){data, size}, error);
}
