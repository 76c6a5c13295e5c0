#include "support/fail.h"

#include "support/progress.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

static void report(const char *format, va_list arguments) {
    char *message = text_printable_va(format, arguments);
    fflush(stdout);
    progress_erase();
    fprintf(stderr, "ulna: %s\n", message);
    free(message);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

void note_once(const char *format, ...) {
    static const char *noted[16];
    size_t slot = 0;
    while (slot + 1 < sizeof noted / sizeof *noted && noted[slot] && noted[slot] != format)
        slot++;
    if (noted[slot] == format)
        return;
    noted[slot] = format;
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

/* _Exit, because a session's threads may still be running. */
void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    _Exit(EXIT_BAD_INPUT);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    _Exit(EXIT_BAD_USAGE);
}

void fail_memory(void) {
    fputs("ulna: out of memory\n", stderr);
    _Exit(EXIT_BAD_INPUT);
}

void require(ulna_status status, const ulna_error *error) {
    if (status != ULNA_OK)
        fail("%s", error->message);
}

void set_message(ulna_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = ULNA_ERROR_INVALID;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        fail_memory();
    return memory;
}

void *grow(void *array, size_t count, size_t size) {
    bool is_full = (count & (count - 1)) == 0; /* the capacity is always a power of two */
    if (!is_full)
        return array;
    void *larger = reallocarray(array, count ? 2 * count : 1, size);
    if (!larger)
        fail_memory();
    return larger;
}
