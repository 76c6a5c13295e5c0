/* The ulna program. */
#include "armnn/execute_network.h"
#include "commands/commands.h"
#include "support/fail.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 27
};

const cli_command *const commands[] = {
    &command_run,      &command_bench,  &command_tune,       &command_inspect,
    &command_verify,   &command_eval,   &command_convert,    &command_quantize,
    &command_backends, &command_manual, &command_completion, NULL,
};

static void print_overview(FILE *stream) {
    fputs("usage: ulna COMMAND [MODEL] [OPTION]...\n\n" PROGRAM_SUMMARY "\n\ncommands:\n", stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    fputs("\nexample:\n"
          "  ulna run mobilenet.tflite -i cat.jpg --labels labels.txt\n\n"
          "'ulna COMMAND --help' explains a command, and 'ulna --version' prints the version.\n"
          "'ulna ExecuteNetwork' takes the flags of Arm NN's program of that name.\n",
          stream);
    fputs(EXIT_STATUSES "\n", stream);
}

static void print_option(const option_spec *spec) {
    int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
    width += printf("--%s%s%s", spec->name, spec->argument ? " " : "",
                    spec->argument ? spec->argument : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN + 1 - width, "", spec->help);
}

static void print_help(const cli_command *command) {
    printf("usage: ulna %s %s\n\n%s\noptions:\n", command->name, command->usage, command->details);
    for (const option_spec *spec = NULL; (spec = options_next(command->id, spec));)
        print_option(spec);
    printf("\nexamples:\n%s", command->examples);
}

static const cli_command *find_command(const char *name) {
    for (const cli_command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    fail_usage("there is no command '%s'; see 'ulna --help'", name);
}

/* `argv[0]` is the first word after the program's name, or that name if it is Arm NN's. */
static int dispatch(int argc, char **argv) {
    const char *name = argv[0];
    if (strcmp(name, "--version") == 0) {
        printf("ulna %s\n", ulna_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        if (argc > 1)
            print_help(find_command(argv[1]));
        else
            print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(basename(name), EXECUTE_NETWORK) == 0)
        return execute_network(argc, argv);
    const cli_command *command = find_command(name);
    cli_options options = options_parse(command->id, argc, argv);
    int status = EXIT_SUCCESS;
    if (options.help)
        print_help(command);
    else
        status = command->execute(&options);
    options_free(&options);
    return status;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* models and JSON are UTF-8, whatever the user's locale */
    int skipped = argc == 0 || strcmp(basename(argv[0]), EXECUTE_NETWORK) != 0;
    if (argc <= skipped) {
        print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    int status = dispatch(argc - skipped, argv + skipped);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
