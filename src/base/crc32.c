#include "base/crc32.h"

#include <string.h>

#define REFLECTED_POLYNOMIAL 0xedb88320U

static uint32_t add_byte(const ulna_crc_table *table, uint32_t remainder, uint8_t byte) {
    return table->effects[0][(uint8_t)remainder ^ byte] ^ remainder >> 8;
}

void ulna_crc_table_fill(ulna_crc_table *table) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? REFLECTED_POLYNOMIAL : 0);
        table->effects[0][byte] = remainder;
    }
    for (int following = 1; following < ULNA_CRC_STRIDE; following++)
        for (int byte = 0; byte < 256; byte++)
            table->effects[following][byte] =
                add_byte(table, table->effects[following - 1][byte], 0);
}

uint32_t ulna_crc32(const ulna_crc_table *table, uint32_t crc, const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint32_t remainder = ~crc;
    for (; size >= ULNA_CRC_STRIDE; size -= ULNA_CRC_STRIDE, next += ULNA_CRC_STRIDE) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        word ^= remainder;
        remainder = 0;
#pragma GCC unroll 8
        for (int i = 0; i < ULNA_CRC_STRIDE; i++)
            remainder ^= table->effects[ULNA_CRC_STRIDE - 1 - i][(uint8_t)(word >> 8 * i)];
    }
    for (; size > 0; size--)
        remainder = add_byte(table, remainder, *next++);
    return ~remainder;
}
