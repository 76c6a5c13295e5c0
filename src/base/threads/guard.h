/* A mutex that tells when a fork has left it to a thread that is gone, instead of hanging. */
#ifndef ULNA_BASE_THREADS_GUARD_H
#define ULNA_BASE_THREADS_GUARD_H

#include <stdatomic.h>

#include "base/os/threads.h"

typedef struct ulna_guard {
    ulna_mutex mutex;
    atomic_int users;         /* the threads that hold it or wait for it... */
    _Atomic uint32_t process; /* ...and the process that they are in */
} ulna_guard;

static inline void ulna_guard_init(ulna_guard *guard) {
    *guard = (ulna_guard){.mutex = ULNA_MUTEX_INITIALIZER};
}

/* False, for good, in the child of a fork that came while it was in use. */
static inline bool ulna_guard_lock(ulna_guard *guard) {
    uint32_t process = ulna_process_id();
    if (atomic_load(&guard->users) > 0 && atomic_load(&guard->process) != process)
        return false;
    atomic_store(&guard->process, process);
    atomic_fetch_add(&guard->users, 1);
    ulna_mutex_lock(&guard->mutex);
    return true;
}

static inline void ulna_guard_unlock(ulna_guard *guard) {
    ulna_mutex_unlock(&guard->mutex);
    atomic_fetch_sub(&guard->users, 1);
}

#endif
