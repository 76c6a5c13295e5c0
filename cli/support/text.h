/* Text for people. Names from a model may hold any bytes, so all that is printed passes through
 * here, where control characters and invalid UTF-8 become \xNN. Strings are the caller's to free.
 */
#ifndef ULNA_CLI_SUPPORT_TEXT_H
#define ULNA_CLI_SUPPORT_TEXT_H

#include "support/fail.h"

#include <stdarg.h>

/* As sprintf, with nothing escaped. */
PRINTF_LIKE(1) char *text_format(const char *format, ...);
/* Adds to `*text`, which may start as NULL. */
PRINTF_LIKE(2) void text_append(char **text, const char *format, ...);

/* Adds an item to a list for a message, after a comma. A long list ends in "...". */
PRINTF_LIKE(2) void text_add_item(char **list, const char *format, ...);
/* JSON has escapes of its own for the ASCII control characters, so `for_json` keeps those. */
char *text_escape(const char *text, bool for_json);
char *text_printable_va(const char *format, va_list arguments);

/* Cuts the blanks off both ends, in place. */
char *text_trim(char *text);
/* "s", unless `count` is 1. */
const char *plural(size_t count);

/* Writes to a FILE as it is, for the library's callbacks. */
void text_write(void *stream, const char *text, size_t length);
/* Prints one line. */
PRINTF_LIKE(1) void say(const char *format, ...);

#endif
