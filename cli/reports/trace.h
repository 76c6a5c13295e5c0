/* Traces in Chrome's JSON format, which Perfetto opens. */
#ifndef ULNA_CLI_REPORTS_TRACE_H
#define ULNA_CLI_REPORTS_TRACE_H

#include <ulna/inspect.h>

/* Runs the session a few times, and writes what each step did. */
void trace_record(ulna_session *session, const char *path);

#endif
