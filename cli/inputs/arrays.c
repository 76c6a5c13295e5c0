/* Files that hold a tensor's own numbers: .npy, text and raw bytes. */
#include "files/npy.h"
#include "files/numbers.h"
#include "inputs/readers.h"
#include "support/describe.h"
#include "support/fail.h"
#include "support/value.h"

#include <limits.h>
#include <math.h>

/* From here on a double cannot tell neighbouring integers apart. */
#define EXACT_INTEGERS 0x1p53

bool solve_shape(const ulna_shape *declared, int64_t count, int64_t rows, ulna_shape *shape) {
    if (declared->rank == ULNA_UNKNOWN)
        return false;
    *shape = *declared;
    int64_t *open = NULL;
    for (int64_t *size = shape->dims; size < shape->dims + shape->rank; size++) {
        if (*size != ULNA_UNKNOWN)
            continue;
        if (open && open != shape->dims)
            return false;
        if (open)
            *open = rows;
        open = size;
        *open = 1;
    }
    int64_t settled = ulna_shape_count(shape);
    if (open && settled > 0)
        *open = count / settled;
    return ulna_shape_count(shape) == count;
}

static bool shape_fits(const ulna_shape *shape, const ulna_shape *declared) {
    for (int32_t axis = 0; axis < declared->rank; axis++)
        if (declared->dims[axis] != ULNA_UNKNOWN && declared->dims[axis] != shape->dims[axis])
            return false;
    return declared->rank == ULNA_UNKNOWN || declared->rank == shape->rank;
}

static bool is_to_be_quantised(const ulna_value *array, const input_target *target) {
    return target->options->quantize && target->input->quant.count && type_is_float(array->type);
}

/* Floats may be rounded, but an integer input gets exactly what the file has. */
static bool convert(const char *path, const ulna_value *array, const input_target *target,
                    ulna_value *value, ulna_error *error) {
    const ulna_value *input = target->input;
    bool quantises = is_to_be_quantised(array, target);
    *value = value_convert(array, input->type, quantises ? &input->quant : NULL);
    int64_t count = type_is_float(input->type) ? 0 : ulna_shape_count(&array->shape);
    for (int64_t i = 0; i < count; i++) {
        double number = ulna_value_get(array, i);
        bool is_exact = ulna_value_get(value, i) == number && fabs(number) < EXACT_INTEGERS;
        if (quantises ? isnan(number) : !is_exact) {
            value_free(value);
            return REFUSE(error, "%s holds %g, which the input '%s' of type %s cannot take%s", path,
                          number, input->name, ulna_type_name(input->type),
                          input->quant.count && !quantises ? "; --quantize takes real numbers"
                                                           : "");
        }
    }
    return true;
}

/* float64 is what NumPy makes unless it is told otherwise, so it serves any float input. */
static bool check_array(const char *path, const ulna_value *array, const input_target *target,
                        ulna_error *error) {
    const ulna_value *input = target->input;
    if (!shape_fits(&array->shape, target->declared))
        return REFUSE(
            error, "%s has the shape %s, but the input '%s' takes %s%s", path,
            describe_shape(&array->shape).text, input->name, describe_shape(target->declared).text,
            array->shape.rank == target->declared->rank ? "; --shape declares another" : "");
    ulna_type wanted = npy_type_for(input->type);
    if (array->type == wanted || (array->type == ULNA_FLOAT64 && type_is_float(wanted)) ||
        is_to_be_quantised(array, target))
        return true;
    return REFUSE(error, "%s has the type %s, but the input '%s' takes %s%s", path,
                  ulna_type_name(array->type), input->name, ulna_type_name(wanted),
                  input->quant.count ? "; --quantize takes real numbers as floats" : "");
}

bool read_npy(const file_contents *file, const input_target *target, ulna_value *value,
              ulna_error *error) {
    ulna_value array;
    if (!npy_decode(file, &array, error))
        return false;
    bool fits = check_array(file->path, &array, target, error);
    if (fits && array.type == target->input->type) {
        *value = array;
        return true;
    }
    fits = fits && convert(file->path, &array, target, value, error);
    value_free(&array);
    return fits;
}

static bool refuse_size(const file_contents *file, size_t count, const char *unit,
                        const input_target *target, ulna_error *error) {
    const ulna_value *input = target->input;
    bool is_open = ulna_shape_count(target->declared) == ULNA_UNKNOWN;
    return REFUSE(error, "%s has %zu %s, but the input '%s' takes %s%s", file->path, count, unit,
                  input->name, describe_tensor(input->type, target->declared).text,
                  is_open ? "; --shape settles open dimensions" : "");
}

bool read_text(const file_contents *file, const input_target *target, ulna_value *value,
               ulna_error *error) {
    ulna_value array;
    if (!numbers_decode(file, &array, error))
        return false;
    int64_t count = ulna_shape_count(&array.shape);
    int64_t rows = array.shape.rank == 2 ? array.shape.dims[0] : 0;
    bool fits = target->input->type != ULNA_COMPLEX64 &&
                solve_shape(target->declared, count, rows, &array.shape);
    fits = fits ? convert(file->path, &array, target, value, error)
                : refuse_size(file, (size_t)count, "numbers", target, error);
    value_free(&array);
    return fits;
}

bool read_raw(const file_contents *file, const input_target *target, ulna_value *value,
              ulna_error *error) {
    ulna_value bytes = {.type = target->input->type, .data = file->bytes, .size = file->size};
    int64_t bits = (int64_t)ulna_type_bits(bytes.type);
    int64_t count = ulna_shape_count(target->declared);
    if (count == ULNA_UNKNOWN)
        count = (int64_t)file->size * CHAR_BIT / bits;
    if ((count * bits + CHAR_BIT - 1) / CHAR_BIT != (int64_t)file->size ||
        !solve_shape(target->declared, count, 1, &bytes.shape))
        return refuse_size(file, file->size, "bytes", target, error);
    *value = value_copy(&bytes);
    return true;
}
