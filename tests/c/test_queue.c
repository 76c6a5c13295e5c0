/* Queued runs, cancelling and deadlines. */
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ulna/queue.h>

#include "support/programs.h"

enum {
    ENDLESS = 90000000, /* rounds of a loop, which no test waits for */
    MILLISECOND = 1000000
};

static ulna_error error;

/* Doubles its first input as often as its second says. */
static runner open_loop(int count) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(1));
    add_output(add_doubling_loop(x, add_input(graph, I32, SCALAR)));
    runner run = finish_graph(graph, (run_setup){0});
    feed_input(run, 0, SHAPE(1), REALS(1));
    feed_input(run, 1, SCALAR, REALS(count));
    return run;
}

static ulna_queue *new_queue(size_t threads) {
    ulna_queue *queue = NULL;
    ulna_queue_options options = {sizeof options, threads};
    assert_ok(ulna_queue_create(&options, &queue, &error), &error);
    return queue;
}

static ulna_job *submit(ulna_queue *queue, ulna_session *session, ulna_job_desc desc) {
    ulna_job *job = NULL;
    desc.size = sizeof desc;
    assert_ok(ulna_queue_submit(queue, session, &desc, &job, &error), &error);
    return job;
}

static ulna_status finish(ulna_job *job) {
    ulna_status status = ulna_job_wait(job, &error);
    assert_true(ulna_job_is_done(job));
    ulna_job_release(job);
    return status;
}

static ulna_status post(void *semaphore, ulna_session *session, ulna_error *failure) {
    (void)session, (void)failure;
    sem_post(semaphore);
    return ULNA_OK;
}

/* Returns once a thread of the queue has taken the job. */
static ulna_job *occupy(ulna_queue *queue, runner endless) {
    static sem_t has_started;
    sem_init(&has_started, 0, 0);
    ulna_job *job =
        submit(queue, endless.session, (ulna_job_desc){.on_start = post, .user = &has_started});
    sem_wait(&has_started);
    return job;
}

static void assert_cancels(ulna_job *job, const char *words) {
    ulna_job_cancel(job);
    assert_int_equal(finish(job), ULNA_ERROR_CANCELLED);
    assert_non_null(strstr(error.message, words));
}

static char turns[8];

static void note_turn(void *letter, ulna_session *session, const ulna_error *result) {
    (void)result;
    turns[strlen(turns)] = session ? *(char *)letter : '-';
}

TEST(higher_priorities_go_first_and_equals_in_turn) {
    runner endless = open_loop(ENDLESS), quick = open_loop(3);
    ulna_queue *queue = new_queue(1);
    ulna_job *blocker = occupy(queue, endless);
    static const int priorities[] = {0, 5, -1, 5, 0};
    memset(turns, 0, sizeof turns);
    for (int i = 0; i < 5; i++)
        ulna_job_release(submit(
            queue, quick.session,
            (ulna_job_desc){.priority = priorities[i], .on_done = note_turn, .user = &"abcde"[i]}));
    assert_false(ulna_job_is_done(blocker));
    assert_cancels(blocker, "the run was cancelled");
    ulna_queue_release(queue);
    assert_string_equal(turns, "bdaec");
    assert_value(ulna_session_output(quick.session, 0), SHAPE(1), REALS(8));
    close_runner(endless);
    close_runner(quick);
}

TEST(a_waiting_job_ends_without_waiting_for_a_thread) {
    runner endless = open_loop(ENDLESS), quick = open_loop(3);
    ulna_queue *queue = new_queue(1);
    ulna_job *blocker = occupy(queue, endless);
    memset(turns, 0, sizeof turns);
    ulna_job_desc desc = {.on_done = note_turn, .user = "a"};
    assert_cancels(submit(queue, quick.session, desc), "before its turn came");
    desc.timeout_ns = MILLISECOND;
    assert_int_equal(finish(submit(queue, quick.session, desc)), ULNA_ERROR_DEADLINE);
    assert_string_equal(turns, "--");
    assert_value(run_once(quick), SHAPE(1), REALS(8));
    assert_cancels(blocker, "cancelled");
    ulna_queue_release(queue);
    close_runner(endless);
    close_runner(quick);
}

TEST(a_deadline_ends_a_run_and_leaves_the_session_usable) {
    runner run = open_loop(ENDLESS);
    ulna_queue *queue = new_queue(1);
    ulna_job *job = submit(queue, run.session, (ulna_job_desc){.timeout_ns = 20 * MILLISECOND});
    ulna_queue_release(queue);
    assert_int_equal(finish(job), ULNA_ERROR_DEADLINE);
    ulna_session_set_timeout(run.session, MILLISECOND);
    assert_fails(ulna_session_run(run.session, &error), &error, "passed its deadline");
    ulna_session_set_timeout(run.session, 0);
    ulna_session_cancel(run.session); /* there is no run to cancel */
    feed_input(run, 1, SCALAR, REALS(2));
    assert_value(run_once(run), SHAPE(1), REALS(4));
    close_runner(run);
}

TEST(a_session_belongs_to_its_queue_while_others_run_beside_it) {
    runner endless = open_loop(ENDLESS), quick = open_loop(3);
    ulna_queue *queue = new_queue(2), *other = new_queue(1);
    ulna_job *blocker = occupy(queue, endless);
    ulna_job *second = submit(queue, endless.session, (ulna_job_desc){.priority = 9});
    assert_ok(finish(submit(queue, quick.session, (ulna_job_desc){0})), &error);
    assert_fails(ulna_session_run(endless.session, &error), &error, "unfinished jobs");
    assert_fails(ulna_queue_submit(other, endless.session, NULL, NULL, &error), &error,
                 "another queue");
    close_runner(endless);
    assert_cancels(second, "before its turn came");
    assert_cancels(blocker, "cancelled");
    ulna_queue_release(queue);
    ulna_queue_release(other);
    close_runner(quick);
}

typedef struct relay {
    ulna_queue *queue;
    ulna_job_desc desc;
    float value;
    ulna_status last;
} relay;

static ulna_status feed_back(void *user, ulna_session *session, ulna_error *failure) {
    const relay *chain = user;
    size_t size = chain->value < 1000 ? sizeof chain->value : 1;
    return ulna_session_set_input(session, 0, &chain->value, size, failure);
}

static void submit_next(void *user, ulna_session *session, const ulna_error *result) {
    relay *chain = user;
    chain->last = result->status;
    if (result->status != ULNA_OK)
        return;
    chain->value = *(float *)ulna_session_output(session, 0)->data;
    ulna_queue_submit(chain->queue, session, &chain->desc, NULL, NULL);
}

TEST(callbacks_feed_read_and_submit_until_one_fails) {
    runner run = open_loop(1);
    relay chain = {new_queue(2), .value = 1};
    chain.desc = (ulna_job_desc){sizeof chain.desc, .on_start = feed_back, .on_done = submit_next,
                                 .user = &chain};
    ulna_job_release(submit(chain.queue, run.session, chain.desc));
    ulna_queue_release(chain.queue);
    assert_true(chain.value == 1024);
    assert_int_equal(chain.last, ULNA_ERROR_ARGUMENT);
    close_runner(run);
}

TEST(a_forked_child_gets_errors_from_the_queue_and_its_sessions) {
    runner endless = open_loop(ENDLESS), idle = open_loop(1);
    ulna_queue *queue = new_queue(1);
    ulna_job *job = occupy(queue, endless);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        ulna_job_cancel(job);
        bool is_sound = ulna_job_is_done(job) && ulna_job_wait(job, NULL) != ULNA_OK &&
                        ulna_queue_submit(queue, idle.session, NULL, NULL, NULL) != ULNA_OK &&
                        ulna_session_run(endless.session, NULL) != ULNA_OK &&
                        ulna_session_run(idle.session, NULL) == ULNA_OK;
        ulna_job_release(job);
        ulna_queue_release(queue);
        close_runner(endless);
        _exit(!is_sound);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_cancels(job, "cancelled");
    ulna_queue_release(queue);
    close_runner(endless);
    close_runner(idle);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(higher_priorities_go_first_and_equals_in_turn),
        cmocka_unit_test(a_waiting_job_ends_without_waiting_for_a_thread),
        cmocka_unit_test(a_deadline_ends_a_run_and_leaves_the_session_usable),
        cmocka_unit_test(a_session_belongs_to_its_queue_while_others_run_beside_it),
        cmocka_unit_test(callbacks_feed_read_and_submit_until_one_fails),
        cmocka_unit_test(a_forked_child_gets_errors_from_the_queue_and_its_sessions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
