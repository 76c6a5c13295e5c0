/* A pool of threads that spin briefly between jobs and then sleep. */
#ifndef ULNA_BASE_WORKERS_H
#define ULNA_BASE_WORKERS_H

#include <ulna/backend.h>

#include "base/cores.h"

/* `thread_count` includes the caller, and 0 means one for each big core. The threads start with the
 * first job, and again after a fork, and keep to the big cores if they fit there. NULL if memory
 * runs out. */
ulna_workers *ulna_workers_create(size_t thread_count);
ulna_workers *ulna_workers_create_on(const ulna_cores *cores, size_t thread_count);
void ulna_workers_destroy(ulna_workers *workers);
size_t ulna_workers_thread_count(const ulna_workers *workers);
/* Must some of the threads run on little cores? */
bool ulna_workers_are_uneven(const ulna_workers *workers);

/* See ulna_host.parallel_for. Threads that cannot be started, or are slow to wake, are not waited
 * for: the others take their shares. */
void ulna_workers_run(ulna_workers *workers, size_t count, ulna_task_fn *task, void *context);

/* Makes sure that the threads belong to this process. Call it before each series of jobs. */
void ulna_workers_check_fork(ulna_workers *workers);

#endif
