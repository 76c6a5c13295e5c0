/* Comparing names. strcasecmp() is not standard C, and depends on the locale. */
#ifndef ULNA_BASE_ASCII_H
#define ULNA_BASE_ASCII_H

#include <stdbool.h>

static inline int ulna_ascii_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static inline bool ulna_equal_ignoring_case(const char *a, const char *b) {
    for (; ulna_ascii_lower(*a) == ulna_ascii_lower(*b); a++, b++)
        if (*a == '\0')
            return true;
    return false;
}

#endif
