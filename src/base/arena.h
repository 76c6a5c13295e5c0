/* Bookkeeping memory that is released all at once. A zeroed arena is an empty one. */
#ifndef ULNA_BASE_ARENA_H
#define ULNA_BASE_ARENA_H

#include "base/status.h"

typedef struct ulna_arena {
    struct ulna_arena_block *newest;
    ulna_runtime *runtime; /* whose memory limit it counts towards, or NULL; must outlast it */
} ulna_arena;

/* All of these give NULL when memory runs out, and only then, even for a size of 0. */

/* `count` zeroed elements, aligned for any scalar. */
void *ulna_arena_allocate(ulna_arena *arena, size_t count, size_t element_size);
void *ulna_arena_copy(ulna_arena *arena, const void *source, size_t count, size_t element_size);
/* Copies `length` bytes, and adds a terminating NUL. */
char *ulna_arena_text(ulna_arena *arena, const char *text, size_t length);
char *ulna_arena_format(ulna_arena *arena, const char *format, ...) ULNA_PRINTF(2);
/* Makes room for element `count` of an array that only ever grew this way, starting from NULL. */
void *ulna_arena_grow(ulna_arena *arena, void *array, size_t count, size_t element_size);

void ulna_arena_release(ulna_arena *arena);

#define ULNA_NEW(arena, type, count) ((type *)ulna_arena_allocate(arena, count, sizeof(type)))
/* Adds `element` to such an array and counts it. False, with no change, if memory runs out. */
#define ULNA_APPEND(arena, array, count, element)                                                  \
    (ulna_arena_reserve(arena, &(array), count, sizeof(__typeof__(*(array)))) &&                   \
     ((array)[(count)++] = (element), true))
bool ulna_arena_reserve(ulna_arena *arena, void *array_address, size_t count, size_t element_size);

#endif
