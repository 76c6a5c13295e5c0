/* The command line. */
#ifndef ULNA_CLI_OPTIONS_H
#define ULNA_CLI_OPTIONS_H

#include <ulna/ulna.h>

typedef struct argument_list {
    size_t count;
    const char **items;
} argument_list;

typedef struct number_list {
    size_t count;
    double items[3];
} number_list;

typedef struct picture_options {
    number_list range;
    number_list mean;
    number_list deviation;
    const char *layout;
    bool bgr;
} picture_options;

/* What was not given is zero. */
typedef struct cli_options {
    const char *model;
    const char *destination;
    const char *shell;
    const char *tested_backend;
    const char *match;

    argument_list inputs;
    picture_options picture;
    double crop;
    bool stretch;
    bool crops_by_default;
    size_t rate;
    bool quantize;

    argument_list input_nodes;
    argument_list outputs;
    argument_list shapes;
    const char *pixels;
    const char *signature;

    const char *backends;
    argument_list plugin_folders;
    argument_list settings;
    argument_list pins;
    size_t threads;
    bool fast_math;
    bool no_passes;
    const char *cache;
    bool keep_mapped;
    bool check_weights;
    ulna_limits limits;
    double timeout;
    bool verbose;

    const char *output_folder;
    const char *dump_folder;
    const char *labels;
    const char *drawing;
    double min_score;
    const char *trace;
    const char *report;
    size_t top;
    size_t prompt;
    const char *kv_cache;
    const char *target;
    const char *blocks;
    double seconds;
    double tolerance;
    bool dequantize;
    bool profile;
    bool json;
    bool dot;
    bool help;
} cli_options;

/* Bits, so that an option can list the commands that take it. */
typedef enum command_id {
    RUN = 1,
    BENCH = 2,
    INSPECT = 4,
    VERIFY = 8,
    EVAL = 16,
    BACKENDS = 32,
    MANUAL = 64,
    COMPLETION = 128,
    CONVERT = 256,
    TUNE = 512,
    QUANTIZE = 1024,
} command_id;

/* The commands that feed a model inputs, that compile one, and that load one. */
enum {
    FEEDING = RUN | BENCH | TUNE | VERIFY | EVAL,
    COMPILING = FEEDING | INSPECT,
    LOADING = COMPILING | CONVERT | QUANTIZE,
    ALL_COMMANDS = LOADING | BACKENDS | MANUAL | COMPLETION
};

/* How an option's argument is read. */
typedef enum option_kind {
    FLAG, /* it has none */
    TEXT,
    TEXTS, /* it may be repeated */
    COUNT,
    POSITIVE,
    NUMBERS,
    LIMIT
} option_kind;

typedef struct option_spec {
    const char *name;
    char letter;
    const char *argument; /* what to call it, or the choices as "one|other" */
    option_kind kind;
    size_t offset; /* in cli_options */
    int commands;
    const char *help;
} option_spec;

/* Lists a command's options. Gives the first for NULL, and NULL after the last. */
const option_spec *options_next(command_id command, const option_spec *spec);

/* `argv[0]` is the command's name. */
cli_options options_parse(command_id command, int argc, char **argv);
/* Do they say how to convert a picture, without compiling that into the model? */
bool options_need_picture(const cli_options *options);
void options_free(cli_options *options);

#endif
