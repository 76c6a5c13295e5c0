/* Dividing the tasks of a parallel loop among threads.
 *
 * Each thread starts on its own contiguous share, so that the same rows stay on one core from layer
 * to layer. When that is done, it steals from the ends of a few others.
 */
#ifndef ULNA_BASE_THREADS_SHARE_H
#define ULNA_BASE_THREADS_SHARE_H

#include <stdalign.h>
#include <stdatomic.h>

#include <ulna/backend.h>

#include "base/float_mode.h"

enum {
    ULNA_CACHE_LINE = 64
};

typedef struct ulna_share ulna_share;

typedef struct ulna_parallel_loop {
    ulna_task_fn *task;
    void *context;
    ulna_float_mode float_mode; /* the caller's, which all threads follow */
    ulna_share *const *shares;  /* by thread */
    uint32_t thread_count;
} ulna_parallel_loop;

/* All that a thread needs in order to begin lies in one cache line. */
struct ulna_share {
    alignas(ULNA_CACHE_LINE) _Atomic uint64_t tasks; /* those that are left: first << 32 | end */
    atomic_uint state;                               /* see worker.c */
    uint32_t thread;
    ulna_parallel_loop loop;
};

_Static_assert(sizeof(ulna_share) == ULNA_CACHE_LINE, "a share is one cache line");

/* The first task of a thread's share. */
static inline uint64_t ulna_share_start(uint64_t thread, uint64_t thread_count,
                                        uint64_t task_count) {
    return (thread * task_count + thread_count - 1) / thread_count;
}

/* A thief tries a few neighbours, and then threads at distances that double. Work thus spreads
 * through all threads, while each of 64 reads only 7 other cache lines. */
static inline uint32_t ulna_next_victim(uint32_t distance) {
    enum {
        NEAR_VICTIMS = 4
    };
    return distance < NEAR_VICTIMS ? distance + 1 : 2 * distance;
}

/* Gives a thread its part of `task_count` tasks. */
void ulna_share_assign(const ulna_parallel_loop *loop, uint32_t thread, uint32_t task_count);
/* Runs a share's tasks on the calling thread, and then what it can steal from a few others. */
void ulna_share_work(ulna_share *own);
/* Runs the tasks that are left in any share, so that none waits for a thread that is late. */
void ulna_share_sweep(ulna_share *own);

#endif
