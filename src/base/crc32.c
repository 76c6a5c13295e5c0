#include "base/crc32.h"

#include <string.h>

#include "base/os/processor.h"

#define REFLECTED_POLYNOMIAL 0xedb88320U

enum {
    WORD_SIZE = 8,
    /* Filling the table costs about as much as this many bytes do, taken bit by bit. */
    WORTH_A_TABLE = 512,
};

/* Each add_ function takes the remainder of what came before, and gives the new one. */

static uint32_t add_by_bits(uint32_t remainder, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        remainder ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? REFLECTED_POLYNOMIAL : 0);
    }
    return remainder;
}

/* `effects[n][b]` is what byte b adds to the remainder when n more bytes follow it. The table is
 * filled at each call, since the library has no global state. */
static void fill_table(uint32_t effects[WORD_SIZE][256]) {
    for (uint32_t byte = 0; byte < 256; byte++)
        effects[0][byte] = add_by_bits(0, &(uint8_t){(uint8_t)byte}, 1);
    for (int following = 1; following < WORD_SIZE; following++) {
        for (int byte = 0; byte < 256; byte++) {
            uint32_t before = effects[following - 1][byte];
            effects[following][byte] = effects[0][(uint8_t)before] ^ before >> 8;
        }
    }
}

static uint32_t add_by_table(uint32_t remainder, const uint8_t *bytes, size_t size) {
    if (size < WORTH_A_TABLE)
        return add_by_bits(remainder, bytes, size);
    uint32_t effects[WORD_SIZE][256];
    fill_table(effects);
    for (; size >= WORD_SIZE; size -= WORD_SIZE, bytes += WORD_SIZE) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        word ^= remainder;
        remainder = 0;
#pragma GCC unroll 8
        for (int i = 0; i < WORD_SIZE; i++)
            remainder ^= effects[WORD_SIZE - 1 - i][(uint8_t)(word >> 8 * i)];
    }
    return add_by_bits(remainder, bytes, size);
}

#if defined(__x86_64__)

#include <wmmintrin.h>

/* Carry-less multiplication folds a 16-byte block onto a later one without changing the remainder.
 * Four blocks are in flight at once, to hide the instruction's latency. */
enum {
    BLOCK_SIZE = 16,
    BLOCKS_AT_ONCE = 4,
    STRIDE = BLOCK_SIZE * BLOCKS_AT_ONCE,
};

/* For a distance of d bits: x^(d - 32) and x^(d + 32) modulo the polynomial, reflected. */
#define ACROSS_A_BLOCK _mm_set_epi64x(0x0ccaa009e, 0x1751997d0)
#define ACROSS_A_STRIDE _mm_set_epi64x(0x1c6e41596, 0x154442bd4)

static __m128i load_block(const uint8_t *bytes, size_t index) {
    return _mm_loadu_si128((const __m128i *)bytes + index);
}

__attribute__((target("pclmul"))) static __m128i fold(__m128i block, __m128i powers, __m128i onto) {
    return _mm_clmulepi64_si128(block, powers, 0x00) ^ _mm_clmulepi64_si128(block, powers, 0x11) ^
           onto;
}

__attribute__((target("pclmul"))) static uint32_t
add_by_folding(uint32_t remainder, const uint8_t *bytes, size_t size) {
    __m128i blocks[BLOCKS_AT_ONCE];
    for (size_t i = 0; i < BLOCKS_AT_ONCE; i++)
        blocks[i] = load_block(bytes, i);
    blocks[0] ^= _mm_cvtsi32_si128((int)remainder);
    for (bytes += STRIDE, size -= STRIDE; size >= STRIDE; bytes += STRIDE, size -= STRIDE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCKS_AT_ONCE; i++)
            blocks[i] = fold(blocks[i], ACROSS_A_STRIDE, load_block(bytes, i));
    }
    __m128i last = blocks[0];
    for (size_t i = 1; i < BLOCKS_AT_ONCE; i++)
        last = fold(last, ACROSS_A_BLOCK, blocks[i]);
    return add_by_bits(add_by_bits(0, (const uint8_t *)&last, BLOCK_SIZE), bytes, size);
}

static uint32_t add(uint32_t remainder, const uint8_t *bytes, size_t size) {
    return size >= STRIDE && ulna_processor_features(ULNA_FEATURE_PCLMUL)
               ? add_by_folding(remainder, bytes, size)
               : add_by_table(remainder, bytes, size);
}

#elif defined(__aarch64__)

static uint32_t add(uint32_t remainder, const uint8_t *bytes, size_t size) {
    if (!ulna_processor_features(ULNA_FEATURE_ARM_CRC32))
        return add_by_table(remainder, bytes, size);
    for (; size >= WORD_SIZE; size -= WORD_SIZE, bytes += WORD_SIZE) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        /* GCC and Clang spell the intrinsic's target differently, but agree on this. */
        __asm__(".arch_extension crc\n crc32x %w0, %w0, %x1" : "+r"(remainder) : "r"(word));
    }
    return add_by_bits(remainder, bytes, size);
}

#else

static uint32_t add(uint32_t remainder, const uint8_t *bytes, size_t size) {
    return add_by_table(remainder, bytes, size);
}

#endif

uint32_t ulna_crc32(uint32_t crc, const void *bytes, size_t size) {
    return ~add(~crc, bytes, size);
}

uint32_t ulna_crc32_portable(uint32_t crc, const void *bytes, size_t size) {
    return ~add_by_table(~crc, bytes, size);
}
