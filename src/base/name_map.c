#include "base/name_map.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 16 /* any power of two would do */
};

typedef struct ulna_name_entry {
    const char *name; /* NULL in a free entry */
    size_t length;
    size_t hash; /* kept, so that a search reads no other names, which lie all over memory */
    void *value;
} ulna_name_entry;

/* FNV-1a, with the high half folded in because only the low bits pick the entry. It starts from
 * an address, which differs from process to process, so that a file cannot choose names that all
 * collide. */
static ulna_name_entry key_of(const char *name, size_t length) {
    uint64_t state = 0xcbf29ce484222325U ^ (uintptr_t)ulna_name_map_get >> 12;
    for (size_t i = 0; i < length; i++)
        state = (state ^ (unsigned char)name[i]) * 0x100000001b3U;
    return (ulna_name_entry){length > 0 ? name : "", length, .hash = (size_t)(state ^ state >> 32)};
}

/* The entry that holds the key's name, or the free one where it belongs. */
static ulna_name_entry *find(const ulna_name_map *map, ulna_name_entry key) {
    for (size_t i = key.hash;; i++) {
        ulna_name_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->name || (entry->hash == key.hash && entry->length == key.length &&
                             memcmp(entry->name, key.name, key.length) == 0))
            return entry;
    }
}

static bool grow(ulna_name_map *map, ulna_arena *arena) {
    ulna_name_map larger = {.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY,
                            .count = map->count};
    larger.entries = ULNA_NEW(arena, ulna_name_entry, larger.capacity);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].name)
            *find(&larger, map->entries[i]) = map->entries[i];
    *map = larger;
    return true;
}

void *ulna_name_map_get(const ulna_name_map *map, const char *name, size_t length) {
    return map->count > 0 ? find(map, key_of(name, length))->value : NULL;
}

bool ulna_name_map_set(ulna_name_map *map, ulna_arena *arena, const char *name, size_t length,
                       void *value) {
    if (2 * map->count >= map->capacity && !grow(map, arena))
        return false;
    ulna_name_entry key = key_of(name, length), *entry = find(map, key);
    map->count += !entry->name;
    *entry = key;
    entry->value = value;
    return true;
}
