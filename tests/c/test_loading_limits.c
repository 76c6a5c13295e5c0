/* Timeouts, cancellation and the memory limit, while a model is loaded and compiled. */
#include <glob.h>

#include "support/programs.h"

static ulna_error error;

/* Says yes only once, so the library must remember the answer. */
static bool cancel_at_zero(void *countdown) {
    return --*(int *)countdown == 0;
}

static void assert_cancelled_at_every_point(const char *path, const char *backends) {
    int countdown = 0;
    ulna_model_options options = {.size = sizeof options,
                                  .backends = backends,
                                  .threads = 1,
                                  .is_cancelled = cancel_at_zero,
                                  .cancel_user = &countdown};
    ulna_model *model;
    assert_ok(ulna_model_open(path, &options, &model, &error), &error);
    ulna_model_release(model);
    const int count = -countdown;
    assert_true(count > 10);
    for (int when = 1; when <= count; when++) {
        countdown = when;
        assert_int_equal(ulna_model_open(path, &options, &model, &error), ULNA_ERROR_CANCELLED);
        assert_fails(error.status, &error, "ing was cancelled");
        assert_null(model);
    }
}

TEST(opening_can_be_cancelled_at_every_point) {
    glob_t found;
    assert_int_equal(glob(SMALL_MODELS, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_cancelled_at_every_point(found.gl_pathv[i], NULL);
    assert_cancelled_at_every_point(found.gl_pathv[0], "tosa,cpu");
    globfree(&found);
}

TEST(a_timeout_covers_loading_and_compiling) {
    ulna_graph *graph;
    ulna_load_options loading = {sizeof loading, .timeout_ns = 1};
    assert_int_equal(ulna_graph_load(DEMO_MODEL, &loading, &graph, &error), ULNA_ERROR_DEADLINE);
    assert_string_equal(error.message, "loading passed its deadline");

    ulna_model *model;
    ulna_model_options compiling = {sizeof compiling, .timeout_ns = 1};
    assert_int_equal(ulna_model_open(DEMO_MODEL, &compiling, &model, &error), ULNA_ERROR_DEADLINE);
    assert_ok(ulna_graph_load(DEMO_MODEL, NULL, &graph, &error), &error);
    assert_int_equal(ulna_graph_compile(graph, &compiling, &model, &error), ULNA_ERROR_DEADLINE);
    assert_string_equal(error.message, "compiling passed its deadline");
    ulna_graph_release(graph);
}

static bool read_flag(void *flag) {
    return *(bool *)flag;
}

TEST(what_is_loaded_forgets_how_to_be_cancelled) {
    bool is_cancelled = false;
    ulna_graph *graph;
    ulna_load_options loading = {sizeof loading, .is_cancelled = read_flag,
                                 .cancel_user = &is_cancelled};
    assert_ok(ulna_graph_load(DEMO_MODEL, &loading, &graph, &error), &error);
    runner run;
    ulna_model_options compiling = {sizeof compiling, .is_cancelled = read_flag,
                                    .cancel_user = &is_cancelled};
    assert_ok(ulna_graph_compile(graph, &compiling, &run.model, &error), &error);
    is_cancelled = true;
    add_output(plus(add_input(graph, F32, SHAPE(1)), 1));
    run.session = new_session(run.model, (ulna_session_options){0});
    run_once(run);
    close_runner(run);
    ulna_graph_release(graph);
}

/* Opens and runs the demo, and gives the first failure. */
static ulna_status use_within(uint64_t memory_bytes) {
    ulna_limits limits = {sizeof limits, .memory_bytes = memory_bytes};
    ulna_model_options options = {sizeof options,
                                  new_runtime((ulna_runtime_options){.limits = &limits})};
    runner run = {0};
    ulna_status status = ulna_model_open(DEMO_MODEL, &options, &run.model, &error);
    if (status == ULNA_OK)
        status = ulna_session_create(run.model, NULL, &run.session, &error);
    if (status == ULNA_OK)
        status = ulna_session_run(run.session, &error);
    close_runner(run);
    ulna_runtime_release(options.runtime);
    return status;
}

TEST(whichever_call_passes_the_memory_limit_names_it) {
    uint64_t limit = 1;
    for (; use_within(limit) != ULNA_OK; limit += 4096) {
        assert_int_equal(error.status, ULNA_ERROR_MEMORY);
        assert_fails(error.status, &error, "would pass the limit memory_bytes=");
    }
    assert_true(limit > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_can_be_cancelled_at_every_point),
        cmocka_unit_test(a_timeout_covers_loading_and_compiling),
        cmocka_unit_test(what_is_loaded_forgets_how_to_be_cancelled),
        cmocka_unit_test(whichever_call_passes_the_memory_limit_names_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
