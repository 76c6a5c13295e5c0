/* Queued runs. Workers take jobs in turn, and one more thread ends those that are cancelled or run
 * out of time while they wait, so that they need not wait for a worker. */
#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/threads.h"
#include "runtime/session.h"

enum {
    MAX_THREADS = 1024
};

typedef enum job_stage {
    WAITING,
    RUNNING,
    ENDING,
    DONE
} job_stage;

struct ulna_job {
    atomic_size_t references;
    ulna_queue *queue;
    ulna_session *session;
    ulna_job_desc desc;
    uint64_t deadline_ns; /* or 0 */
    ulna_error result;
    /* Under the queue's lock. */
    job_stage stage;
    bool is_cancelled;
    ulna_job *earlier, *later;
};

struct ulna_queue {
    atomic_size_t references; /* the user's, and one for each job */
    ulna_mutex lock;
    ulna_condition has_work, has_alarm, has_result;
    ulna_job *first, *last; /* those that wait, in the order of their turns */
    size_t unfinished;
    uint64_t alarm_ns; /* no waiting job's deadline is earlier; 0 if none has one */
    bool is_closing;
    uint32_t process; /* that its threads are in */
    size_t thread_count;
    ulna_thread threads[];
};

/* The child of a fork has none of its threads, and must not touch the locks that they may hold. */
static bool is_inherited(const ulna_queue *queue) {
    return queue->process != ulna_process_id();
}

static ulna_status refuse_inherited(ulna_error *error) {
    return ulna_fail(
        error, ULNA_ERROR_ARGUMENT,
        "the queue's threads did not survive a fork; make a new queue in this process");
}

static void drop_queue(ulna_queue *queue) {
    if (atomic_fetch_sub(&queue->references, 1) > 1 || is_inherited(queue))
        return;
    ulna_condition_destroy(&queue->has_work);
    ulna_condition_destroy(&queue->has_alarm);
    ulna_condition_destroy(&queue->has_result);
    ulna_mutex_destroy(&queue->lock);
    free(queue);
}

void ulna_job_release(ulna_job *job) {
    if (!job || atomic_fetch_sub(&job->references, 1) > 1)
        return;
    drop_queue(job->queue);
    free(job);
}

/* The functions from here to the threads' own are called with the lock held. */

static void line_up(ulna_queue *queue, ulna_job *job) {
    job->earlier = queue->last;
    while (job->earlier && job->earlier->desc.priority < job->desc.priority)
        job->earlier = job->earlier->earlier;
    job->later = job->earlier ? job->earlier->later : queue->first;
    *(job->earlier ? &job->earlier->later : &queue->first) = job;
    *(job->later ? &job->later->earlier : &queue->last) = job;
}

static void take_out(ulna_queue *queue, ulna_job *job, job_stage stage) {
    *(job->earlier ? &job->earlier->later : &queue->first) = job->later;
    *(job->later ? &job->later->earlier : &queue->last) = job->earlier;
    job->stage = stage;
}

static void wake_all(ulna_queue *queue) {
    ulna_condition_broadcast(&queue->has_work);
    ulna_condition_broadcast(&queue->has_alarm);
}

/* Lets go of the lock while the user's callback runs. */
static void finish(ulna_queue *queue, ulna_job *job) {
    ulna_session *session = job->session;
    bool has_session = job->stage == RUNNING;
    job->stage = ENDING;
    ulna_mutex_unlock(&queue->lock);
    if (job->desc.on_done)
        job->desc.on_done(job->desc.user, has_session ? session : NULL, &job->result);

    ulna_mutex_lock(&queue->lock);
    session->is_taken &= !has_session;
    if (--session->job_count == 0)
        atomic_store(&session->queue, NULL);
    else
        ulna_condition_signal(&queue->has_work);
    ulna_mutex_unlock(&queue->lock);
    ulna_session_release(session);

    ulna_mutex_lock(&queue->lock);
    job->stage = DONE;
    ulna_condition_broadcast(&queue->has_result);
    if (--queue->unfinished == 0 && queue->is_closing)
        wake_all(queue);
    ulna_job_release(job);
}

static bool is_due_to_end(const ulna_job *job, uint64_t now) {
    return job->is_cancelled || (job->deadline_ns && job->deadline_ns <= now);
}

static ulna_job *find_runnable(const ulna_queue *queue) {
    uint64_t now = queue->alarm_ns ? ulna_now_ns() : 0;
    ulna_job *job = queue->first;
    while (job && (job->session->is_taken || is_due_to_end(job, now)))
        job = job->later;
    return job;
}

static bool set_alarm(ulna_queue *queue, uint64_t deadline_ns) {
    bool is_earlier = deadline_ns && (!queue->alarm_ns || deadline_ns < queue->alarm_ns);
    queue->alarm_ns = is_earlier ? deadline_ns : queue->alarm_ns;
    return is_earlier;
}

/* Finds a waiting job that is cancelled or overdue. If there is none, sets the alarm for the next.
 */
static ulna_job *find_due_to_end(ulna_queue *queue) {
    uint64_t now = ulna_now_ns();
    for (ulna_job *job = queue->first; job; job = job->later)
        if (is_due_to_end(job, now))
            return job;
    queue->alarm_ns = 0;
    for (const ulna_job *job = queue->first; job; job = job->later)
        set_alarm(queue, job->deadline_ns);
    return NULL;
}

static void await_alarm(ulna_queue *queue) {
    if (queue->alarm_ns)
        ulna_condition_wait_until(&queue->has_alarm, &queue->lock, queue->alarm_ns);
    else
        ulna_condition_wait(&queue->has_alarm, &queue->lock);
}

static bool is_closed(const ulna_queue *queue) {
    return queue->is_closing && queue->unfinished == 0;
}

/* The threads */

static void run(ulna_job *job) {
    ulna_status status = ULNA_OK;
    if (job->desc.on_start)
        status = job->desc.on_start(job->desc.user, job->session, &job->result);
    if (status == ULNA_OK)
        status = ulna_session_run_until(job->session, job->deadline_ns, &job->result);
    job->result.status = status;
}

static void *work(void *argument) {
    ulna_queue *queue = argument;
    ulna_mutex_lock(&queue->lock);
    while (!is_closed(queue)) {
        ulna_job *job = find_runnable(queue);
        if (!job) {
            ulna_condition_wait(&queue->has_work, &queue->lock);
            continue;
        }
        take_out(queue, job, RUNNING);
        job->session->is_taken = true;
        atomic_store(&job->session->interruption.is_cancelled, false);
        ulna_mutex_unlock(&queue->lock);
        run(job);
        ulna_mutex_lock(&queue->lock);
        finish(queue, job);
    }
    ulna_mutex_unlock(&queue->lock);
    return NULL;
}

static void *end_overdue_jobs(void *argument) {
    ulna_queue *queue = argument;
    ulna_mutex_lock(&queue->lock);
    while (!is_closed(queue)) {
        ulna_job *job = find_due_to_end(queue);
        if (!job) {
            await_alarm(queue);
            continue;
        }
        take_out(queue, job, ENDING);
        ulna_error_set(&job->result, job->is_cancelled ? ULNA_ERROR_CANCELLED : ULNA_ERROR_DEADLINE,
                       "the job %s before its turn came",
                       job->is_cancelled ? "was cancelled" : "passed its deadline");
        finish(queue, job);
    }
    ulna_mutex_unlock(&queue->lock);
    return NULL;
}

/* The user's side */

static ulna_queue *new_queue(size_t thread_count) {
    ulna_queue *queue = calloc(1, sizeof *queue + thread_count * sizeof(ulna_thread));
    if (!queue)
        return NULL;
    atomic_init(&queue->references, 1);
    queue->process = ulna_process_id();
    ulna_mutex_init(&queue->lock);
    ulna_condition_init(&queue->has_work);
    ulna_condition_init(&queue->has_alarm);
    ulna_condition_init(&queue->has_result);
    return queue;
}

ulna_status ulna_queue_create(const ulna_queue_options *options, ulna_queue **queue,
                              ulna_error *error) {
    ulna_queue_options full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_queue_options, &full, options, error));
    if (!queue || full.threads > MAX_THREADS)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a queue needs a result, and at most %d threads", MAX_THREADS);
    *queue = NULL;
    size_t workers = full.threads ? full.threads : 1;
    ulna_queue *made = new_queue(workers + 1);
    if (!made)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i <= workers; i++, made->thread_count++) {
        if (!ulna_thread_start(&made->threads[i], i < workers ? work : end_overdue_jobs, made)) {
            ulna_queue_release(made);
            return ulna_fail(error, ULNA_ERROR_MEMORY, "cannot start the queue's threads");
        }
    }
    *queue = made;
    return ULNA_OK;
}

void ulna_queue_release(ulna_queue *queue) {
    if (!queue || is_inherited(queue))
        return;
    ulna_mutex_lock(&queue->lock);
    queue->is_closing = true;
    wake_all(queue);
    ulna_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->thread_count; i++)
        ulna_thread_join(queue->threads[i]);
    drop_queue(queue);
}

/* False if the session is another queue's. */
static bool admit(ulna_queue *queue, ulna_job *job) {
    ulna_session *session = job->session;
    ulna_queue *owner = NULL;
    if (!atomic_compare_exchange_strong(&session->queue, &owner, queue) && owner != queue)
        return false;
    session->job_count++;
    atomic_fetch_add(&session->references, 1);
    atomic_fetch_add(&queue->references, 1);
    queue->unfinished++;
    line_up(queue, job);
    if (set_alarm(queue, job->deadline_ns))
        ulna_condition_signal(&queue->has_alarm);
    ulna_condition_signal(&queue->has_work);
    return true;
}

ulna_status ulna_queue_submit(ulna_queue *queue, ulna_session *session, const ulna_job_desc *desc,
                              ulna_job **job, ulna_error *error) {
    if (job)
        *job = NULL;
    if (!queue || !session)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the queue or the session is NULL");
    if (is_inherited(queue))
        return refuse_inherited(error);
    ulna_job_desc full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_job_desc, &full, desc, error));
    ulna_job *made = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    atomic_init(&made->references, job ? 2 : 1);
    made->queue = queue;
    made->session = session;
    made->desc = full;
    made->deadline_ns = ulna_deadline_after(full.timeout_ns);

    ulna_mutex_lock(&queue->lock);
    bool is_admitted = admit(queue, made);
    if (is_admitted && job)
        *job = made;
    ulna_mutex_unlock(&queue->lock);
    if (is_admitted)
        return ULNA_OK;
    free(made);
    return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                     "the session has unfinished jobs in another queue");
}

bool ulna_job_is_done(const ulna_job *job) {
    if (is_inherited(job->queue))
        return true;
    ulna_mutex_lock(&job->queue->lock);
    bool is_done = job->stage == DONE;
    ulna_mutex_unlock(&job->queue->lock);
    return is_done;
}

static void await_job(const ulna_job *job) {
    ulna_mutex_lock(&job->queue->lock);
    while (job->stage != DONE)
        ulna_condition_wait(&job->queue->has_result, &job->queue->lock);
    ulna_mutex_unlock(&job->queue->lock);
}

ulna_status ulna_job_wait(ulna_job *job, ulna_error *error) {
    if (!job)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the job is NULL");
    if (!is_inherited(job->queue))
        await_job(job);
    else if (job->stage != DONE)
        return refuse_inherited(error);
    if (error && job->result.status != ULNA_OK)
        *error = job->result;
    return job->result.status;
}

void ulna_job_cancel(ulna_job *job) {
    if (is_inherited(job->queue))
        return;
    ulna_mutex_lock(&job->queue->lock);
    job->is_cancelled = true;
    if (job->stage == RUNNING)
        ulna_session_cancel(job->session);
    if (job->stage == WAITING)
        ulna_condition_signal(&job->queue->has_alarm);
    ulna_mutex_unlock(&job->queue->lock);
}
