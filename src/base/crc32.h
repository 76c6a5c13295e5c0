/* The CRC-32 of zlib, gzip and PNG. */
#ifndef ULNA_BASE_CRC32_H
#define ULNA_BASE_CRC32_H

#include <stddef.h>
#include <stdint.h>

/* `crc` is that of the bytes before, or 0. */
uint32_t ulna_crc32(uint32_t crc, const void *bytes, size_t size);
/* The same without the processor's checksum instructions, for tests to reach on any machine. */
uint32_t ulna_crc32_portable(uint32_t crc, const void *bytes, size_t size);

#endif
