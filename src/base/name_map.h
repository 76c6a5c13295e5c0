/* A hash table from names to pointers. A zeroed map is an empty one. */
#ifndef ULNA_BASE_NAME_MAP_H
#define ULNA_BASE_NAME_MAP_H

#include "base/arena.h"

typedef struct ulna_name_map {
    struct ulna_name_entry *entries;
    size_t capacity;
    size_t count;
} ulna_name_map;

/* NULL if the name is absent. */
void *ulna_name_map_get(const ulna_name_map *map, const char *name, size_t length);
/* Adds or replaces. The name is not copied. False if memory runs out. */
bool ulna_name_map_set(ulna_name_map *map, ulna_arena *arena, const char *name, size_t length,
                       void *value);

#endif
