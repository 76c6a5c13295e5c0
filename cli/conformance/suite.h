/* The conformance suite, for the built-in back ends and for plug-ins alike. */
#ifndef ULNA_CLI_CONFORMANCE_SUITE_H
#define ULNA_CLI_CONFORMANCE_SUITE_H

#include "options.h"

/* Tests the back end that the options name, and gives the exit status. */
int test_backend(const cli_options *options, ulna_runtime *runtime);

#endif
