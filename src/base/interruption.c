#include "base/interruption.h"

#include "base/os/clock.h"
#include "base/status.h"

static bool is_cancelled(const ulna_interruption *interruption) {
    if (atomic_load_explicit(&interruption->is_cancelled, memory_order_relaxed))
        return true;
    if (!interruption->ask || !interruption->ask(interruption->user))
        return false;
    /* A kernel may leave its work half done on this answer, so it must not be taken back. */
    atomic_store(&((ulna_interruption *)interruption)->is_cancelled, true);
    return true;
}

bool ulna_is_interrupted(const ulna_interruption *interruption) {
    return interruption &&
           (is_cancelled(interruption) ||
            (interruption->deadline_ns && ulna_now_ns() >= interruption->deadline_ns));
}

ulna_status ulna_check_interruption(const ulna_interruption *interruption, ulna_error *error) {
    if (!ulna_is_interrupted(interruption))
        return ULNA_OK;
    const char *activity = interruption->activity ? interruption->activity : "the run";
    if (atomic_load(&interruption->is_cancelled))
        return ulna_fail(error, ULNA_ERROR_CANCELLED, "%s was cancelled", activity);
    return ulna_fail(error, ULNA_ERROR_DEADLINE, "%s passed its deadline", activity);
}
