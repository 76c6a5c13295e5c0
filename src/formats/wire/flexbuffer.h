/* A bounded reader of FlexBuffers maps, the usual form of a custom operator's options. */
#ifndef ULNA_FORMATS_WIRE_FLEXBUFFER_H
#define ULNA_FORMATS_WIRE_FLEXBUFFER_H

#include <ulna/ulna.h>

/* One number, a list of them, or a string as uint8. The data may be misaligned. */
typedef struct ulna_flex_value {
    ulna_type type; /* ULNA_TYPE_UNKNOWN if it is absent or unreadable */
    const uint8_t *data;
    size_t count;
    bool is_unreadable; /* it or the map is damaged, or it is none of those */
} ulna_flex_value;

/* Looks up a key in the map at the root. */
ulna_flex_value ulna_flex_find(const uint8_t *bytes, size_t size, const char *key);

/* An item of the vector at the root. */
ulna_flex_value ulna_flex_item_at(const uint8_t *bytes, size_t size, size_t index);

/* Keys may overlap, so measuring longer ones could take quadratic time. */
#define ULNA_FLEX_LONGEST_KEY 128

/* It is cut at ULNA_FLEX_LONGEST_KEY, is not terminated, and is empty if it is damaged. */
typedef struct ulna_flex_key {
    const char *text;
    size_t length;
} ulna_flex_key;

/* Lists the keys of the map at the root. False past the last, or if there is no sound map. */
bool ulna_flex_key_at(const uint8_t *bytes, size_t size, size_t index, ulna_flex_key *key);

#endif
