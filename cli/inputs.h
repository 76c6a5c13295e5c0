/* From the command line's -i options to a session's inputs. */
#ifndef ULNA_CLI_INPUTS_H
#define ULNA_CLI_INPUTS_H

#include "options.h"

/* A value for each of a session's inputs, in its type. */
typedef struct input_set {
    ulna_value *values;
    size_t count;
} input_set;

typedef enum missing_inputs {
    REFUSE_MISSING,
    SEED_MISSING
} missing_inputs;

input_set inputs_read(const ulna_session *session, const cli_options *options,
                      missing_inputs missing);
void inputs_apply(const input_set *inputs, ulna_session *session);
void inputs_free(input_set *inputs);

#endif
