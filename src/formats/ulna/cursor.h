/* A bounded cursor over the description in a .ulna file.
 *
 * The first failure sticks. From then on every read gives zero or an empty text, so a reader
 * checks only before it acts on what it has read.
 */
#ifndef ULNA_FORMATS_ULNA_CURSOR_H
#define ULNA_FORMATS_ULNA_CURSOR_H

#include "graph/builder.h"

typedef struct ulna_cursor {
    ulna_builder b; /* holds the failure */
    const uint8_t *next, *end;
} ulna_cursor;

static inline bool ulna_cursor_is_ok(const ulna_cursor *c) {
    return c->b.status == ULNA_OK;
}

/* Fails, naming what is out of place. */
void ulna_cursor_reject(ulna_cursor *c, const char *what);

/* The next `size` bytes, which may be misaligned; or NULL after a failure. */
const void *ulna_take_bytes(ulna_cursor *c, uint64_t size);
uint64_t ulna_take_number(ulna_cursor *c);
/* A number below `limit`. */
size_t ulna_take_index(ulna_cursor *c, size_t limit, const char *what);
/* The length of a list. It fails unless the rest of the description has at least a byte for each
 * item. */
size_t ulna_take_count(ulna_cursor *c);
int32_t ulna_take_int32(ulna_cursor *c);
const char *ulna_take_text(ulna_cursor *c);
ulna_shape ulna_take_shape(ulna_cursor *c);

#endif
