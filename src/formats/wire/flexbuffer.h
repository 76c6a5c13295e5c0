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

#endif
