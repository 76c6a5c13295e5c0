/* Which options a command needs, and which of them go together. */
#ifndef ULNA_CLI_USAGE_H
#define ULNA_CLI_USAGE_H

#include "options.h"

/* Ends the program if the usage is bad. `name` is the command's. */
void check_usage(const cli_options *options, command_id command, const char *name);

#endif
