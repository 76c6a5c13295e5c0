/* Running sessions in the background, by priority.
 *
 * The jobs of different sessions run side by side, and those of one session one after another.
 * While a session has unfinished jobs it belongs to the queue: only their callbacks may touch it.
 * Any thread may use a queue or a job. A queue does not survive a fork.
 */
#ifndef ULNA_QUEUE_H
#define ULNA_QUEUE_H

#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ulna_queue ulna_queue;
typedef struct ulna_job ulna_job;

typedef struct ulna_queue_options {
    size_t size;
    size_t threads; /* the jobs that run at once; default 1. Each may use a thread pool too. */
} ulna_queue_options;

ULNA_API ulna_status ulna_queue_create(const ulna_queue_options *options, ulna_queue **queue,
                                       ulna_error *error);
/* Waits until every job is done. A job's callback must not call it. */
ULNA_API void ulna_queue_release(ulna_queue *queue);

typedef struct ulna_job_desc {
    size_t size;
    int32_t priority;    /* higher goes first, and equals in turn; a run is never pre-empted */
    uint64_t timeout_ns; /* from now to its deadline; default: none */
    /* Optional. Called just before the run, to set inputs or bindings. An error ends the job. */
    ulna_status (*on_start)(void *user, ulna_session *session, ulna_error *error);
    /* Optional. Called exactly once, on a thread of the queue, with the session to itself, or with
     * NULL if the job ended before its turn came. It may submit jobs, but must not wait for any. */
    void (*on_done)(void *user, ulna_session *session, const ulna_error *result);
    void *user;
} ulna_job_desc;

/* Queues one run. `desc` may be NULL, and so may `job`, for a job that nobody waits for. */
ULNA_API ulna_status ulna_queue_submit(ulna_queue *queue, ulna_session *session,
                                       const ulna_job_desc *desc, ulna_job **job,
                                       ulna_error *error);

/* A job is done once its on_done() has returned. */
ULNA_API bool ulna_job_is_done(const ulna_job *job);
/* Waits until the job is done, and gives the job's result. */
ULNA_API ulna_status ulna_job_wait(ulna_job *job, ulna_error *error);
/* Ends a job with ULNA_ERROR_CANCELLED: a waiting one at once, and a running one before its
 * next step. One that is past its last step is left alone. */
ULNA_API void ulna_job_cancel(ulna_job *job);
/* Releases the caller's reference. An unfinished job still runs. */
ULNA_API void ulna_job_release(ulna_job *job);

#ifdef __cplusplus
}
#endif

#endif
