#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static char *format_va(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        fail_memory();
    return text;
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_va(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *tail = format_va(format, arguments);
    va_end(arguments);
    char *whole = text_format("%s%s", *text ? *text : "", tail);
    free(tail);
    free(*text);
    *text = whole;
}

void text_add_item(char **list, const char *format, ...) {
    const size_t longest = 1000; /* a dozen lines of a terminal */
    size_t length = *list ? strlen(*list) : 0;
    if (length >= longest)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *item = format_va(format, arguments);
    va_end(arguments);
    text_append(list, "%s%s", length > 0 ? ", " : "", item);
    free(item);
    if (strlen(*list) >= longest)
        text_append(list, "...");
}

/* The length of the character that `text` starts with, or 0 if it must be escaped. */
static size_t plain_length(const char *text, size_t available, bool for_json) {
    const wchar_t last_in_unicode = 0x10ffff;
    wchar_t character = 0;
    mbstate_t state = {0};
    size_t length = mbrtowc(&character, text, available, &state);
    if (length > available || character > last_in_unicode)
        return 0;
    return !iswcntrl((wint_t)character) || (for_json && character < L' ') ? length : 0;
}

char *text_escape(const char *text, bool for_json) {
    size_t left = strlen(text);
    char *escaped = allocate(left + 1, strlen("\\xNN"));
    char *end = escaped;
    while (left > 0) {
        size_t length = plain_length(text, left, for_json);
        if (length > 0) {
            end = mempcpy(end, text, length);
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
            length = 1;
        }
        text += length;
        left -= length;
    }
    return escaped;
}

char *text_printable_va(const char *format, va_list arguments) {
    char *raw = format_va(format, arguments);
    char *printable = text_escape(raw, false);
    free(raw);
    return printable;
}

char *text_trim(char *text) {
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = text_printable_va(format, arguments);
    va_end(arguments);
    puts(line);
    free(line);
}

void text_write(void *stream, const char *text, size_t length) {
    fwrite(text, 1, length, stream);
}
