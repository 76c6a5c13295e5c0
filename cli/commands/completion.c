#include "commands/commands.h"
#include "support/fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_choices(const option_spec *spec) {
    return spec->argument && strchr(spec->argument, '|');
}

static void print_choices(const option_spec *spec) {
    for (const char *letter = spec->argument; *letter; letter++)
        putchar(*letter == '|' ? ' ' : *letter);
}

/* Where it offers no words, the shell falls back on file names. */
static void print_bash(void) {
    printf("_ulna() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
           "    case ${COMP_WORDS[COMP_CWORD - 1]}:${COMP_WORDS[1]}:$COMP_CWORD:$word in\n"
           "    *:*:1:*) words='--help --version");
    for (const cli_command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    printf("' ;;\n    completion:completion:2:*) words='bash fish zsh' ;;\n");
    for (const option_spec *spec = NULL; (spec = options_next(RUN, spec));) {
        if (has_choices(spec)) {
            printf("    --%s:*) words='", spec->name);
            print_choices(spec);
            printf("' ;;\n");
        }
    }
    for (const cli_command *const *command = commands; *command; command++) {
        printf("    *:%s:*:-*) words='", (*command)->name);
        for (const option_spec *spec = NULL; (spec = options_next((*command)->id, spec));)
            printf(" --%s", spec->name);
        printf("' ;;\n");
    }
    printf("    esac\n"
           "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
           "}\n"
           "complete -o default -F _ulna ulna\n");
}

static void print_zsh(void) {
    printf("autoload -Uz bashcompinit && bashcompinit\n");
    print_bash();
}

static void print_fish(void) {
    for (const cli_command *const *next = commands; *next; next++) {
        const cli_command *command = *next;
        printf("complete -c ulna -n __fish_use_subcommand -f -a %s -d \"%s\"\n", command->name,
               command->summary);
        for (const option_spec *spec = NULL; (spec = options_next(command->id, spec));) {
            printf("complete -c ulna -n '__fish_seen_subcommand_from %s' -l %s -d \"%s\"%s",
                   command->name, spec->name, spec->help, spec->argument ? " -r" : "");
            if (spec->letter)
                printf(" -s %c", spec->letter);
            if (has_choices(spec)) {
                printf(" -f -a '");
                print_choices(spec);
                putchar('\'');
            }
            putchar('\n');
        }
    }
}

static int completion(const cli_options *options) {
    const char *shell = options->shell ? options->shell : "";
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else if (strcmp(shell, "fish") == 0)
        print_fish();
    else
        fail_usage("completion needs a shell: bash, fish or zsh");
    return EXIT_SUCCESS;
}

const cli_command command_completion = {
    .name = "completion",
    .id = COMPLETION,
    .summary = "print a script that completes ulna's commands in a shell",
    .usage = "bash|fish|zsh",
    .details = "Prints a script that completes commands and options. 'make install' puts those\n"
               "for bash and fish in place.\n",
    .examples = "  source <(ulna completion zsh)\n"
                "  ulna completion fish | source\n",
    .execute = completion,
};
