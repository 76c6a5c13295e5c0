/* Tensors whose bytes lie in other files, which must be inside the model's folder. */
#include <errno.h>
#include <stdlib.h>

#include "base/os/paths.h"
#include "formats/onnx/file/reader.h"
#include "graph/files.h"

/* With every link followed, or NULL with errno set. */
static const char *real_folder_of(ulna_onnx_reader *r, const char *path) {
    const char *folder = ulna_path_folder(&r->arena, path);
    return folder ? ulna_path_resolve(&r->arena, folder) : NULL;
}

/* The file itself may be a link to anywhere, as it is in a download cache: whoever filled the
 * folder chose that. A linked folder would let the model's text choose among the files in it. */
static const char *locate(ulna_onnx_reader *r, const char *location) {
    if (!r->source->path) {
        ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED,
                       "its data is in the file '%s', so the model must be opened by its path",
                       location);
        return NULL;
    }
    if (!ulna_path_may_leave(location)) {
        const char *model_folder = real_folder_of(r, r->source->path);
        const char *path =
            model_folder ? ulna_arena_format(&r->arena, "%s/%s", model_folder, location) : NULL;
        const char *folder = path ? real_folder_of(r, path) : NULL;
        if (!folder || !ulna_path_exists(path))
            ulna_onnx_fail(r, errno == ENOMEM ? ULNA_ERROR_MEMORY : ULNA_ERROR_IO,
                           "cannot open its data file '%s' beside the model: %s", location,
                           strerror(errno));
        else if (ulna_path_is_within(folder, model_folder))
            return path;
    }
    ulna_onnx_fail(r, ULNA_ERROR_INVALID, "its data file '%s' is outside the model's folder",
                   location);
    return NULL;
}

static ulna_storage *map(ulna_onnx_reader *r, const char *location) {
    ulna_storage *file = ulna_onnx_recall(&r->files, location);
    const char *path = file ? NULL : locate(r, location);
    if (!path || r->b.status != ULNA_OK)
        return file;
    r->b.status = ulna_module_map_file(r->b.graph->module, path, &file, r->b.error);
    if (r->b.status != ULNA_OK)
        return NULL;
    ulna_onnx_remember(r, &r->files, location, file);
    return file;
}

static uint64_t read_number(ulna_onnx_reader *r, const char *key, const char *text) {
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno)
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "its data's %s cannot be '%s'", key, text);
    return number;
}

const void *ulna_onnx_external_data(ulna_onnx_reader *r, ulna_pb_bytes tensor, size_t size,
                                    ulna_storage **file) {
    const char *location = "";
    uint64_t offset = 0, length = size;
    ulna_pb_cursor cursor = ulna_pb_open(tensor);
    for (ulna_pb_field entry; ulna_onnx_next(r, &cursor, TENSOR_EXTERNAL_DATA, &entry);) {
        const char *key = ulna_onnx_text_field(r, entry.bytes, ENTRY_KEY);
        const char *value = ulna_onnx_text_field(r, entry.bytes, ENTRY_VALUE);
        if (strcmp(key, "location") == 0)
            location = value;
        else if (strcmp(key, "offset") == 0)
            offset = read_number(r, key, value);
        else if (strcmp(key, "length") == 0)
            length = read_number(r, key, value);
    }
    if (!*location)
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "its external data has no location");
    if (length != size && length != 0) /* 0 is how some tools write that there is none */
        ulna_onnx_fail(r, ULNA_ERROR_INVALID,
                       "it needs %zu bytes, but its data's length is %" PRIu64, size, length);
    *file = r->b.status == ULNA_OK ? map(r, location) : NULL;
    if (!*file)
        return NULL;
    if (offset <= (*file)->size && size <= (*file)->size - offset)
        return size > 0 ? (*file)->bytes + offset : NULL;
    ulna_onnx_fail(r, ULNA_ERROR_INVALID,
                   "its data file '%s' is truncated: it has %zu bytes, too few for %zu at offset "
                   "%" PRIu64,
                   location, (*file)->size, size, offset);
    return NULL;
}
