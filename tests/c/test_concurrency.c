/* Many threads on shared models, while models come and go. `make test-threads` runs this under
 * ThreadSanitizer. Only the main thread asserts. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include <ulna/queue.h>

#include "support/expressions.h"
#include "support/programs.h"
#include "support/toy.h"

enum {
    THREADS = 8,
    RUNS = 10000,
    RUNS_PER_SESSION = 50,
    INPUTS_TRIED = 7,
    MOST_BYTES = 4096
};

typedef struct example {
    uint8_t input[MOST_BYTES], output[MOST_BYTES];
} example;

typedef struct subject {
    ulna_model *model;
    example examples[INPUTS_TRIED];
} subject;

static struct {
    ulna_graph *graph;
    ulna_model_options options;
    ulna_queue *queue;
    subject built, loaded;
    atomic_int runs_left, right_answers, loads;
} shared;

/* A convolution for the cpu, an addition for the toy's domain, and a loop. */
static ulna_graph *new_network(void) {
    ulna_graph *graph = new_graph();
    offer_backend(graph, toy_backend());
    ulna_tensor *x = add_input(graph, F32, SHAPE(1, 4, 4, 4));
    ulna_tensor *y = NODE(graph, ULNA_OP_CONV, INPUTS(x, add_random(graph, F32, SHAPE(4, 3, 3, 4))),
                          ATTRS(conv, .window.padding = ULNA_PADDING_SAME));
    y = softmax_of(REDUCE(MEAN, y, 1, 2), -1);
    add_output(add_doubling_loop(BINARY(MUL, y, y), NUMBER(graph, I32, 1)));
    return graph;
}

static void record_examples(subject *tested) {
    runner run = {.session = new_session(tested->model, (ulna_session_options){.threads = 1})};
    const ulna_value *input = ulna_session_input(run.session, 0);
    for (int i = 0; i < INPUTS_TRIED; i++) {
        fill_random(input);
        memcpy(tested->examples[i].input, input->data, input->size);
        const ulna_value *output = run_once(run);
        memcpy(tested->examples[i].output, output->data, output->size);
    }
    close_runner(run);
}

static bool run_in_queue(ulna_session *session) {
    ulna_job *job = NULL;
    ulna_queue_submit(shared.queue, session, NULL, &job, NULL);
    bool has_run = ulna_job_wait(job, NULL) == ULNA_OK;
    ulna_job_release(job);
    return has_run;
}

static bool answers_rightly(ulna_session *session, const subject *tested, int number) {
    const example *tried = &tested->examples[number % INPUTS_TRIED];
    const ulna_value *input = ulna_session_input(session, 0);
    memcpy(input->data, tried->input, input->size);
    bool has_run = number % 5 ? ulna_session_run(session, NULL) == ULNA_OK : run_in_queue(session);
    const ulna_value *output = ulna_session_output(session, 0);
    return has_run && memcmp(output->data, tried->output, output->size) == 0;
}

static void *run_sessions(void *unused) {
    for (int left; (left = atomic_fetch_sub(&shared.runs_left, RUNS_PER_SESSION)) > 0;) {
        int number = left / RUNS_PER_SESSION;
        const subject *tested = number % 20 == 0 ? &shared.loaded : &shared.built;
        ulna_session_options options = {sizeof options, .threads = 1 + (size_t)number % 3};
        ulna_session *session = NULL;
        ulna_session_create(tested->model, &options, &session, NULL);
        for (int i = 0; session && i < RUNS_PER_SESSION; i++)
            shared.right_answers += answers_rightly(session, tested, left + i);
        ulna_session_release(session);
    }
    return unused;
}

/* Gives NULL if all went well. */
static void *load_and_unload(void *tested) {
    do {
        ulna_model *model = NULL;
        ulna_session *session = NULL;
        if (tested == &shared.built)
            ulna_graph_compile(shared.graph, &shared.options, &model, NULL);
        else
            ulna_model_open(DEMO_MODEL, &shared.options, &model, NULL);
        ulna_session_create(model, NULL, &session, NULL);
        ulna_model_release(model);
        bool is_right = session && answers_rightly(session, tested, shared.loads++);
        ulna_session_release(session);
        if (!is_right)
            return tested;
    } while (shared.runs_left > 0);
    return NULL;
}

TEST(eight_threads_get_the_single_threaded_answers_while_models_load) {
    ulna_error error;
    shared.graph = new_network();
    shared.options = (ulna_model_options){sizeof shared.options, runtime_of(shared.graph),
                                          "toy,cpu", .threads = 2};
    assert_ok(ulna_graph_compile(shared.graph, &shared.options, &shared.built.model, &error),
              &error);
    assert_ok(ulna_model_open(DEMO_MODEL, &shared.options, &shared.loaded.model, &error), &error);
    record_examples(&shared.built);
    record_examples(&shared.loaded);
    ulna_queue_options two = {sizeof two, 2};
    assert_ok(ulna_queue_create(&two, &shared.queue, &error), &error);

    shared.runs_left = RUNS;
    pthread_t threads[2 + THREADS];
    subject *loaded[] = {&shared.built, &shared.loaded};
    for (int i = 0; i < 2 + THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, i < 2 ? load_and_unload : run_sessions,
                                        i < 2 ? loaded[i] : NULL),
                         0);
    int failed_loaders = 0;
    for (int i = 0; i < 2 + THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        failed_loaders += failure != NULL;
    }
    assert_int_equal(shared.right_answers, RUNS);
    assert_int_equal(failed_loaders, 0);
    ulna_queue_release(shared.queue);
    ulna_model_release(shared.built.model);
    ulna_model_release(shared.loaded.model);
    ulna_graph_release(shared.graph);
}

TEST(sessions_share_one_copy_of_the_weights) {
    ledger counts = {0};
    ulna_allocator allocator = ledger_allocator(&counts);
    ulna_graph *graph = new_graph_with((ulna_runtime_options){.allocator = &allocator});
    add_output(
        matmul_of(add_input(graph, F32, SHAPE(1, 512)), add_random(graph, F32, SHAPE(512, 512))));
    runner first = finish_graph(graph, (run_setup){0});
    size_t before = counts.bytes_held;
    runner second = {.session = new_session(first.model, (ulna_session_options){.threads = 1})};
    run_once(second);
    assert_true(counts.bytes_held - before < memory_of(second.session).weight_bytes / 8);
    close_runner(first);
    close_runner(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_get_the_single_threaded_answers_while_models_load),
        cmocka_unit_test(sessions_share_one_copy_of_the_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
