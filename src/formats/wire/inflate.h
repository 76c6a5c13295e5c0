/* DEFLATE, as RFC 1951 defines it. It is for small files such as labels, so it is plain, not fast.
 */
#ifndef ULNA_FORMATS_WIRE_INFLATE_H
#define ULNA_FORMATS_WIRE_INFLATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False unless the packed bytes are sound, and unpack to exactly `size`. */
bool ulna_inflate(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size);

#endif
