/* Random bytes from the system. */
#ifndef ULNA_BASE_OS_ENTROPY_H
#define ULNA_BASE_OS_ENTROPY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/random.h>

/* False if the system has none to give. */
static inline bool ulna_draw_entropy(uint64_t *bits) {
    return getentropy(bits, sizeof *bits) == 0;
}

#endif
