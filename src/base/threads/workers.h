/* The threads that one caller works with: itself, and the workers that it leases from a pool. */
#ifndef ULNA_BASE_THREADS_WORKERS_H
#define ULNA_BASE_THREADS_WORKERS_H

#include <ulna/backend.h>
#include <ulna/threads.h>

/* `thread_count` is the most that it will use, the caller included. 0 is the pool's default. */
ulna_status ulna_workers_create(ulna_thread_pool *pool, size_t thread_count, ulna_workers **workers,
                                ulna_error *error);
/* Accepts NULL. */
void ulna_workers_destroy(ulna_workers *workers);
size_t ulna_workers_thread_count(const ulna_workers *workers);
/* How many of those threads can run at the same time. */
size_t ulna_workers_core_count(const ulna_workers *workers);
/* Must some of the threads run on little cores? */
bool ulna_workers_are_uneven(const ulna_workers *workers);

/* See ulna_host.parallel_for and parallel_for_on. Workers that serve another caller, cannot be
 * started or are slow to wake are not waited for: the other threads take their tasks. */
void ulna_workers_run(ulna_workers *workers, size_t count, ulna_task_fn *task, void *context);
void ulna_workers_run_on(ulna_workers *workers, size_t most_threads, size_t count,
                         ulna_task_fn *task, void *context);
/* Gives the workers back to the pool. They are kept from loop to loop until then, so that a run
 * leases them once and each share stays on its core. */
void ulna_workers_end_leases(ulna_workers *workers);

#endif
