/* Ending the program with a message. Nothing that fails here can be recovered from, so functions
 * of the program return only when they have succeeded. */
#ifndef ULNA_CLI_FAIL_H
#define ULNA_CLI_FAIL_H

#include <ulna/ulna.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, (position), (position) + 1)))

enum {
    EXIT_BAD_INPUT = 1,
    EXIT_BAD_USAGE = 2
};

/* Writes one line to standard error, and goes on. */
PRINTF_LIKE(1) void note(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void fail_usage(const char *format, ...);
_Noreturn void fail_memory(void);

/* Fails with the library's message unless `status` is ULNA_OK. */
void require(ulna_status status, const ulna_error *error);

/* Zeroed memory, which is never NULL. */
void *allocate(size_t count, size_t size);
/* Makes room for one more element in an array that only this function has ever sized. */
void *grow(void *array, size_t count, size_t size);

#endif
