/* Running a model on each file of a folder. */
#ifndef ULNA_CLI_INPUTS_BATCH_H
#define ULNA_CLI_INPUTS_BATCH_H

#include "files/folder.h"
#include "inputs/inputs.h"

/* Called after each run, with the file's index in the list and what went wrong, or NULL. */
typedef void batch_fn(void *user, size_t index, const char *problem);

/* Each file starts from fresh state. A bad one is reported and the rest go on. Gives the exit
 * status. */
int batch_run(ulna_session *session, const cli_options *options, input_set *inputs,
              const file_list *files, batch_fn *visit, void *user);

#endif
