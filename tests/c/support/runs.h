/* Compiling and running graphs, and comparing a back end with the reference. */
#ifndef ULNA_TESTS_SUPPORT_RUNS_H
#define ULNA_TESTS_SUPPORT_RUNS_H

#include "support/assertions.h"

typedef struct run_setup {
    const char *backends;   /* default "cpu,reference" */
    size_t threads;         /* default 1 */
    ulna_option options[4]; /* up to the first without a key */
    ulna_pin pin;           /* if it has a node */
    bool skip_passes;
    bool fast_math;
    const char *cache_path;
    /* For assert_matches_reference(): */
    double tolerance;    /* as in assert_values_agree(); default 1e-5 */
    const char *kernels; /* if not NULL, as in assert_kernels() */
} run_setup;

/* The graph as it stands, on the reference kernels. */
#define REFERENCE ((run_setup){.backends = "reference", .skip_passes = true})

typedef struct runner {
    ulna_model *model;
    ulna_session *session;
} runner;

runner open_runner(const ulna_graph *graph, run_setup setup);
void close_runner(runner run);

/* Gives an input a shape and fills it with fill_reals(). */
void feed_input(runner run, size_t index, ulna_shape shape, real_list reals);
/* Gives an input a shape, for assert_runners_agree() to fill. */
void resize_input(runner run, size_t index, ulna_shape shape);
/* Copies all inputs, with their shapes. */
void copy_inputs(runner to, runner from);
/* Runs, and gives the first output. */
const ulna_value *run_once(runner run);

/* After a run: kernels must not write to their inputs. */
void assert_same_inputs(runner actual, runner expected);
/* Runs both on the same random inputs, in the shapes of `actual`'s, and compares all outputs. */
void assert_runners_agree(runner actual, runner expected, double tolerance);
/* The same for a setup and REFERENCE. */
void assert_matches_reference(const ulna_graph *graph, run_setup setup);

/* That the steps' kernels, joined by spaces, match a shell pattern such as "conv_* softmax". */
void assert_kernels(const ulna_model *model, const char *pattern);

#endif
