/* Most of libFuzzer's mutations move bytes, which breaks a format's offsets and lengths. So most
 * of the time this one changes only one number, to one that sizes and attributes trip over. */
#include <stdlib.h>
#include <string.h>

#include "target.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

static size_t below(size_t end, unsigned *seed) {
    return (size_t)rand_r(seed) % end;
}

static void change_number(uint8_t *bytes, size_t size, unsigned *seed) {
    static const uint64_t edges[] = {
        0,          1,          UINT64_MAX, UINT64_MAX - 1, 255,        65536,
        INT32_MAX,  0x80000000, INT64_MAX,  1ULL << 63,     1ULL << 32, 1 << 30,
        0x7f800000, 0x7fc00000, 0x7f7fffff, 0x00800000,     0xbf800000, /* as float32 */
    };
    size_t at = below(size, seed), width = below(4, seed) == 0 ? 8 : 4;
    switch (below(4, seed)) {
    case 0:
        bytes[at] = (uint8_t)below(10, seed);
        break;
    case 1:
        bytes[at] += below(2, seed) ? 1 : -1;
        break;
    case 2:
        bytes[at] = (uint8_t)below(128, seed);
        break;
    default:
        at -= below(2, seed) ? at % width : 0;
        if (at + width <= size)
            memcpy(bytes + at, &edges[below(sizeof edges / sizeof *edges, seed)], width);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    if (size == 0 || below(3, &seed) == 0)
        return LLVMFuzzerMutate(bytes, size, capacity);
    change_number(bytes, size, &seed);
    return size;
}
