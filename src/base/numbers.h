/* Integer arithmetic: small helpers, and checked forms for untrusted sizes. */
#ifndef ULNA_BASE_NUMBERS_H
#define ULNA_BASE_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ULNA_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t ulna_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t ulna_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t ulna_clamp(int64_t value, int64_t low, int64_t high) {
    return ulna_min(ulna_max(value, low), high);
}

/* For a >= 0 and b > 0. */
static inline int64_t ulna_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

static inline int64_t ulna_round_up(int64_t a, int64_t multiple) {
    return ulna_divide_up(a, multiple) * multiple;
}

/* These give false if the result does not fit in its type. */
#define ulna_checked_add(a, b, result) (!__builtin_add_overflow(a, b, result))
#define ulna_checked_multiply(a, b, result) (!__builtin_mul_overflow(a, b, result))

#endif
