/* A session's memory, as `bench` and `inspect` report it. */
#ifndef ULNA_CLI_MEMORY_REPORT_H
#define ULNA_CLI_MEMORY_REPORT_H

#include "files/json.h"

void memory_print(const ulna_session *session);
void memory_add_json(const ulna_session *session, cJSON *object);

#endif
