/* Reading fields, and the reader's bookkeeping. */
#include "formats/onnx/file/reader.h"

void ulna_onnx_corrupt(ulna_onnx_reader *r) {
    ulna_onnx_fail(r, ULNA_ERROR_INVALID, "the file is truncated or corrupt");
}

bool ulna_onnx_next(ulna_onnx_reader *r, ulna_pb_cursor *cursor, uint32_t number,
                    ulna_pb_field *field) {
    bool is_found = r->b.status == ULNA_OK && ulna_pb_find(cursor, number, field);
    if (cursor->is_broken)
        ulna_onnx_corrupt(r);
    return is_found;
}

ulna_pb_field ulna_onnx_field(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number) {
    ulna_pb_field last = {0};
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; ulna_onnx_next(r, &cursor, number, &field);)
        last = field;
    return last;
}

void *ulna_onnx_allocated(ulna_onnx_reader *r, void *memory) {
    if (!memory)
        ulna_onnx_fail(r, ULNA_ERROR_MEMORY, "out of memory");
    return memory;
}

void *ulna_onnx_allocate(const ulna_onnx_node *n, size_t count, size_t size) {
    return ulna_onnx_allocated(n->reader, ulna_arena_allocate(&n->reader->arena, count, size));
}

ulna_tensor **ulna_onnx_tensor_list(const ulna_onnx_node *n, size_t count) {
    return ulna_onnx_allocate(n, count, sizeof(ulna_tensor *));
}

static const char *or_empty(ulna_onnx_reader *r, char *text) {
    return ulna_onnx_allocated(r, text) ? text : "";
}

const char *ulna_onnx_text(ulna_onnx_reader *r, ulna_pb_bytes bytes) {
    if (bytes.size == 0)
        return "";
    return or_empty(r, ulna_arena_text(&r->arena, (const char *)bytes.data, bytes.size));
}

const char *ulna_onnx_text_field(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number) {
    return ulna_onnx_text(r, ulna_onnx_field(r, message, number).bytes);
}

static bool is_own_domain(ulna_pb_bytes domain) {
    return domain.size == 0 || ulna_pb_equals(domain, "ai.onnx");
}

const char *ulna_onnx_full_name(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t domain,
                                uint32_t name, uint32_t overload) {
    const char *full = ulna_onnx_text_field(r, message, name);
    ulna_pb_bytes prefix = ulna_onnx_field(r, message, domain).bytes;
    const char *suffix = ulna_onnx_text_field(r, message, overload);
    if (!is_own_domain(prefix))
        full = or_empty(r, ulna_arena_format(&r->arena, "%s:%s", ulna_onnx_text(r, prefix), full));
    return *suffix ? or_empty(r, ulna_arena_format(&r->arena, "%s#%s", full, suffix)) : full;
}

int64_t ulna_onnx_opset(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number,
                        int64_t fallback) {
    int64_t opset = fallback;
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field entry; ulna_onnx_next(r, &cursor, number, &entry);)
        if (is_own_domain(ulna_onnx_field(r, entry.bytes, OPSET_DOMAIN).bytes))
            opset = (int64_t)ulna_onnx_field(r, entry.bytes, OPSET_VERSION).value;
    if (opset > ULNA_ONNX_NEWEST_OPSET)
        ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED,
                       "the model uses opset %" PRId64 "; export it with opset %d or older", opset,
                       ULNA_ONNX_NEWEST_OPSET);
    return opset;
}

void ulna_onnx_remember(ulna_onnx_reader *r, ulna_name_map *map, const char *name, void *value) {
    if (!ulna_name_map_set(map, &r->arena, name, strlen(name), value))
        ulna_onnx_allocated(r, NULL);
}

void *ulna_onnx_recall(const ulna_name_map *map, const char *name) {
    return ulna_name_map_get(map, name, strlen(name));
}

bool ulna_onnx_descend(ulna_onnx_reader *r) {
    uint64_t limit = r->b.graph->module->runtime->limits.nesting;
    if (r->depth >= limit)
        ulna_onnx_fail(r, ULNA_ERROR_LIMIT,
                       "subgraphs and functions are nested more than %" PRIu64 " deep", limit);
    if (r->b.status != ULNA_OK)
        return false;
    r->depth++;
    return true;
}
