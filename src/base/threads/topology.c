#include "base/threads/topology.h"

/* A core is little if it has less than this share of the fastest one's capacity. Cores of one
 * design that differ only in their clocks lie above it. */
#define LITTLE_SHARE 0.75

/* Only the slowest kind can be little: a phone's middle cores are well worth having. */
static ulna_core_set find_big_cores(const ulna_core_set *cores, const char *root) {
    uint32_t capacities[ULNA_MAX_CORES] = {0}, slowest = UINT32_MAX, fastest = 0;
    for (size_t core = 0; core < ULNA_MAX_CORES; core++) {
        if (!ulna_core_set_has(cores, core))
            continue;
        uint32_t capacity = capacities[core] = ulna_core_capacity(root, core);
        if (capacity == 0)
            return *cores;
        slowest = capacity < slowest ? capacity : slowest;
        fastest = capacity > fastest ? capacity : fastest;
    }
    const uint32_t little = slowest < LITTLE_SHARE * fastest ? slowest : 0;
    ulna_core_set big = {0};
    for (size_t core = 0; core < ULNA_MAX_CORES; core++)
        if (capacities[core] > little)
            ulna_core_set_add(&big, core);
    return big;
}

static size_t count_physical_cores(const ulna_core_set *cores, const char *root) {
    ulna_core_set first_siblings = {0};
    for (size_t core = 0; core < ULNA_MAX_CORES; core++)
        if (ulna_core_set_has(cores, core))
            ulna_core_set_add(&first_siblings, ulna_first_sibling(root, core));
    return ulna_core_set_count(&first_siblings);
}

ulna_topology ulna_topology_of(const ulna_core_set *cores, const char *root) {
    ulna_topology topology = {find_big_cores(cores, root), .count = ulna_core_set_count(cores)};
    topology.big_count = ulna_core_set_count(&topology.big);
    size_t physical = count_physical_cores(&topology.big, root), quota = ulna_quota_in_cores(root);
    topology.default_threads = quota > 0 && quota < physical ? quota : physical;
    return topology;
}
