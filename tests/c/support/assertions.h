/* cmocka, and assertions on statuses, shapes and values. */
#ifndef ULNA_TESTS_SUPPORT_ASSERTIONS_H
#define ULNA_TESTS_SUPPORT_ASSERTIONS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ulna/inspect.h>

/* Begins a test that needs no state. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define COUNT_ARGUMENTS(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))

#define SHAPE(...) ((ulna_shape){COUNT_ARGUMENTS(int64_t, __VA_ARGS__), {__VA_ARGS__}})
#define SCALAR ((ulna_shape){.rank = 0})
#define ANY_RANK ((ulna_shape){.rank = ULNA_UNKNOWN})

/* Real numbers, in row-major order. */
typedef struct real_list {
    size_t count;
    const double *at;
} real_list;

#define REALS(...) ((real_list){COUNT_ARGUMENTS(double, __VA_ARGS__), (double[]){__VA_ARGS__}})
#define NO_REALS ((real_list){0})

/* fail_msg(), for compilers and analysers that must know that it does not return. */
_Noreturn void fail_test(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These take the error that the call filled: assert_ok(ulna_session_run(s, &error), &error). */
void assert_ok(ulna_status status, const ulna_error *error);
void assert_fails(ulna_status status, const ulna_error *error, const char *part_of_message);

void assert_shape(const ulna_shape *actual, ulna_shape expected);

/* Floats may be off by 1e-5 of each number, or a 16-bit type's precision. Integers, quantized or
 * not, must be the nearest to it. */
void assert_value(const ulna_value *actual, ulna_shape shape, real_list expected);

/* The same type and shape, with floats within `tolerance` times the largest expected magnitude,
 * quantized numbers within 1 LSB, and plain integers equal. */
void assert_values_agree(const ulna_value *actual, const ulna_value *expected, double tolerance);

#endif
