#include "conformance/suite.h"

#include "conformance/trial.h"
#include "load.h"
#include "support/describe.h"
#include "support/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ulna/verify.h>

typedef struct tally {
    size_t passed, declined, failed;
} tally;

static ulna_status compile_nothing(const ulna_model_options *compiling, ulna_error *error) {
    ulna_graph *graph = NULL;
    ulna_model *model = NULL;
    require(ulna_graph_create(compiling->runtime, &graph, error), error);
    ulna_status status = ulna_graph_compile(graph, compiling, &model, error);
    ulna_model_release(model);
    ulna_graph_release(graph);
    return status;
}

static void require_available(const candidate *backend) {
    ulna_error error;
    require(compile_nothing(backend->compiling, &error), &error);
    const ulna_runtime *runtime = backend->compiling->runtime;
    for (size_t i = 0; i < ulna_runtime_backend_count(runtime); i++) {
        if (strcmp(ulna_runtime_backend_name(runtime, i), backend->name) != 0)
            continue;
        char hardware[512] = "";
        if (ulna_runtime_describe_backend(runtime, i, hardware, sizeof hardware, &error) != ULNA_OK)
            fail("back end '%s' is not available: %s", backend->name, error.message);
        say("%s: %s", backend->name, hardware);
    }
}

static verdict try_unknown_option(const candidate *backend) {
    phrase key = describe("%s.no_such_option", backend->name);
    ulna_model_options compiling = *backend->compiling;
    compiling.options = &(ulna_option){key.text, "1"};
    compiling.option_count = 1;
    verdict result = {0};
    result.has_failed = compile_nothing(&compiling, NULL) != ULNA_ERROR_ARGUMENT;
    if (result.has_failed)
        set_message(&result.detail, "create() must refuse one with ULNA_ERROR_ARGUMENT");
    return result;
}

/* The name comes first, so that it is there to read if the back end crashes. */
static bool announce(const cli_options *options, const char *name) {
    if (options->match && fnmatch(options->match, name, 0) != 0)
        return false;
    printf("%-33s", name);
    fflush(stdout);
    return true;
}

static void report(const verdict *result, tally *counts) {
    if (result->has_failed) {
        counts->failed++;
        say("FAILED: %s", result->detail.message);
    } else if (result->taken == result->nodes) {
        counts->passed++;
        say("ok");
    } else if (result->taken > 0) {
        counts->passed++;
        say("ok, for %zu of %zu nodes (%s)", result->taken, result->nodes, result->detail.message);
    } else {
        counts->declined++;
        say("declined (%s)", result->detail.message);
    }
}

static tally try_all(const cli_options *options, const candidate *backend) {
    static const conformance_case *const families[] = {elementwise_cases, movement_cases,
                                                       reduction_cases, layer_cases};
    tally counts = {0};
    if (announce(options, "unknown_option")) {
        verdict result = try_unknown_option(backend);
        report(&result, &counts);
    }
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const conformance_case *test = families[i]; test->name; test++) {
            for (ulna_type type = ULNA_FLOAT32; test->types >> type != 0; type++) {
                if (!(test->types >> type & 1) ||
                    !announce(options, describe("%s/%s", test->name, ulna_type_name(type)).text))
                    continue;
                verdict result = try_case(backend, test, type);
                report(&result, &counts);
            }
        }
    }
    return counts;
}

int test_backend(const cli_options *options, ulna_runtime *runtime) {
    ulna_model_options compiling = read_model_options(options);
    char *backends = text_format("%s,reference", options->tested_backend);
    compiling.runtime = runtime;
    compiling.backends = backends;
    compiling.skip_passes = true;
    candidate backend = {options->tested_backend, &compiling,
                         options->tolerance > 0 ? options->tolerance
                                                : ulna_type_tolerance(ULNA_FLOAT32)};
    require_available(&backend);
    tally counts = try_all(options, &backend);
    free(backends);
    free_model_options(&compiling);

    if (counts.passed + counts.declined + counts.failed == 0)
        fail("no case matches '%s'; they have names such as convolutions/int8", options->match);
    say("%zu passed, %zu declined, %zu failed", counts.passed, counts.declined, counts.failed);
    return counts.failed > 0 ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
