/* What ends a run early. Once either cause holds, it holds until the run is over. */
#ifndef ULNA_BASE_INTERRUPTION_H
#define ULNA_BASE_INTERRUPTION_H

#include <stdatomic.h>

#include <ulna/graph.h>

struct ulna_interruption {
    atomic_bool is_cancelled;
    uint64_t deadline_ns; /* or 0 */
};

/* Fails with the cause if the run is interrupted. */
ulna_status ulna_check_interruption(const ulna_interruption *interruption, ulna_error *error);

#endif
