/* The time that --timeout allows for getting ready to run. */
#ifndef ULNA_CLI_SUPPORT_TIMEOUT_H
#define ULNA_CLI_SUPPORT_TIMEOUT_H

#include <stdint.h>

/* Converts seconds to the library's timeouts. In both, 0 means no limit. */
uint64_t timeout_in_ns(double seconds);

/* Starts the clock anew. With 0 seconds, it never runs out. */
void timeout_start(double seconds);
/* What is left, for the library to keep to: 0 if there is no limit, and else at least 1. */
uint64_t timeout_left_ns(void);

/* A decoder cannot be interrupted, so if the time runs out between these two, the program ends
 * with a message about `path`. */
void timeout_watch(const char *path);
void timeout_unwatch(void);

#endif
