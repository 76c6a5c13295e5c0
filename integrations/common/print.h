/* Printing to standard error, for interfaces that have no way to return a message. */
#ifndef ULNA_INTEGRATIONS_COMMON_PRINT_H
#define ULNA_INTEGRATIONS_COMMON_PRINT_H

#include <stdarg.h>
#include <stdio.h>

static inline void ulna_print_line(const char *format, va_list arguments) {
    flockfile(stderr);
    fputs("Ulna: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

#endif
