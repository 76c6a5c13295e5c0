#include "formats/wire/flatbuffer.h"

#include <string.h>

enum {
    REFERENCE_SIZE = 4,
    VTABLE_HEADER_SIZE = 4
};

static const uint8_t *reach(ulna_flatbuffer *buffer, uint64_t start, uint64_t size) {
    if (start <= buffer->size && size <= buffer->size - start)
        return buffer->bytes + start;
    buffer->is_broken = true;
    return NULL;
}

static uint64_t read_at(ulna_flatbuffer *buffer, uint64_t start, size_t width) {
    const uint8_t *bytes = reach(buffer, start, width);
    return bytes ? ulna_read_unsigned(bytes, width) : 0;
}

/* A reference counts forwards from its own place. */
static uint64_t follow(const ulna_flatbuffer *buffer, const uint8_t *reference) {
    return (uint64_t)(reference - buffer->bytes) + ulna_read_unsigned(reference, REFERENCE_SIZE);
}

static ulna_fb_table open_table(ulna_flatbuffer *buffer, const uint8_t *reference) {
    ulna_fb_table absent = {.buffer = buffer};
    if (!reference)
        return absent;
    uint64_t start = follow(buffer, reference);
    const uint8_t *head = reach(buffer, start, REFERENCE_SIZE);
    if (!head)
        return absent;
    uint64_t vtable = start - (uint64_t)ulna_read_signed(head, REFERENCE_SIZE);
    size_t vtable_size = read_at(buffer, vtable, 2);
    const uint8_t *entries = reach(buffer, vtable, vtable_size);
    if (!entries || vtable_size < VTABLE_HEADER_SIZE) {
        buffer->is_broken = true;
        return absent;
    }
    return (ulna_fb_table){buffer, start, entries + VTABLE_HEADER_SIZE,
                           (vtable_size - VTABLE_HEADER_SIZE) / 2};
}

bool ulna_fb_has_identifier(const uint8_t *bytes, size_t size, const char *identifier) {
    return size >= REFERENCE_SIZE + 4 && memcmp(bytes + REFERENCE_SIZE, identifier, 4) == 0;
}

ulna_fb_table ulna_fb_root(ulna_flatbuffer *buffer) {
    return open_table(buffer, reach(buffer, 0, REFERENCE_SIZE));
}

const uint8_t *ulna_fb_field(ulna_fb_table table, size_t slot, size_t width) {
    uint64_t offset = slot < table.slot_count ? ulna_read_unsigned(table.offsets + 2 * slot, 2) : 0;
    return offset ? reach(table.buffer, table.start + offset, width) : NULL;
}

int64_t ulna_fb_signed(ulna_fb_table table, size_t slot, size_t width) {
    const uint8_t *field = ulna_fb_field(table, slot, width);
    return field ? ulna_read_signed(field, width) : 0;
}

uint64_t ulna_fb_unsigned(ulna_fb_table table, size_t slot, size_t width) {
    const uint8_t *field = ulna_fb_field(table, slot, width);
    return field ? ulna_read_unsigned(field, width) : 0;
}

ulna_fb_table ulna_fb_child(ulna_fb_table table, size_t slot) {
    return open_table(table.buffer, ulna_fb_field(table, slot, REFERENCE_SIZE));
}

static ulna_fb_vector open_vector(ulna_flatbuffer *buffer, const uint8_t *reference, size_t width) {
    ulna_fb_vector vector = {.buffer = buffer, .width = width};
    if (!reference)
        return vector;
    uint64_t start = follow(buffer, reference);
    uint64_t count = read_at(buffer, start, REFERENCE_SIZE);
    vector.data = reach(buffer, start + REFERENCE_SIZE, count * width);
    vector.count = vector.data ? count : 0;
    return vector;
}

ulna_fb_vector ulna_fb_scalars(ulna_fb_table table, size_t slot, size_t width) {
    return open_vector(table.buffer, ulna_fb_field(table, slot, REFERENCE_SIZE), width);
}

ulna_fb_vector ulna_fb_children(ulna_fb_table table, size_t slot) {
    return ulna_fb_scalars(table, slot, REFERENCE_SIZE);
}

static const uint8_t *element(ulna_fb_vector vector, size_t index) {
    if (index < vector.count)
        return vector.data + index * vector.width;
    vector.buffer->is_broken = true;
    return NULL;
}

int64_t ulna_fb_signed_at(ulna_fb_vector vector, size_t index) {
    const uint8_t *bytes = element(vector, index);
    return bytes ? ulna_read_signed(bytes, vector.width) : 0;
}

uint64_t ulna_fb_unsigned_at(ulna_fb_vector vector, size_t index) {
    const uint8_t *bytes = element(vector, index);
    return bytes ? ulna_read_unsigned(bytes, vector.width) : 0;
}

ulna_fb_table ulna_fb_child_at(ulna_fb_vector vector, size_t index) {
    return open_table(vector.buffer, element(vector, index));
}

ulna_fb_vector ulna_fb_string_at(ulna_fb_vector vector, size_t index) {
    return open_vector(vector.buffer, element(vector, index), 1);
}
