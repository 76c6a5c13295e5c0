#include "formats/lowerings/options.h"

#include <math.h>
#include <string.h>

#include "formats/wire/flexbuffer.h"

ulna_source_option ulna_integer_option(const ulna_source_op *op, int64_t value) {
    const void *copy = ulna_arena_copy(op->arena, &value, 1, sizeof value);
    if (!copy)
        ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
    return copy ? (ulna_source_option){ULNA_INT64, copy, 1} : (ulna_source_option){0};
}

/* Which options were read */

bool ulna_option_was_read(const ulna_source_op *op, const char *name, size_t length) {
    const ulna_options_read *read = op->options_read;
    for (size_t i = 0; i < read->count; i++)
        if (strlen(read->names[i]) == length && memcmp(read->names[i], name, length) == 0)
            return true;
    return read->has_all;
}

/* A feeder may also read options for itself, outside ulna_lower_op(). Those are not recorded. */
static void record(const ulna_source_op *op, const char *name) {
    ulna_options_read *read = op->options_read;
    if (read && read->count < ULNA_COUNT_OF(read->names) &&
        !ulna_option_was_read(op, name, strlen(name)))
        read->names[read->count++] = name;
}

void ulna_dismiss_options(const ulna_source_op *op, const char *const *names) {
    for (; *names; names++)
        record(op, *names);
}

void ulna_refuse_if_unread(const ulna_source_op *op, const char *name, size_t length) {
    if (!ulna_option_was_read(op, name, length))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "the option '%.*s' is not supported",
                        (int)length, name);
}

bool ulna_option_is_set(ulna_source_option option, bool is_list) {
    if (is_list || option.count != 1)
        return option.count > 0;
    return memcmp(option.data, &(uint64_t){0}, ulna_type_bytes(option.type, 1)) != 0;
}

/* A map gives no defaults, so every key counts as set. Converters copy TensorFlow's attributes into
 * it, among which a leading underscore marks a tool's note and "T" repeats the input's type. */
void ulna_refuse_unread_keys(const ulna_source_op *op) {
    ULNA_DISMISS_OPTIONS(op, "T");
    ulna_flex_key key;
    for (size_t i = 0; op->b->status == ULNA_OK &&
                       ulna_flex_key_at(op->custom_options, op->custom_options_size, i, &key);
         i++)
        if (key.length == 0 || key.text[0] != '_')
            ulna_refuse_if_unread(op, key.text, key.length);
}

/* Values */

const uint8_t *ulna_option_bytes(const ulna_source_op *op, size_t *size) {
    op->options_read->has_all = op->lowering->is_custom;
    *size = op->custom_options_size;
    return op->custom_options;
}

static ulna_source_option find(const ulna_source_op *op, const char *name) {
    record(op, name);
    if (!op->lowering->is_custom)
        return op->feeder->find_option(op, name);
    ulna_flex_value value = ulna_flex_find(op->custom_options, op->custom_options_size, name);
    if (value.is_unreadable)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID,
                        "the option '%s' is damaged, or is not numbers or text", name);
    return (ulna_source_option){value.type, value.data, value.count};
}

static double number_at(ulna_source_option option, size_t index) {
    uint64_t aligned = 0;
    size_t width = ulna_type_bytes(option.type, 1);
    memcpy(&aligned, (const uint8_t *)option.data + index * width, width);
    return ulna_value_get(&(ulna_value){.type = option.type, .data = &aligned, .size = width}, 0);
}

static double number(const ulna_source_op *op, const char *name, double fallback) {
    ulna_source_option option = find(op, name);
    if (option.type && option.count != 1)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the option '%s' is not a number", name);
    return option.count == 1 ? number_at(option, 0) : fallback;
}

static int32_t to_int32(const ulna_source_op *op, const char *name, double value) {
    if (value >= INT32_MIN && value <= INT32_MAX)
        return (int32_t)value;
    ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the option '%s' is out of range: %g", name, value);
    return 0;
}

int32_t ulna_option_int(const ulna_source_op *op, const char *name, int32_t fallback) {
    return to_int32(op, name, number(op, name, fallback));
}

int64_t ulna_option_int64(const ulna_source_op *op, const char *name) {
    ulna_source_option option = find(op, name);
    int64_t value = 0;
    if (option.type == ULNA_INT64 && option.count == 1)
        memcpy(&value, option.data, sizeof value);
    return value;
}

bool ulna_option_bool(const ulna_source_op *op, const char *name, bool fallback) {
    return number(op, name, fallback) != 0;
}

float ulna_option_float(const ulna_source_op *op, const char *name, float fallback) {
    return (float)number(op, name, fallback);
}

bool ulna_has_option(const ulna_source_op *op, const char *name) {
    return find(op, name).type != ULNA_TYPE_UNKNOWN;
}

size_t ulna_option_list(const ulna_source_op *op, const char *name, int64_t *values,
                        size_t capacity) {
    ulna_source_option option = find(op, name);
    if (option.count > capacity) {
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "the option '%s' has %zu entries, and at most %zu are supported", name,
                        option.count, capacity);
        return 0;
    }
    for (size_t i = 0; i < option.count; i++)
        values[i] = to_int32(op, name, number_at(option, i));
    return option.count;
}

ulna_tensor *ulna_option_vector(const ulna_source_op *op, const char *name) {
    ulna_source_option option = find(op, name);
    if (!option.type)
        return ulna_build_integers(op->b, &(int64_t){0}, 0);
    return ulna_build_constant(op->b, option.type, (ulna_shape){1, {(int64_t)option.count}},
                               option.data);
}

bool ulna_option_is(const ulna_source_op *op, const char *name, const char *text) {
    ulna_source_option option = find(op, name);
    return option.type == ULNA_UINT8 && option.count == strlen(text) &&
           memcmp(option.data, text, option.count) == 0;
}

bool ulna_fused_activation(const ulna_source_op *op, ulna_unary_attrs *activation) {
    int32_t code = ulna_option_int(op, "fused_activation_function", 0);
    return ulna_numbered_activation(op, code, activation);
}

bool ulna_numbered_activation(const ulna_source_op *op, int32_t code,
                              ulna_unary_attrs *activation) {
    enum {
        NONE,
        RELU,
        RELU_N1_TO_1,
        RELU6,
        TANH,
        SIGN_BIT,
        SIGMOID /* only outside files */
    };
    static const ulna_unary_attrs activations[] = {
        [NONE] = {ULNA_UNARY_LINEAR, 1, 0},         [RELU] = {ULNA_UNARY_CLAMP, 0, INFINITY},
        [RELU_N1_TO_1] = {ULNA_UNARY_CLAMP, -1, 1}, [RELU6] = {ULNA_UNARY_CLAMP, 0, 6},
        [TANH] = {ULNA_UNARY_TANH, 0, 0},           [SIGMOID] = {ULNA_UNARY_SIGMOID, 0, 0},
    };
    if (code < NONE || code > SIGMOID || code == SIGN_BIT) {
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "fused activation %d is not supported",
                        code);
        code = NONE;
    }
    *activation = activations[code];
    return code != NONE;
}
