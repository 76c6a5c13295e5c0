#include "formats/wire/flatbuffer_writer.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum {
    WORD = sizeof(uint32_t),
    VTABLE_ENTRY = sizeof(uint16_t),
    DATA_ALIGNMENT = 8,
};

/* Appends zeros: a header, and then `size` bytes that are aligned. Gives the place of these. */
static size_t append(ulna_fb_writer *w, size_t header, size_t alignment, uint64_t size) {
    uint64_t start = (uint64_t)ulna_round_up((int64_t)(w->size + header), (int64_t)alignment);
    if (w->status == ULNA_OK && start + size > INT32_MAX)
        w->status = ULNA_ERROR_LIMIT;
    if (w->status != ULNA_OK)
        return 0;
    size_t end = (size_t)(start + size);
    if (end > w->capacity) {
        uint8_t *grown = realloc(w->bytes, end + end / 2);
        if (!grown) {
            w->status = ULNA_ERROR_MEMORY;
            return 0;
        }
        w->bytes = grown;
        w->capacity = end + end / 2;
    }
    memset(w->bytes + w->size, 0, end - w->size);
    w->size = end;
    return (size_t)start;
}

static void put(const ulna_fb_writer *w, size_t place, uint64_t value, size_t width) {
    for (size_t i = 0; w->status == ULNA_OK && i < width; i++)
        w->bytes[place + i] = (uint8_t)(value >> (8 * i));
}

ulna_fb_writer ulna_fb_begin(const char *identifier) {
    ulna_fb_writer w = {0};
    size_t place = append(&w, WORD, WORD, WORD);
    if (w.status == ULNA_OK)
        memcpy(w.bytes + place, identifier, WORD);
    return w;
}

size_t ulna_fb_add_table(ulna_fb_writer *w, size_t link, const int64_t *fields, size_t count) {
    size_t vtable_size = (2 + count) * VTABLE_ENTRY, table_size = (1 + count) * WORD;
    size_t vtable = append(w, 0, VTABLE_ENTRY, vtable_size);
    size_t table = append(w, 0, WORD, table_size);
    put(w, vtable, vtable_size, VTABLE_ENTRY);
    put(w, vtable + VTABLE_ENTRY, table_size, VTABLE_ENTRY);
    put(w, table, table - vtable, WORD);
    for (size_t slot = 0; slot < count; slot++) {
        if (fields[slot] == ULNA_FB_ABSENT)
            continue;
        put(w, vtable + (2 + slot) * VTABLE_ENTRY, (1 + slot) * WORD, VTABLE_ENTRY);
        put(w, table + (1 + slot) * WORD, (uint64_t)fields[slot], WORD);
    }
    put(w, link, table - link, WORD);
    return table + WORD;
}

size_t ulna_fb_add_vector(ulna_fb_writer *w, size_t link, const void *data, size_t count,
                          size_t width) {
    size_t first = append(w, WORD, DATA_ALIGNMENT, (uint64_t)count * width);
    put(w, first - WORD, count, WORD);
    put(w, link, first - WORD - link, WORD);
    if (data && w->status == ULNA_OK)
        memcpy(w->bytes + first, data, count * width);
    return first;
}

size_t ulna_fb_add_links(ulna_fb_writer *w, size_t link, size_t count) {
    return ulna_fb_add_vector(w, link, NULL, count, WORD);
}

void ulna_fb_add_string(ulna_fb_writer *w, size_t link, const char *text) {
    ulna_fb_add_vector(w, link, text, strlen(text), 1);
    append(w, 0, 1, 1);
}
