#include "lock.h"

#include <pthread.h>

#include "signals.h"

static unsigned fork_count;    /* from the first process to this one */
static unsigned long survivor; /* the only thread that the last fork kept */

static void enter_child(void) {
    fork_count++;
    survivor = PyThread_get_thread_ident();
}

bool watch_forks(void) {
    return pthread_atfork(NULL, NULL, enter_child) == 0 || PyErr_NoMemory();
}

bool lock_init(object_lock *lock) {
    PyThread_type_lock mutex = PyThread_allocate_lock();
    if (!mutex)
        return PyErr_NoMemory();
    lock_destroy(lock);
    *lock = (object_lock){mutex, .fork_count = fork_count};
    return true;
}

void lock_destroy(object_lock *lock) {
    if (lock->mutex)
        PyThread_free_lock(lock->mutex);
}

bool lock_is_abandoned(const object_lock *lock) {
    return lock->fork_count != fork_count && lock->holder && lock->holder != survivor;
}

/* A signal that goes to another thread does not end the wait, so it has a limit too. */
static bool wait_for_lock(const object_lock *lock) {
    for (;;) {
        PyLockStatus status;
        WITHOUT_GIL(
            status = PyThread_acquire_lock_timed(lock->mutex, SIGNAL_INTERVAL_MS * 1000LL, true));
        if (status == PY_LOCK_ACQUIRED)
            return true;
        if (PyErr_CheckSignals() < 0)
            return false;
    }
}

bool lock_acquire(object_lock *lock) {
    /* Even without a holder it may be locked, by a thread that was still waiting for the GIL. */
    if (lock->fork_count != fork_count && lock->holder != survivor && !lock_init(lock))
        return false;
    unsigned long thread = PyThread_get_thread_ident();
    if (lock->holder == thread) {
        PyErr_SetString(PyExc_RuntimeError,
                        "this thread is in a call on the session already, so a signal handler or "
                        "a callback cannot use it");
        return false;
    }
    if (!PyThread_acquire_lock(lock->mutex, NOWAIT_LOCK) && !wait_for_lock(lock))
        return false;
    lock->holder = thread;
    lock->fork_count = fork_count;
    return true;
}

void lock_release(object_lock *lock) {
    lock->holder = 0;
    PyThread_release_lock(lock->mutex);
}
