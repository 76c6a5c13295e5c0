#include "base/threads/worker.h"

#include <string.h>

#include "base/os/clock.h"
#include "base/os/memory.h"

enum {
    /* A waiting thread offers its core after this many pauses, so that threads which compete for
     * cores do not spin against each other. */
    PAUSES_PER_YIELD = 256,
    /* Longer than the serial stretches of an inference, and the gap between back-to-back ones. */
    SPIN_NS = 300 * 1000,
};

/* The states of a worker's share. The worker moves it from OFFERED to BUSY and then to IDLE. Its
 * lessee, the caller that has leased it, makes all other changes. */
enum {
    IDLE,
    OFFERED,
    BUSY,
    STOPPING,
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
    ulna_thread_yield();
    return true;
}

static bool is_idle(const ulna_worker *worker) {
    return atomic_load(&worker->share.state) == IDLE;
}

static void sleep_until_woken(ulna_worker *worker) {
    ulna_mutex_lock(&worker->lock);
    /* The flag goes up first, so that either this thread sees an offer or its lessee the flag. */
    worker->is_asleep = true;
    if (!is_idle(worker))
        worker->is_asleep = false;
    while (worker->is_asleep)
        ulna_condition_wait(&worker->wake, &worker->lock);
    ulna_mutex_unlock(&worker->lock);
}

/* May return with no offer: one that woke it late has been withdrawn, but the next is near. */
static void await_offer(ulna_worker *worker) {
    uint64_t deadline = 0;
    for (unsigned rounds = 0; is_idle(worker);) {
        if (!relax(&rounds))
            continue;
        uint64_t now = ulna_now_ns();
        deadline = deadline ? deadline : now + SPIN_NS;
        if (now >= deadline) {
            sleep_until_woken(worker);
            return;
        }
    }
}

static void *serve(void *argument) {
    ulna_worker *worker = argument;
    ulna_share *share = &worker->share;
    if (worker->cores)
        ulna_confine_thread(worker->cores);
    for (;;) {
        await_offer(worker);
        unsigned state = OFFERED;
        if (atomic_compare_exchange_strong(&share->state, &state, BUSY)) {
            ulna_float_mode_restore(share->loop.float_mode);
            ulna_share_work(share);
            atomic_store_explicit(&share->state, IDLE, memory_order_release);
        } else if (state == STOPPING) {
            return NULL;
        }
    }
}

/* After a fork, all of this may be as a vanished thread left it. */
static bool start(ulna_worker *worker, const ulna_core_set *cores) {
    worker->share.tasks = 0;
    worker->share.state = IDLE;
    worker->is_asleep = false;
    worker->cores = cores;
    ulna_mutex_init(&worker->lock);
    ulna_condition_init(&worker->wake);
    return ulna_thread_start(&worker->thread, serve, worker);
}

ulna_worker *ulna_worker_create(void) {
    ulna_worker *worker = ulna_allocate_aligned(sizeof *worker, alignof(ulna_worker));
    return worker ? memset(worker, 0, sizeof *worker) : NULL;
}

void ulna_worker_destroy(ulna_worker *worker) {
    if (worker && worker->process == ulna_process_id()) {
        atomic_store(&worker->share.state, STOPPING);
        ulna_worker_wake(worker);
        ulna_thread_join(worker->thread);
        ulna_condition_destroy(&worker->wake);
        ulna_mutex_destroy(&worker->lock);
    }
    ulna_free_aligned(worker);
}

bool ulna_worker_try_lease(ulna_worker *worker, uint32_t process, const ulna_core_set *cores) {
    uint32_t lessee = atomic_load_explicit(&worker->lessee, memory_order_relaxed);
    if (lessee == process || !atomic_compare_exchange_strong(&worker->lessee, &lessee, process))
        return false;
    if (worker->process != process && !start(worker, cores)) {
        ulna_worker_end_lease(worker);
        return false;
    }
    worker->process = process;
    return true;
}

void ulna_worker_end_lease(ulna_worker *worker) {
    atomic_store_explicit(&worker->lessee, 0, memory_order_release);
}

void ulna_worker_offer(ulna_worker *worker) {
    atomic_store_explicit(&worker->share.state, OFFERED, memory_order_release);
}

void ulna_worker_wake(ulna_worker *worker) {
    if (!worker->is_asleep)
        return;
    ulna_mutex_lock(&worker->lock);
    worker->is_asleep = false;
    ulna_mutex_unlock(&worker->lock);
    ulna_condition_signal(&worker->wake);
}

void ulna_worker_finish(ulna_worker *worker) {
    unsigned state = atomic_load(&worker->share.state);
    if (state == OFFERED && atomic_compare_exchange_strong(&worker->share.state, &state, IDLE))
        return;
    for (unsigned rounds = 0; !is_idle(worker);)
        relax(&rounds);
}
