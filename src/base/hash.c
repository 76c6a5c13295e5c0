#include "base/hash.h"

#include <link.h>
#include <string.h>
#include <ulna/ulna.h>

enum {
    LANES = 4
};

/* Any change of `word` alone changes the result. */
static uint64_t mix(uint64_t state, uint64_t word) {
    state += word * UINT64_C(0xbf58476d1ce4e5b9);
    return (state << 31 | state >> 33) * UINT64_C(0x9e3779b97f4a7c15);
}

static void mix_block(uint64_t *lanes, const uint8_t *block) {
#pragma GCC unroll 4
    for (size_t i = 0; i < LANES; i++) {
        uint64_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        lanes[i] = mix(lanes[i], word);
    }
}

uint64_t ulna_hash(uint64_t seed, const void *bytes, size_t size) {
    uint64_t lanes[LANES] = {1, 2, 3, 4};
    uint8_t last[sizeof lanes] = {0};
    size_t whole = size - size % sizeof lanes;
    for (size_t i = 0; i < whole; i += sizeof lanes)
        mix_block(lanes, (const uint8_t *)bytes + i);
    if (size > whole)
        memcpy(last, (const uint8_t *)bytes + whole, size - whole);
    mix_block(lanes, last);
    uint64_t hash = mix(seed, size);
    for (size_t i = 0; i < LANES; i++)
        hash = mix(hash, lanes[i]);
    return hash;
}

static bool holds_this_code(const struct dl_phdr_info *object) {
    uintptr_t address = (uintptr_t)ulna_hash - object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* The build's ID is among the notes of the library, or of the program that it is linked into. */
static int hash_notes(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    if (!holds_this_code(object))
        return 0;
    uint64_t *hash = user;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            *hash = ulna_hash(*hash, start, segment->p_memsz);
    }
    return 1;
}

uint64_t ulna_hash_of_build(void) {
    uint64_t hash = ulna_hash(0, ulna_version(), strlen(ulna_version()));
    dl_iterate_phdr(hash_notes, &hash);
    return hash;
}
