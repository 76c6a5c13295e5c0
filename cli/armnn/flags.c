#include "armnn/flags.h"

#include "support/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum flag_id {
    MODEL,
    COMPUTE,
    INPUT_NAMES,
    OUTPUT_NAMES,
    SHAPES,
    INPUT_FILES,
    OUTPUT_FILES,
    QUIET,
    QUANTIZE_INPUT,
    DEQUANTIZE_OUTPUT,
    ITERATIONS,
    THRESHOLD,
    PLUGINS,
    FAST_MATH,
    THREADS,
    CACHE,
    PROFILE,
    DOT,
    HELP,
    MEANINGLESS, /* it is named, and the run goes on */
    REFUSED      /* going on would give another answer than the one asked for */
} flag_id;

typedef struct flag_spec {
    const char *name;
    char letter;
    bool has_value;
    flag_id id;
    const char *help;
} flag_spec;

#define ALWAYS "Ulna always does this"
#define FROM_FILE "the model's file tells"
#define TUNING "'ulna tune' does the tuning"
#define TRACING "'ulna bench --trace FILE' writes a trace"
#define COMPARING "'ulna verify' compares each layer with the reference"
#define DUMPING "'ulna run --dump DIR' writes every tensor"
#define IN_TURN "the runs are made in turn"
#define DETAILS "'ulna inspect' shows the layers"

static const flag_spec specs[] = {
    {"model-path", 'm', true, MODEL, "a .tflite, .onnx or .armnn file, or any that Ulna reads"},
    {"compute", 'c', true, COMPUTE, "CpuAcc, GpuAcc, CpuRef or a plug-in, the preferred first"},
    {"input-name", 'i', true, INPUT_NAMES, "the inputs, in the order of their files and shapes"},
    {"output-name", 'o', true, OUTPUT_NAMES, "the outputs, in the order of their files"},
    {"input-tensor-shape", 's', true, SHAPES, "such as 1,224,224,3:1,10"},
    {"input-tensor-data", 'd', true, INPUT_FILES, "text or .npy files; without them, zeros"},
    {"write-outputs-to-file", 'w', true, OUTPUT_FILES, "a text or .npy file for each output"},
    {"do-not-print-output", 'N', false, QUIET, "print no outputs"},
    {"quantize-input", 'q', false, QUANTIZE_INPUT, "the files hold real numbers"},
    {"dequantize-output", 'l', false, DEQUANTIZE_OUTPUT, "give real numbers"},
    {"iterations", 'I', true, ITERATIONS, "how many runs; further files take turns"},
    {"threshold-time", 'r', true, THRESHOLD, "fail if a run takes more milliseconds"},
    {"dynamic-backends-path", 'b', true, PLUGINS, "a folder of Ulna's plug-ins"},
    {"enable-fast-math", 0, false, FAST_MATH, "as --fast-math"},
    {"fp16-turbo-mode", 0, false, FAST_MATH, "as --fast-math"},
    {"number-of-threads", 0, true, THREADS, "as --threads"},
    {"cached-network-filepath", 0, true, CACHE, "as --cache"},
    {"event-based-profiling", 'e', false, PROFILE, "print each layer's time, as 'ulna bench'"},
    {"visualize-optimized-model", 'v', false, DOT, "write a .dot file beside the model"},
    {"help", 'h', false, HELP, "print this"},
    {"save-cached-network", 0, false, MEANINGLESS, "a cache is saved whenever it has a path"},
    {"infer-output-shape", 0, false, MEANINGLESS, ALWAYS},
    {"allow-expanded-dims", 0, false, MEANINGLESS, ALWAYS},
    {"reuse-buffers", 'R', false, MEANINGLESS, ALWAYS},
    {"import-inputs-if-aligned", 0, false, MEANINGLESS, "the inputs come from files"},
    {"parse-unsupported", 0, false, MEANINGLESS, "operators that are missing are always listed"},
    {"tflite-executor", 'T', true, MEANINGLESS, "Ulna reads the file itself"},
    {"armnn-tflite-delegate", 'D', false, MEANINGLESS, "Ulna reads the file itself"},
    {"model-format", 'f', true, MEANINGLESS, FROM_FILE},
    {"input-type", 'y', true, MEANINGLESS, FROM_FILE},
    {"output-type", 'z', true, MEANINGLESS, FROM_FILE},
    {"bf16-turbo-mode", 0, false, MEANINGLESS, "Arm NN has dropped it too"},
    {"tuning-level", 0, true, MEANINGLESS, TUNING},
    {"tuning-path", 0, true, MEANINGLESS, TUNING},
    {"MLGOTuningFilePath", 0, true, MEANINGLESS, TUNING},
    {"thread-pool-size", 'P', true, MEANINGLESS, IN_TURN},
    {"concurrent", 'n', false, MEANINGLESS, IN_TURN},
    {"print-intermediate-layers", 'p', false, MEANINGLESS, DUMPING},
    {"print-intermediate-layers-to-file", 'F', false, MEANINGLESS, DUMPING},
    {"output-network-details", 0, false, MEANINGLESS, DETAILS},
    {"output-network-details-only", 0, false, MEANINGLESS, DETAILS},
    {"enable-external-profiling", 'a', false, MEANINGLESS, TRACING},
    {"timeline-profiling", 0, false, MEANINGLESS, TRACING},
    {"file-only-external-profiling", 'g', false, MEANINGLESS, TRACING},
    {"file-format", 0, true, MEANINGLESS, TRACING},
    {"outgoing-capture-file", 'j', true, MEANINGLESS, TRACING},
    {"incoming-capture-file", 'k', true, MEANINGLESS, TRACING},
    {"counter-capture-period", 'u', true, MEANINGLESS, TRACING},
    {"subgraph-number", 'x', true, REFUSED, "'ulna run --signature NAME' runs another graph"},
    {"compare-output", 'C', true, REFUSED, COMPARING},
    {"compare-output-with-backend", 'B', true, REFUSED, COMPARING},
    {"compare-with-tflite", 'A', false, REFUSED, COMPARING},
};

enum {
    SPEC_COUNT = sizeof specs / sizeof *specs,
    FIRST_CODE = 256,
    NAME_COLUMN = 34
};

static void print_help(void) {
    puts("usage: ExecuteNetwork -m MODEL [-c BACKEND]... [OPTION]...\n\n"
         "Runs a model as Arm NN's program of this name does. Lists have commas.\n\noptions:");
    for (const flag_spec *spec = specs; spec < specs + SPEC_COUNT; spec++) {
        if (spec > specs && spec->id >= MEANINGLESS && spec->id != spec[-1].id)
            puts(spec->id == REFUSED ? "\nrefused:" : "\nwith no effect:");
        if (spec->letter)
            printf("  -%c, ", spec->letter);
        else
            fputs("      ", stdout);
        printf("--%-*s%s\n", NAME_COLUMN, spec->name, spec->help);
    }
}

static void add(argument_list *list, const char *item) {
    list->items = grow(list->items, list->count, sizeof(char *));
    list->items[list->count++] = item;
}

static char *keep(armnn_flags *flags, char *text) {
    add(&flags->texts, text);
    return text;
}

static void add_parts(armnn_flags *flags, argument_list *list, const char *text,
                      const char *separators) {
    char *rest = keep(flags, text_format("%s", text));
    for (char *part; (part = strsep(&rest, separators));)
        if (*(part = text_trim(part)))
            add(list, part);
}

static double number_of(const flag_spec *spec, const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= 0 && number <= INT32_MAX))
        fail_usage("--%s takes a number from 0, not '%s'", spec->name, text);
    return number;
}

static void store_switch(armnn_flags *flags, const flag_spec *spec, const char *value) {
    cli_options *options = &flags->options;
    bool *const fields[] = {[QUIET] = &flags->is_quiet,
                            [QUANTIZE_INPUT] = &options->quantize,
                            [DEQUANTIZE_OUTPUT] = &options->dequantize,
                            [FAST_MATH] = &options->fast_math,
                            [PROFILE] = &options->profile,
                            [DOT] = &options->dot,
                            [HELP] = &options->help};
    *fields[spec->id] |= !value || (strcmp(value, "false") != 0 && strcmp(value, "0") != 0);
}

static void store_value(armnn_flags *flags, const flag_spec *spec, const char *value) {
    cli_options *options = &flags->options;
    argument_list *const lists[HELP] = {
        [COMPUTE] = &flags->backends,        [INPUT_NAMES] = &flags->input_names,
        [OUTPUT_NAMES] = &options->outputs,  [SHAPES] = &options->shapes,
        [INPUT_FILES] = &flags->input_files, [OUTPUT_FILES] = &flags->output_files,
        [PLUGINS] = &options->plugin_folders};
    if (lists[spec->id])
        add_parts(flags, lists[spec->id], value,
                  spec->id == SHAPES || spec->id == PLUGINS ? ":" : ",");
    else if (spec->id == MODEL)
        options->model = value;
    else if (spec->id == CACHE)
        options->cache = *value ? value : NULL;
    else if (spec->id == THREADS)
        options->threads = (size_t)number_of(spec, value);
    else if (spec->id == ITERATIONS)
        flags->iterations = (size_t)number_of(spec, value);
    else
        flags->threshold_ms = number_of(spec, value);
}

static void store(armnn_flags *flags, const flag_spec *spec, const char *value) {
    bool is_main_graph = spec->letter == 'x' && strcmp(value, "0") == 0;
    if (is_main_graph)
        return;
    if (spec->id == REFUSED)
        fail_usage("--%s is not supported; %s", spec->name, spec->help);
    if (spec->id == MEANINGLESS)
        note("--%s has no effect: %s", spec->name, spec->help);
    else if (spec->has_value)
        store_value(flags, spec, value);
    else
        store_switch(flags, spec, value);
}

static const flag_spec *spec_with_code(int code) {
    for (size_t i = 0; i < SPEC_COUNT; i++)
        if (code == FIRST_CODE + (int)i || (specs[i].letter && code == specs[i].letter))
            return &specs[i];
    return NULL;
}

static const char *backend_for(const char *name) {
    static const char *const pairs[][2] = {
        {"CpuAcc", "cpu"}, {"CpuRef", "reference"}, {"GpuAcc", "opencl"}, {"TosaRef", "tosa"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (strcmp(name, pairs[i][0]) == 0)
            return pairs[i][1];
    return name;
}

static void translate(armnn_flags *flags) {
    char *backends = NULL;
    for (size_t i = 0; i < flags->backends.count; i++)
        text_append(&backends, "%s%s", i ? "," : "", backend_for(flags->backends.items[i]));
    flags->options.backends = keep(flags, backends);
    argument_list *shapes = &flags->options.shapes;
    for (size_t i = 0; i < shapes->count && i < flags->input_names.count; i++)
        shapes->items[i] =
            keep(flags, text_format("%s=%s", flags->input_names.items[i], shapes->items[i]));
}

armnn_flags armnn_flags_parse(int argc, char **argv) {
    char letters[2 * SPEC_COUNT + 3] = "-:", *end = letters + strlen(letters);
    struct option names[SPEC_COUNT + 1] = {0};
    for (size_t i = 0; i < SPEC_COUNT; i++) {
        names[i] = (struct option){specs[i].name,
                                   specs[i].has_value ? required_argument : optional_argument, NULL,
                                   FIRST_CODE + (int)i};
        if (specs[i].letter)
            end += sprintf(end, "%c%s", specs[i].letter, specs[i].has_value ? ":" : "");
    }
    armnn_flags flags = {.options.limits.size = sizeof(ulna_limits), .iterations = 1};
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        const flag_spec *spec = spec_with_code(code);
        if (spec)
            store(&flags, spec, optarg);
        else if (code == ':')
            fail_usage("%s needs a value", argv[optind - 1]);
        else
            fail_usage("ExecuteNetwork has no option %s; see its --help", argv[optind - 1]);
    }
    if (flags.options.help)
        print_help();
    else if (!flags.options.model)
        fail_usage("ExecuteNetwork needs a model; add -m FILE");
    translate(&flags);
    return flags;
}

void armnn_flags_free(armnn_flags *flags) {
    for (size_t i = 0; i < flags->texts.count; i++)
        free((char *)flags->texts.items[i]);
    free(flags->texts.items);
    free(flags->backends.items);
    free(flags->input_names.items);
    free(flags->input_files.items);
    free(flags->output_files.items);
    options_free(&flags->options);
}
