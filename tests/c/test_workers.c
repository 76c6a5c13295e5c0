/* The pool of threads. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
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

#define ASSERT_BIG_CORES(mask, ...)                                                                \
    assert_big_cores(mask, (uint32_t[]){__VA_ARGS__}, COUNT_ARGUMENTS(uint32_t, __VA_ARGS__))

static void assert_big_cores(unsigned mask, const uint32_t *speeds, size_t count) {
    ulna_cores cores = ulna_cores_with_speeds(speeds, count);
    assert_int_equal(cores.big[0], mask);
    assert_int_equal(cores.big_count, __builtin_popcount(mask));
}

TEST(only_the_slowest_kind_of_core_is_little_and_only_if_it_is_much_slower) {
    ASSERT_BIG_CORES(0x0f, 1024, 1024, 1024, 1024);
    ASSERT_BIG_CORES(0xf0, 414, 414, 414, 414, 1024, 1024, 1024, 1024);
    ASSERT_BIG_CORES(0xf0, 160, 160, 160, 160, 498, 498, 1024, 1024);
    ASSERT_BIG_CORES(0x0f, 840, 840, 1024, 1024);
    ASSERT_BIG_CORES(0x03, 414, 414, 0, 0); /* the big ones are out of bounds */
}

/* Each thread holds its task until the other has one too. */
typedef struct meeting {
    pthread_barrier_t barrier;
    int core_counts[2];
} meeting;

static void count_own_cores(void *context, size_t index, size_t thread) {
    (void)index;
    meeting *m = context;
    cpu_set_t allowed;
    m->core_counts[thread] =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    pthread_barrier_wait(&m->barrier);
}

TEST(workers_keep_to_the_big_cores_while_they_fit_there) {
    /* Two big cores, of which only the present one exists, and a little one. */
    uint32_t speeds[ULNA_MAX_CORES] = {[ULNA_MAX_CORES - 2] = 1024, [ULNA_MAX_CORES - 1] = 400};
    speeds[sched_getcpu()] = 1024;
    ulna_cores cores = ulna_cores_with_speeds(speeds, ULNA_MAX_CORES);
    ulna_workers *big = ulna_workers_create_on(&cores, 0), *all = ulna_workers_create_on(&cores, 3);
    assert_int_equal(ulna_workers_thread_count(big), 2);
    assert_false(ulna_workers_are_uneven(big));
    assert_true(ulna_workers_are_uneven(all));

    meeting m;
    pthread_barrier_init(&m.barrier, NULL, 2);
    ulna_workers_run(big, 2, count_own_cores, &m);
    pthread_barrier_destroy(&m.barrier);
    assert_int_equal(m.core_counts[0], ulna_usable_cores().count); /* the caller is left alone */
    assert_int_equal(m.core_counts[1], 1);
    ulna_workers_destroy(big);
    ulna_workers_destroy(all);
}

TEST(a_users_choice_of_cores_is_checked_and_sets_the_count) {
    ulna_cores cores;
    ulna_error error;
    assert_fails(ulna_choose_cores((uint32_t[]){0, 9999}, 2, &cores, &error), &error,
                 "no core 9999");
    assert_ok(ulna_choose_cores((uint32_t[]){0, 0}, 2, &cores, &error), &error);
    assert_int_equal(cores.big[0], 1);
    ulna_workers *workers = ulna_workers_create_on(&cores, 0);
    assert_int_equal(ulna_workers_thread_count(workers), 1);
    ulna_workers_destroy(workers);
}

typedef struct roll_call {
    atomic_int absent;
    pid_t threads[THREADS];
} roll_call;

static void answer_roll_call(void *context, size_t index, size_t thread) {
    roll_call *call = context;
    call->threads[thread] = gettid();
    meet(&call->absent, index, thread);
}

static bool is_asleep(pid_t thread) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_int_equal(fscanf(file, "%*[^)]) %c", &state), 1);
    fclose(file);
    return state == 'S';
}

/* A thread that spins or yields stays runnable, and the alarm would end the test. */
TEST(idle_threads_go_to_sleep) {
    ulna_workers *workers = ulna_workers_create(THREADS);
    roll_call call = {.absent = THREADS};
    ulna_workers_run(workers, THREADS, answer_roll_call, &call);
    alarm(60);
    for (size_t i = 1; i < THREADS; i++)
        while (!is_asleep(call.threads[i]))
            usleep(1000);
    alarm(0);
    ulna_workers_destroy(workers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_no_two_share_a_thread_number),
        cmocka_unit_test(sleeping_threads_wake),
        cmocka_unit_test(threads_start_again_after_a_fork),
        cmocka_unit_test(the_default_count_follows_the_affinity_mask),
        cmocka_unit_test(only_the_slowest_kind_of_core_is_little_and_only_if_it_is_much_slower),
        cmocka_unit_test(workers_keep_to_the_big_cores_while_they_fit_there),
        cmocka_unit_test(a_users_choice_of_cores_is_checked_and_sets_the_count),
        cmocka_unit_test(idle_threads_go_to_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
