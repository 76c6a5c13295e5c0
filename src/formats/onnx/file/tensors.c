/* Element types, constants and the types of inputs. */
#include "formats/onnx/file/reader.h"

/* The element types, by ONNX's number. Only those that Ulna lacks have a name, for the message. */
static const struct {
    ulna_type type;
    const char *name;
} element_types[] = {
    [1] = {ULNA_FLOAT32},
    [2] = {ULNA_UINT8},
    [3] = {ULNA_INT8},
    [4] = {ULNA_UINT16},
    [5] = {ULNA_INT16},
    [6] = {ULNA_INT32},
    [7] = {ULNA_INT64},
    [8] = {.name = "string"},
    [9] = {ULNA_BOOL},
    [10] = {ULNA_FLOAT16},
    [11] = {ULNA_FLOAT64},
    [12] = {ULNA_UINT32},
    [13] = {ULNA_UINT64},
    [14] = {.name = "complex64"},
    [15] = {.name = "complex128"},
    [16] = {ULNA_BFLOAT16},
    [17] = {.name = "float8e4m3fn"},
    [18] = {.name = "float8e4m3fnuz"},
    [19] = {.name = "float8e5m2"},
    [20] = {.name = "float8e5m2fnuz"},
    [21] = {ULNA_UINT4},
    [22] = {ULNA_INT4},
    [23] = {.name = "float4e2m1"},
    [24] = {.name = "float8e8m0"},
    [25] = {.name = "uint2"},
    [26] = {.name = "int2"},
    [27] = {.name = "float6e2m3"},
    [28] = {.name = "float6e3m2"},
};

ulna_type ulna_onnx_element_type(ulna_onnx_reader *r, int64_t code) {
    if (code < 1 || code >= (int64_t)ULNA_COUNT_OF(element_types))
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "%" PRId64 " is not an element type", code);
    else if (element_types[code].name)
        ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED, "the type %s is not supported",
                       element_types[code].name);
    else
        return element_types[code].type;
    return ULNA_FLOAT32;
}

static void append_dim(ulna_onnx_reader *r, ulna_shape *shape, int64_t dim) {
    if (shape->rank < ULNA_MAX_RANK)
        shape->dims[shape->rank++] = dim;
    else
        ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED, "its rank is above %d", ULNA_MAX_RANK);
}

static ulna_shape read_dims(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number) {
    ulna_shape shape = {0};
    ulna_pb_numbers dims = ulna_pb_open_numbers(message, number, ULNA_PB_VARINT);
    for (uint64_t dim; ulna_pb_next_number(&dims, &dim);)
        append_dim(r, &shape, (int64_t)dim);
    if (dims.message.is_broken)
        ulna_onnx_corrupt(r);
    return shape;
}

static ulna_pb_numbers open_list(ulna_pb_bytes message, uint32_t number, ulna_type type) {
    ulna_pb_wire wire = type == ULNA_FLOAT32   ? ULNA_PB_FIXED32
                        : type == ULNA_FLOAT64 ? ULNA_PB_FIXED64
                                               : ULNA_PB_VARINT;
    return ulna_pb_open_numbers(message, number, wire);
}

/* A constant of zeros, whose bytes are stored for the caller to fill. */
static ulna_tensor *blank_constant(ulna_onnx_reader *r, ulna_type type, ulna_shape shape,
                                   void **data) {
    ulna_tensor_desc desc = {sizeof desc, r->b.name, type, .shape = shape};
    ulna_tensor *tensor = NULL;
    if (r->b.status == ULNA_OK)
        r->b.status = ulna_graph_add_blank_constant(r->b.graph, &desc, &tensor, data, r->b.error);
    return r->b.status == ULNA_OK ? tensor : NULL;
}

/* Each number holds the bits of one element or, for the 4-bit types, of one byte. */
static ulna_tensor *decode_list(ulna_onnx_reader *r, ulna_pb_numbers numbers, ulna_type type,
                                ulna_shape shape) {
    void *data = NULL;
    ulna_tensor *tensor = blank_constant(r, type, shape, &data);
    size_t width = ulna_type_bytes(type, 1);
    uint8_t *next = data;
    for (uint64_t bits; tensor && ulna_pb_next_number(&numbers, &bits); next += width)
        memcpy(next, &bits, width);
    if (numbers.message.is_broken)
        ulna_onnx_corrupt(r);
    return r->b.status == ULNA_OK ? tensor : NULL;
}

ulna_tensor *ulna_onnx_read_numbers(ulna_onnx_reader *r, ulna_pb_bytes message, uint32_t number,
                                    ulna_type type) {
    ulna_pb_numbers numbers = open_list(message, number, type);
    ulna_shape shape = {1, {(int64_t)ulna_pb_count_numbers(numbers)}};
    return decode_list(r, numbers, type, shape);
}

static uint32_t list_field(ulna_type type) {
    switch (type) {
    case ULNA_FLOAT32:
        return TENSOR_FLOATS;
    case ULNA_FLOAT64:
        return TENSOR_DOUBLES;
    case ULNA_INT64:
        return TENSOR_INT64S;
    case ULNA_UINT32:
    case ULNA_UINT64:
        return TENSOR_UINT64S;
    default:
        return TENSOR_INT32S;
    }
}

/* The field that holds a tensor's elements as plain bytes, if there is one: `raw_data`, or a packed
 * list of floats. */
static ulna_pb_field raw_field(ulna_onnx_reader *r, ulna_pb_bytes message, ulna_type type) {
    ulna_pb_field field = ulna_onnx_field(r, message, TENSOR_RAW_DATA);
    if (field.bytes.size == 0 && type == ULNA_FLOAT32 && ulna_pb_count(message, TENSOR_FLOATS) == 1)
        field = ulna_onnx_field(r, message, TENSOR_FLOATS);
    return field;
}

static void expect_size(ulna_onnx_reader *r, const ulna_tensor_desc *desc, size_t needed,
                        size_t given) {
    if (given != needed)
        ulna_onnx_fail(r, ULNA_ERROR_INVALID, "%s%s needs %zu bytes, but the file holds %zu",
                       ulna_type_name(desc->type), ulna_shape_text(&desc->shape).text, needed,
                       given);
}

ulna_tensor *ulna_onnx_read_tensor(ulna_onnx_reader *r, ulna_pb_bytes message) {
    ulna_builder *b = &r->b;
    ulna_tensor_desc desc = {
        .size = sizeof desc,
        .name = b->name,
        .type = ulna_onnx_element_type(r, (int64_t)ulna_onnx_field(r, message, TENSOR_TYPE).value),
        .shape = read_dims(r, message, TENSOR_DIMS),
    };
    if (ulna_onnx_field(r, message, TENSOR_SEGMENT).number)
        ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED, "tensors in segments are not supported");
    size_t size = 0;
    if (b->status == ULNA_OK)
        b->status =
            ulna_checked_size(b->graph->module->runtime, desc.type, &desc.shape, &size, b->error);

    ulna_storage *file = r->source->storage;
    ulna_pb_bytes raw = raw_field(r, message, desc.type).bytes;
    if (ulna_onnx_field(r, message, TENSOR_IS_EXTERNAL).value) {
        desc.data = ulna_onnx_external_data(r, message, size, &file);
    } else if (raw.size > 0) {
        expect_size(r, &desc, size, raw.size);
        desc.data = raw.data;
    } else {
        ulna_pb_numbers numbers = open_list(message, list_field(desc.type), desc.type);
        expect_size(r, &desc, size, ulna_pb_count_numbers(numbers) * ulna_type_bytes(desc.type, 1));
        return decode_list(r, numbers, desc.type, desc.shape);
    }
    ulna_tensor *tensor = NULL;
    if (b->status == ULNA_OK)
        b->status = ulna_graph_add_stored_constant(b->graph, &desc, file, &tensor, b->error);
    return b->status == ULNA_OK ? tensor : NULL;
}

ulna_tensor *ulna_onnx_read_sparse_tensor(ulna_onnx_reader *r, ulna_pb_bytes message) {
    ulna_builder *b = &r->b;
    ulna_tensor *values =
        ulna_onnx_read_tensor(r, ulna_onnx_field(r, message, SPARSE_VALUES).bytes);
    ulna_tensor *indices =
        ulna_onnx_read_tensor(r, ulna_onnx_field(r, message, SPARSE_INDICES).bytes);
    ulna_shape shape = read_dims(r, message, SPARSE_DIMS);
    if (b->status != ULNA_OK)
        return NULL;
    void *data = NULL;
    bool is_flat = indices->shape.rank == 1;
    ulna_tensor *dense = blank_constant(r, values->type, shape, &data);
    if (is_flat) {
        dense = ulna_onnx_view_constant(b, dense, values->type, (ulna_shape){1, {count_of(dense)}},
                                        NULL);
        indices = unsqueeze(b, indices, 1);
    }
    dense = ULNA_BUILD(b, ULNA_OP_SCATTER_ND, NULL, dense, indices, values);
    return reshape(b, dense, ulna_build_integers(b, shape.dims, (size_t)shape.rank));
}

/* A dimension is dynamic if it has a name, no value, or the -1 that some tools write. */
static ulna_shape read_declared_shape(ulna_onnx_reader *r, ulna_pb_field declared) {
    ulna_shape shape = {.rank = declared.number ? 0 : ULNA_UNKNOWN};
    ulna_pb_cursor cursor = ulna_pb_open(declared.bytes);
    for (ulna_pb_field dim; ulna_onnx_next(r, &cursor, SHAPE_DIM, &dim);) {
        ulna_pb_field size = ulna_onnx_field(r, dim.bytes, DIM_VALUE);
        append_dim(r, &shape,
                   size.number && (int64_t)size.value >= 0 ? (int64_t)size.value : ULNA_UNKNOWN);
    }
    return shape;
}

static ulna_pb_field tensor_type_of(ulna_onnx_reader *r, ulna_pb_bytes info) {
    ulna_pb_bytes type = ulna_onnx_field(r, info, INFO_TYPE).bytes;
    ulna_pb_field optional = ulna_onnx_field(r, type, TYPE_OPTIONAL);
    if (optional.number)
        type = ulna_onnx_field(r, optional.bytes, TYPE_ELEMENT).bytes;
    return ulna_onnx_field(r, type, TYPE_TENSOR);
}

ulna_shape ulna_onnx_declared_shape(ulna_onnx_reader *r, ulna_pb_bytes info) {
    return read_declared_shape(r, ulna_onnx_field(r, tensor_type_of(r, info).bytes, TYPE_SHAPE));
}

ulna_tensor *ulna_onnx_read_input(ulna_onnx_reader *r, ulna_pb_bytes info) {
    ulna_tensor_desc desc = {.size = sizeof desc, .name = ulna_onnx_text_field(r, info, INFO_NAME)};
    ulna_pb_field tensor_type = tensor_type_of(r, info);
    if (!tensor_type.number)
        ulna_onnx_fail(r, ULNA_ERROR_UNSUPPORTED, "it is not declared as a tensor");
    desc.type = ulna_onnx_element_type(
        r, (int64_t)ulna_onnx_field(r, tensor_type.bytes, TYPE_ELEMENT).value);
    desc.shape = ulna_onnx_declared_shape(r, info);

    ulna_tensor *input = NULL;
    if (r->b.status == ULNA_OK)
        r->b.status = ulna_graph_add_input(r->b.graph, &desc, &input, r->b.error);
    else
        ulna_error_prefix(r->b.error, "input '%s'", desc.name);
    return input;
}
