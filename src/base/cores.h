/* The cores that a thread may run on, and which of them are the big ones of big.LITTLE. */
#ifndef ULNA_BASE_CORES_H
#define ULNA_BASE_CORES_H

#include <ulna/ulna.h>

enum {
    ULNA_MAX_CORES = 1024
};

typedef struct ulna_cores {
    size_t count, big_count;         /* where the cores are alike, all are big */
    uint8_t big[ULNA_MAX_CORES / 8]; /* a bit for each, if some are little */
} ulna_cores;

/* Those of the calling thread. */
ulna_cores ulna_usable_cores(void);

/* Sorts cores by their speeds, in any unit. A speed of 0 marks a core that may not be used. */
ulna_cores ulna_cores_with_speeds(const uint32_t *speeds, size_t count);

/* Takes the user's choice for the big cores, and all the others for little ones. */
ulna_status ulna_choose_cores(const uint32_t *chosen, size_t count, ulna_cores *cores,
                              ulna_error *error);

/* Keeps the calling thread off the little cores, if the system lets it. */
void ulna_keep_to_big_cores(const ulna_cores *cores);

#endif
