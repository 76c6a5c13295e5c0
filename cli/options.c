#include "options.h"

#include "support/fail.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEEDING = RUN | BENCH | TUNE | VERIFY | EVAL,
    COMPILING = FEEDING | INSPECT,
    LOADING = COMPILING | CONVERT,
    ALL = LOADING | BACKENDS | MANUAL | COMPLETION
};

#define FIELD(name) offsetof(cli_options, name)

static const option_spec specs[] = {
    {"input", 'i', "[NAME=]FILE", WORDS, FIELD(inputs), FEEDING,
     "an input; unnamed ones bind in the model's order"},
    {"output-dir", 'o', "DIR", WORD, FIELD(output_folder), RUN,
     "write output_0.npy, output_1.npy... there"},
    {"labels", 0, "FILE", WORD, FIELD(labels), RUN | EVAL, "the classes' names, one a line"},
    {"top", 0, "N", COUNT, FIELD(top), RUN, "print the N best classes (5, if there are labels)"},
    {"dequantize", 0, NULL, FLAG, FIELD(dequantize), RUN, "give quantised outputs as float32"},
    {"dump", 0, "DIR", WORD, FIELD(dump_folder), RUN, "write every tensor there as it is made"},
    {"seconds", 0, "S", POSITIVE, FIELD(seconds), BENCH, "how long to measure (1)"},
    {"seconds", 0, "S", POSITIVE, FIELD(seconds), TUNE, "the longest to search (60)"},
    {"profile", 0, NULL, FLAG, FIELD(profile), BENCH, "also time each layer"},
    {"top", 0, "N", COUNT, FIELD(top), BENCH, "list only the N slowest layers, slowest first"},
    {"trace", 0, "FILE", WORD, FIELD(trace), BENCH, "write a trace for Perfetto"},
    {"report", 0, "FILE", WORD, FIELD(report), BENCH, "write an HTML page on time and memory"},
    {"test", 0, "NAME", WORD, FIELD(tested_backend), BACKENDS,
     "run the conformance suite on this back end"},
    {"match", 0, "PATTERN", WORD, FIELD(match), BACKENDS,
     "only its cases named so, such as '*/int8'"},
    {"tolerance", 0, "SHARE", POSITIVE, FIELD(tolerance), VERIFY | BACKENDS,
     "of a float tensor's largest value (1e-4)"},
    {"json", 0, NULL, FLAG, FIELD(json), RUN | BENCH | INSPECT | EVAL | BACKENDS,
     "print one JSON object"},
    {"dot", 0, NULL, FLAG, FIELD(dot), INSPECT, "print the graph for Graphviz"},

    {"backends", 0, "LIST", WORD, FIELD(backends), COMPILING,
     "in order of preference (cpu,reference)"},
    {"plugins", 0, "DIR", WORDS, FIELD(plugin_folders), COMPILING | BACKENDS,
     "look there for back ends too"},
    {"pin", 0, "NODE=BACKEND", WORDS, FIELD(pins), COMPILING, "send that node to this back end"},
    {"threads", 0, "N", COUNT, FIELD(threads), COMPILING,
     "how many to use (one for each big core)"},
    {"option", 0, "KEY=VALUE", WORDS, FIELD(settings), COMPILING | BACKENDS,
     "a back end's setting, as BACKEND.NAME=VALUE"},
    {"fast-math", 0, NULL, FLAG, FIELD(fast_math), COMPILING,
     "allow 16-bit arithmetic for float32"},
    {"cache", 0, "FILE", WORD, FIELD(cache), COMPILING,
     "keep packed weights there, to start faster"},
    {"keep-mapped", 0, NULL, FLAG, FIELD(keep_mapped), COMPILING,
     "share weights that need no packing with the file"},
    {"no-passes", 0, NULL, FLAG, FIELD(no_passes), COMPILING, "do not optimise the graph"},

    {"output", 0, "NAME", WORDS, FIELD(outputs), LOADING, "end the graph at this tensor"},
    {"input-node", 0, "NAME", WORDS, FIELD(input_nodes), LOADING, "start the graph at this tensor"},
    {"shape", 0, "[NAME=]DIMS", WORDS, FIELD(shapes), LOADING,
     "declare an input's shape anew, such as 1,?,?,3"},
    {"signature", 0, "NAME", WORD, FIELD(signature), COMPILING, "use this entry point"},
    {"check-weights", 0, NULL, FLAG, FIELD(check_weights), COMPILING,
     "check all of a .ulna file's weights at once"},
    {"limit", 0, "NAME=N", LIMIT, FIELD(limits), LOADING, "set a limit, such as memory_bytes=2G"},
    {"timeout", 0, "S", POSITIVE, FIELD(timeout), LOADING,
     "for loading and decoding, and then for each run"},

    {"range", 0, "LOW,HIGH", NUMBERS, FIELD(picture.range), LOADING,
     "map a picture's 0..255 to this"},
    {"mean", 0, "M[,M,M]", NUMBERS, FIELD(picture.mean), LOADING, "then subtract this"},
    {"std", 0, "S[,S,S]", NUMBERS, FIELD(picture.deviation), LOADING,
     "then divide by this standard deviation"},
    {"bgr", 0, NULL, FLAG, FIELD(picture.bgr), LOADING, "the model takes blue first"},
    {"layout", 0, "nhwc|nchw", WORD, FIELD(picture.layout), LOADING,
     "of a picture, where the input's shape leaves it open"},
    {"pixels", 0, "rgb|bgr|rgba|bgra|y", WORD, FIELD(pixels), LOADING,
     "compile all that in, and take such uint8 frames"},
    {"crop", 0, "SHARE", POSITIVE, FIELD(crop), RUN | BENCH | TUNE | VERIFY,
     "keep this much of a picture's centre, unstretched"},
    {"crop", 0, "SHARE", POSITIVE, FIELD(crop), EVAL,
     "keep this much of a picture's centre (0.875)"},
    {"stretch", 0, NULL, FLAG, FIELD(stretch), EVAL, "stretch the whole picture instead"},
    {"rate", 0, "HZ", COUNT, FIELD(rate), FEEDING, "resample sound to this (16000)"},
    {"quantize", 0, NULL, FLAG, FIELD(quantize), FEEDING,
     "take floats and text as real numbers, and quantise"},

    {"verbose", 'v', NULL, FLAG, FIELD(verbose), LOADING | BACKENDS, "print the library's log"},
    {"help", 'h', NULL, FLAG, FIELD(help), ALL, "print this text"},
};

enum {
    SPEC_COUNT = sizeof specs / sizeof *specs,
    FIRST_LONG_CODE = 256, /* getopt's code for specs[0], beyond any letter */
    LARGEST_COUNT = 1 << 20,
};

const option_spec *options_next(command_id command, const option_spec *spec) {
    for (spec = spec ? spec + 1 : specs; spec < specs + SPEC_COUNT; spec++)
        if (spec->commands & command)
            return spec;
    return NULL;
}

static number_list parse_numbers(const option_spec *spec, const char *text) {
    number_list list = {0};
    for (const char *rest = text; list.count < sizeof list.items / sizeof *list.items;) {
        char *end = NULL;
        double number = strtod(rest, &end);
        if (end == rest || !isfinite(number) || (*end && *end != ','))
            break;
        list.items[list.count++] = number;
        if (!*end)
            return list;
        rest = end + 1;
    }
    fail_usage("--%s takes %s in numbers, not '%s'", spec->name, spec->argument, text);
}

static double parse_positive(const option_spec *spec, const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (*end || !isfinite(number) || number <= 0)
        fail_usage("--%s takes a number above 0, not '%s'", spec->name, text);
    return number;
}

static size_t parse_count(const option_spec *spec, const char *text) {
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > LARGEST_COUNT)
        fail_usage("--%s takes a whole number from 1 to %d, not '%s'", spec->name, LARGEST_COUNT,
                   text);
    return (size_t)count;
}

static uint64_t *find_limit(ulna_limits *limits, const char *text) {
    const struct {
        const char *prefix;
        uint64_t *field;
    } rows[] = {
        {"tensor_bytes=", &limits->tensor_bytes},
        {"memory_bytes=", &limits->memory_bytes},
        {"nodes=", &limits->nodes},
        {"nesting=", &limits->nesting},
        {"loop_iterations=", &limits->loop_iterations},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strncasecmp(text, rows[i].prefix, strlen(rows[i].prefix)) == 0)
            return rows[i].field;
    fail_usage("--limit sets tensor_bytes=, memory_bytes=, nodes=, nesting= or loop_iterations=, "
               "not '%s'",
               text);
}

static void parse_limit(ulna_limits *limits, const char *text) {
    static const char units[] = "KMGT";
    uint64_t *limit = find_limit(limits, text);
    char *end = NULL;
    double number = strtod(strchr(text, '=') + 1, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        number = ldexp(number, 10 * (int)(unit - units + 1));
    if (end[unit != NULL] || !(number >= 1 && number < 0x1p64))
        fail_usage("--limit takes a number from 1 up, which may end in K, M, G or T, not '%s'",
                   text);
    *limit = (uint64_t)number;
}

static void check_word(const option_spec *spec, const char *text) {
    if (!*text)
        fail_usage("--%s needs %s", spec->name, spec->argument);
    if (!strchr(spec->argument, '|'))
        return;
    for (const char *choice = spec->argument; *choice; choice += *choice == '|') {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncasecmp(choice, text, length) == 0)
            return;
        choice += length;
    }
    fail_usage("--%s takes one of %s, not '%s'", spec->name, spec->argument, text);
}

static void add_word(word_list *list, const char *word) {
    list->items = grow(list->items, list->count, sizeof word);
    list->items[list->count++] = word;
}

static void store(cli_options *options, const option_spec *spec, const char *text) {
    void *field = (char *)options + spec->offset;
    switch (spec->kind) {
    case FLAG:
        *(bool *)field = true;
        break;
    case WORD:
        check_word(spec, text);
        *(const char **)field = text;
        break;
    case WORDS:
        add_word(field, text);
        break;
    case COUNT:
        *(size_t *)field = parse_count(spec, text);
        break;
    case POSITIVE:
        *(double *)field = parse_positive(spec, text);
        break;
    case NUMBERS:
        *(number_list *)field = parse_numbers(spec, text);
        break;
    case LIMIT:
        parse_limit(field, text);
        break;
    }
}

static int code_of(const option_spec *spec) {
    return spec->letter ? spec->letter : FIRST_LONG_CODE + (int)(spec - specs);
}

static const option_spec *spec_with_code(int code) {
    for (const option_spec *spec = specs; spec < specs + SPEC_COUNT; spec++)
        if (code_of(spec) == code)
            return spec;
    return NULL;
}

/* Writes a command's options in getopt's terms, into zeroed memory. */
static void list_options(command_id command, char *letters, struct option *names) {
    /* "-": operands come in their place, as code 1. ":": getopt prints nothing. */
    letters = stpcpy(letters, "-:");
    for (const option_spec *spec = NULL; (spec = options_next(command, spec));) {
        *names++ = (struct option){spec->name, spec->argument ? required_argument : no_argument,
                                   NULL, code_of(spec)};
        if (spec->letter)
            letters += sprintf(letters, "%c%s", spec->letter, spec->argument ? ":" : "");
    }
}

static void store_operand(cli_options *options, command_id command, const char *operand) {
    if (command == COMPLETION && !options->shell)
        options->shell = operand;
    else if ((command & LOADING) && !options->model)
        options->model = operand;
    else if (command == CONVERT && !options->destination)
        options->destination = operand;
    else if (command == EVAL)
        add_word(&options->inputs, operand);
    else
        fail_usage("unexpected argument '%s'%s", operand,
                   command & FEEDING ? "; put -i before each input" : "");
}

static void check_picture_options(const picture_options *picture) {
    if (picture->range.count != 0 && picture->range.count != 2)
        fail_usage("--range takes two numbers, such as -1,1");
    if (picture->mean.count == 2 || picture->deviation.count == 2)
        fail_usage("--mean and --std take one number, or one for each of three channels");
    for (size_t i = 0; i < picture->deviation.count; i++)
        if (picture->deviation.items[i] <= 0)
            fail_usage("--std must be above 0");
    if (picture->range.count && picture->range.items[0] == picture->range.items[1])
        fail_usage("--range takes two different numbers");
}

static bool edits_graph(const cli_options *options) {
    return options->input_nodes.count || options->outputs.count || options->shapes.count ||
           options->pixels;
}

bool options_need_picture(const cli_options *options) {
    const picture_options *picture = &options->picture;
    return !options->pixels && (picture->range.count || picture->mean.count ||
                                picture->deviation.count || picture->layout || picture->bgr);
}

static void check_test_options(const cli_options *options) {
    const char *name = options->tested_backend;
    if (!name && (options->match || options->tolerance > 0 || options->settings.count > 0))
        fail_usage("--match, --tolerance and --option go with --test");
    if (name && options->json)
        fail_usage("choose one of --json and --test");
    if (name && strpbrk(name, ", "))
        fail_usage("--test takes one back end, not '%s'", name);
}

static void check_options(const cli_options *options, command_id command, const char *name) {
    if ((command & LOADING) && !options->model)
        fail_usage("%s needs a model; see 'ulna %s --help'", name, name);
    if (command == EVAL && options->inputs.count == 0)
        fail_usage("eval needs a folder; see 'ulna eval --help'");
    if (command == CONVERT && !options->destination)
        fail_usage("convert needs a file to write, such as model.ulna");
    if (command == CONVERT && options_need_picture(options))
        fail_usage("--range, --mean, --std, --bgr and --layout are saved only with --pixels");
    if (options->crop > 1)
        fail_usage("--crop takes a share of at most 1, such as 0.875");
    if (options->crop > 0 && options->stretch)
        fail_usage("choose one of --crop and --stretch");
    if (options->json && options->dot)
        fail_usage("choose one of --json and --dot");
    if (options->signature && edits_graph(options))
        fail_usage("--output, --input-node, --shape and --pixels change the main graph, so they "
                   "cannot go with --signature");
    for (size_t i = 0; i < options->settings.count; i++)
        if (!strchr(options->settings.items[i], '='))
            fail_usage("--option takes KEY=VALUE, not '%s'", options->settings.items[i]);
    for (size_t i = 0; i < options->pins.count; i++)
        if (!strchr(options->pins.items[i], '='))
            fail_usage("--pin takes NODE=BACKEND, not '%s'", options->pins.items[i]);
    if (command == BACKENDS)
        check_test_options(options);
    check_picture_options(&options->picture);
}

cli_options options_parse(command_id command, int argc, char **argv) {
    char letters[2 * SPEC_COUNT + 3] = "";
    struct option names[SPEC_COUNT + 1] = {0};
    list_options(command, letters, names);

    cli_options options = {.limits.size = sizeof options.limits};
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        const option_spec *spec = spec_with_code(code);
        if (spec)
            store(&options, spec, optarg);
        else if (code == 1)
            store_operand(&options, command, optarg);
        else if (code == ':')
            fail_usage("%s needs a value", argv[optind - 1]);
        else if (optopt > 0 && optopt < FIRST_LONG_CODE)
            fail_usage("%s has no option -%c; see 'ulna %s --help'", argv[0], optopt, argv[0]);
        else
            fail_usage("%s has no option %s; see 'ulna %s --help'", argv[0], argv[optind - 1],
                       argv[0]);
    }
    while (optind < argc) /* after "--" */
        store_operand(&options, command, argv[optind++]);
    options.crops_by_default = command == EVAL && !options.stretch;
    if (!options.help)
        check_options(&options, command, argv[0]);
    return options;
}

void options_free(cli_options *options) {
    free(options->inputs.items);
    free(options->input_nodes.items);
    free(options->outputs.items);
    free(options->shapes.items);
    free(options->plugin_folders.items);
    free(options->settings.items);
    free(options->pins.items);
}
