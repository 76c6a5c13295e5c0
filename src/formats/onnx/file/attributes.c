/* A node's attributes, by name and type. */
#include "formats/onnx/file/reader.h"

static ulna_onnx_attribute *find(const ulna_onnx_node *n, const char *name) {
    for (size_t i = 0; i < n->attribute_count; i++)
        if (ulna_pb_equals(n->attributes[i].name, name))
            return &n->attributes[i];
    return NULL;
}

void ulna_onnx_read_attributes(ulna_onnx_node *n) {
    ulna_onnx_reader *r = n->reader;
    n->attributes =
        ulna_onnx_allocate(n, ulna_pb_count(n->message, NODE_ATTRIBUTE), sizeof *n->attributes);
    ulna_pb_cursor cursor = ulna_pb_open(n->message);
    for (ulna_pb_field field; ulna_onnx_next(r, &cursor, NODE_ATTRIBUTE, &field);) {
        const char *reference = ulna_onnx_text_field(r, field.bytes, ATTRIBUTE_REFERENCE);
        ulna_onnx_attribute attribute = {
            .name = ulna_onnx_field(r, field.bytes, ATTRIBUTE_NAME).bytes,
            .message = *reference ? ulna_onnx_follow_reference(n, reference) : field.bytes,
        };
        if (attribute.message.size > 0)
            n->attributes[n->attribute_count++] = attribute;
    }
}

void ulna_onnx_refuse_unread_attributes(const ulna_onnx_node *n) {
    for (size_t i = 0; i < n->attribute_count && !ulna_onnx_failed(n); i++)
        if (!n->attributes[i].is_read)
            ulna_onnx_unsupported(n, "attribute '%s' is not supported",
                                  ulna_onnx_text(n->reader, n->attributes[i].name));
}

bool ulna_onnx_has(const ulna_onnx_node *n, const char *name) {
    return find(n, name) != NULL;
}

void ulna_onnx_require(const ulna_onnx_node *n, const char *name) {
    if (!find(n, name))
        ulna_onnx_invalid(n, "attribute '%s' is missing", name);
}

void ulna_onnx_skip(const ulna_onnx_node *n, const char *name) {
    ulna_onnx_attribute *attribute = find(n, name);
    if (attribute)
        attribute->is_read = true;
}

static uint64_t kind_of(const ulna_onnx_node *n, const ulna_onnx_attribute *attribute) {
    return ulna_onnx_field(n->reader, attribute->message, ATTRIBUTE_KIND).value;
}

/* The attribute's message, or NULL if it is absent or of another kind. */
static const ulna_pb_bytes *take(const ulna_onnx_node *n, const char *name,
                                 ulna_onnx_attribute_kind kind) {
    static const char *const kinds[] = {
        [KIND_FLOAT] = "a float",
        [KIND_INT] = "an integer",
        [KIND_STRING] = "a string",
        [KIND_TENSOR] = "a tensor",
        [KIND_GRAPH] = "a graph",
        [KIND_FLOATS] = "a list of floats",
        [KIND_INTS] = "a list of integers",
        [KIND_STRINGS] = "a list of strings",
        [KIND_SPARSE_TENSOR] = "a sparse tensor",
    };
    ulna_onnx_attribute *attribute = find(n, name);
    if (!attribute)
        return NULL;
    attribute->is_read = true;
    if (kind_of(n, attribute) == kind)
        return &attribute->message;
    ulna_onnx_invalid(n, "attribute '%s' must be %s", name, kinds[kind]);
    return NULL;
}

int64_t ulna_onnx_int64(const ulna_onnx_node *n, const char *name, int64_t fallback) {
    const ulna_pb_bytes *message = take(n, name, KIND_INT);
    return message ? (int64_t)ulna_onnx_field(n->reader, *message, ATTRIBUTE_INT).value : fallback;
}

static int32_t in_range(const ulna_onnx_node *n, const char *name, int64_t value, int32_t least) {
    if (value >= least && value <= INT32_MAX)
        return (int32_t)value;
    ulna_onnx_invalid(n, "attribute '%s' cannot be %" PRId64, name, value);
    return 1;
}

int32_t ulna_onnx_int(const ulna_onnx_node *n, const char *name, int32_t fallback) {
    return in_range(n, name, ulna_onnx_int64(n, name, fallback), -INT32_MAX);
}

int32_t ulna_onnx_positive(const ulna_onnx_node *n, const char *name) {
    ulna_onnx_require(n, name);
    return in_range(n, name, ulna_onnx_int64(n, name, 1), 1);
}

bool ulna_onnx_flag(const ulna_onnx_node *n, const char *name, bool fallback) {
    return ulna_onnx_int64(n, name, fallback) != 0;
}

float ulna_onnx_float(const ulna_onnx_node *n, const char *name, float fallback) {
    const ulna_pb_bytes *message = take(n, name, KIND_FLOAT);
    if (!message)
        return fallback;
    return ulna_pb_float(ulna_onnx_field(n->reader, *message, ATTRIBUTE_FLOAT).value);
}

const char *ulna_onnx_string(const ulna_onnx_node *n, const char *name, const char *fallback) {
    const ulna_pb_bytes *message = take(n, name, KIND_STRING);
    return message ? ulna_onnx_text_field(n->reader, *message, ATTRIBUTE_STRING) : fallback;
}

ulna_type ulna_onnx_type(const ulna_onnx_node *n, const char *name, ulna_type fallback) {
    int64_t code = ulna_onnx_int64(n, name, 0);
    if (fallback == ULNA_TYPE_UNKNOWN)
        ulna_onnx_require(n, name);
    else if (code == 0)
        return fallback;
    return ulna_onnx_element_type(n->reader, code);
}

int ulna_onnx_choice(const ulna_onnx_node *n, const char *name, const char *const *choices) {
    const char *given = ulna_onnx_string(n, name, "");
    for (int i = 0; choices[i]; i++)
        if (!*given || strcmp(given, choices[i]) == 0)
            return i;
    ulna_onnx_unsupported(n, "attribute '%s' cannot be '%s'", name, given);
    return 0;
}

ulna_tensor *ulna_onnx_ints(const ulna_onnx_node *n, const char *name) {
    const ulna_pb_bytes *message = take(n, name, KIND_INTS);
    return message ? ulna_onnx_read_numbers(n->reader, *message, ATTRIBUTE_INTS, ULNA_INT64) : NULL;
}

ulna_tensor *ulna_onnx_floats(const ulna_onnx_node *n, const char *name) {
    const ulna_pb_bytes *message = take(n, name, KIND_FLOATS);
    if (!message)
        return NULL;
    return ulna_onnx_read_numbers(n->reader, *message, ATTRIBUTE_FLOATS, ULNA_FLOAT32);
}

ulna_tensor *ulna_onnx_tensor(const ulna_onnx_node *n, const char *name) {
    ulna_onnx_reader *r = n->reader;
    const ulna_onnx_attribute *attribute = find(n, name);
    bool is_sparse = attribute && kind_of(n, attribute) == KIND_SPARSE_TENSOR;
    const ulna_pb_bytes *message = take(n, name, is_sparse ? KIND_SPARSE_TENSOR : KIND_TENSOR);
    if (!message)
        return NULL;
    if (is_sparse)
        return ulna_onnx_read_sparse_tensor(
            r, ulna_onnx_field(r, *message, ATTRIBUTE_SPARSE_TENSOR).bytes);
    return ulna_onnx_read_tensor(r, ulna_onnx_field(r, *message, ATTRIBUTE_TENSOR).bytes);
}

ulna_tensor *ulna_onnx_ints_or_input(const ulna_onnx_node *n, const char *name, size_t slot) {
    return n->inputs[slot] ? n->inputs[slot] : ulna_onnx_ints(n, name);
}

void ulna_onnx_int_array(const ulna_onnx_node *n, const char *name, int count, int32_t least,
                         int32_t *values) {
    const ulna_tensor *list = ulna_onnx_unless_empty(ulna_onnx_ints(n, name));
    if (!list)
        return;
    if (count_of(list) != count) {
        ulna_onnx_invalid(n, "attribute '%s' has %" PRId64 " entries, but needs %d", name,
                          count_of(list), count);
        return;
    }
    for (int i = 0; i < count; i++)
        values[i] = in_range(n, name, ((const int64_t *)list->data)[i], least);
}

size_t ulna_onnx_strings(const ulna_onnx_node *n, const char *name, size_t capacity,
                         const char **strings) {
    const ulna_pb_bytes *message = take(n, name, KIND_STRINGS);
    size_t count = 0;
    ulna_pb_cursor cursor = ulna_pb_open(message ? *message : (ulna_pb_bytes){0});
    for (ulna_pb_field field; ulna_onnx_next(n->reader, &cursor, ATTRIBUTE_STRINGS, &field);) {
        if (!strings)
            count++;
        else if (count == capacity)
            ulna_onnx_invalid(n, "attribute '%s' has more than %zu entries", name, capacity);
        else
            strings[count++] = ulna_onnx_text(n->reader, field.bytes);
    }
    return count;
}

ulna_pb_bytes ulna_onnx_graph(const ulna_onnx_node *n, const char *name) {
    ulna_onnx_require(n, name);
    const ulna_pb_bytes *message = take(n, name, KIND_GRAPH);
    if (!message)
        return (ulna_pb_bytes){0};
    return ulna_onnx_field(n->reader, *message, ATTRIBUTE_GRAPH).bytes;
}
