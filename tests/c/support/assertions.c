#include "support/assertions.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ulna/verify.h>

#include "graph/element.h"
#include "graph/shape.h"

void fail_test(const char *format, ...) {
    char message[sizeof(ulna_error) + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail_msg("%s", message);
    abort();
}

void assert_ok(ulna_status status, const ulna_error *error) {
    if (status != ULNA_OK)
        fail_test("%s: %s", ulna_status_name(status), error ? error->message : "");
}

void assert_fails(ulna_status status, const ulna_error *error, const char *part_of_message) {
    if (status == ULNA_OK)
        fail_test("expected the error \"%s\", but there was none", part_of_message);
    if (!strstr(error->message, part_of_message))
        fail_test("expected \"%s\" in \"%s\"", part_of_message, error->message);
}

void assert_shape(const ulna_shape *actual, ulna_shape expected) {
    if (!ulna_shape_equal(actual, &expected))
        fail_test("the shape is %s, not %s", ulna_shape_text(actual).text,
                  ulna_shape_text(&expected).text);
}

static double precision_of(ulna_type type) {
    return type == ULNA_FLOAT16 ? 0x1p-10 : type == ULNA_BFLOAT16 ? 0x1p-7 : 0;
}

static double step_at(const ulna_value *value, int64_t index) {
    return value->quant.count > 0 ? value->quant.scales[ulna_value_quant_index(value, index)] : 0;
}

static void assert_element(const ulna_value *value, int64_t index, double expected, double margin) {
    double actual = ulna_value_get(value, index);
    if (actual == expected || (isnan(actual) && isnan(expected)) ||
        (isfinite(expected) && fabs(actual - expected) <= margin))
        return;
    fail_test("element %" PRId64 " of %s %s is %.9g, not %.9g", index, ulna_type_name(value->type),
              ulna_shape_text(&value->shape).text, actual, expected);
}

void assert_value(const ulna_value *actual, ulna_shape shape, real_list expected) {
    assert_shape(&actual->shape, shape);
    assert_int_equal(ulna_shape_count(&shape), expected.count);
    for (int64_t i = 0; i < (int64_t)expected.count; i++) {
        double margin = ulna_type_is_float(actual->type)
                            ? fmax(1e-5, precision_of(actual->type)) * fabs(expected.at[i]) + 1e-7
                            : 0.501 * step_at(actual, i);
        assert_element(actual, i, expected.at[i], margin);
    }
}

void assert_values_agree(const ulna_value *actual, const ulna_value *expected, double tolerance) {
    assert_int_equal(actual->type, expected->type);
    ulna_tolerance allowed = {
        .size = sizeof allowed, .share = fmax(tolerance, precision_of(expected->type)), .lsbs = 1};
    ulna_comparison worst = {.size = sizeof worst};
    ulna_error error;
    assert_ok(ulna_value_compare(actual, expected, &allowed, &worst, &error), &error);
    if (!worst.agrees)
        fail_test("element %" PRId64 " of %s %s is %.9g, not %.9g", worst.index,
                  ulna_type_name(actual->type), ulna_shape_text(&actual->shape).text, worst.actual,
                  worst.expected);
}
