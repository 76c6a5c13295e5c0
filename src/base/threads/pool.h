/* A pool of threads. Callers lease its workers, so that they never wait for one another. */
#ifndef ULNA_BASE_THREADS_POOL_H
#define ULNA_BASE_THREADS_POOL_H

#include <ulna/threads.h>

#include "base/threads/topology.h"
#include "base/threads/worker.h"

enum {
    ULNA_MAX_THREADS = 256 /* in one parallel loop, its caller included */
};

struct ulna_thread_pool {
    atomic_size_t references;
    ulna_thread_pool_options options; /* without its list of cores, which `cores` replaces */
    ulna_core_set cores;
    uint32_t process; /* the one that created it */
    _Atomic(ulna_topology *)
        topology; /* read when it is first needed, as that means reading files */
    /* process << 32 | how many of its threads are between enter() and leave(). A fork thus starts
     * the count afresh. */
    _Atomic uint64_t callers;
    _Atomic(ulna_worker *) workers[ULNA_MAX_THREADS - 1];
};

ulna_thread_pool *ulna_thread_pool_retain(ulna_thread_pool *pool);

/* Gives a new reference to the pool that suits the calling thread. That is `shared`, unless the
 * user has moved the thread to other cores than that pool was made on. */
ulna_status ulna_thread_pool_for_caller(ulna_thread_pool *shared, ulna_thread_pool **pool,
                                        ulna_error *error);
/* NULL if memory runs out. */
const ulna_topology *ulna_thread_pool_topology(ulna_thread_pool *pool);

/* A caller enters before it leases workers, and leaves when it has given them back. */
void ulna_thread_pool_enter(ulna_thread_pool *pool, uint32_t process);
void ulna_thread_pool_leave(ulna_thread_pool *pool);
/* Leases up to `wanted` workers, and gives how many were free. It takes none that would bring the
 * callers and the workers together above `most_threads`. The topology must have been read. */
size_t ulna_thread_pool_lease(ulna_thread_pool *pool, size_t most_threads, uint32_t process,
                              ulna_worker **leased, size_t wanted);

#endif
