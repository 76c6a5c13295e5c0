#include "commands/commands.h"

#include <stdio.h>
#include <stdlib.h>

/* To roff a leading dot is a request, and its hyphens and quotes cannot be pasted into a shell. */
static void print_roff(const char *text) {
    for (const char *letter = text; *letter; letter++) {
        if (*letter == '.' && (letter == text || letter[-1] == '\n'))
            fputs("\\&", stdout);
        if (*letter == '-' || *letter == '\'')
            fputs(*letter == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*letter);
    }
}

static void print_option(const option_spec *spec) {
    printf(".TP\n\\fB");
    if (spec->letter)
        printf("\\-%c\\fR, \\fB", spec->letter);
    printf("\\-\\-");
    print_roff(spec->name);
    printf("\\fR \\fI%s\\fR\n", spec->argument ? spec->argument : "");
    print_roff(spec->help);
    putchar('\n');
}

/* The options that every command which runs a model takes are listed once. */
static bool is_common(const option_spec *spec) {
    return (spec->commands & FEEDING) == FEEDING;
}

static void print_command(const cli_command *command) {
    printf(".SS ulna %s ", command->name);
    print_roff(command->usage);
    putchar('\n');
    print_roff(command->details);
    for (const option_spec *spec = NULL; (spec = options_next(command->id, spec));)
        if (!is_common(spec))
            print_option(spec);
    printf(".PP\n.EX\n");
    print_roff(command->examples);
    printf(".EE\n");
}

static int manual(const cli_options *options) {
    (void)options;
    printf(".TH ULNA 1 \"\" \"ulna %s\"\n"
           ".SH NAME\nulna \\- run trained neural networks\n"
           ".SH SYNOPSIS\n.B ulna\n\\fICOMMAND\\fR [\\fIMODEL\\fR] [\\fIOPTION\\fR]...\n"
           ".SH DESCRIPTION\n" PROGRAM_SUMMARY "\nThe format is found from the file's bytes.\n"
           ".SH COMMANDS\n",
           ulna_version());
    for (const cli_command *const *command = commands; *command; command++)
        print_command(*command);
    printf(".SH COMMON OPTIONS\nrun, bench, tune, verify and eval take these. inspect, convert and "
           "backends take some, which their \\-\\-help lists.\n");
    for (const option_spec *spec = NULL; (spec = options_next(RUN, spec));)
        if (is_common(spec))
            print_option(spec);
    printf(".SH ENVIRONMENT\n.TP\n.B ULNA_ISA\n"
           "The best instruction set that the cpu back end may use, such as portable or avx2.\n"
           ".TP\n.B ULNA_PLUGIN_PATH\nFolders of plug\\-in back ends, separated by colons.\n"
           ".SH EXIT STATUS\n" EXIT_STATUSES "\n");
    return EXIT_SUCCESS;
}

const cli_command command_manual = {
    .name = "manual",
    .id = MANUAL,
    .summary = "print the manual page",
    .usage = "",
    .details = "Prints the manual page, in roff.\n",
    .examples = "  ulna manual | man -l -\n",
    .execute = manual,
};
