/* A 64-bit hash that keeps up with memory. It tells contents apart and finds damage, but does not
 * resist an attacker, and may change between releases. */
#ifndef ULNA_BASE_HASH_H
#define ULNA_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* `seed` may be the hash of what came before. */
uint64_t ulna_hash(uint64_t seed, const void *bytes, size_t size);

#endif
