#include "turns.h"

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

bool open_turns(turns *t) {
    PyThread_type_lock lock = PyThread_allocate_lock();
    if (!lock)
        return PyErr_NoMemory();
    close_turns(t);
    *t = (turns){lock, .fork_count = fork_count};
    return true;
}

void close_turns(turns *t) {
    if (t->lock)
        PyThread_free_lock(t->lock);
}

bool is_turn_abandoned(const turns *t) {
    return t->fork_count != fork_count && t->holder && t->holder != survivor;
}

/* A signal that goes to another thread does not end the wait, so it has a limit too. */
static bool wait_for_turn(const turns *t) {
    for (;;) {
        PyLockStatus status;
        WITHOUT_GIL(status =
                        PyThread_acquire_lock_timed(t->lock, SIGNAL_INTERVAL_MS * 1000LL, true));
        if (status == PY_LOCK_ACQUIRED)
            return true;
        if (PyErr_CheckSignals() < 0)
            return false;
    }
}

bool take_turn(turns *t) {
    /* Even without a holder it may be locked, by a thread that was still waiting for the GIL. */
    if (t->fork_count != fork_count && t->holder != survivor && !open_turns(t))
        return false;
    unsigned long thread = PyThread_get_thread_ident();
    if (t->holder == thread) {
        PyErr_SetString(PyExc_RuntimeError,
                        "this thread is in a call on the session already, so a signal handler or "
                        "a callback cannot use it");
        return false;
    }
    if (!PyThread_acquire_lock(t->lock, NOWAIT_LOCK) && !wait_for_turn(t))
        return false;
    t->holder = thread;
    t->fork_count = fork_count;
    return true;
}

void end_turn(turns *t) {
    t->holder = 0;
    PyThread_release_lock(t->lock);
}
