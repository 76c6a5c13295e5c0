/* Messages, and the ways to fail. Most failures end the program, so most functions return only
 * when they have succeeded. Those that read input files say why not instead, since one bad file
 * must not stop a folder. */
#ifndef ULNA_CLI_SUPPORT_FAIL_H
#define ULNA_CLI_SUPPORT_FAIL_H

#include <ulna/ulna.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, (position), (position) + 1)))

enum {
    EXIT_BAD_INPUT = 1,
    EXIT_BAD_USAGE = 2
};

/* Writes one line to standard error, and goes on. */
PRINTF_LIKE(1) void note(const char *format, ...);
/* The same, unless this `format` has been noted before. */
PRINTF_LIKE(1) void note_once(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void fail_usage(const char *format, ...);
_Noreturn void fail_memory(void);

/* Fails with the library's message unless `status` is ULNA_OK. */
void require(ulna_status status, const ulna_error *error);

/* Fills `error`, and is false. */
#define REFUSE(error, ...) (set_message(error, __VA_ARGS__), false)
PRINTF_LIKE(2) void set_message(ulna_error *error, const char *format, ...);

/* Zeroed memory, which is never NULL. */
void *allocate(size_t count, size_t size);
/* Makes room for one more element in an array that only this function has ever sized. */
void *grow(void *array, size_t count, size_t size);

#endif
