#include "signals.h"

#include <fenv.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_MS = 1000000,
    /* A busy Python thread takes 5 ms to hand over the GIL. Checking less often then keeps the
     * waits to a hundredth of the call, as far as the longest interval allows. */
    WORK_PER_WAIT = 100,
    LONGEST_INTERVAL_MS = 300,
};

static _Thread_local signal_watch *current;

void begin_watch(signal_watch *watch) {
    *watch = (signal_watch){.outer = current};
    current = watch;
}

PyObject *end_watch(signal_watch *watch, PyObject *result) {
    current = watch->outer;
    if (!watch->type)
        return result;
    Py_XDECREF(result);
    PyErr_Restore(watch->type, watch->value, watch->traceback);
    return NULL;
}

void end_call_with_exception(void) {
    if (current && !current->type)
        PyErr_Fetch(&current->type, &current->value, &current->traceback);
    else
        PyErr_WriteUnraisable(NULL);
}

/* Kernels ask often, and this clock is several times quicker to read than the precise one. */
static uint64_t coarse_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

static uint64_t interval_after(uint64_t wait_ns) {
    uint64_t ms = wait_ns / NS_PER_MS * WORK_PER_WAIT;
    ms = ms < SIGNAL_INTERVAL_MS ? SIGNAL_INTERVAL_MS : ms;
    return (ms < LONGEST_INTERVAL_MS ? ms : LONGEST_INTERVAL_MS) * NS_PER_MS;
}

static void run_handlers(signal_watch *watch, uint64_t now) {
    /* A kernel may be flushing subnormals to zero, which the handlers must not. */
    fenv_t kernels_mode;
    fegetenv(&kernels_mode);
    fesetenv(FE_DFL_ENV);
    PyGILState_STATE state = PyGILState_Ensure();
    uint64_t wait_ns = coarse_now_ns() - now;
    if (!PyErr_Occurred() && PyErr_CheckSignals() < 0)
        end_call_with_exception();
    PyGILState_Release(state);
    fesetenv(&kernels_mode);
    watch->due_ns = coarse_now_ns() + interval_after(wait_ns);
}

bool has_handler_raised(void *unused) {
    (void)unused;
    signal_watch *watch = current;
    if (!watch || watch->type || watch->due_ns == UINT64_MAX)
        return watch && watch->type;
    uint64_t now = coarse_now_ns();
    if (now < watch->due_ns)
        return false;
    if (watch->due_ns == 0)
        watch->due_ns = now + interval_after(0);
    else if (gettid() != getpid())
        watch->due_ns = UINT64_MAX; /* only the main thread runs handlers */
    else
        run_handlers(watch, now);
    return watch->type != NULL;
}
