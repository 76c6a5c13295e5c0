/* The pool of threads, and the callers that share it. */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads/pool.h"
#include "base/threads/workers.h"
#include "support/programs.h"

enum {
    THREADS = 4,
    MANY_THREADS = 64,
    MOST_TASKS = 100
};

static ulna_error error;

static ulna_thread_pool *new_pool(ulna_thread_pool_options options) {
    options.size = sizeof options;
    ulna_thread_pool *pool;
    assert_ok(ulna_thread_pool_create(&options, &pool, &error), &error);
    return pool;
}

static ulna_workers *workers_in(ulna_thread_pool *pool, size_t threads) {
    ulna_workers *workers;
    assert_ok(ulna_workers_create(pool, threads, &workers, &error), &error);
    return workers;
}

/* In a pool of their own. */
static ulna_workers *new_workers(ulna_thread_pool_options options, size_t threads) {
    ulna_thread_pool *pool = new_pool(options);
    ulna_workers *workers = workers_in(pool, threads);
    ulna_thread_pool_release(pool);
    return workers;
}

#define USUAL ((ulna_thread_pool_options){0})

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static size_t count_started(const ulna_thread_pool *pool) {
    size_t count = 0;
    for (size_t i = 0; i < ULNA_MAX_THREADS - 1; i++)
        count += pool->workers[i] && pool->workers[i]->process != 0;
    return count;
}

typedef struct tally {
    size_t most_threads;
    int runs[MOST_TASKS];
    atomic_int users[MANY_THREADS];
    atomic_bool has_clash;
} tally;

static void count_task(void *context, size_t index, size_t thread) {
    tally *counts = context;
    if (thread >= counts->most_threads || atomic_fetch_add(&counts->users[thread], 1) != 0) {
        counts->has_clash = true;
        return;
    }
    counts->runs[index]++;
    atomic_fetch_sub(&counts->users[thread], 1);
}

static bool runs_each_task_once(ulna_workers *workers, size_t most_threads, size_t count) {
    tally counts = {.most_threads = most_threads};
    ulna_workers_run_on(workers, most_threads, count, count_task, &counts);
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
    ulna_workers_end_leases(workers);
}

static void assert_runs_any_loop(ulna_workers *workers) {
    const int64_t threads = (int64_t)ulna_workers_thread_count(workers);
    for (int loop = 0; loop < 300; loop++)
        assert_true(runs_each_task_once(workers, (size_t)random_between(1, threads),
                                        (size_t)random_between(0, MOST_TASKS)));
}

TEST(each_task_runs_once_and_no_two_share_a_thread_number) {
    const size_t counts[] = {1, 2, 3, 7, 16, MANY_THREADS};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        ulna_workers *workers = new_workers(USUAL, counts[i]);
        assert_runs_any_loop(workers);
        ulna_workers_destroy(workers);
    }
}

TEST(a_loop_starts_only_the_threads_that_it_is_worth) {
    ulna_thread_pool *pool = new_pool(USUAL);
    ulna_workers *workers = workers_in(pool, MANY_THREADS);
    assert_true(runs_each_task_once(workers, 1, MOST_TASKS));
    assert_int_equal(count_started(pool), 0);
    assert_true(runs_each_task_once(workers, MANY_THREADS, 2));
    assert_int_equal(count_started(pool), 1);
    assert_true(runs_each_task_once(workers, 5, MOST_TASKS));
    assert_int_equal(count_started(pool), 4);
    ulna_workers_destroy(workers);
    ulna_thread_pool_release(pool);
}

static void *call_again_and_again(void *workers) {
    bool works = true;
    for (size_t loop = 0; loop < 600; loop++) {
        works &= runs_each_task_once(workers, THREADS, loop % MOST_TASKS);
        if (loop % 3 == 0)
            ulna_workers_end_leases(workers);
    }
    ulna_workers_end_leases(workers);
    return works ? workers : NULL;
}

TEST(many_callers_share_a_few_threads) {
    enum {
        CALLERS = 8
    };
    ulna_thread_pool *pool = new_pool((ulna_thread_pool_options){.threads = THREADS});
    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        pthread_create(&callers[i], NULL, call_again_and_again, workers_in(pool, 0));
    for (size_t i = 0; i < CALLERS; i++) {
        void *workers;
        pthread_join(callers[i], &workers);
        assert_non_null(workers);
        ulna_workers_destroy(workers);
    }
    assert_in_range(count_started(pool), 1, THREADS - 1);
    assert_int_equal((uint32_t)pool->callers, 0);
    ulna_thread_pool_release(pool);
}

/* Two callers with a worker each fill the pool, so a third works alone. */
TEST(callers_and_their_workers_together_fill_a_pool) {
    ulna_thread_pool *pool = new_pool((ulna_thread_pool_options){.threads = 4});
    ulna_workers *callers[3];
    for (size_t i = 0; i < 3; i++) {
        callers[i] = workers_in(pool, 2);
        assert_true(runs_each_task_once(callers[i], 2, MOST_TASKS));
    }
    assert_int_equal(count_started(pool), 2);
    for (size_t i = 0; i < 3; i++)
        ulna_workers_destroy(callers[i]);
    ulna_thread_pool_release(pool);
}

static ulna_graph *large_product(ulna_thread_pool *pool) {
    ulna_graph *graph = new_graph_with((ulna_runtime_options){.thread_pool = pool});
    add_output(NODE(
        graph, ULNA_OP_MATMUL,
        INPUTS(add_input(graph, F32, SHAPE(128, 256)), add_random(graph, F32, SHAPE(256, 256)))));
    return graph;
}

TEST(runtimes_and_their_sessions_share_a_pool) {
    ulna_thread_pool *pool = new_pool(USUAL);
    runner runs[3];
    for (size_t i = 0; i < 3; i++) {
        runs[i] = finish_graph(large_product(pool), (run_setup){.threads = THREADS});
        run_once(runs[i]);
    }
    assert_int_equal(count_started(pool), THREADS - 1);
    ulna_thread_pool_release(pool);
    for (size_t i = 0; i < 3; i++)
        close_runner(runs[i]);
}

static void run_backwards(void *calls, size_t count, ulna_share_fn *share, void *context) {
    ++*(int *)calls;
    while (count-- > 0)
        share(context, count);
}

TEST(a_users_own_pool_takes_the_place_of_the_threads) {
    int calls = 0;
    const int threads_before = count_threads();
    ulna_thread_pool *pool = new_pool((ulna_thread_pool_options){
        .threads = 16, .run_in_parallel = run_backwards, .user = &calls});
    ulna_workers *workers = workers_in(pool, 0);
    assert_int_equal(ulna_workers_thread_count(workers), 16);
    assert_runs_any_loop(workers);
    ulna_workers_destroy(workers);

    calls = 0;
    ulna_graph *graph = large_product(pool);
    assert_matches_reference(graph, (run_setup){.threads = THREADS});
    assert_true(calls > 0);
    assert_true(count_threads() <= threads_before);
    ulna_graph_release(graph);
    ulna_thread_pool_release(pool);
}

TEST(sleeping_threads_wake) {
    ulna_workers *workers = new_workers(USUAL, THREADS);
    for (int round = 0; round < 3; round++) {
        gather_all_threads(workers);
        usleep(10000);
    }
    assert_true(runs_each_task_once(workers, THREADS, MOST_TASKS));
    ulna_workers_destroy(workers);
}

TEST(threads_start_again_after_a_fork_even_if_they_were_leased) {
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer cannot follow threads that a child of a fork starts. */
#endif
    ulna_thread_pool *pool = new_pool((ulna_thread_pool_options){.threads = THREADS});
    ulna_workers *workers = workers_in(pool, 0), *busy = workers_in(pool, 0);
    ulna_workers *unused = new_workers(USUAL, THREADS);
    gather_all_threads(unused);
    gather_all_threads(workers);
    assert_true(runs_each_task_once(busy, THREADS, MOST_TASKS));
    ulna_thread_pool_release(pool);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        gather_all_threads(workers);
    }
    bool works = runs_each_task_once(workers, THREADS, MOST_TASKS);
    ulna_workers_destroy(busy);
    ulna_workers_destroy(unused);
    ulna_workers_destroy(workers);
    if (child == 0)
        _exit(!works);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(works);
}

TEST(the_default_count_follows_the_callers_affinity_mask) {
    ulna_thread_pool *pool = new_pool(USUAL);
    ulna_core_set allowed = ulna_allowed_cores(), one = {0};
    ulna_core_set_add(&one, (size_t)sched_getcpu());
    ulna_confine_thread(&one);
    ulna_workers *confined = workers_in(pool, 0);
    ulna_confine_thread(&allowed);
    ulna_workers *free_to_move = workers_in(pool, 0);
    assert_int_equal(ulna_workers_thread_count(confined), 1);
    assert_int_equal(ulna_workers_thread_count(free_to_move),
                     ulna_current_topology().default_threads);
    ulna_workers_destroy(confined);
    ulna_workers_destroy(free_to_move);
    ulna_thread_pool_release(pool);
}

typedef struct roll_call {
    atomic_int absent;
    pid_t threads[THREADS];
    size_t core_counts[THREADS];
} roll_call;

static void answer_roll_call(void *context, size_t index, size_t thread) {
    roll_call *call = context;
    ulna_core_set allowed = ulna_allowed_cores();
    call->threads[thread] = gettid();
    call->core_counts[thread] = ulna_core_set_count(&allowed);
    meet(&call->absent, index, thread);
}

TEST(workers_keep_to_the_big_cores_while_they_fit_there) {
    /* Two big cores, of which only the present one exists, and a little one. */
    ulna_thread_pool *pool = new_pool(USUAL);
    ulna_topology *topology = (ulna_topology *)ulna_thread_pool_topology(pool);
    *topology = (ulna_topology){.count = 3, .big_count = 2, .default_threads = 2};
    ulna_core_set_add(&topology->big, (size_t)sched_getcpu());
    ulna_core_set_add(&topology->big, ULNA_MAX_CORES - 1);
    ulna_workers *big = workers_in(pool, 0), *all = workers_in(pool, 3);
    assert_int_equal(ulna_workers_thread_count(big), 2);
    assert_false(ulna_workers_are_uneven(big));
    assert_true(ulna_workers_are_uneven(all));

    roll_call call = {.absent = 3};
    ulna_workers_run(all, 3, answer_roll_call, &call);
    const size_t every_core = ulna_core_set_count(&pool->cores);
    assert_int_equal(call.core_counts[0], every_core); /* the caller is left alone */
    assert_int_equal(call.core_counts[1], 1);
    assert_int_equal(call.core_counts[2], every_core);
    ulna_workers_destroy(big);
    ulna_workers_destroy(all);
    ulna_thread_pool_release(pool);
}

TEST(a_users_choice_of_cores_is_checked_and_caps_the_count) {
    ulna_thread_pool *pool;
    ulna_thread_pool_options options = {sizeof options, .cores = (uint32_t[]){0, 9999},
                                        .core_count = 2};
    assert_fails(ulna_thread_pool_create(&options, &pool, &error), &error, "no core 9999");
    options.cores = (uint32_t[]){0, 0};
    for (size_t threads = 0; threads <= 2; threads += 2) {
        ulna_workers *workers = new_workers(options, threads);
        assert_int_equal(ulna_workers_thread_count(workers), 1);
        ulna_workers_destroy(workers);
    }
    options.run_in_parallel = run_backwards;
    assert_fails(ulna_thread_pool_create(&options, &pool, &error), &error, "has no threads");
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
TEST(threads_that_no_loop_needs_go_to_sleep) {
    ulna_workers *workers = new_workers(USUAL, THREADS);
    roll_call call = {.absent = THREADS};
    ulna_workers_run(workers, THREADS, answer_roll_call, &call);
    alarm(60);
    while (!is_asleep(call.threads[2]) || !is_asleep(call.threads[3]))
        assert_true(runs_each_task_once(workers, 2, MOST_TASKS));
    while (!is_asleep(call.threads[1]))
        usleep(1000);
    alarm(0);
    ulna_workers_destroy(workers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_no_two_share_a_thread_number),
        cmocka_unit_test(a_loop_starts_only_the_threads_that_it_is_worth),
        cmocka_unit_test(many_callers_share_a_few_threads),
        cmocka_unit_test(callers_and_their_workers_together_fill_a_pool),
        cmocka_unit_test(runtimes_and_their_sessions_share_a_pool),
        cmocka_unit_test(a_users_own_pool_takes_the_place_of_the_threads),
        cmocka_unit_test(sleeping_threads_wake),
        cmocka_unit_test(threads_start_again_after_a_fork_even_if_they_were_leased),
        cmocka_unit_test(the_default_count_follows_the_callers_affinity_mask),
        cmocka_unit_test(workers_keep_to_the_big_cores_while_they_fit_there),
        cmocka_unit_test(a_users_choice_of_cores_is_checked_and_caps_the_count),
        cmocka_unit_test(threads_that_no_loop_needs_go_to_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
