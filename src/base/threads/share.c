#include "base/threads/share.h"

void ulna_share_assign(const ulna_parallel_loop *loop, uint32_t thread, uint32_t task_count) {
    ulna_share *share = loop->shares[thread];
    share->thread = thread;
    share->loop = *loop;
    uint64_t first = ulna_share_start(thread, loop->thread_count, task_count);
    uint64_t end = ulna_share_start(thread + 1, loop->thread_count, task_count);
    atomic_store_explicit(&share->tasks, first << 32 | end, memory_order_relaxed);
}

/* The owner takes from the front, and others from the back. */
static bool take(ulna_share *from, bool is_own, size_t *index) {
    uint64_t tasks = atomic_load_explicit(&from->tasks, memory_order_relaxed);
    while (tasks >> 32 < (uint32_t)tasks) {
        uint64_t rest = is_own ? tasks + (UINT64_C(1) << 32) : tasks - 1;
        if (atomic_compare_exchange_weak(&from->tasks, &tasks, rest)) {
            *index = is_own ? (size_t)(tasks >> 32) : (uint32_t)rest;
            return true;
        }
    }
    return false;
}

/* Runs what is left in the share at a distance from one's own. */
static void drain(const ulna_share *own, uint32_t distance) {
    const ulna_parallel_loop loop = own->loop;
    const size_t thread = own->thread;
    ulna_share *from = loop.shares[(thread + distance) % loop.thread_count];
    for (size_t index; take(from, distance == 0, &index);)
        loop.task(loop.context, index, thread);
}

void ulna_share_work(ulna_share *own) {
    for (uint32_t distance = 0; distance < own->loop.thread_count;
         distance = ulna_next_victim(distance))
        drain(own, distance);
}

void ulna_share_sweep(ulna_share *own) {
    for (uint32_t distance = 0; distance < own->loop.thread_count; distance++)
        drain(own, distance);
}
