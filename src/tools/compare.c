#include "tools/compare.h"

#include <math.h>
#include <string.h>

#include "base/runtime.h"
#include "graph/element.h"
#include "ops/support/walk.h"

/* Scales are rounded, so a difference of n LSBs may pass n times the scale by this factor. */
#define ROUNDING_OF_SCALES (1 + 1e-6)
/* Models fill what they mask with this or less. A share of that would excuse any error beside it.
 */
#define LARGEST_MASK (-1e9)

double ulna_type_tolerance(ulna_type type) {
    switch (type) {
    case ULNA_FLOAT16:
        return 2e-3; /* two units in the last place */
    case ULNA_BFLOAT16:
        return 2e-2; /* likewise, rounded up */
    case ULNA_FLOAT32:
    case ULNA_FLOAT64:
    case ULNA_COMPLEX64:
        return 1e-4; /* long sums in another order, and approximated functions */
    default:
        return 0;
    }
}

/* Visits the transposed value in order, and keeps the offset of each element in `expected`. */
static ulna_walk walk_transposed(const ulna_value *expected, const uint8_t *order) {
    ulna_strides strides = ulna_dense_strides(&expected->shape);
    ulna_walk walk = {.shape.rank = expected->shape.rank};
    for (int axis = 0; axis < expected->shape.rank; axis++) {
        int source = order ? order[axis] : axis;
        walk.shape.dims[axis] = expected->shape.dims[source];
        walk.strides[0].of[axis] = strides.of[source];
    }
    return walk;
}

/* A pass may attach a quantization to integers that had none, and leave them as they are. */
static bool are_stored_alike(const ulna_value *a, const ulna_value *b) {
    if (a->type != b->type)
        return false;
    return a->quant.count != 1 || b->quant.count != 1 ||
           (a->quant.scales[0] == b->quant.scales[0] &&
            (a->quant.zero_points ? a->quant.zero_points[0] : 0) ==
                (b->quant.zero_points ? b->quant.zero_points[0] : 0));
}

/* A complex value as twice as many floats, or any other as it is. */
static ulna_value parts_of(const ulna_value *value) {
    ulna_value parts = *value;
    if (value->type == ULNA_COMPLEX64) {
        parts.type = ULNA_FLOAT32;
        parts.shape = (ulna_shape){1, {2 * ulna_shape_count(&value->shape)}};
    }
    return parts;
}

static double largest_magnitude(const ulna_value *value) {
    double largest = 0;
    for (int64_t i = 0, count = ulna_shape_count(&value->shape); i < count; i++) {
        double number = ulna_value_get(value, i);
        if (isfinite(number) && number > LARGEST_MASK)
            largest = fmax(largest, fabs(number));
    }
    return largest;
}

static double real_distance(double a, double b) {
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b) ? 0 : INFINITY;
    return a == b ? 0 : fabs(a - b);
}

/* Exact, where doubles would not tell two 64-bit integers apart. */
static double integer_distance(int64_t a, int64_t b, ulna_type type) {
    bool is_less = type == ULNA_UINT64 ? (uint64_t)a < (uint64_t)b : a < b;
    return (double)(is_less ? (uint64_t)b - (uint64_t)a : (uint64_t)a - (uint64_t)b);
}

typedef struct value_pair {
    ulna_value actual, expected;
    bool compares_integers; /* the stored ones, and not the real numbers that they stand for */
    double lsbs, margin, relative;
    const double *slack;
} value_pair;

static ulna_comparison compare_element(const value_pair *pair, int64_t index, int64_t source) {
    const ulna_value *actual = &pair->actual, *expected = &pair->expected;
    ulna_comparison element = {.size = sizeof element,
                               .index = index,
                               .actual = ulna_value_get(actual, index),
                               .expected = ulna_value_get(expected, source)};
    if (actual->quant.count > 0)
        element.lsb = fabsf(actual->quant.scales[ulna_value_quant_index(actual, index)]);
    if (pair->compares_integers)
        element.difference =
            integer_distance(ulna_value_get_integer(actual, index),
                             ulna_value_get_integer(expected, source), actual->type) *
            (element.lsb > 0 ? element.lsb : 1);
    else
        element.difference = real_distance(element.actual, element.expected);
    element.allowed = pair->lsbs * element.lsb + pair->margin;
    if (isfinite(element.expected))
        element.allowed = fmax(element.allowed, pair->relative * fabs(element.expected));
    if (pair->slack)
        element.allowed += pair->slack[source];
    element.agrees =
        isfinite(element.difference) && element.difference <= element.allowed * ROUNDING_OF_SCALES;
    return element;
}

static bool is_worse(const ulna_comparison *a, const ulna_comparison *b) {
    if (a->agrees != b->agrees)
        return b->agrees;
    /* Comparing the differences first keeps a small one from vanishing beside its allowance. */
    return a->difference - b->difference > a->allowed - b->allowed;
}

ulna_status ulna_compare(const ulna_value *actual, const ulna_value *expected, const uint8_t *order,
                         const ulna_tolerance *tolerance, const double *slack,
                         ulna_comparison *worst, ulna_error *error) {
    ulna_walk walk = walk_transposed(expected, order);
    if (!ulna_shape_equal(&actual->shape, &walk.shape))
        return ulna_fail(error, ULNA_ERROR_INVALID, "the shape is %s, where %s is expected",
                         ulna_shape_text(&actual->shape).text, ulna_shape_text(&walk.shape).text);
    if ((actual->type == ULNA_COMPLEX64) != (expected->type == ULNA_COMPLEX64))
        return ulna_fail(error, ULNA_ERROR_INVALID, "the type is %s, where %s is expected",
                         ulna_type_name(actual->type), ulna_type_name(expected->type));
    value_pair pair = {parts_of(actual), parts_of(expected), .lsbs = tolerance->lsbs,
                       .margin = tolerance->margin, .slack = slack};
    pair.compares_integers =
        ulna_type_is_integer(actual->type) && are_stored_alike(actual, expected);
    if (ulna_type_is_float(pair.actual.type)) {
        pair.margin += tolerance->share * largest_magnitude(&pair.expected);
        pair.relative = fmax(tolerance->relative, tolerance->share); /* which covers the masks */
    }

    *worst = (ulna_comparison){.size = sizeof *worst, .agrees = true};
    int64_t parts = actual->type == ULNA_COMPLEX64 ? 2 : 1;
    ULNA_FOR_EACH_POSITION (i, &walk) {
        for (int64_t part = 0; part < parts; part++) {
            ulna_comparison element =
                compare_element(&pair, i * parts + part, walk.offsets[0] * parts + part);
            if (element.index == 0 || is_worse(&element, worst))
                *worst = element;
        }
    }
    return ULNA_OK;
}

void ulna_overwrite(const ulna_value *actual, const ulna_value *expected, const uint8_t *order) {
    ulna_walk walk = walk_transposed(expected, order);
    bool is_alike = are_stored_alike(actual, expected);
    size_t width = ulna_type_bits(actual->type) / 8;
    ULNA_FOR_EACH_POSITION (i, &walk) {
        int64_t source = walk.offsets[0];
        if (!is_alike)
            ulna_value_set(actual, i, ulna_value_get(expected, source));
        else if (width == 0)
            ulna_value_set_integer(actual, i, ulna_value_get_integer(expected, source));
        else
            memcpy((char *)actual->data + (size_t)i * width,
                   (const char *)expected->data + (size_t)source * width, width);
    }
}

static ulna_status check_value(const ulna_value *value, ulna_error *error) {
    if (!value || ulna_type_bits(value->type) == 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a value is NULL, or has no type");
    ULNA_TRY(ulna_shape_check(&value->shape, error));
    int64_t count = ulna_shape_count(&value->shape);
    if (count < 0 || (count > 0 && !value->data) ||
        value->size < ulna_type_bytes(value->type, count))
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "a value lacks the data for its shape, %s",
                         ulna_shape_text(&value->shape).text);
    return ulna_quant_check_shape(&value->quant, &value->shape, error);
}

ulna_status ulna_value_compare(const ulna_value *actual, const ulna_value *expected,
                               const ulna_tolerance *tolerance, ulna_comparison *comparison,
                               ulna_error *error) {
    if (!comparison)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the comparison is NULL");
    ULNA_TRY(check_value(actual, error));
    ULNA_TRY(check_value(expected, error));
    ulna_tolerance full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_tolerance, &full, tolerance, error));
    ulna_comparison worst;
    ULNA_TRY(ulna_compare(actual, expected, NULL, &full, NULL, &worst, error));
    worst.size = comparison->size;
    memcpy(comparison, &worst, worst.size < sizeof worst ? worst.size : sizeof worst);
    return ULNA_OK;
}
