/* Random graphs give the same results however they are compiled and run.
 *
 * ULNA_TEST_SEED is the first graph's seed, and ULNA_TEST_GRAPHS how many there are.
 * ULNA_TEST_BACKENDS names a further list to try, such as opencl,reference.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "graph/shape.h"
#include "support/baseline.h"
#include "support/listing.h"
#include "support/random_graph.h"
#include "support/toy.h"
#include "support/variants.h"

/* What is being tried, for the report of a failure or a crash. */
static struct {
    uint64_t seed;
    random_graph made;
    const char *isa;
    run_setup setup;
    runner run;
    size_t input;
} trial;

/* A graph gets an ordinary input of each of its shapes, and then one of floats gets extremes. */
enum {
    EXTREME_INPUT = MOST_RANDOM_SHAPES,
    INPUT_COUNT
};

static uint64_t setting(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static void try_setup(baseline *const *expected, const char *isa, run_setup setup) {
    trial.isa = isa;
    trial.setup = setup;
    trial.run = open_runner(trial.made.graph, setup);
    if (ulna_graph_tensor_count(ulna_model_graph(trial.run.model)) >
        12 * ulna_graph_tensor_count(trial.made.graph))
        fail_test("the passes went round in circles");
    for (trial.input = 0; trial.input < INPUT_COUNT; trial.input++)
        if (expected[trial.input])
            assert_follows_baseline(trial.run, expected[trial.input]);
    close_runner(trial.run);
    trial.run = (runner){0};
    trial.input = 0;
}

static void optimize(baseline **expected) {
    baseline *plain = *expected;
    if (plain && !plain->is_optimized) {
        *expected = run_optimized_baseline(plain);
        release_baseline(plain);
    }
}

/* Gives how many of the graph's shapes worked. */
static size_t try_graph(void) {
    baseline *expected[INPUT_COUNT] = {NULL};
    for (size_t i = 0; i < trial.made.shape_count; i++)
        expected[i] = run_baseline(trial.made.graph, &trial.made.shapes[i]);
    if (!expected[0])
        fail_test("the graph does not run");
    const input_kind kind = trial.seed % 3 == 0 ? HUGE_INPUT : NONFINITE_INPUT;
    if (ulna_session_input(expected[0]->run.session, 0)->type == ULNA_FLOAT32)
        expected[EXTREME_INPUT] = run_baseline_on(kind, trial.made.graph, trial.made.shapes);
    /* Passes round in other places, and so overflow in others. */
    if (kind == HUGE_INPUT)
        optimize(&expected[EXTREME_INPUT]);

    try_setup(expected, "portable", (run_setup){.backends = "reference", .threads = 1});
    /* That has shown the passes to be right. */
    for (size_t i = 0; rounds_anywhere(trial.made.graph) && i < INPUT_COUNT; i++)
        optimize(&expected[i]);
    const size_t thread_counts[] = {1, 2, 3, 4, 1, 2, 7, 1, 3, 2, 12};
    for (size_t i = 0; use_isa(i); i++) {
        size_t threads = thread_counts[(trial.seed + i) % ULNA_COUNT_OF(thread_counts)];
        try_setup(expected, use_isa(i), (run_setup){.backends = "cpu", .threads = threads});
    }
    offer_backend(trial.made.graph, toy_backend());
    try_setup(expected, "the best", on_toy(trial.seed % TOY_MEMORY_COUNT));

    const char *further = getenv("ULNA_TEST_BACKENDS");
    if (further)
        try_setup(expected, "default", (run_setup){.backends = further, .threads = 1});

    size_t working = 0;
    for (size_t i = 0; i < INPUT_COUNT; i++) {
        working += i != EXTREME_INPUT && expected[i];
        if (expected[i])
            release_baseline(expected[i]);
    }
    return working;
}

TEST(random_graphs_follow_the_reference) {
    uint64_t first = setting("ULNA_TEST_SEED", 1);
    uint64_t count = setting("ULNA_TEST_GRAPHS", 300);
    size_t resized = 0;
    for (trial.seed = first; trial.seed < first + count; trial.seed++) {
        trial.made = make_random_graph(trial.seed);
        resized += try_graph() == MOST_RANDOM_SHAPES;
        ulna_graph_release(trial.made.graph);
        trial.made.graph = NULL;
        trial.isa = NULL;
    }
    trial.seed = 0;
    assert_true(count < 100 || resized > count / 5);
}

static int report_failure(void **state) {
    (void)state;
    if (trial.seed == 0)
        return 0;
    if (trial.made.graph) {
        fprintf(stderr, "The graph:\n");
        print_graph(trial.made.graph, NULL);
    }
    if (trial.run.model) {
        fprintf(stderr, "Compiled:\n");
        print_graph(ulna_model_graph(trial.run.model), trial.run.model);
    }
    if (trial.isa)
        fprintf(stderr, "On %s (%s), with %zu threads and the %s input %s\n", trial.setup.backends,
                trial.isa, trial.setup.threads,
                trial.input == EXTREME_INPUT ? "extreme" : "ordinary",
                ulna_shape_text(&trial.made.shapes[trial.input % EXTREME_INPUT]).text);
    fprintf(stderr, "Repeat with ULNA_TEST_SEED=%" PRIu64 " ULNA_TEST_GRAPHS=1\n", trial.seed);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_graphs_follow_the_reference, report_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
