/* The machine's cores, and which of them a thread may run on. A core is what the system schedules
 * on, so a physical core with simultaneous multithreading counts as several. */
#ifndef ULNA_BASE_OS_CORES_H
#define ULNA_BASE_OS_CORES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ULNA_MAX_CORES = 1024
};

typedef struct ulna_core_set {
    uint64_t words[ULNA_MAX_CORES / 64];
} ulna_core_set;

static inline bool ulna_core_set_has(const ulna_core_set *set, size_t core) {
    return set->words[core / 64] >> core % 64 & 1;
}

static inline void ulna_core_set_add(ulna_core_set *set, size_t core) {
    set->words[core / 64] |= UINT64_C(1) << core % 64;
}

static inline size_t ulna_core_set_count(const ulna_core_set *set) {
    size_t count = 0;
    for (size_t i = 0; i < ULNA_MAX_CORES / 64; i++)
        count += (size_t)__builtin_popcountll(set->words[i]);
    return count;
}

/* Counts the whole machine's cores, whether this process may use them or not. */
size_t ulna_machine_core_count(void);
/* The cores that the calling thread may run on. The set is never empty. */
ulna_core_set ulna_allowed_cores(void);
/* Keeps the calling thread on these, if the system lets it. */
void ulna_confine_thread(const ulna_core_set *cores);
/* The bytes of one core's second-level cache, or 0 if the system does not say. */
size_t ulna_l2_cache_size(void);

/* The rest read the system's description under `root`, which is "" except in tests. */

/* A measure of speed that takes in both design and clock, or 0 if the system has none. */
uint32_t ulna_core_capacity(const char *root, size_t core);
/* Arm's MIDR register, which names the core's maker and design, or 0 if the system has none. */
uint32_t ulna_core_identity(const char *root, size_t core);
/* The lowest core that shares its physical core with this one, which may be itself. */
size_t ulna_first_sibling(const char *root, size_t core);
/* How many cores the process's quota of time would keep busy, rounded up, or 0 if it has none. */
size_t ulna_quota_in_cores(const char *root);

#endif
