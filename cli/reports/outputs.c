#include "reports/outputs.h"

#include "files/folder.h"
#include "files/npy.h"
#include "support/describe.h"
#include "support/text.h"
#include "support/value.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHOWN_NUMBERS = 12 /* about one line of a terminal */
};

static ulna_value copy_output(const ulna_session *session, size_t index, bool dequantize) {
    const ulna_value *output = ulna_session_output(session, index);
    return dequantize && output->quant.count ? value_convert(output, ULNA_FLOAT32, NULL)
                                             : value_copy(output);
}

/* A flat view of the stored numbers, in which a complex one is two. */
static ulna_value numbers_of(const ulna_value *value) {
    bool is_complex = value->type == ULNA_COMPLEX64;
    ulna_value numbers = value_stored(value);
    numbers.type = is_complex ? ULNA_FLOAT32 : value->type;
    numbers.shape = (ulna_shape){1, {ulna_shape_count(&value->shape) * (is_complex ? 2 : 1)}};
    return numbers;
}

/* A double cannot hold every 64-bit integer. */
static phrase describe_integer(const ulna_value *numbers, int64_t index) {
    if (numbers->type == ULNA_INT64)
        return describe("%" PRId64, ((const int64_t *)numbers->data)[index]);
    if (numbers->type == ULNA_UINT64)
        return describe("%" PRIu64, ((const uint64_t *)numbers->data)[index]);
    return describe("%.0f", ulna_value_get(numbers, index));
}

void outputs_write(const ulna_session *session, bool dequantize, const char *folder) {
    folder_create(folder);
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        char *path = text_format("%s/output_%zu.npy", folder, i);
        ulna_value output = copy_output(session, i, dequantize);
        npy_write(path, &output);
        value_free(&output);
        free(path);
    }
}

static void print_start(const ulna_value *numbers) {
    int64_t count = numbers->shape.dims[0];
    if (count == 0)
        return;
    putchar(' ');
    for (int64_t i = 0; i < count && i < SHOWN_NUMBERS; i++) {
        if (type_is_float(numbers->type))
            printf(" %g", ulna_value_get(numbers, i));
        else
            printf(" %s", describe_integer(numbers, i).text);
    }
    puts(count > SHOWN_NUMBERS ? " ..." : "");
}

void outputs_print(const ulna_session *session, bool dequantize) {
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        ulna_value output = copy_output(session, i, dequantize);
        ulna_value numbers = numbers_of(&output);
        say("%s: %s%s%s", output.name, describe_tensor(output.type, &output.shape).text,
            output.quant.count ? ", " : "", describe_quant(&output.quant).text);
        print_start(&numbers);
        value_free(&output);
    }
}

static cJSON *number_json(const ulna_value *numbers, int64_t index) {
    if (!type_is_float(numbers->type))
        return cJSON_CreateRaw(describe_integer(numbers, index).text);
    double number = ulna_value_get(numbers, index);
    return numbers->type == ULNA_FLOAT64 ? json_double(number) : json_float(number);
}

void outputs_add_json(const ulna_session *session, bool dequantize, bool with_values,
                      cJSON *object) {
    cJSON *outputs = cJSON_AddArrayToObject(object, "outputs");
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        ulna_value output = copy_output(session, i, dequantize);
        ulna_value numbers = numbers_of(&output);
        cJSON *item = json_append_value(outputs, &output, &output.shape);
        cJSON *values = with_values ? cJSON_AddArrayToObject(item, "values") : NULL;
        for (int64_t k = 0; values && k < numbers.shape.dims[0]; k++)
            cJSON_AddItemToArray(values, number_json(&numbers, k));
        value_free(&output);
    }
}
