/* Reading an operator's options, whoever feeds it. */
#include <math.h>
#include <string.h>

#include "formats/lowerings/lowering.h"
#include "formats/wire/flexbuffer.h"

ulna_source_option ulna_integer_option(const ulna_source_op *op, int64_t value) {
    const void *copy = ulna_arena_copy(op->arena, &value, 1, sizeof value);
    if (!copy)
        ulna_build_fail(op->b, ULNA_ERROR_MEMORY, "out of memory");
    return copy ? (ulna_source_option){ULNA_INT64, copy, 1} : (ulna_source_option){0};
}

static ulna_source_option find(const ulna_source_op *op, const char *name) {
    if (!op->lowering->is_custom)
        return op->find_option(op, name);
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

static int32_t narrow(const ulna_source_op *op, const char *name, double value) {
    if (value >= INT32_MIN && value <= INT32_MAX)
        return (int32_t)value;
    ulna_build_fail(op->b, ULNA_ERROR_INVALID, "the option '%s' is out of range: %g", name, value);
    return 0;
}

int32_t ulna_option_int(const ulna_source_op *op, const char *name, int32_t fallback) {
    return narrow(op, name, number(op, name, fallback));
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
        values[i] = narrow(op, name, number_at(option, i));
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
