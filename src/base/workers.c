#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/float_mode.h"
#include "base/threads.h"

enum {
    CACHE_LINE = 64,
    MAX_THREADS = 256,
    /* A waiting thread offers its core after this many pauses, so that sessions which compete
     * for cores do not spin against each other. */
    PAUSES_PER_YIELD = 256,
    /* Longer than the serial stretches of an inference, and the gap between back-to-back ones. */
    SPIN_NS = 300 * 1000,
};

/* One thread's tasks. Its owner takes them from the front, and others steal from the back. */
typedef struct share {
    alignas(CACHE_LINE) _Atomic uint64_t range; /* first << 32 | end */
    ulna_workers *workers;
    pthread_t thread;
} share;

struct ulna_workers {
    /* The job. It is read only by a thread that holds one of its tasks, so it cannot change. */
    alignas(CACHE_LINE) ulna_task_fn *task;
    void *context;
    ulna_float_mode float_mode; /* the caller's, which all threads follow */
    atomic_uint generation;
    atomic_bool stopping;

    alignas(CACHE_LINE) atomic_size_t unfinished;

    alignas(CACHE_LINE) atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    ulna_cores cores;
    size_t thread_count;
    size_t started; /* threads, the caller's not included */
    pid_t process;  /* that they were started in, or 0 */
    share shares[];
};

/* One round of a spin. Gives true if it offered the core to another thread. */
static bool relax(unsigned *rounds) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__) || __ARM_ARCH >= 7
    __asm__ volatile("yield");
#endif
    if (++*rounds % PAUSES_PER_YIELD != 0)
        return false;
    sched_yield();
    return true;
}

static bool take(share *from, bool is_own, size_t *index) {
    uint64_t range = atomic_load_explicit(&from->range, memory_order_relaxed);
    while (range >> 32 < (uint32_t)range) {
        uint64_t rest = is_own ? range + (UINT64_C(1) << 32) : range - 1;
        if (atomic_compare_exchange_weak(&from->range, &range, rest)) {
            *index = is_own ? (size_t)(range >> 32) : (uint32_t)rest;
            return true;
        }
    }
    return false;
}

static void work(ulna_workers *workers, size_t thread) {
    size_t done = 0, index;
    for (size_t i = 0; i < workers->thread_count; i++) {
        share *from = &workers->shares[(thread + i) % workers->thread_count];
        for (; take(from, i == 0, &index); done++) {
            if (done == 0 && thread > 0)
                ulna_float_mode_restore(workers->float_mode);
            workers->task(workers->context, index, thread);
        }
    }
    if (done > 0)
        atomic_fetch_sub(&workers->unfinished, done);
}

static void await_job(ulna_workers *workers, unsigned seen) {
    uint64_t deadline = 0;
    for (unsigned rounds = 0; atomic_load(&workers->generation) == seen;) {
        if (!relax(&rounds))
            continue;
        uint64_t now = ulna_now_ns();
        deadline = deadline ? deadline : now + SPIN_NS;
        if (now < deadline)
            continue;
        pthread_mutex_lock(&workers->lock);
        atomic_fetch_add(&workers->sleepers, 1);
        while (atomic_load(&workers->generation) == seen)
            pthread_cond_wait(&workers->wake, &workers->lock);
        atomic_fetch_sub(&workers->sleepers, 1);
        pthread_mutex_unlock(&workers->lock);
    }
}

static void *serve(void *argument) {
    share *own = argument;
    ulna_workers *workers = own->workers;
    if (!ulna_workers_are_uneven(workers))
        ulna_keep_to_big_cores(&workers->cores);
    for (;;) {
        unsigned seen = atomic_load(&workers->generation);
        if (atomic_load(&workers->stopping))
            return NULL;
        work(workers, (size_t)(own - workers->shares));
        await_job(workers, seen);
    }
}

static void announce(ulna_workers *workers) {
    atomic_fetch_add(&workers->generation, 1);
    if (atomic_load(&workers->sleepers) > 0) {
        pthread_mutex_lock(&workers->lock);
        pthread_cond_broadcast(&workers->wake);
        pthread_mutex_unlock(&workers->lock);
    }
}

static void start(ulna_workers *workers) {
    workers->process = getpid();
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->wake, NULL);
    while (workers->started + 1 < workers->thread_count) {
        share *next = &workers->shares[workers->started + 1];
        if (!ulna_thread_start(&next->thread, serve, next))
            break;
        workers->started++;
    }
}

void ulna_workers_check_fork(ulna_workers *workers) {
    if (workers->process == 0 || workers->process == getpid())
        return;
    workers->process = 0;
    workers->started = 0;
    atomic_store(&workers->sleepers, 0);
}

void ulna_workers_run(ulna_workers *workers, size_t count, ulna_task_fn *task, void *context) {
    if (count <= 1 || workers->thread_count == 1 || (uint64_t)count >> 32 != 0) {
        for (size_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    if (workers->process == 0)
        start(workers);

    workers->task = task;
    workers->context = context;
    workers->float_mode = ulna_float_mode_current();
    atomic_store_explicit(&workers->unfinished, count, memory_order_relaxed);
    uint64_t threads = workers->thread_count, first = 0;
    for (size_t i = 0; i < threads; i++) {
        uint64_t end = ((i + 1) * (uint64_t)count + threads - 1) / threads;
        atomic_store_explicit(&workers->shares[i].range, first << 32 | end, memory_order_release);
        first = end;
    }
    announce(workers);

    work(workers, 0);
    for (unsigned rounds = 0; atomic_load(&workers->unfinished) > 0;)
        relax(&rounds);
}

ulna_workers *ulna_workers_create(size_t thread_count) {
    ulna_cores cores = thread_count == 1 ? (ulna_cores){0} : ulna_usable_cores();
    return ulna_workers_create_on(&cores, thread_count);
}

ulna_workers *ulna_workers_create_on(const ulna_cores *cores, size_t thread_count) {
    thread_count = thread_count ? thread_count : cores->big_count;
    thread_count = thread_count < MAX_THREADS ? thread_count : MAX_THREADS;
    size_t size = sizeof(ulna_workers) + thread_count * sizeof(share);
    void *memory;
    if (posix_memalign(&memory, CACHE_LINE, size) != 0)
        return NULL;
    ulna_workers *workers = memset(memory, 0, size);
    workers->cores = *cores;
    workers->thread_count = thread_count;
    for (size_t i = 0; i < thread_count; i++)
        workers->shares[i].workers = workers;
    return workers;
}

void ulna_workers_destroy(ulna_workers *workers) {
    if (!workers)
        return;
    ulna_workers_check_fork(workers);
    if (workers->process != 0) {
        atomic_store(&workers->stopping, true);
        announce(workers);
        for (size_t i = 1; i <= workers->started; i++)
            pthread_join(workers->shares[i].thread, NULL);
        pthread_cond_destroy(&workers->wake);
        pthread_mutex_destroy(&workers->lock);
    }
    free(workers);
}

size_t ulna_workers_thread_count(const ulna_workers *workers) {
    return workers->thread_count;
}

bool ulna_workers_are_uneven(const ulna_workers *workers) {
    const ulna_cores *cores = &workers->cores;
    return cores->big_count < cores->count && workers->thread_count > cores->big_count;
}
