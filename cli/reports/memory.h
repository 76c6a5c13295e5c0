/* A session's memory, as `bench` and `inspect` report it. */
#ifndef ULNA_CLI_REPORTS_MEMORY_H
#define ULNA_CLI_REPORTS_MEMORY_H

#include "files/json.h"

#include <ulna/inspect.h>

ulna_memory_report memory_of(const ulna_session *session);
void memory_print(const ulna_session *session);
void memory_add_json(const ulna_session *session, cJSON *object);

#endif
