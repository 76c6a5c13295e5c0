#include "base/threads/workers.h"

#include <string.h>

#include "base/numbers.h"
#include "base/os/memory.h"
#include "base/status.h"
#include "base/threads/pool.h"

struct ulna_workers {
    ulna_thread_pool *pool;
    size_t thread_count, core_count;
    size_t
        pool_size; /* the most threads that it and the pool's other callers should have at work */
    bool are_uneven;
    uint32_t process; /* while it may hold leases, or else 0 */
    size_t leased_count;
    ulna_worker *leased[ULNA_MAX_THREADS - 1];
    ulna_share *shares[ULNA_MAX_THREADS];
    /* The caller's. The threads of a user's pool have no shares of their own, so those follow. */
    ulna_share own_shares[];
};

typedef struct sizing {
    size_t thread_count, core_count, pool_size;
    bool are_uneven;
} sizing;

static ulna_status choose_size(ulna_thread_pool *pool, size_t wanted, sizing *size,
                               ulna_error *error) {
    const ulna_thread_pool_options *options = &pool->options;
    *size = (sizing){.thread_count = 1, .core_count = 1};
    if ((wanted ? wanted : options->threads) == 1)
        return ULNA_OK;
    const ulna_topology *topology = ulna_thread_pool_topology(pool);
    if (!topology)
        return ulna_out_of_memory(error);
    size_t most = ULNA_MAX_THREADS;
    if (options->core_count > 0 && topology->count < most)
        most = topology->count;
    size_t usual = options->threads ? options->threads : topology->default_threads;
    usual = usual < most ? usual : most;
    size->thread_count = wanted == 0 ? usual : wanted < most ? wanted : most;
    /* Only the user knows where the threads of their own pool run. */
    bool has_core_each = options->run_in_parallel || size->thread_count <= topology->count;
    size->core_count = has_core_each ? size->thread_count : topology->count;
    /* Callers that each use a few threads can together have as many as the pool usually gives. */
    size->pool_size = size->thread_count > usual ? size->thread_count : usual;
    size->are_uneven =
        topology->big_count < topology->count && size->thread_count > topology->big_count;
    return ULNA_OK;
}

static ulna_status create_on(ulna_thread_pool *pool, size_t thread_count, ulna_workers **workers,
                             ulna_error *error) {
    sizing size;
    ULNA_TRY(choose_size(pool, thread_count, &size, error));
    size_t share_count = pool->options.run_in_parallel ? size.thread_count : 1;
    size_t bytes = sizeof(ulna_workers) + share_count * sizeof(ulna_share);
    ulna_workers *made = ulna_allocate_aligned(bytes, alignof(ulna_workers));
    if (!made)
        return ulna_out_of_memory(error);
    memset(made, 0, bytes);
    made->pool = ulna_thread_pool_retain(pool);
    made->thread_count = size.thread_count;
    made->core_count = size.core_count;
    made->pool_size = size.pool_size;
    made->are_uneven = size.are_uneven;
    for (size_t i = 0; i < share_count; i++)
        made->shares[i] = &made->own_shares[i];
    *workers = made;
    return ULNA_OK;
}

ulna_status ulna_workers_create(ulna_thread_pool *pool, size_t thread_count, ulna_workers **workers,
                                ulna_error *error) {
    ULNA_TRY(ulna_thread_pool_for_caller(pool, &pool, error));
    ulna_status status = create_on(pool, thread_count, workers, error);
    ulna_thread_pool_release(pool);
    return status;
}

void ulna_workers_destroy(ulna_workers *workers) {
    if (!workers)
        return;
    /* Leases from before a fork have lapsed, and the workers may be another caller's by now. */
    if (workers->process == ulna_process_id())
        ulna_workers_end_leases(workers);
    ulna_thread_pool_release(workers->pool);
    ulna_free_aligned(workers);
}

size_t ulna_workers_thread_count(const ulna_workers *workers) {
    return workers->thread_count;
}

size_t ulna_workers_core_count(const ulna_workers *workers) {
    return workers->core_count;
}

bool ulna_workers_are_uneven(const ulna_workers *workers) {
    return workers->are_uneven;
}

/* Gives how many threads there are for a loop that could use `wanted`. */
static size_t lease_up_to(ulna_workers *workers, size_t wanted) {
    size_t held = workers->leased_count;
    if (held + 1 >= wanted)
        return wanted;
    if (workers->process == 0) {
        workers->process = ulna_process_id();
        ulna_thread_pool_enter(workers->pool, workers->process);
    }
    workers->leased_count +=
        ulna_thread_pool_lease(workers->pool, workers->pool_size, workers->process,
                               workers->leased + held, wanted - 1 - held);
    for (size_t i = held; i < workers->leased_count; i++)
        workers->shares[i + 1] = &workers->leased[i]->share;
    return workers->leased_count + 1;
}

void ulna_workers_end_leases(ulna_workers *workers) {
    while (workers->leased_count > 0)
        ulna_worker_end_lease(workers->leased[--workers->leased_count]);
    if (workers->process != 0)
        ulna_thread_pool_leave(workers->pool);
    workers->process = 0;
}

static void run_on_workers(ulna_workers *workers, const ulna_parallel_loop *loop, uint32_t count) {
    const uint32_t helpers = loop->thread_count - 1;
    for (uint32_t i = 0; i < helpers; i++) {
        ulna_share_assign(loop, i + 1, count);
        ulna_worker_offer(workers->leased[i]);
    }
    ulna_share_assign(loop, 0, count);
    /* One fence serves all the offers, which can thus travel side by side. */
    atomic_thread_fence(memory_order_seq_cst);
    for (uint32_t i = 0; i < helpers; i++)
        ulna_worker_wake(workers->leased[i]);
    ulna_share_sweep(workers->shares[0]);
    for (uint32_t i = 0; i < helpers; i++)
        ulna_worker_finish(workers->leased[i]);
}

static void work_on_users_thread(void *context, size_t index) {
    const ulna_parallel_loop *loop = context;
    ulna_float_mode users_mode = ulna_float_mode_current();
    ulna_float_mode_restore(loop->float_mode);
    ulna_share_work(loop->shares[index]);
    ulna_float_mode_restore(users_mode);
}

static void run_on_users_pool(const ulna_thread_pool_options *options, ulna_parallel_loop *loop,
                              uint32_t count) {
    for (uint32_t thread = 0; thread < loop->thread_count; thread++)
        ulna_share_assign(loop, thread, count);
    options->run_in_parallel(options->user, loop->thread_count, work_on_users_thread, loop);
}

void ulna_workers_run_on(ulna_workers *workers, size_t most_threads, size_t count,
                         ulna_task_fn *task, void *context) {
    const ulna_thread_pool_options *options = &workers->pool->options;
    size_t threads = most_threads < workers->thread_count ? most_threads : workers->thread_count;
    threads = count < threads ? count : threads;
    if (threads > 1 && !options->run_in_parallel)
        threads = lease_up_to(workers, threads);
    if (threads <= 1 || (uint64_t)count >> 32 != 0) {
        for (size_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    ulna_parallel_loop loop = {task, context, ulna_float_mode_current(), workers->shares,
                               (uint32_t)threads};
    if (options->run_in_parallel)
        run_on_users_pool(options, &loop, (uint32_t)count);
    else
        run_on_workers(workers, &loop, (uint32_t)count);
}

void ulna_workers_run(ulna_workers *workers, size_t count, ulna_task_fn *task, void *context) {
    ulna_workers_run_on(workers, workers->thread_count, count, task, context);
}
