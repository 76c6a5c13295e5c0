/* Files that hold a tensor's own numbers: .npy, text and raw bytes. */
#include "files/npy.h"
#include "files/numbers.h"
#include "inputs/readers.h"
#include "support/describe.h"
#include "support/text.h"
#include "support/value.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

/* From here on a double cannot tell neighbouring integers apart. */
#define EXACT_INTEGERS 0x1p53

bool solve_shape(const ulna_shape *declared, int64_t count, int64_t rows, ulna_shape *shape) {
    if (declared->rank == ULNA_UNKNOWN)
        return false;
    *shape = *declared;
    int64_t *dynamic = NULL;
    for (int64_t *size = shape->dims; size < shape->dims + shape->rank; size++) {
        if (*size != ULNA_UNKNOWN)
            continue;
        if (dynamic && dynamic != shape->dims)
            return false;
        if (dynamic)
            *dynamic = rows;
        dynamic = size;
        *dynamic = 1;
    }
    int64_t settled = ulna_shape_count(shape);
    if (dynamic && settled > 0)
        *dynamic = count / settled;
    return ulna_shape_count(shape) == count;
}

static bool shape_fits(const ulna_shape *shape, const ulna_shape *declared) {
    for (int32_t axis = 0; axis < declared->rank; axis++)
        if (declared->dims[axis] != ULNA_UNKNOWN && declared->dims[axis] != shape->dims[axis])
            return false;
    return declared->rank == ULNA_UNKNOWN || declared->rank == shape->rank;
}

static bool is_to_be_quantized(const ulna_value *array, const input_target *target) {
    return target->options->quantize && target->input->quant.count && type_is_float(array->type);
}

/* A float may be rounded, though not to infinity, and a real number that is quantized may saturate.
 * Any other integer must be exact. */
static bool is_faithful(double given, double taken, const ulna_value *result) {
    if (result->quant.count)
        return !isnan(given);
    if (type_is_float(result->type))
        return isfinite(taken) || !isfinite(given);
    return taken == given && fabs(given) < EXACT_INTEGERS;
}

static bool convert(const char *path, const ulna_value *array, const input_target *target,
                    ulna_value *value, ulna_error *error) {
    const ulna_value *input = target->input;
    bool quantizes = is_to_be_quantized(array, target);
    *value = value_convert(array, input->type, quantizes ? &input->quant : NULL);
    int64_t count = ulna_shape_count(&array->shape);
    for (int64_t i = 0; i < count; i++) {
        double number = ulna_value_get(array, i);
        if (!is_faithful(number, ulna_value_get(value, i), value)) {
            value_free(value);
            return REFUSE(error, "%s holds %g, which the input '%s' of type %s cannot take%s", path,
                          number, input->name, ulna_type_name(input->type),
                          input->quant.count && !quantizes ? "; --quantize takes real numbers"
                                                           : "");
        }
    }
    return true;
}

/* Floats of any width serve a float input: NumPy makes float64 unless it is told otherwise. */
static bool check_array(const char *path, const ulna_value *array, const input_target *target,
                        ulna_error *error) {
    const ulna_value *input = target->input;
    if (!shape_fits(&array->shape, target->declared))
        return REFUSE(
            error, "%s has the shape %s, but the input '%s' takes %s%s", path,
            describe_shape(&array->shape).text, input->name, describe_shape(target->declared).text,
            array->shape.rank == target->declared->rank ? "; --shape declares another" : "");
    ulna_type wanted = npy_type_for(input->type);
    if (array->type == wanted || (type_is_float(array->type) && type_is_float(wanted)) ||
        is_to_be_quantized(array, target))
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
    bool is_dynamic = ulna_shape_count(target->declared) == ULNA_UNKNOWN;
    return REFUSE(error, "%s has %zu %s%s, but the input '%s' takes %s%s", file->path, count, unit,
                  plural(count), input->name, describe_tensor(input->type, target->declared).text,
                  is_dynamic ? "; --shape settles dynamic dimensions" : "");
}

/* The length of a row if just two axes are longer than 1, or else 0. */
static int64_t matrix_columns(const ulna_shape *shape) {
    int64_t last = 0;
    int long_axes = 0;
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] > 1) {
            last = shape->dims[axis];
            long_axes++;
        }
    }
    return long_axes == 2 ? last : 0;
}

/* Gives the file's numbers the input's shape. A table that is transposed, has a column of indices
 * or lacks cells may still have a count that fits, so its rows must be those of a matrix too. */
static bool reshape_text(const file_contents *file, ulna_shape *shape, const input_target *target,
                         ulna_error *error) {
    int64_t count = ulna_shape_count(shape);
    int64_t rows = shape->rank == 2 ? shape->dims[0] : 0;
    int64_t columns = matrix_columns(shape);
    if (target->input->type == ULNA_COMPLEX64 || !solve_shape(target->declared, count, rows, shape))
        return refuse_size(file, (size_t)count, "number", target, error);
    int64_t wanted = matrix_columns(shape);
    if (wanted && rows == 0 && ulna_shape_count(target->declared) == ULNA_UNKNOWN)
        return REFUSE(error, "%s has rows of different lengths; is a number missing?", file->path);
    if (columns && wanted && columns != wanted)
        return REFUSE(error,
                      "%s has rows of %" PRId64 " numbers, but the input '%s' takes %s, with rows "
                      "of %" PRId64,
                      file->path, columns, target->input->name,
                      describe_shape(target->declared).text, wanted);
    return true;
}

static bool fits_text(const file_contents *file, ulna_shape shape, const input_target *target) {
    ulna_error ignored;
    return reshape_text(file, &shape, target, &ignored);
}

/* pandas heads a table with 0,1,2... unless its columns have names. Such a row is a header if only
 * the rest fits the input, or if it alone is spelled as integers. A single 0 is weaker evidence. */
static bool skip_header(const file_contents *file, const number_table *table, ulna_value *array,
                        const input_target *target, ulna_error *error) {
    int64_t columns = table->header_length;
    if (columns == 0)
        return true;
    ulna_shape rest = array->shape;
    rest.dims[columns == 1]--; /* one column comes as a row */
    if (!fits_text(file, rest, target))
        return true;
    if (fits_text(file, array->shape, target)) {
        int evidence = (columns > 1) + table->has_only_fractions_below;
        if (evidence == 0)
            return true;
        if (evidence == 1)
            return REFUSE(error,
                          "%s starts with a row that counts from 0, as pandas' header does; remove "
                          "it if it is one, or else write its first number as 0.0",
                          file->path);
    }
    note_once("taking the first row of %s, which counts from 0, for a header", file->path);
    array->shape = rest;
    array->data = (double *)array->data + columns;
    array->size -= (size_t)columns * sizeof(double);
    return true;
}

bool read_text(const file_contents *file, const input_target *target, ulna_value *value,
               ulna_error *error) {
    number_table table;
    if (!numbers_decode(file, &table, error))
        return false;
    ulna_value array = table.numbers;
    bool fits = skip_header(file, &table, &array, target, error) &&
                reshape_text(file, &array.shape, target, error) &&
                convert(file->path, &array, target, value, error);
    value_free(&table.numbers);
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
        return refuse_size(file, file->size, "byte", target, error);
    *value = value_copy(&bytes);
    return true;
}
