/* The command line. */
#ifndef ULNA_CLI_OPTIONS_H
#define ULNA_CLI_OPTIONS_H

#include <ulna/ulna.h>

typedef struct word_list {
    size_t count;
    const char **items;
} word_list;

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

    word_list inputs;
    picture_options picture;

    word_list input_nodes;
    word_list outputs;
    word_list shapes;
    const char *signature;

    const char *backends;
    word_list settings;
    size_t threads;
    bool fast_math;
    bool no_passes;
    bool verbose;

    const char *output_folder;
    const char *dump_folder;
    const char *labels;
    const char *trace;
    size_t top;
    double seconds;
    double tolerance;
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
    BACKENDS = 16
} command_id;

/* `argv[0]` is the command's name. */
cli_options options_parse(command_id command, int argc, char **argv);
void options_free(cli_options *options);
void options_print_help(command_id command);

#endif
