/* Pools of threads.
 *
 * Each runtime has a pool, which its sessions and compilations share. Make one yourself to share it
 * among runtimes, to keep it on certain cores, or to do Ulna's work on threads that you already
 * have.
 */
#ifndef ULNA_THREADS_H
#define ULNA_THREADS_H

#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void ulna_share_fn(void *context, size_t index);
/* Calls `share` for each index below `count`, and returns when all are done. They may run on any
 * threads, in any order, or one after another. Sessions may call this from several threads at once.
 */
typedef void ulna_parallel_fn(void *user, size_t count, ulna_share_fn *share, void *context);

typedef struct ulna_thread_pool_options {
    size_t size;
    /* How many a session uses unless it says otherwise, its caller included. The default is the
     * number of physical big cores that the process may use, within its cgroup's quota. */
    size_t threads;
    /* The pool's threads stay on these cores, and a session uses at most their number. */
    const uint32_t *cores;
    size_t core_count;
    /* With this the pool starts no threads. `user` must outlive it. */
    ulna_parallel_fn *run_in_parallel;
    void *user;
} ulna_thread_pool_options;

/* Threads start when they are first needed, and again after a fork. */
ULNA_API ulna_status ulna_thread_pool_create(const ulna_thread_pool_options *options,
                                             ulna_thread_pool **pool, ulna_error *error);
ULNA_API void ulna_thread_pool_release(ulna_thread_pool *pool);

#ifdef __cplusplus
}
#endif

#endif
