/* Which of a set of cores are the big ones of big.LITTLE, and how many threads they are worth. */
#ifndef ULNA_BASE_THREADS_TOPOLOGY_H
#define ULNA_BASE_THREADS_TOPOLOGY_H

#include "base/os/cores.h"

typedef struct ulna_topology {
    ulna_core_set big; /* where the cores are alike, all of them */
    size_t count, big_count;
    /* One for each physical big core, within the process's quota. A second thread on a physical
     * core only competes for its multipliers and its cache. */
    size_t default_threads;
} ulna_topology;

/* `root` is as in base/os/cores.h. */
ulna_topology ulna_topology_of(const ulna_core_set *cores, const char *root);

/* The topology of the cores that the calling thread may run on. */
static inline ulna_topology ulna_current_topology(void) {
    ulna_core_set cores = ulna_allowed_cores();
    return ulna_topology_of(&cores, "");
}

#endif
