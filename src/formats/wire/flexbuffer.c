#include "formats/wire/flexbuffer.h"

#include <string.h>

#include "formats/wire/flatbuffer.h"

enum {
    FLEX_NULL = 0,
    FLEX_INT = 1,
    FLEX_UINT = 2,
    FLEX_FLOAT = 3,
    FLEX_STRING = 5,
    FLEX_INDIRECT_INT = 6,
    FLEX_INDIRECT_FLOAT = 8,
    FLEX_MAP = 9,
    FLEX_VECTOR = 10,
    FLEX_VECTOR_INT = 11,
    FLEX_VECTOR_FLOAT = 13,
    FLEX_VECTOR_INT2 = 16, /* int, uint and float, for lengths of 2, then 3, then 4 */
    FLEX_VECTOR_FLOAT4 = 24,
    FLEX_BOOL = 26,
};

/* A place of `width` bytes that holds a value, or the distance back to it. */
typedef struct cell {
    size_t start;
    size_t width;
    uint8_t packed_type; /* the kind, and in two low bits the width of what the cell points to */
} cell;

static const ulna_flex_value absent = {0}, unreadable = {.is_unreadable = true};

static ulna_type number_type(unsigned kind, size_t width) {
    static const ulna_type types[][9] = {
        [FLEX_INT] = {[1] = ULNA_INT8, [2] = ULNA_INT16, [4] = ULNA_INT32, [8] = ULNA_INT64},
        [FLEX_UINT] = {[1] = ULNA_UINT8, [2] = ULNA_UINT16, [4] = ULNA_UINT32, [8] = ULNA_UINT64},
        [FLEX_FLOAT] = {[4] = ULNA_FLOAT32, [8] = ULNA_FLOAT64},
    };
    kind = kind == FLEX_BOOL ? FLEX_UINT : kind;
    return kind <= FLEX_FLOAT ? types[kind][width] : ULNA_TYPE_UNKNOWN;
}

static bool is_width(uint64_t width) {
    return width == 1 || width == 2 || width == 4 || width == 8;
}

/* Where a cell points. All that is pointed to lies before it, which bounds every later read. */
static bool follow(const uint8_t *bytes, cell from, size_t header_size, size_t *target) {
    uint64_t distance = ulna_read_unsigned(bytes + from.start, from.width);
    *target = from.start - distance;
    return distance <= from.start && *target >= header_size;
}

static ulna_flex_value read_vector(const uint8_t *bytes, cell from, unsigned kind, size_t width) {
    bool is_indirect = kind >= FLEX_INDIRECT_INT && kind <= FLEX_INDIRECT_FLOAT;
    bool is_fixed = kind >= FLEX_VECTOR_INT2 && kind <= FLEX_VECTOR_FLOAT4;
    size_t start;
    if (!follow(bytes, from, is_indirect || is_fixed ? 0 : width, &start))
        return unreadable;
    uint64_t count = is_indirect ? 1
                     : is_fixed  ? 2 + (kind - FLEX_VECTOR_INT2) / 3
                                 : ulna_read_unsigned(bytes + start - width, width);
    size_t stride = kind == FLEX_STRING ? 1 : kind == FLEX_VECTOR ? width + 1 : width;
    if (count > (from.start - start) / stride)
        return unreadable;

    ulna_flex_value value = {.data = bytes + start, .count = count};
    if (kind == FLEX_STRING) {
        value.type = ULNA_UINT8;
    } else if (is_indirect) {
        value.type = number_type(FLEX_INT + kind - FLEX_INDIRECT_INT, width);
    } else if (is_fixed) {
        value.type = number_type(FLEX_INT + (kind - FLEX_VECTOR_INT2) % 3, width);
    } else if (kind >= FLEX_VECTOR_INT && kind <= FLEX_VECTOR_FLOAT) {
        value.type = number_type(FLEX_INT + kind - FLEX_VECTOR_INT, width);
    } else if (kind == FLEX_VECTOR) {
        /* Each element has a type of its own, after the last of them. */
        const uint8_t *types = value.data + count * width;
        for (size_t i = 1; i < count; i++)
            if (types[i] >> 2 != types[0] >> 2)
                return unreadable;
        value.type = number_type(count ? types[0] >> 2 : FLEX_INT, width);
    }
    return value.type ? value : unreadable;
}

static ulna_flex_value read_value(const uint8_t *bytes, cell from) {
    unsigned kind = from.packed_type >> 2;
    if (kind == FLEX_NULL)
        return absent;
    ulna_type type = number_type(kind, from.width);
    if (type)
        return (ulna_flex_value){.type = type, .data = bytes + from.start, .count = 1};
    return read_vector(bytes, from, kind, (size_t)1 << (from.packed_type & 3));
}

static bool is_key(const uint8_t *bytes, cell from, const char *key) {
    size_t start;
    size_t size = strlen(key) + 1;
    return follow(bytes, from, 0, &start) && size <= from.start - start &&
           memcmp(bytes + start, key, size) == 0;
}

typedef struct map {
    size_t keys, key_width;
    size_t values, width;
    size_t count;
} map;

static bool find_root(const uint8_t *bytes, size_t size, cell *root) {
    if (size < 3 || !is_width(bytes[size - 1]) || bytes[size - 1] > size - 2)
        return false;
    *root = (cell){size - 2 - bytes[size - 1], bytes[size - 1], bytes[size - 2]};
    return true;
}

ulna_flex_value ulna_flex_item_at(const uint8_t *bytes, size_t size, size_t index) {
    cell root;
    size_t start;
    if (!find_root(bytes, size, &root) || root.packed_type >> 2 != FLEX_VECTOR)
        return unreadable;
    const size_t width = (size_t)1 << (root.packed_type & 3);
    if (!follow(bytes, root, width, &start))
        return unreadable;
    const uint64_t count = ulna_read_unsigned(bytes + start - width, width);
    if (index >= count || count > (size - start) / (width + 1))
        return unreadable;
    return read_value(bytes,
                      (cell){start + index * width, width, bytes[start + count * width + index]});
}

/* False if the root is damaged or is not a map. No bytes, or a null, make an empty map. */
static bool open_map(const uint8_t *bytes, size_t size, map *m) {
    *m = (map){0};
    if (size == 0)
        return true;
    cell root;
    if (!find_root(bytes, size, &root))
        return false;
    size_t width = (size_t)1 << (root.packed_type & 3);
    if (root.packed_type >> 2 == FLEX_NULL)
        return true;

    /* A map's values are preceded by the offset of its keys, their width, and its length. */
    size_t values;
    size_t keys;
    if (root.packed_type >> 2 != FLEX_MAP || !follow(bytes, root, 3 * width, &values) ||
        !follow(bytes, (cell){values - 3 * width, width, 0}, 0, &keys))
        return false;
    uint64_t key_width = ulna_read_unsigned(bytes + values - 2 * width, width);
    uint64_t count = ulna_read_unsigned(bytes + values - width, width);
    if (!is_width(key_width) || count > (size - values) / (width + 1) ||
        count > (size - keys) / key_width)
        return false;
    *m = (map){keys, (size_t)key_width, values, width, (size_t)count};
    return true;
}

static cell key_cell(const map *m, size_t index) {
    return (cell){m->keys + index * m->key_width, m->key_width, 0};
}

ulna_flex_value ulna_flex_find(const uint8_t *bytes, size_t size, const char *key) {
    map m;
    if (!open_map(bytes, size, &m))
        return unreadable;
    size_t types = m.values + m.count * m.width;
    for (size_t i = 0; i < m.count; i++)
        if (is_key(bytes, key_cell(&m, i), key))
            return read_value(bytes, (cell){m.values + i * m.width, m.width, bytes[types + i]});
    return absent;
}

bool ulna_flex_key_at(const uint8_t *bytes, size_t size, size_t index, ulna_flex_key *key) {
    map m;
    if (!open_map(bytes, size, &m) || index >= m.count)
        return false;
    cell from = key_cell(&m, index);
    size_t start;
    *key = (ulna_flex_key){"", 0};
    if (follow(bytes, from, 0, &start)) {
        size_t room = from.start - start;
        key->text = (const char *)bytes + start;
        key->length =
            strnlen(key->text, room < ULNA_FLEX_LONGEST_KEY ? room : ULNA_FLEX_LONGEST_KEY);
    }
    return true;
}
