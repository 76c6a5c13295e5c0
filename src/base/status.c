#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *ulna_status_name(ulna_status status) {
    switch (status) {
    case ULNA_OK:
        return "ok";
    case ULNA_ERROR_ARGUMENT:
        return "bad argument";
    case ULNA_ERROR_IO:
        return "input or output error";
    case ULNA_ERROR_INVALID:
        return "invalid model or data";
    case ULNA_ERROR_UNSUPPORTED:
        return "not supported";
    case ULNA_ERROR_MEMORY:
        return "out of memory";
    case ULNA_ERROR_LIMIT:
        return "limit passed";
    case ULNA_ERROR_BACKEND:
        return "back end failed";
    case ULNA_ERROR_CANCELLED:
        return "cancelled";
    case ULNA_ERROR_DEADLINE:
        return "deadline passed";
    }
    return "unknown status";
}

void ulna_error_set(ulna_error *error, ulna_status status, const char *format, ...) {
    if (!error)
        return;
    /* The arguments may include the old message. */
    ulna_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void ulna_error_prefix(ulna_error *error, const char *format, ...) {
    if (!error)
        return;
    char context[sizeof error->message / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    ulna_error_set(error, error->status, "%s: %s", context, error->message);
}

void ulna_error_append(ulna_error *error, const char *format, ...) {
    if (!error)
        return;
    size_t length = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + length, sizeof error->message - length, format, arguments);
    va_end(arguments);
}
