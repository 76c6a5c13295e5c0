/* A bounded cursor over a FlatBuffer, read in place. No read can fail. One that would leave the
 * bytes marks the buffer as broken and gives what an absent field gives: the fallback, an empty
 * vector or a table with no fields. So a reader checks `is_broken` once, before it reports either
 * success or an error of its own. */
#ifndef ULNA_FORMATS_WIRE_FLATBUFFER_H
#define ULNA_FORMATS_WIRE_FLATBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ulna_flatbuffer {
    const uint8_t *bytes;
    size_t size;
    bool is_broken;
} ulna_flatbuffer;

typedef struct ulna_fb_table {
    ulna_flatbuffer *buffer;
    size_t start;           /* 0 if the table is absent */
    const uint8_t *offsets; /* of its fields, by slot */
    size_t slot_count;
} ulna_fb_table;

typedef struct ulna_fb_vector {
    ulna_flatbuffer *buffer;
    const uint8_t *data; /* NULL if the vector is absent; perhaps misaligned */
    size_t count;
    size_t width;
} ulna_fb_vector;

/* Little-endian integers of 1, 2, 4 or 8 bytes, at any alignment. */
static inline uint64_t ulna_read_unsigned(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
#pragma GCC unroll 8 /* a constant width then makes one load */
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

static inline int64_t ulna_read_signed(const uint8_t *bytes, size_t width) {
    uint64_t sign = width ? UINT64_C(1) << (8 * width - 1) : 0;
    return (int64_t)((ulna_read_unsigned(bytes, width) ^ sign) - sign);
}

bool ulna_fb_has_identifier(const uint8_t *bytes, size_t size, const char *identifier);
ulna_fb_table ulna_fb_root(ulna_flatbuffer *buffer);

/* The `width` bytes of a scalar field, or NULL. */
const uint8_t *ulna_fb_field(ulna_fb_table table, size_t slot, size_t width);
/* These two give 0 for an absent field. */
int64_t ulna_fb_signed(ulna_fb_table table, size_t slot, size_t width);
uint64_t ulna_fb_unsigned(ulna_fb_table table, size_t slot, size_t width);
ulna_fb_table ulna_fb_child(ulna_fb_table table, size_t slot);
/* A vector of scalars that are `width` bytes each. A string is one of width 1. */
ulna_fb_vector ulna_fb_scalars(ulna_fb_table table, size_t slot, size_t width);
ulna_fb_vector ulna_fb_children(ulna_fb_table table, size_t slot);

/* An index past the end breaks the buffer. */
int64_t ulna_fb_signed_at(ulna_fb_vector vector, size_t index);
uint64_t ulna_fb_unsigned_at(ulna_fb_vector vector, size_t index);
ulna_fb_table ulna_fb_child_at(ulna_fb_vector vector, size_t index);
ulna_fb_vector ulna_fb_string_at(ulna_fb_vector vector, size_t index);

#endif
