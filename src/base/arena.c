#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/runtime.h"

/* Under AddressSanitizer each allocation gets a block of its own, so that overruns show. */
#if defined(__SANITIZE_ADDRESS__) || defined(ULNA_FUZZ)
enum {
    BLOCK_SIZE = 0
};
#else
enum {
    BLOCK_SIZE = 16 * 1024 /* few calls of calloc(), and little waste for a small graph */
};
#endif

enum {
    GRANULE = alignof(max_align_t),
    FIRST_CAPACITY = 4 /* of a growing array; most stay this short */
};

typedef struct ulna_arena_block {
    struct ulna_arena_block *older;
    size_t used;
    size_t capacity;
    alignas(max_align_t) unsigned char bytes[];
} ulna_arena_block;

static ulna_arena_block *add_block(ulna_arena *arena, size_t size) {
    bool is_large = size > BLOCK_SIZE / 4;
    size_t capacity = is_large ? size : BLOCK_SIZE;
    size_t whole = sizeof(ulna_arena_block) + capacity;
    if (!ulna_runtime_charge(arena->runtime, whole))
        return NULL;
    ulna_arena_block *block = calloc(1, whole);
    if (!block) {
        ulna_runtime_refund(arena->runtime, whole);
        return NULL;
    }
    block->capacity = capacity;
    /* A large block is full at once, so the present one stays in use. */
    ulna_arena_block **link = is_large && arena->newest ? &arena->newest->older : &arena->newest;
    block->older = *link;
    *link = block;
    return block;
}

void *ulna_arena_allocate(ulna_arena *arena, size_t count, size_t element_size) {
    size_t size;
    if (!ulna_checked_multiply(count, element_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size = (size + GRANULE - 1) / GRANULE * GRANULE;
    ulna_arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < size)
        block = add_block(arena, size);
    if (!block)
        return NULL;
    block->used += size;
    return block->bytes + block->used - size;
}

void *ulna_arena_copy(ulna_arena *arena, const void *source, size_t count, size_t element_size) {
    void *copy = ulna_arena_allocate(arena, count, element_size);
    if (copy && count > 0 && element_size > 0)
        memcpy(copy, source, count * element_size);
    return copy;
}

char *ulna_arena_text(ulna_arena *arena, const char *text, size_t length) {
    char *copy = ulna_arena_allocate(arena, length + 1, 1);
    if (copy && length > 0)
        memcpy(copy, text, length);
    return copy;
}

char *ulna_arena_format(ulna_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : ulna_arena_allocate(arena, (size_t)length + 1, 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void *ulna_arena_grow(ulna_arena *arena, void *array, size_t count, size_t element_size) {
    /* The capacity is implied: it doubles whenever the count reaches a power of two. */
    if (!array)
        return ulna_arena_allocate(arena, FIRST_CAPACITY, element_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return array;
    void *larger = ulna_arena_allocate(arena, 2 * count, element_size);
    return larger ? memcpy(larger, array, count * element_size) : NULL;
}

bool ulna_arena_reserve(ulna_arena *arena, void *array_address, size_t count, size_t element_size) {
    void *array;
    memcpy(&array, array_address, sizeof array);
    array = ulna_arena_grow(arena, array, count, element_size);
    if (array)
        memcpy(array_address, &array, sizeof array);
    return array != NULL;
}

void ulna_arena_release(ulna_arena *arena) {
    /* The arena itself may lie in one of its blocks. */
    ulna_arena_block *block = arena->newest;
    ulna_runtime *runtime = arena->runtime;
    arena->newest = NULL;
    while (block) {
        ulna_arena_block *older = block->older;
        ulna_runtime_refund(runtime, sizeof *block + block->capacity);
        free(block);
        block = older;
    }
}
