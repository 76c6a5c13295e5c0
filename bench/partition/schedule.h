/* Simulating the thread pool: which thread would run each task of a parallel loop, and when. */
#ifndef BENCH_PARTITION_SCHEDULE_H
#define BENCH_PARTITION_SCHEDULE_H

#include <stddef.h>

typedef struct assignment {
    size_t thread, task;
} assignment;

typedef struct parallel_loop {
    size_t threads, task_count;
    double *task_ns;   /* by task */
    assignment *order; /* thread by thread, and each thread's in the order that it takes them */
} parallel_loop;

/* Fills `order` from `task_ns`. All threads start at once, each on its own share, and then steal as
 * the pool's do. Tasks that have not been timed yet count as equal. */
void simulate_schedule(parallel_loop *loop);

/* The time of the thread that has the most to do. */
double elapsed_ns(const parallel_loop *loop);
/* The time of all threads together. */
double work_ns(const parallel_loop *loop);

#endif
