/* What ends a run, a load or a compilation early. Once it is interrupted, it stays so to its end.
 */
#ifndef ULNA_BASE_INTERRUPTION_H
#define ULNA_BASE_INTERRUPTION_H

#include <stdatomic.h>

#include <ulna/graph.h>

struct ulna_interruption {
    atomic_bool is_cancelled;
    uint64_t deadline_ns; /* 0 if there is none */
    ulna_cancel_fn *ask;  /* another source of cancellation, or NULL */
    void *user;
    const char *activity; /* for messages, such as "loading"; NULL is a run */
};

/* Fails with the cause if it is interrupted. Accepts NULL. */
ulna_status ulna_check_interruption(const ulna_interruption *interruption, ulna_error *error);

#endif
