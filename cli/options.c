#include "options.h"

#include "support/fail.h"
#include "usage.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name) offsetof(cli_options, name)

static const option_spec specs[] = {
    {"input", 'i', "[NAME=]FILE", TEXTS, FIELD(inputs), FEEDING,
     "an input; unnamed ones bind in the model's order"},
    {"input", 'i', "[NAME=]FOLDER", TEXTS, FIELD(inputs), QUANTIZE,
     "an input's samples, or one file for all of them"},
    {"output-dir", 'o', "DIR", TEXT, FIELD(output_folder), RUN,
     "write output_0.npy, output_1.npy... there"},
    {"labels", 0, "FILE", TEXT, FIELD(labels), RUN | EVAL, "the classes' names, one a line"},
    {"top", 0, "N", COUNT, FIELD(top), RUN, "print the N best classes (5, if there are labels)"},
    {"min-score", 0, "S", POSITIVE, FIELD(min_score), RUN, "of a box (YOLO 0.25, SSD 0.5)"},
    {"draw", 0, "FILE", TEXT, FIELD(drawing), RUN, "draw the boxes or the mask over the picture"},
    {"dequantize", 0, NULL, FLAG, FIELD(dequantize), RUN, "give quantized outputs as float32"},
    {"dump", 0, "DIR", TEXT, FIELD(dump_folder), RUN, "write every tensor there as it is made"},
    {"seconds", 0, "S", POSITIVE, FIELD(seconds), BENCH, "how long to measure (1)"},
    {"seconds", 0, "S", POSITIVE, FIELD(seconds), TUNE, "the longest to search (60)"},
    {"prompt", 0, "N", COUNT, FIELD(prompt), BENCH,
     "a language model's tokens before it decodes (256)"},
    {"kv-cache", 0, "float16|float32|int8", TEXT, FIELD(kv_cache), BENCH,
     "the type of a language model's keys and values"},
    {"profile", 0, NULL, FLAG, FIELD(profile), BENCH, "also time each layer"},
    {"top", 0, "N", COUNT, FIELD(top), BENCH, "list only the N slowest layers, slowest first"},
    {"trace", 0, "FILE", TEXT, FIELD(trace), BENCH, "write a trace for Perfetto"},
    {"report", 0, "FILE", TEXT, FIELD(report), BENCH, "write an HTML page on time and memory"},
    {"test", 0, "NAME", TEXT, FIELD(tested_backend), BACKENDS,
     "run the conformance suite on this back end"},
    {"match", 0, "PATTERN", TEXT, FIELD(match), BACKENDS,
     "only its cases named so, such as '*/int8'"},
    {"tolerance", 0, "SHARE", POSITIVE, FIELD(tolerance), VERIFY | BACKENDS,
     "of a float tensor's largest value (1e-4)"},
    {"tolerance", 0, "SHARE", POSITIVE, FIELD(tolerance), QUANTIZE,
     "the largest error, of the outputs' spread (0.1)"},
    {"target", 0, "ISA", TEXT, FIELD(target), QUANTIZE,
     "be fast there, such as on avx2 or neondot"},
    {"blocks", 0, "4|8", TEXT, FIELD(blocks), QUANTIZE,
     "put matmuls' weights in blocks of so many bits"},
    {"report", 0, "FILE", TEXT, FIELD(report), QUANTIZE, "write an HTML page on what was done"},
    {"json", 0, NULL, FLAG, FIELD(json), RUN | BENCH | INSPECT | EVAL | QUANTIZE | BACKENDS,
     "print one JSON object"},
    {"dot", 0, NULL, FLAG, FIELD(dot), INSPECT, "print the graph for Graphviz"},

    {"backends", 0, "LIST", TEXT, FIELD(backends), COMPILING,
     "in order of preference (cpu,reference)"},
    {"plugins", 0, "DIR", TEXTS, FIELD(plugin_folders), COMPILING | BACKENDS,
     "look there for back ends too"},
    {"pin", 0, "NODE=BACKEND", TEXTS, FIELD(pins), COMPILING, "send that node to this back end"},
    {"threads", 0, "N", COUNT, FIELD(threads), COMPILING | QUANTIZE,
     "how many to use (one for each big core)"},
    {"option", 0, "KEY=VALUE", TEXTS, FIELD(settings), COMPILING | BACKENDS,
     "a back end's setting, as BACKEND.NAME=VALUE"},
    {"fast-math", 0, NULL, FLAG, FIELD(fast_math), COMPILING,
     "allow 16-bit arithmetic for float32"},
    {"cache", 0, "FILE", TEXT, FIELD(cache), COMPILING,
     "keep packed weights there, to start faster"},
    {"keep-mapped", 0, NULL, FLAG, FIELD(keep_mapped), COMPILING,
     "share weights that need no packing with the file"},
    {"no-passes", 0, NULL, FLAG, FIELD(no_passes), COMPILING, "do not optimize the graph"},

    {"output", 0, "NAME", TEXTS, FIELD(outputs), LOADING, "end the graph at this tensor"},
    {"input-node", 0, "NAME", TEXTS, FIELD(input_nodes), LOADING, "start the graph at this tensor"},
    {"shape", 0, "[NAME=]DIMS", TEXTS, FIELD(shapes), LOADING,
     "declare an input's shape anew, such as 1,?,?,3"},
    {"signature", 0, "NAME", TEXT, FIELD(signature), COMPILING, "use this entry point"},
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
    {"layout", 0, "nhwc|nchw", TEXT, FIELD(picture.layout), LOADING,
     "of a picture, where the input's shape allows both"},
    {"pixels", 0, "rgb|bgr|rgba|bgra|y", TEXT, FIELD(pixels), LOADING,
     "compile all that in, and take such uint8 frames"},
    {"crop", 0, "SHARE", POSITIVE, FIELD(crop), RUN | BENCH | TUNE | VERIFY | QUANTIZE,
     "keep this much of a picture's centre, unstretched"},
    {"crop", 0, "SHARE", POSITIVE, FIELD(crop), EVAL,
     "keep this much of a picture's centre (0.875)"},
    {"stretch", 0, NULL, FLAG, FIELD(stretch), EVAL, "stretch the whole picture instead"},
    {"rate", 0, "HZ", COUNT, FIELD(rate), FEEDING | QUANTIZE, "resample sound to this (16000)"},
    {"quantize", 0, NULL, FLAG, FIELD(quantize), FEEDING,
     "take floats and text as real numbers, and quantize"},

    {"verbose", 'v', NULL, FLAG, FIELD(verbose), LOADING | BACKENDS, "print the library's log"},
    {"help", 'h', NULL, FLAG, FIELD(help), ALL_COMMANDS, "print this text"},
};

enum {
    SPEC_COUNT = sizeof specs / sizeof *specs,
    FIRST_LONG_CODE = 256,   /* getopt's code for specs[0], beyond any letter */
    LARGEST_COUNT = 1 << 20, /* above any sensible count of threads, classes or hertz */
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

static void check_text(const option_spec *spec, const char *text) {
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

static void add_argument(argument_list *list, const char *word) {
    list->items = grow(list->items, list->count, sizeof word);
    list->items[list->count++] = word;
}

static void store(cli_options *options, const option_spec *spec, const char *text) {
    void *field = (char *)options + spec->offset;
    switch (spec->kind) {
    case FLAG:
        *(bool *)field = true;
        break;
    case TEXT:
        check_text(spec, text);
        *(const char **)field = text;
        break;
    case TEXTS:
        add_argument(field, text);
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
    else if ((command & (CONVERT | QUANTIZE)) && !options->destination)
        options->destination = operand;
    else if (command == EVAL)
        add_argument(&options->inputs, operand);
    else
        fail_usage("unexpected argument '%s'%s", operand,
                   command & (FEEDING | QUANTIZE) ? "; put -i before each input" : "");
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
        check_usage(&options, command, argv[0]);
    return options;
}

bool options_need_picture(const cli_options *options) {
    const picture_options *picture = &options->picture;
    return !options->pixels && (picture->range.count || picture->mean.count ||
                                picture->deviation.count || picture->layout || picture->bgr);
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
