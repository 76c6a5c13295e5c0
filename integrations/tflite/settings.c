#include "tflite/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <ulna/inspect.h>

#include "base/numbers.h"
#include "common/print.h"

void tfl_log(const tfl_settings *settings, ulna_log_level level, const char *format, ...) {
    if (settings && (int)level < settings->log_level)
        return;
    va_list arguments;
    va_start(arguments, format);
    ulna_print_line(format, arguments);
    va_end(arguments);
}

static void forward_log(void *settings, ulna_log_level level, const char *message) {
    tfl_log(settings, level, "%s", message);
}

/* Values */

static ulna_status read_choice(ulna_option option, const char *const *choices, size_t count,
                               size_t *choice, ulna_error *error) {
    for (*choice = 0; *choice < count; ++*choice)
        if (strcasecmp(option.value, choices[*choice]) == 0)
            return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_ARGUMENT, "option '%s' is '%s'; the choices are", option.key,
                   option.value);
    for (size_t i = 0; i < count; i++)
        ulna_error_append(error, "%s %s", i ? "," : "", choices[i]);
    return ULNA_ERROR_ARGUMENT;
}

/* Sets `flag` if the option is true, and else leaves it, as two keys may share one. */
static ulna_status read_flag(ulna_option option, bool *flag, ulna_error *error) {
    static const char *const words[] = {"false", "true", "0", "1"};
    size_t choice;
    ULNA_TRY(read_choice(option, words, ULNA_COUNT_OF(words), &choice, error));
    *flag |= choice % 2;
    return ULNA_OK;
}

static ulna_status read_severity(ulna_option option, int *level, ulna_error *error) {
    static const char *const words[] = {"trace", "debug", "info", "warning", "error", "fatal"};
    size_t choice;
    ULNA_TRY(read_choice(option, words, ULNA_COUNT_OF(words), &choice, error));
    *level = ULNA_LOG_DEBUG + (int)choice - 1;
    return ULNA_OK;
}

static ulna_status read_threads(ulna_option option, size_t *threads, ulna_error *error) {
    enum {
        MOST = 1024 /* more is surely a mistake */
    };
    char *end;
    long count = strtol(option.value, &end, 10);
    if (end == option.value || *end || count < 0 || count > MOST)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "option '%s' is '%s', but must be 0 to %d",
                         option.key, option.value, MOST);
    *threads = (size_t)count;
    return ULNA_OK;
}

/* Keys */

/* Tells why one of Arm NN's keys has no effect, or gives NULL if it is not such a key. */
static const char *why_no_effect(const char *key) {
    static const struct {
        const char *keys, *reason;
    } groups[] = {
        {" memory-import ", "tensors are always used in place"},
        {" infer-output-shape allow-expanded-dims ", "shapes are always inferred"},
        {" reduce-fp32-to-bf16 ", "enable-fast-math allows 16-bit arithmetic"},
        {" debug-data ", "`ulna verify` checks a model layer by layer"},
        {" save-cached-network cached-network-filepath gpu-tuning-level gpu-tuning-file "
         "gpu-mlgo-tuning-file ",
         "the opencl back end keeps programs and tuning in the folder that opencl.cache names"},
        {" enable-internal-profiling internal-profiling-detail gpu-enable-profiling "
         "gpu-kernel-profiling-enabled enable-external-profiling timeline-profiling "
         "file-only-external-profiling outgoing-capture-file incoming-capture-file "
         "counter-capture-period profiling-file-format ",
         "`ulna bench --profile` profiles a model"},
    };
    char word[64];
    snprintf(word, sizeof word, " %s ", key);
    for (size_t i = 0; i < ULNA_COUNT_OF(groups) && !strchr(key, ' '); i++)
        if (strstr(groups[i].keys, word))
            return groups[i].reason;
    return NULL;
}

/* Options as they are read, before there is a runtime. */
typedef struct draft {
    tfl_settings *settings;
    ulna_runtime_options runtime;
    ulna_option *backend_options;
} draft;

static ulna_status read_option(draft *d, ulna_option option, ulna_error *error) {
    tfl_settings *settings = d->settings;
    ulna_model_options *compiling = &settings->compiling;
    const char *key = option.key;
    if (strcmp(key, "logging-severity") == 0)
        return read_severity(option, &settings->log_level, error);
    if (strcmp(key, "number-of-threads") == 0) {
        settings->has_thread_count = true;
        return read_threads(option, &compiling->threads, error);
    }
    if (strcmp(key, "enable-fast-math") == 0 || strcmp(key, "reduce-fp32-to-fp16") == 0)
        return read_flag(option, &compiling->fast_math, error);
    if (strcmp(key, "disable-tflite-runtime-fallback") == 0)
        return read_flag(option, &settings->forbids_fallback, error);

    if (strcmp(key, "backends") == 0)
        compiling->backends = option.value;
    else if (strcmp(key, "dynamic-backends-path") == 0)
        d->runtime.plugin_path = option.value;
    else if (strcmp(key, "serialize-to-dot") == 0)
        settings->dot_path = option.value;
    else if (strchr(key, '.'))
        d->backend_options[compiling->option_count++] = option;
    else if (!why_no_effect(key))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "unknown option '%s'", key);
    return ULNA_OK;
}

/* Back ends */

static bool has_backend(const ulna_runtime *runtime, const char *name) {
    for (size_t i = 0; i < ulna_runtime_backend_count(runtime); i++)
        if (strcmp(ulna_runtime_backend_name(runtime, i), name) == 0)
            return true;
    return false;
}

/* Gives Ulna's name for one of Arm NN's back ends, or NULL for any other name. */
static const char *counterpart(const char *name) {
    static const char *const pairs[][2] = {
        {"CpuAcc", "cpu"},    {"CpuRef", "reference"}, {"GpuAcc", "opencl"},
        {"GpuFsa", "opencl"}, {"TosaRef", "tosa"},     {"EthosNAcc", "ethosn"},
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(pairs); i++)
        if (strcasecmp(name, pairs[i][0]) == 0)
            return pairs[i][1];
    return NULL;
}

/* As in Arm NN, one of its back ends that is not installed is passed over. */
static ulna_status choose_backends(tfl_settings *settings, ulna_error *error) {
    ulna_model_options *compiling = &settings->compiling;
    ulna_arena *arena = &settings->arena;
    const char *given = compiling->backends;
    const char *list = "";
    char *rest = ulna_arena_text(arena, given, strlen(given));
    for (const char *name; rest && list && (name = strtok_r(NULL, ", ", &rest));) {
        const char *own = counterpart(name);
        if (own && !has_backend(compiling->runtime, own))
            tfl_log(settings, ULNA_LOG_WARNING, "passing over %s: no %s back end is installed",
                    name, own);
        else
            list = ulna_arena_format(arena, "%s%s,", list, own ? own : name);
    }
    if (rest && list && !*list)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "none of the back ends '%s' is installed",
                         given);
    /* What they all decline would go to TFLite's kernels. Falling back on Ulna's own avoids cutting
     * the graph. */
    if (list && !settings->forbids_fallback)
        list = ulna_arena_format(arena, "%s%sreference", list,
                                 has_backend(compiling->runtime, "cpu") ? "cpu," : "");
    compiling->backends = list;
    return rest && list ? ULNA_OK : ulna_out_of_memory(error);
}

/* Only compiling tells whether back ends know their names and options. */
static ulna_status try_backends(const ulna_model_options *compiling, ulna_error *error) {
    ulna_graph *graph;
    ulna_tensor *x;
    ulna_model *model = NULL;
    ulna_tensor_desc desc = {sizeof desc, "x", .type = ULNA_FLOAT32};
    ULNA_TRY(ulna_graph_create(compiling->runtime, &graph, error));
    ulna_status status = ulna_graph_add_input(graph, &desc, &x, error);
    if (status == ULNA_OK)
        status = ulna_graph_add_output(graph, x, NULL, error);
    if (status == ULNA_OK)
        status = ulna_graph_compile(graph, compiling, &model, error);
    ulna_model_release(model);
    ulna_graph_release(graph);
    return status;
}

static ulna_status configure(tfl_settings *settings, const ulna_option *options, size_t count,
                             ulna_error *error) {
    ulna_arena *arena = &settings->arena;
    draft d = {settings,
               {sizeof d.runtime, .log = forward_log, .log_user = settings},
               ULNA_NEW(arena, ulna_option, count)};
    settings->compiling.options = d.backend_options;
    for (size_t i = 0; i < count; i++) {
        if (!options[i].key || !options[i].value)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT, "option %zu lacks a key or a value", i);
        ulna_option copy = {ulna_arena_format(arena, "%s", options[i].key),
                            ulna_arena_format(arena, "%s", options[i].value)};
        if (!d.backend_options || !copy.key || !copy.value)
            return ulna_out_of_memory(error);
        ULNA_TRY(read_option(&d, copy, error));
    }
    for (size_t i = 0; i < count; i++)
        if (why_no_effect(options[i].key))
            tfl_log(settings, ULNA_LOG_WARNING, "option '%s' has no effect: %s", options[i].key,
                    why_no_effect(options[i].key));
    ULNA_TRY(ulna_runtime_create(&d.runtime, &settings->compiling.runtime, error));
    if (settings->compiling.backends)
        ULNA_TRY(choose_backends(settings, error));
    return try_backends(&settings->compiling, error);
}

ulna_status tfl_settings_create(const ulna_option *options, size_t count, tfl_settings **settings,
                                ulna_error *error) {
    tfl_settings *made = calloc(1, sizeof *made);
    if (!made)
        return ulna_out_of_memory(error);
    made->compiling.size = sizeof made->compiling;
    made->log_level = ULNA_LOG_WARNING;
    ulna_status status = configure(made, options, count, error);
    if (status == ULNA_OK)
        *settings = made;
    else
        tfl_settings_release(made);
    return status;
}

void tfl_settings_release(tfl_settings *settings) {
    ulna_runtime_release(settings->compiling.runtime);
    ulna_arena_release(&settings->arena);
    free(settings);
}
