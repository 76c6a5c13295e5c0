/* Saving every tensor as it is made. */
#ifndef ULNA_CLI_REPORTS_DUMP_H
#define ULNA_CLI_REPORTS_DUMP_H

#include <ulna/inspect.h>

typedef struct tensor_dump {
    const char *folder;
    size_t count;
} tensor_dump;

/* `dump` must last as long as the session runs. */
void dump_start(tensor_dump *dump, ulna_session *session);

#endif
