/* TensorFlow's types, shapes and constants. */
#include <inttypes.h>
#include <string.h>

#include "formats/graphdef/file.h"

enum {
    SHAPE_DIM = 2,
    SHAPE_UNKNOWN_RANK = 3,
    DIM_SIZE = 1,
    TENSOR_TYPE = 1,
    TENSOR_SHAPE = 2,
    TENSOR_CONTENT = 4,
    TENSOR_FLOAT_VAL = 5,
    TENSOR_DOUBLE_VAL = 6,
    TENSOR_INT_VAL = 7,
    TENSOR_SCOMPLEX_VAL = 9,
    TENSOR_INT64_VAL = 10,
    TENSOR_BOOL_VAL = 11,
    TENSOR_HALF_VAL = 13,
    TENSOR_UINT32_VAL = 16,
    TENSOR_UINT64_VAL = 17,
};

/* By DataType. `list` is the field that holds a constant's elements if they are not raw bytes. */
static const struct {
    ulna_type type;
    uint32_t list;
    const char *refused_name;
} types[] = {
    [1] = {ULNA_FLOAT32, TENSOR_FLOAT_VAL, NULL},
    [2] = {ULNA_FLOAT64, TENSOR_DOUBLE_VAL, NULL},
    [3] = {ULNA_INT32, TENSOR_INT_VAL, NULL},
    [4] = {ULNA_UINT8, TENSOR_INT_VAL, NULL},
    [5] = {ULNA_INT16, TENSOR_INT_VAL, NULL},
    [6] = {ULNA_INT8, TENSOR_INT_VAL, NULL},
    [7] = {.refused_name = "string"},
    [8] = {ULNA_COMPLEX64, TENSOR_SCOMPLEX_VAL, NULL},
    [9] = {ULNA_INT64, TENSOR_INT64_VAL, NULL},
    [10] = {ULNA_BOOL, TENSOR_BOOL_VAL, NULL},
    [11] = {ULNA_INT8, TENSOR_INT_VAL, NULL},
    [12] = {ULNA_UINT8, TENSOR_INT_VAL, NULL},
    [13] = {ULNA_INT32, TENSOR_INT_VAL, NULL},
    [14] = {ULNA_BFLOAT16, TENSOR_HALF_VAL, NULL},
    [15] = {ULNA_INT16, TENSOR_INT_VAL, NULL},
    [16] = {ULNA_UINT16, TENSOR_INT_VAL, NULL},
    [17] = {ULNA_UINT16, TENSOR_INT_VAL, NULL},
    [18] = {.refused_name = "complex128"},
    [19] = {ULNA_FLOAT16, TENSOR_HALF_VAL, NULL},
    [20] = {.refused_name = "resource"},
    [21] = {ULNA_UINT8, 0, NULL}, /* a variant, which is taken for a list: see lists.c */
    [22] = {ULNA_UINT32, TENSOR_UINT32_VAL, NULL},
    [23] = {ULNA_UINT64, TENSOR_UINT64_VAL, NULL},
};

ulna_type ulna_graphdef_type(ulna_builder *b, uint64_t code) {
    if (code < ULNA_COUNT_OF(types) && types[code].type)
        return types[code].type;
    if (code < ULNA_COUNT_OF(types) && types[code].refused_name)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED,
                        "tensors of type %s are not supported; name a later node as the input, or "
                        "an earlier one as the output",
                        types[code].refused_name);
    ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "data type %" PRIu64 " is not supported", code);
    return ULNA_TYPE_UNKNOWN;
}

static int64_t read_dim(ulna_builder *b, ulna_pb_bytes message) {
    int64_t size = 0;
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; ulna_pb_find(&cursor, DIM_SIZE, &field);)
        size = (int64_t)field.value;
    if (cursor.is_broken || size < ULNA_UNKNOWN)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "a dimension is damaged");
    return size;
}

ulna_shape ulna_graphdef_shape(ulna_builder *b, ulna_pb_bytes message) {
    ulna_shape shape = {0};
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; ulna_pb_next(&cursor, &field);) {
        if (field.number == SHAPE_UNKNOWN_RANK && field.value)
            return (ulna_shape){.rank = ULNA_UNKNOWN};
        if (field.number == SHAPE_DIM && shape.rank == ULNA_MAX_RANK)
            ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "a shape has more than %d axes",
                            ULNA_MAX_RANK);
        else if (field.number == SHAPE_DIM)
            shape.dims[shape.rank++] = read_dim(b, field.bytes);
    }
    if (cursor.is_broken)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "a shape is damaged");
    return shape;
}

typedef struct tensor_fields {
    uint64_t type;
    ulna_pb_bytes shape;
    ulna_pb_bytes content;
    bool is_broken;
} tensor_fields;

static tensor_fields read_fields(ulna_pb_bytes message) {
    tensor_fields fields = {0};
    ulna_pb_cursor cursor = ulna_pb_open(message);
    for (ulna_pb_field field; ulna_pb_next(&cursor, &field);) {
        if (field.number == TENSOR_TYPE)
            fields.type = field.value;
        else if (field.number == TENSOR_SHAPE)
            fields.shape = field.bytes;
        else if (field.number == TENSOR_CONTENT)
            fields.content = field.bytes;
    }
    fields.is_broken = cursor.is_broken;
    return fields;
}

/* Fills zeroed bytes from a list of numbers. If that is short, its last element repeats. */
static void fill_from_list(ulna_builder *b, ulna_pb_bytes message, uint32_t list, ulna_value to) {
    ulna_pb_wire wire = list == TENSOR_FLOAT_VAL || list == TENSOR_SCOMPLEX_VAL ? ULNA_PB_FIXED32
                        : list == TENSOR_DOUBLE_VAL                             ? ULNA_PB_FIXED64
                                                                                : ULNA_PB_VARINT;
    size_t element = ulna_type_bytes(to.type, 1);
    size_t width = list == TENSOR_SCOMPLEX_VAL ? element / 2 : element;
    uint8_t *bytes = to.data;
    size_t filled = 0;
    ulna_pb_numbers numbers = ulna_pb_open_numbers(message, list, wire);
    for (uint64_t number; filled < to.size && ulna_pb_next_number(&numbers, &number);
         filled += width)
        memcpy(bytes + filled, &number, width);
    if (numbers.message.is_broken || filled % element != 0 || ulna_pb_count_numbers(numbers) > 0)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "its list of elements does not fit the shape %s",
                        ulna_shape_text(&to.shape).text);
    for (; b->status == ULNA_OK && filled > 0 && filled < to.size; filled += element)
        memcpy(bytes + filled, bytes + filled - element, element);
}

ulna_tensor *ulna_graphdef_constant(ulna_builder *b, ulna_storage *storage, ulna_pb_bytes message) {
    tensor_fields fields = read_fields(message);
    if (fields.is_broken || message.size == 0)
        return ulna_build_fail(b, ULNA_ERROR_INVALID, "its value is missing or damaged");
    ulna_tensor_desc desc = {sizeof desc, b->name, ulna_graphdef_type(b, fields.type),
                             ulna_graphdef_shape(b, fields.shape), .data = fields.content.data};
    size_t size = 0;
    if (b->status == ULNA_OK)
        b->status =
            ulna_checked_size(b->graph->module->runtime, desc.type, &desc.shape, &size, b->error);
    if (fields.content.size > 0 && fields.content.size != size)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "it holds %zu bytes, but %s%s takes %zu",
                        fields.content.size, ulna_type_name(desc.type),
                        ulna_shape_text(&desc.shape).text, size);
    if (b->status != ULNA_OK)
        return NULL;

    ulna_tensor *tensor = NULL;
    if (fields.content.size > 0) {
        b->status = ulna_graph_add_stored_constant(b->graph, &desc, storage, &tensor, b->error);
        return tensor;
    }
    void *bytes;
    b->status = ulna_graph_add_blank_constant(b->graph, &desc, &tensor, &bytes, b->error);
    if (b->status == ULNA_OK)
        fill_from_list(b, message, types[fields.type].list, ulna_tensor_value(tensor));
    return tensor;
}

bool ulna_graphdef_truth(ulna_pb_bytes message, bool *truth) {
    tensor_fields fields = read_fields(message);
    ulna_pb_numbers list = ulna_pb_open_numbers(message, TENSOR_BOOL_VAL, ULNA_PB_VARINT);
    uint64_t number = fields.content.size > 0 ? fields.content.data[0] : 0;
    ulna_pb_next_number(&list, &number);
    *truth = number != 0;
    return fields.type < ULNA_COUNT_OF(types) && types[fields.type].type == ULNA_BOOL &&
           fields.content.size <= 1 && ulna_pb_count_numbers(list) == 0;
}
