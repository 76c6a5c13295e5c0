#include "base/hash.h"

#include <string.h>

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
