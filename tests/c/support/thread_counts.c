#include "support/thread_counts.h"

#include <pthread.h>

#include <ulna/threads.h>

#include "base/numbers.h"
#include "support/random.h"
#include "support/runs.h"

enum {
    MOST_THREADS = 64
};

/* A pool of the user's own, which Ulna takes to have a core for each thread. */
typedef struct test_pool {
    bool is_concurrent;
    size_t widest; /* the most threads that a loop has asked for */
} test_pool;

typedef struct share_call {
    ulna_share_fn *share;
    void *context;
    size_t index;
} share_call;

static void *call_share(void *argument) {
    const share_call *call = argument;
    call->share(call->context, call->index);
    return NULL;
}

/* Shares start in a random order. One after another, the early ones steal the tasks of others from
 * the back; on threads, they show whether two use the same memory. */
static void run_shares(void *user, size_t count, ulna_share_fn *share, void *context) {
    test_pool *pool = user;
    pool->widest = count > pool->widest ? count : pool->widest;
    share_call calls[MOST_THREADS] = {0};
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < count; i++) {
        const size_t place = (size_t)random_between(0, (int64_t)i);
        calls[i] = calls[place];
        calls[place] = (share_call){share, context, i};
    }
    if (!pool->is_concurrent) {
        for (size_t i = 0; i < count; i++)
            call_share(&calls[i]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_share, &calls[i]), 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static ulna_session *session_on(ulna_model *model, size_t threads) {
    const ulna_session_options options = {.size = sizeof options, .threads = threads};
    ulna_session *session;
    ulna_error error;
    assert_ok(ulna_session_create(model, &options, &session, &error), &error);
    return session;
}

void assert_thread_counts_agree(ulna_graph *graph, const char *kernels, size_t least_threads) {
    static const size_t counts[] = {3, 7, 16, MOST_THREADS};
    test_pool pool = {0};
    const ulna_thread_pool_options pool_options = {
        .size = sizeof pool_options, .threads = 1, .run_in_parallel = run_shares, .user = &pool};
    ulna_model_options options = {.size = sizeof options, .backends = "cpu", .skip_passes = true};
    ulna_model *model;
    ulna_error error;
    assert_ok(ulna_thread_pool_create(&pool_options, &options.thread_pool, &error), &error);
    assert_ok(ulna_graph_compile(graph, &options, &model, &error), &error);
    assert_kernels(model, kernels);
    const runner expected = {model, session_on(model, 1)};
    for (size_t i = 0; i < ULNA_COUNT_OF(counts); i++) {
        const runner actual = {model, session_on(model, counts[i])};
        for (int is_concurrent = 0; is_concurrent < 2; is_concurrent++) {
            pool = (test_pool){is_concurrent, 0};
            assert_runners_agree(actual, expected, 1e-5);
        }
        if (pool.widest <= counts[i] / 2 && pool.widest < least_threads)
            fail_test("%s used %zu of %zu threads", kernels, pool.widest, counts[i]);
        ulna_session_release(actual.session);
    }
    close_runner(expected);
    ulna_thread_pool_release(options.thread_pool);
    ulna_graph_release(graph);
}
