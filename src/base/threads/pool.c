#include "base/threads/pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/sized.h"

static ulna_status read_cores(const ulna_thread_pool_options *options, ulna_core_set *cores,
                              ulna_error *error) {
    *cores = options->core_count > 0 ? (ulna_core_set){0} : ulna_allowed_cores();
    if (options->core_count > 0 && !options->cores)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the list of cores is NULL");
    if (options->core_count > 0 && options->run_in_parallel)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a pool with run_in_parallel has no threads to keep on a list of cores");
    for (size_t i = 0; i < options->core_count; i++) {
        if (options->cores[i] >= ulna_machine_core_count())
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "there is no core %u: the machine has %zu, from 0 on",
                             options->cores[i], ulna_machine_core_count());
        ulna_core_set_add(cores, options->cores[i]);
    }
    return ULNA_OK;
}

ulna_status ulna_thread_pool_create(const ulna_thread_pool_options *options,
                                    ulna_thread_pool **pool, ulna_error *error) {
    if (!pool)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the result is NULL");
    *pool = NULL;
    ulna_thread_pool_options full;
    ulna_core_set cores;
    ULNA_TRY(ULNA_READ_SIZED(ulna_thread_pool_options, &full, options, error));
    ULNA_TRY(read_cores(&full, &cores, error));
    ulna_thread_pool *made = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->options = full;
    made->options.size = sizeof full;
    made->options.cores = NULL;
    made->cores = cores;
    made->process = ulna_process_id();
    *pool = made;
    return ULNA_OK;
}

ulna_thread_pool *ulna_thread_pool_retain(ulna_thread_pool *pool) {
    atomic_fetch_add(&pool->references, 1);
    return pool;
}

void ulna_thread_pool_release(ulna_thread_pool *pool) {
    if (!pool || atomic_fetch_sub(&pool->references, 1) > 1)
        return;
    for (size_t i = 0; i < ULNA_COUNT_OF(pool->workers); i++)
        ulna_worker_destroy(pool->workers[i]);
    free(pool->topology);
    free(pool);
}

ulna_status ulna_thread_pool_for_caller(ulna_thread_pool *shared, ulna_thread_pool **pool,
                                        ulna_error *error) {
    if (shared->options.core_count == 0 && !shared->options.run_in_parallel) {
        ulna_core_set cores = ulna_allowed_cores();
        if (memcmp(&cores, &shared->cores, sizeof cores) != 0)
            return ulna_thread_pool_create(&shared->options, pool, error);
    }
    *pool = ulna_thread_pool_retain(shared);
    return ULNA_OK;
}

/* The next two publish what they make by an exchange, and not under a lock, which a fork could
 * leave held. */

const ulna_topology *ulna_thread_pool_topology(ulna_thread_pool *pool) {
    ulna_topology *known = pool->topology, *fresh = known ? NULL : malloc(sizeof *fresh);
    if (!fresh)
        return known;
    /* The user's own choice of cores is taken as it is. */
    size_t count = ulna_core_set_count(&pool->cores);
    *fresh = pool->options.core_count > 0 ? (ulna_topology){pool->cores, count, count, count}
                                          : ulna_topology_of(&pool->cores, "");
    if (!atomic_compare_exchange_strong(&pool->topology, &known, fresh))
        free(fresh);
    return pool->topology;
}

static ulna_worker *worker_at(ulna_thread_pool *pool, size_t index) {
    ulna_worker *known = pool->workers[index], *fresh = known ? NULL : ulna_worker_create();
    if (fresh && !atomic_compare_exchange_strong(&pool->workers[index], &known, fresh))
        ulna_worker_destroy(fresh);
    return pool->workers[index];
}

/* Workers keep to the big cores while they fit there, beside a caller. A thread would otherwise
 * inherit the cores of whichever caller first needed it. */
static const ulna_core_set *cores_for(const ulna_thread_pool *pool, size_t index,
                                      uint32_t process) {
    const ulna_topology *topology = pool->topology;
    bool are_alike = topology->big_count == topology->count;
    /* The child of a fork may have been given other cores. */
    if (process != pool->process && are_alike && pool->options.core_count == 0)
        return NULL;
    return index + 1 < topology->big_count ? &topology->big : &pool->cores;
}

void ulna_thread_pool_enter(ulna_thread_pool *pool, uint32_t process) {
    uint64_t callers = pool->callers, more;
    do
        more = (callers >> 32 == process ? callers : (uint64_t)process << 32) + 1;
    while (!atomic_compare_exchange_weak(&pool->callers, &callers, more));
}

void ulna_thread_pool_leave(ulna_thread_pool *pool) {
    pool->callers--;
}

size_t ulna_thread_pool_lease(ulna_thread_pool *pool, size_t most_threads, uint32_t process,
                              ulna_worker **leased, size_t wanted) {
    const size_t callers = (uint32_t)pool->callers;
    size_t count = 0;
    for (size_t i = 0; callers + i < most_threads && count < wanted; i++) {
        ulna_worker *worker = worker_at(pool, i);
        if (worker && ulna_worker_try_lease(worker, process, cores_for(pool, i, process)))
            leased[count++] = worker;
    }
    return count;
}
