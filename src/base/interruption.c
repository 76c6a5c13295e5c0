#include "base/interruption.h"

#include "base/clock.h"
#include "base/status.h"

bool ulna_is_interrupted(const ulna_interruption *interruption) {
    return interruption &&
           (atomic_load_explicit(&interruption->is_cancelled, memory_order_relaxed) ||
            (interruption->deadline_ns && ulna_now_ns() >= interruption->deadline_ns));
}

ulna_status ulna_check_interruption(const ulna_interruption *interruption, ulna_error *error) {
    if (!ulna_is_interrupted(interruption))
        return ULNA_OK;
    if (atomic_load(&interruption->is_cancelled))
        return ulna_fail(error, ULNA_ERROR_CANCELLED, "the run was cancelled");
    return ulna_fail(error, ULNA_ERROR_DEADLINE, "the run passed its deadline");
}
