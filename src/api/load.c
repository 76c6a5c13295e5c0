/* Reading a model in whatever format its bytes turn out to have. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/formats.h"
#include "base/float_mode.h"

static ulna_status import(const ulna_source *source, ulna_graph *graph, ulna_error *error) {
    const ulna_format *format = NULL;
    ULNA_TRY(ulna_find_format(source->storage, &format, error));
    graph->module->format = format->name;
    ULNA_TRY(format->import(source, graph, error));
    return format->cuts_graph ? ULNA_OK : ulna_graph_cut(graph, source->options, error);
}

static ulna_status refuse_saved_model(const char *path, ulna_error *error) {
    char inner[4096];
    snprintf(inner, sizeof inner, "%s/saved_model.pb", path);
    if (access(inner, F_OK) != 0)
        return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                     "'%s' is a TensorFlow SavedModel folder; convert it with "
                     "tf.lite.TFLiteConverter.from_saved_model(), or freeze it with "
                     "convert_variables_to_constants_v2() and save the GraphDef",
                     path);
}

/* A file at `path` or, if that is NULL, a copy of `bytes`. */
typedef struct origin {
    const char *path;
    const void *bytes;
    size_t size;
} origin;

static ulna_status read_origin(ulna_runtime *runtime, origin from, ulna_storage **storage,
                               ulna_error *error) {
    if (from.path) {
        ULNA_TRY(refuse_saved_model(from.path, error));
        return ulna_storage_map(runtime, from.path, storage, error);
    }
    if (!from.bytes)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the model's path or bytes are NULL");
    ULNA_TRY(ulna_storage_allocate(runtime, from.size, storage, error));
    memcpy((*storage)->bytes, from.bytes, from.size);
    return ULNA_OK;
}

static ulna_status load(origin from, const ulna_load_options *options, ulna_graph **graph,
                        ulna_error *error) {
    ulna_load_options full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_load_options, &full, options, error));
    if ((full.input_count > 0 && !full.inputs) || (full.output_count > 0 && !full.outputs))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a list of names is NULL");
    ULNA_TRY(ulna_graph_create(full.runtime, graph, error));

    /* Importers may read and extend their own messages. */
    ulna_error detail = {0};
    ulna_source source = {.path = from.path, .options = &full};
    ulna_status status = read_origin((*graph)->module->runtime, from, &source.storage, &detail);
    if (status == ULNA_OK) {
        ulna_float_mode callers_mode = ulna_float_mode_enter();
        status = import(&source, *graph, &detail);
        ulna_float_mode_restore(callers_mode);
        if (status != ULNA_OK && from.path)
            ulna_error_prefix(&detail, "%s", from.path);
    }
    ulna_storage_release(source.storage);
    if (status == ULNA_OK)
        return ULNA_OK;
    ulna_graph_release(*graph);
    *graph = NULL;
    return ulna_fail(error, status, "%s", detail.message);
}

ulna_status ulna_graph_load(const char *path, const ulna_load_options *options, ulna_graph **graph,
                            ulna_error *error) {
    return load((origin){.path = path}, options, graph, error);
}

ulna_status ulna_graph_load_memory(const void *bytes, size_t size, const ulna_load_options *options,
                                   ulna_graph **graph, ulna_error *error) {
    return load((origin){.bytes = bytes, .size = size}, options, graph, error);
}

static ulna_status open_model(origin from, const ulna_model_options *options, ulna_model **model,
                              ulna_error *error) {
    if (!model)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the result is NULL");
    *model = NULL;
    ulna_model_options full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_model_options, &full, options, error));
    ulna_load_options load_options = {.size = sizeof load_options, .runtime = full.runtime};
    ulna_graph *graph;
    ULNA_TRY(load(from, &load_options, &graph, error));
    ulna_status status = ulna_graph_compile(graph, options, model, error);
    ulna_graph_release(graph);
    return status;
}

ulna_status ulna_model_open(const char *path, const ulna_model_options *options, ulna_model **model,
                            ulna_error *error) {
    return open_model((origin){.path = path}, options, model, error);
}

ulna_status ulna_model_open_memory(const void *bytes, size_t size,
                                   const ulna_model_options *options, ulna_model **model,
                                   ulna_error *error) {
    return open_model((origin){.bytes = bytes, .size = size}, options, model, error);
}
