/* Saving each tensor of the model's file as it is made. */
#ifndef ULNA_CLI_REPORTS_DUMP_H
#define ULNA_CLI_REPORTS_DUMP_H

#include <ulna/inspect.h>

typedef struct tensor_dump {
    const char *folder;
    const ulna_graph *graph; /* from which the session's model was compiled */
    /* The rest is private. */
    const ulna_graph *compiled;
    const ulna_tensor *last_made, *last_saved;
    size_t count;
} tensor_dump;

/* `dump` must outlast the session's runs. */
void dump_start(tensor_dump *dump, const ulna_model *model, ulna_session *session);

#endif
