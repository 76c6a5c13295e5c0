#include "compare.h"

#include "support/value.h"

#include <math.h>
#include <string.h>

double quant_step(const ulna_quant *quant) {
    double step = 0;
    for (int64_t i = 0; i < quant->count; i++)
        step = fmax(step, fabsf(quant->scales[i]));
    return step;
}

double largest_magnitude(const ulna_value *value) {
    double largest = 0;
    int64_t count = ulna_shape_count(&value->shape);
    for (int64_t i = 0; i < count; i++) {
        double magnitude = fabs(ulna_value_get(value, i));
        if (isfinite(magnitude) && magnitude > largest)
            largest = magnitude;
    }
    return largest;
}

/* A pass may attach a quantisation to integers that had none, and leave them as they are. */
static bool are_stored_alike(const ulna_value *a, const ulna_value *b) {
    if (a->type != b->type)
        return false;
    if (a->quant.count != 1 || b->quant.count != 1)
        return true;
    return a->quant.scales[0] == b->quant.scales[0] &&
           a->quant.zero_points[0] == b->quant.zero_points[0];
}

static bool have_equal_bytes(const ulna_value *a, const ulna_value *b) {
    return a->size == 0 || memcmp(a->data, b->data, a->size) == 0;
}

static double largest_real_difference(const ulna_value *got, const ulna_value *expected) {
    double largest = 0;
    int64_t count = ulna_shape_count(&got->shape);
    for (int64_t i = 0; i < count; i++) {
        double a = ulna_value_get(got, i);
        double b = ulna_value_get(expected, i);
        if (isnan(a) != isnan(b))
            return INFINITY;
        if (a != b && !isnan(a))
            largest = fmax(largest, fabs(a - b));
    }
    return largest;
}

double largest_difference(const ulna_value *got, const ulna_value *expected) {
    if (!are_stored_alike(got, expected))
        return largest_real_difference(got, expected);
    if (have_equal_bytes(got, expected))
        return 0;
    if (got->type == ULNA_COMPLEX64) /* these are only ever moved about */
        return INFINITY;
    ulna_value stored_got = value_stored(got);
    ulna_value stored_expected = value_stored(expected);
    double difference = largest_real_difference(&stored_got, &stored_expected);
    if (got->type == ULNA_INT64 || got->type == ULNA_UINT64) /* a double may not tell them apart */
        difference = fmax(difference, 1);
    return got->quant.count ? difference * quant_step(&got->quant) : difference;
}

void overwrite(const ulna_value *got, const ulna_value *expected) {
    if (!are_stored_alike(got, expected)) {
        int64_t count = ulna_shape_count(&got->shape);
        for (int64_t i = 0; i < count; i++)
            ulna_value_set(got, i, ulna_value_get(expected, i));
    } else if (!have_equal_bytes(got, expected)) {
        memcpy(got->data, expected->data, got->size);
    }
}
