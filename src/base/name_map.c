#include "base/name_map.h"

#include <string.h>

typedef struct ulna_name_entry {
    const char *name; /* NULL in a free entry */
    size_t length;
    void *value;
} ulna_name_entry;

/* FNV-1a, with the high half folded in because only the low bits pick the entry. */
static size_t hash(const char *name, size_t length) {
    uint64_t state = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        state = (state ^ (unsigned char)name[i]) * 0x100000001b3U;
    return (size_t)(state ^ state >> 32);
}

/* The entry that holds the name, or the free one where it belongs. */
static ulna_name_entry *find(const ulna_name_map *map, const char *name, size_t length) {
    for (size_t i = hash(name, length);; i++) {
        ulna_name_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->name || (entry->length == length && memcmp(entry->name, name, length) == 0))
            return entry;
    }
}

static bool grow(ulna_name_map *map, ulna_arena *arena) {
    ulna_name_map larger = {.capacity = map->capacity ? 2 * map->capacity : 16,
                            .count = map->count};
    larger.entries = ULNA_NEW(arena, ulna_name_entry, larger.capacity);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const ulna_name_entry *entry = &map->entries[i];
        if (entry->name)
            *find(&larger, entry->name, entry->length) = *entry;
    }
    *map = larger;
    return true;
}

void *ulna_name_map_get(const ulna_name_map *map, const char *name, size_t length) {
    return map->count > 0 ? find(map, length > 0 ? name : "", length)->value : NULL;
}

bool ulna_name_map_set(ulna_name_map *map, ulna_arena *arena, const char *name, size_t length,
                       void *value) {
    if (2 * map->count >= map->capacity && !grow(map, arena))
        return false;
    name = length > 0 ? name : "";
    ulna_name_entry *entry = find(map, name, length);
    map->count += !entry->name;
    *entry = (ulna_name_entry){name, length, value};
    return true;
}
