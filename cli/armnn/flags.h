/* The command line of Arm NN's ExecuteNetwork. */
#ifndef ULNA_CLI_ARMNN_FLAGS_H
#define ULNA_CLI_ARMNN_FLAGS_H

#include "options.h"

typedef struct armnn_flags {
    cli_options options; /* what they mean to the rest of the program */
    argument_list backends;
    argument_list input_names;
    argument_list input_files;
    argument_list output_files;
    size_t iterations;
    double threshold_ms;
    bool is_quiet;
    argument_list texts; /* that the others point into, and that this owns */
} armnn_flags;

/* `argv[0]` is the command's name. It prints the help itself, and then sets `options.help`. */
armnn_flags armnn_flags_parse(int argc, char **argv);
void armnn_flags_free(armnn_flags *flags);

#endif
