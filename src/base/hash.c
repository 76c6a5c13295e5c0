#include "base/hash.h"

#include <string.h>

enum {
    STATE_COUNT = 4 /* independent states, which hide a multiplication's latency */
};

/* Any change of `word` alone changes the result. */
static uint64_t mix(uint64_t state, uint64_t word) {
    state += word * UINT64_C(0xbf58476d1ce4e5b9);
    return (state << 31 | state >> 33) * UINT64_C(0x9e3779b97f4a7c15);
}

static void mix_block(uint64_t *states, const uint8_t *block) {
#pragma GCC unroll 4
    for (size_t i = 0; i < STATE_COUNT; i++) {
        uint64_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        states[i] = mix(states[i], word);
    }
}

uint64_t ulna_hash(uint64_t seed, const void *bytes, size_t size) {
    uint64_t states[STATE_COUNT] = {1, 2, 3, 4};
    uint8_t last[sizeof states] = {0};
    size_t whole = size - size % sizeof states;
    for (size_t i = 0; i < whole; i += sizeof states)
        mix_block(states, (const uint8_t *)bytes + i);
    if (size > whole)
        memcpy(last, (const uint8_t *)bytes + whole, size - whole);
    mix_block(states, last);
    uint64_t hash = mix(seed, size);
    for (size_t i = 0; i < STATE_COUNT; i++)
        hash = mix(hash, states[i]);
    return hash;
}
