#include "schedule.h"

#include <math.h>
#include <stdlib.h>

#include "base/threads/pool.h"

typedef struct simulated_thread {
    size_t first, end; /* the tasks that are left in its share */
    uint32_t distance; /* to the share that it takes from */
    double busy_until;
} simulated_thread;

/* False once the thread has found all the shares that it may take from empty. */
static bool take_task(simulated_thread *threads, size_t count, size_t thread, size_t *task) {
    for (uint32_t *distance = &threads[thread].distance; *distance < count;) {
        simulated_thread *from = &threads[(thread + *distance) % count];
        if (from->first < from->end) {
            *task = *distance == 0 ? from->first++ : --from->end;
            return true;
        }
        /* The caller sweeps all shares. */
        *distance = thread == 0 ? *distance + 1 : ulna_next_victim(*distance);
    }
    return false;
}

/* A thread runs its own tasks upwards, and then each victim's downwards, so the order in which it
 * took them must be kept. */
static void group_by_thread(parallel_loop *loop) {
    for (size_t i = 1; i < loop->task_count; i++) {
        const assignment moved = loop->order[i];
        size_t place = i;
        for (; place > 0 && loop->order[place - 1].thread > moved.thread; place--)
            loop->order[place] = loop->order[place - 1];
        loop->order[place] = moved;
    }
}

void simulate_schedule(parallel_loop *loop) {
    simulated_thread threads[ULNA_MAX_THREADS] = {0};
    for (size_t i = 0; i < loop->threads; i++) {
        threads[i].first = ulna_share_start(i, loop->threads, loop->task_count);
        threads[i].end = ulna_share_start(i + 1, loop->threads, loop->task_count);
    }
    for (size_t taken = 0; taken < loop->task_count;) {
        size_t next = 0, task;
        for (size_t i = 1; i < loop->threads; i++)
            if (threads[i].busy_until < threads[next].busy_until)
                next = i;
        if (take_task(threads, loop->threads, next, &task)) {
            threads[next].busy_until += isfinite(loop->task_ns[task]) ? loop->task_ns[task] : 1;
            loop->order[taken++] = (assignment){next, task};
        } else {
            threads[next].busy_until = INFINITY;
        }
    }
    group_by_thread(loop);
}

double elapsed_ns(const parallel_loop *loop) {
    double busy[ULNA_MAX_THREADS] = {0}, longest = 0;
    for (size_t i = 0; i < loop->task_count; i++) {
        busy[loop->order[i].thread] += loop->task_ns[loop->order[i].task];
        longest = fmax(longest, busy[loop->order[i].thread]);
    }
    return longest;
}

double work_ns(const parallel_loop *loop) {
    double sum = 0;
    for (size_t task = 0; task < loop->task_count; task++)
        sum += loop->task_ns[task];
    return sum;
}
