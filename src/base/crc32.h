/* The CRC-32 of zlib, gzip and PNG. */
#ifndef ULNA_BASE_CRC32_H
#define ULNA_BASE_CRC32_H

#include <stddef.h>
#include <stdint.h>

enum {
    ULNA_CRC_STRIDE = 8
};

/* Each user fills its own, since the library has no global state. */
typedef struct ulna_crc_table {
    /* What a byte adds to the remainder when this many more follow it. */
    uint32_t effects[ULNA_CRC_STRIDE][256];
} ulna_crc_table;

void ulna_crc_table_fill(ulna_crc_table *table);
/* `crc` is that of the bytes before, or 0. */
uint32_t ulna_crc32(const ulna_crc_table *table, uint32_t crc, const void *bytes, size_t size);

#endif
