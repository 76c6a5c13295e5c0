/* Reporting errors. */
#ifndef ULNA_BASE_STATUS_H
#define ULNA_BASE_STATUS_H

#include <ulna/ulna.h>

#define ULNA_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns from the calling function if `call` fails. */
#define ULNA_TRY(call)                                                                             \
    do {                                                                                           \
        ulna_status tried = (call);                                                                \
        if (tried != ULNA_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* Fills `error`, which may be NULL, and gives `status`. A macro, so that analysers see which. */
#define ulna_fail(error, status, ...) (ulna_error_set(error, status, __VA_ARGS__), (status))
#define ulna_out_of_memory(error) ulna_fail(error, ULNA_ERROR_MEMORY, "out of memory")

void ulna_error_set(ulna_error *error, ulna_status status, const char *format, ...) ULNA_PRINTF(3);
/* Puts "context: " before the message. */
void ulna_error_prefix(ulna_error *error, const char *format, ...) ULNA_PRINTF(2);
void ulna_error_append(ulna_error *error, const char *format, ...) ULNA_PRINTF(2);

#endif
