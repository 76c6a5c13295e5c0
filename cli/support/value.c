#include "support/value.h"

#include "support/describe.h"
#include "support/fail.h"

#include <stdlib.h>
#include <string.h>

bool type_is_float(ulna_type type) {
    return type == ULNA_FLOAT32 || type == ULNA_FLOAT16 || type == ULNA_BFLOAT16 ||
           type == ULNA_FLOAT64;
}

double value_bytes(ulna_type type, const ulna_shape *shape) {
    double bytes = (double)ulna_type_bits(type) / 8;
    for (int32_t axis = 0; axis < shape->rank; axis++)
        bytes *= (double)shape->dims[axis];
    return bytes;
}

ulna_value value_create(ulna_type type, const ulna_shape *shape) {
    int64_t count = ulna_shape_count(shape);
    size_t bits = 0;
    if (count < 0 || __builtin_mul_overflow(count, ulna_type_bits(type), &bits))
        fail("a tensor of %s is too large", describe_tensor(type, shape).text);
    size_t size = bits / 8 + (bits % 8 != 0);
    return (ulna_value){.type = type, .shape = *shape, .data = allocate(size, 1), .size = size};
}

ulna_value value_copy(const ulna_value *value) {
    ulna_value copy = *value;
    copy.data = allocate(value->size, 1);
    if (value->size > 0)
        memcpy(copy.data, value->data, value->size);
    return copy;
}

ulna_value value_convert(const ulna_value *value, ulna_type type, const ulna_quant *quant) {
    ulna_value result = value_create(type, &value->shape);
    result.name = value->name;
    if (quant)
        result.quant = *quant;
    int64_t count = ulna_shape_count(&value->shape);
    for (int64_t i = 0; i < count; i++)
        ulna_value_set(&result, i, ulna_value_get(value, i));
    return result;
}

static void copy_element(const ulna_value *to, int64_t to_index, const ulna_value *from,
                         int64_t from_index) {
    size_t width = ulna_type_bits(from->type) / 8;
    if (width > 0) {
        memcpy((char *)to->data + (size_t)to_index * width,
               (const char *)from->data + (size_t)from_index * width, width);
    } else {
        ulna_value stored_to = value_stored(to);
        ulna_value stored_from = value_stored(from);
        ulna_value_set(&stored_to, to_index, ulna_value_get(&stored_from, from_index));
    }
}

ulna_value value_transpose(const ulna_value *value, const uint8_t *order) {
    int32_t rank = value->shape.rank;
    ulna_shape shape = {.rank = rank};
    for (int32_t axis = 0; axis < rank; axis++)
        shape.dims[axis] = value->shape.dims[order[axis]];
    ulna_value result = value_create(value->type, &shape);
    result.name = value->name;
    result.quant = value->quant;
    for (int32_t axis = 0; axis < rank; axis++)
        if (order[axis] == value->quant.axis)
            result.quant.axis = axis;

    int64_t count = ulna_shape_count(&shape);
    int64_t position[ULNA_MAX_RANK] = {0}; /* in `value` */
    for (int64_t to = 0; to < count; to++) {
        int64_t from = 0;
        for (int32_t axis = 0; axis < rank; axis++)
            from = from * value->shape.dims[axis] + position[axis];
        copy_element(&result, to, value, from);
        for (int32_t axis = rank - 1; axis >= 0 && ++position[order[axis]] == shape.dims[axis];
             axis--)
            position[order[axis]] = 0;
    }
    return result;
}

void value_free(ulna_value *value) {
    free(value->data);
    value->data = NULL;
}

ulna_value value_stored(const ulna_value *value) {
    ulna_value stored = *value;
    stored.quant = (ulna_quant){0};
    return stored;
}
