/* Letting Python's signal handlers run during a long call into the library.
 *
 * The call is not cancelled and repeated for them, which would lose its work and spoil a model's
 * state. They run inside it, whenever the library asks whether it is cancelled, and it is cancelled
 * only if one of them raises. */
#ifndef ULNA_PYTHON_SIGNALS_H
#define ULNA_PYTHON_SIGNALS_H

#include "core.h"

enum {
    /* How long a signal may wait for its handler: too short to notice, yet longer than most runs.
     */
    SIGNAL_INTERVAL_MS = 50
};

/* One call of the present thread. It lives on that call's stack. */
typedef struct signal_watch {
    struct signal_watch *outer; /* the watch of the call whose handler made this one */
    uint64_t due_ns;            /* when to check for signals next; 0 until the library first asks */
    PyObject *type, *value, *traceback; /* the exception that a handler raised */
} signal_watch;

void begin_watch(signal_watch *watch);
/* Passes `result` on, unless a handler has raised: then it drops it, and raises the same. */
PyObject *end_watch(signal_watch *watch, PyObject *result);

/* A ulna_cancel_fn. Any thread may call it, with the GIL or without. */
bool has_handler_raised(void *unused);
/* For callbacks that run Python code, in which a handler may raise as well. Takes the present
 * exception over, to end the thread's call with it. */
void end_call_with_exception(void);

#endif
