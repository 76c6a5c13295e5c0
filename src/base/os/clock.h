/* A monotonic clock. */
#ifndef ULNA_BASE_OS_CLOCK_H
#define ULNA_BASE_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t ulna_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* 0, for no deadline, if the timeout is 0 or as good as endless. */
static inline uint64_t ulna_deadline_after(uint64_t timeout_ns) {
    return timeout_ns > 0 && timeout_ns < UINT64_MAX / 2 ? ulna_now_ns() + timeout_ns : 0;
}

#endif
