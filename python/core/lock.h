/* A lock on an object that Python's threads share. Signals end a wait for it, and a fork does not
 * leave it locked for ever. All of these need the GIL. */
#ifndef ULNA_PYTHON_LOCK_H
#define ULNA_PYTHON_LOCK_H

#include "core.h"

typedef struct object_lock {
    PyThread_type_lock mutex;
    unsigned long holder; /* a thread, or 0 */
    unsigned fork_count;  /* tells which process the mutex and its holder belong to */
} object_lock;

/* Call it once, before any of the others. */
bool watch_forks(void);

bool lock_init(object_lock *lock);
void lock_destroy(object_lock *lock);

/* Did a fork leave the holder behind? The object may then be half changed. */
bool lock_is_abandoned(const object_lock *lock);
/* Acquires an abandoned lock too, so mend the object first. */
bool lock_acquire(object_lock *lock);
void lock_release(object_lock *lock);

#endif
