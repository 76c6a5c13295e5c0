/* The pool of threads. */
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/workers.h"
#include "support/testing.h"

enum {
    THREADS = 4,
    MOST_TASKS = 100
};

typedef struct tally {
    int runs[MOST_TASKS];
    atomic_int users[THREADS];
    atomic_bool has_clash;
} tally;

static void count_task(void *context, size_t index, size_t thread) {
    tally *counts = context;
    if (thread >= THREADS || atomic_fetch_add(&counts->users[thread], 1) != 0) {
        counts->has_clash = true;
        return;
    }
    counts->runs[index]++;
    atomic_fetch_sub(&counts->users[thread], 1);
}

static bool runs_each_task_once(ulna_workers *workers, size_t count) {
    tally counts = {0};
    ulna_workers_run(workers, count, count_task, &counts);
    for (size_t i = 0; i < MOST_TASKS; i++)
        if (counts.runs[i] != (i < count))
            return false;
    return !counts.has_clash;
}

/* Returns only once every task has begun, which takes a thread for each. */
static void meet(void *context, size_t index, size_t thread) {
    (void)index, (void)thread;
    atomic_int *absent = context;
    for (--*absent; *absent > 0;)
        sched_yield();
}

static void gather_all_threads(ulna_workers *workers) {
    atomic_int absent = THREADS;
    ulna_workers_run(workers, THREADS, meet, &absent);
}

TEST(each_task_runs_once_and_no_two_share_a_thread_number) {
    for (size_t threads = 1; threads <= THREADS; threads++) {
        ulna_workers *workers = ulna_workers_create(threads);
        for (int job = 0; job < 500; job++)
            assert_true(runs_each_task_once(workers, (size_t)random_between(0, MOST_TASKS)));
        ulna_workers_destroy(workers);
    }
}

TEST(sleeping_threads_wake) {
    ulna_workers *workers = ulna_workers_create(THREADS);
    for (int round = 0; round < 3; round++) {
        gather_all_threads(workers);
        usleep(10000);
    }
    assert_true(runs_each_task_once(workers, MOST_TASKS));
    ulna_workers_destroy(workers);
}

TEST(threads_start_again_after_a_fork) {
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer cannot follow threads that a child of a fork starts. */
#endif
    ulna_workers *workers = ulna_workers_create(THREADS), *unused = ulna_workers_create(THREADS);
    gather_all_threads(workers);
    gather_all_threads(unused);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        ulna_workers_destroy(unused);
        ulna_workers_check_fork(workers);
        gather_all_threads(workers);
        bool works = runs_each_task_once(workers, MOST_TASKS);
        ulna_workers_destroy(workers);
        _exit(!works);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    ulna_workers_destroy(workers);
    ulna_workers_destroy(unused);
}

TEST(the_default_count_follows_the_affinity_mask) {
    cpu_set_t allowed, one;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    ulna_workers *workers = ulna_workers_create(0);
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    assert_int_equal(ulna_workers_thread_count(workers), 1);
    ulna_workers_destroy(workers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_no_two_share_a_thread_number),
        cmocka_unit_test(sleeping_threads_wake),
        cmocka_unit_test(threads_start_again_after_a_fork),
        cmocka_unit_test(the_default_count_follows_the_affinity_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
