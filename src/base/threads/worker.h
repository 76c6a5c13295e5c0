/* One thread of a pool. It spins briefly between parallel loops, and then sleeps. */
#ifndef ULNA_BASE_THREADS_WORKER_H
#define ULNA_BASE_THREADS_WORKER_H

#include "base/os/cores.h"
#include "base/os/threads.h"
#include "base/threads/share.h"

typedef struct ulna_worker {
    ulna_share share;

    /* The process of the caller that has leased it, or 0. After a fork, the lease of a thread that
     * no longer exists thus lapses by itself. */
    alignas(ULNA_CACHE_LINE) _Atomic uint32_t lessee;
    uint32_t process; /* the one that its thread was started in, or 0 */
    atomic_bool is_asleep;
    ulna_thread thread;
    ulna_mutex lock;
    ulna_condition wake;
    const ulna_core_set *cores; /* or NULL for those of the thread that started it */
} ulna_worker;

/* It has no thread yet. NULL if memory runs out. */
ulna_worker *ulna_worker_create(void);
/* Accepts NULL. */
void ulna_worker_destroy(ulna_worker *worker);

/* Takes a worker that no one else has, and starts its thread if this process has not. */
bool ulna_worker_try_lease(ulna_worker *worker, uint32_t process, const ulna_core_set *cores);
void ulna_worker_end_lease(ulna_worker *worker);

/* The lessee calls these three in turn, for each parallel loop. */

/* Lets the worker begin its share, which has been assigned. */
void ulna_worker_offer(ulna_worker *worker);
/* A sequentially consistent fence must come between the offer and this. */
void ulna_worker_wake(ulna_worker *worker);
/* Waits for a worker that has begun, and withdraws the offer from one that has not. */
void ulna_worker_finish(ulna_worker *worker);

#endif
