/* The file's tensors: their types, shapes, quantization and data. */
#include <inttypes.h>
#include <string.h>

#include "base/float16.h"
#include "formats/lowerings/sparse.h"
#include "formats/tflite/reader.h"

/* Types */

typedef struct file_type {
    const char *name;
    ulna_type type;
    /* For a type that only constants may have, which are widened to `type` as they are read. */
    size_t stored_bits;
    double (*decode)(unsigned bits);
} file_type;

static double decode_int2(unsigned bits) {
    return (int)(bits ^ 2) - 2;
}

static double decode_e5m2(unsigned bits) {
    return ulna_f32_from_f16((uint16_t)(bits << 8));
}

static double decode_e4m3(unsigned bits) {
    unsigned magnitude = bits & 0x7f;
    unsigned half = (bits & 0x80) << 8 | (magnitude == 0x7f ? 0x7e00 : magnitude << 7);
    return ulna_f32_from_f16((uint16_t)half) * 256;
}

enum {
    TYPE_RESOURCE = 13,
    TYPE_VARIANT = 14, /* a list of tensors, which is a vector of bytes: see graphdef/lists.c */
};

/* In the schema's order. */
static const file_type file_types[] = {
    {"FLOAT32", .type = ULNA_FLOAT32},
    {"FLOAT16", .type = ULNA_FLOAT16},
    {"INT32", .type = ULNA_INT32},
    {"UINT8", .type = ULNA_UINT8},
    {"INT64", .type = ULNA_INT64},
    {"STRING", .type = ULNA_TYPE_UNKNOWN},
    {"BOOL", .type = ULNA_BOOL},
    {"INT16", .type = ULNA_INT16},
    {"COMPLEX64", .type = ULNA_COMPLEX64},
    {"INT8", .type = ULNA_INT8},
    {"FLOAT64", .type = ULNA_FLOAT64},
    {"COMPLEX128", .type = ULNA_TYPE_UNKNOWN},
    {"UINT64", .type = ULNA_UINT64},
    {"RESOURCE", .type = ULNA_TYPE_UNKNOWN},
    {"VARIANT", .type = ULNA_UINT8},
    {"UINT32", .type = ULNA_UINT32},
    {"UINT16", .type = ULNA_UINT16},
    {"INT4", .type = ULNA_INT4},
    {"BFLOAT16", .type = ULNA_BFLOAT16},
    {"INT2", ULNA_INT4, 2, decode_int2},
    {"UINT4", .type = ULNA_UINT4},
    {"FLOAT8_E4M3FN", ULNA_FLOAT16, 8, decode_e4m3},
    {"FLOAT8_E5M2", ULNA_FLOAT16, 8, decode_e5m2},
};

/* A tensor as the file stores it, its quantization aside. */
typedef struct record {
    ulna_fb_table table;
    const file_type *type;
    ulna_tensor_desc desc;
    ulna_fb_vector bytes;
} record;

/* The rank is ULNA_UNKNOWN if there are too many axes. */
static ulna_shape read_shape(ulna_fb_vector dims) {
    if (dims.count > ULNA_MAX_RANK)
        return (ulna_shape){.rank = ULNA_UNKNOWN};
    ulna_shape shape = {.rank = (int32_t)dims.count};
    for (size_t axis = 0; axis < dims.count; axis++)
        shape.dims[axis] = ulna_max(ulna_fb_signed_at(dims, axis), ULNA_UNKNOWN);
    return shape;
}

ulna_shape ulna_tflite_claimed_shape(const ulna_tflite_scope *scope, size_t index) {
    ulna_fb_table table = ulna_fb_child_at(scope->tensors, index);
    if (ulna_fb_unsigned(table, TENSOR_TYPE, 1) == TYPE_VARIANT)
        return (ulna_shape){1, {ULNA_UNKNOWN}};
    ulna_fb_vector signature = ulna_fb_scalars(table, TENSOR_SHAPE_SIGNATURE, 4);
    ulna_fb_vector dims = signature.count ? signature : ulna_fb_scalars(table, TENSOR_SHAPE, 4);
    /* In old files this may also be a scalar. */
    if (dims.count == 0 && !ulna_fb_unsigned(table, TENSOR_HAS_RANK, 1))
        return (ulna_shape){.rank = ULNA_UNKNOWN};
    return read_shape(dims);
}

static ulna_status read_record(ulna_tflite_scope *scope, size_t index, record *tensor) {
    ulna_tflite_file *file = scope->file;
    ulna_fb_table table = ulna_fb_child_at(scope->tensors, index);
    const char *name;
    ULNA_TRY(ulna_tflite_text(file, ulna_fb_scalars(table, TENSOR_NAME, 1), &name));
    if (!*name && !(name = ulna_arena_format(&file->arena, "tensor_%zu", index)))
        return ulna_out_of_memory(file->error);

    uint64_t code = ulna_fb_unsigned(table, TENSOR_TYPE, 1);
    uint64_t buffer = ulna_fb_unsigned(table, TENSOR_BUFFER, 4);
    ulna_fb_vector dims = ulna_fb_scalars(table, TENSOR_SHAPE, 4);
    if (code >= ULNA_COUNT_OF(file_types))
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "tensor '%s' has the unknown type %" PRIu64, name, code);
    if (buffer != 0 && buffer >= file->buffers.count)
        return ulna_tflite_corrupt(file, "tensor '%s' refers to buffer %" PRIu64 " of %zu", name,
                                   buffer, file->buffers.count);
    if (dims.count > ULNA_MAX_RANK)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "tensor '%s' has %zu axes, and Ulna allows %d", name, dims.count,
                         ULNA_MAX_RANK);
    if (ulna_fb_unsigned(table, TENSOR_EXTERNAL_BUFFER, 4))
        return ulna_fail(
            file->error, ULNA_ERROR_UNSUPPORTED,
            "the data of tensor '%s' is in another file; save the model with its weights inside",
            name);

    const file_type *type = &file_types[code];
    *tensor = (record){
        table, type, {sizeof tensor->desc, name, type->type, .shape = read_shape(dims)}, {0}};
    if (buffer != 0)
        tensor->bytes =
            ulna_tflite_bytes(ulna_fb_child_at(file->buffers, buffer), BUFFER_DATA, BUFFER_OFFSET);
    if ((!type->type && code != TYPE_RESOURCE) || (type->decode && tensor->bytes.count == 0) ||
        (code == TYPE_VARIANT && tensor->bytes.count > 0))
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "tensor '%s' has type %s, which Ulna lacks", name, type->name);
    return ULNA_OK;
}

static ulna_status check_data(ulna_tflite_file *file, const record *tensor) {
    const ulna_tensor_desc *desc = &tensor->desc;
    uint64_t bits = tensor->type->decode ? tensor->type->stored_bits : ulna_type_bits(desc->type);
    int64_t count = ulna_shape_count(&desc->shape);
    if (bits == 0 || count == ULNA_UNKNOWN ||
        (uint64_t)count > (uint64_t)tensor->bytes.count * 8 / bits)
        return ulna_tflite_corrupt(file, "tensor '%s' is %s%s, but has %zu bytes", desc->name,
                                   tensor->type->name, ulna_shape_text(&desc->shape).text,
                                   tensor->bytes.count);
    return ULNA_OK;
}

/* Quantization */

/* The numbers of a constant that another tensor's quantization refers to. */
static ulna_status read_parameters(ulna_tflite_scope *scope, int64_t index, ulna_value *value) {
    ulna_tflite_file *file = scope->file;
    record tensor;
    if ((uint64_t)index >= scope->tensors.count)
        return ulna_tflite_corrupt(file, "a quantization refers to tensor %" PRId64, index);
    ULNA_TRY(read_record(scope, (size_t)index, &tensor));
    ULNA_TRY(check_data(file, &tensor));
    if (tensor.type->decode)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "quantization parameters of type %s are not supported", tensor.type->name);
    *value = (ulna_value){.type = tensor.desc.type, .shape = tensor.desc.shape};
    value->data = ulna_tflite_allocate(file, tensor.bytes.count, 1);
    if (!value->data)
        return file->error->status;
    if (tensor.bytes.count)
        memcpy(value->data, tensor.bytes.data, tensor.bytes.count);
    return ULNA_OK;
}

static ulna_status allocate_pairs(ulna_tflite_file *file, size_t count, ulna_quant *quant,
                                  float **scales, int32_t **zero_points) {
    quant->count = (int64_t)count;
    quant->scales = *scales = ulna_tflite_allocate(file, count, sizeof **scales);
    quant->zero_points = *zero_points = ulna_tflite_allocate(file, count, sizeof **zero_points);
    return *scales && *zero_points ? ULNA_OK : file->error->status;
}

static int32_t saturate_zero_point(int64_t zero_point) {
    return (int32_t)ulna_clamp(zero_point, INT32_MIN, INT32_MAX);
}

enum {
    DETAILS_NONE,
    DETAILS_CUSTOM,
    DETAILS_BLOCKWISE,
    DETAILS_MULTI_AXIS
};

/* Gives false unless the scales vary along one axis, or lie in blocks along one. */
static bool read_arrangement(uint64_t kind, ulna_fb_table details, int rank, ulna_quant *quant) {
    ulna_fb_vector axes = ulna_fb_scalars(details, DETAILS_AXES, 4);
    quant->axis = rank - 1;
    quant->block_size = (int32_t)ulna_fb_signed(details, DETAILS_BLOCK_SIZE, 4);
    if (kind == DETAILS_MULTI_AXIS && axes.count == 1) {
        quant->axis = (int32_t)ulna_fb_signed_at(axes, 0);
        return quant->block_size == 0;
    }
    if (kind != DETAILS_BLOCKWISE || (axes.count != 0 && axes.count != (size_t)rank))
        return false;
    size_t long_sides = 0;
    for (size_t axis = 0; axis < axes.count; axis++) {
        int64_t side = ulna_fb_signed_at(axes, axis);
        if (side != 1) {
            quant->axis = (int32_t)axis;
            quant->block_size = (int32_t)side;
            long_sides++;
        }
    }
    return long_sides <= 1 && quant->block_size > 0;
}

static ulna_status read_details(ulna_tflite_scope *scope, uint64_t kind, ulna_fb_table details,
                                ulna_tensor_desc *desc) {
    ulna_tflite_file *file = scope->file;
    if (!read_arrangement(kind, details, desc->shape.rank, &desc->quant))
        return ulna_fail(
            file->error, ULNA_ERROR_UNSUPPORTED,
            "tensor '%s' is quantized neither per tensor, per axis nor in blocks along one axis",
            desc->name);
    ulna_value given_scales;
    ulna_value given_zeros = {0};
    int64_t zeros_index = ulna_fb_signed(details, DETAILS_ZERO_POINTS, 4);
    ULNA_TRY(read_parameters(scope, ulna_fb_signed(details, DETAILS_SCALES, 4), &given_scales));
    int64_t count = ulna_shape_count(&given_scales.shape);
    if (zeros_index >= 0) {
        ULNA_TRY(read_parameters(scope, zeros_index, &given_zeros));
        if (ulna_shape_count(&given_zeros.shape) != count)
            return ulna_tflite_corrupt(file, "tensor '%s' lacks a zero point for each scale",
                                       desc->name);
    }
    float *scales;
    int32_t *zero_points;
    ULNA_TRY(allocate_pairs(file, (size_t)count, &desc->quant, &scales, &zero_points));
    for (int64_t i = 0; i < count; i++) {
        scales[i] = (float)ulna_value_get(&given_scales, i);
        zero_points[i] =
            given_zeros.data ? saturate_zero_point(ulna_value_get_integer(&given_zeros, i)) : 0;
    }
    return ULNA_OK;
}

static ulna_status read_quantization(ulna_tflite_scope *scope, record *tensor) {
    ulna_tensor_desc *desc = &tensor->desc;
    ulna_fb_table table = ulna_fb_child(tensor->table, TENSOR_QUANTIZATION);
    uint64_t kind = ulna_fb_unsigned(table, QUANTIZATION_DETAILS_TYPE, 1);
    if (!ulna_type_is_integer(desc->type) && !tensor->type->decode)
        return ULNA_OK;
    if (kind != DETAILS_NONE)
        return read_details(scope, kind, ulna_fb_child(table, QUANTIZATION_DETAILS), desc);

    ulna_fb_vector given_scales = ulna_fb_scalars(table, QUANTIZATION_SCALES, 4);
    ulna_fb_vector given_zeros = ulna_fb_scalars(table, QUANTIZATION_ZERO_POINTS, 8);
    size_t count = given_scales.count;
    if (count > 0 && given_zeros.count > 1 && given_zeros.count != count)
        return ulna_tflite_corrupt(scope->file, "tensor '%s' lacks a zero point for each scale",
                                   desc->name);
    float *scales;
    int32_t *zero_points;
    bool is_quantized = false;
    ULNA_TRY(allocate_pairs(scope->file, count, &desc->quant, &scales, &zero_points));
    for (size_t i = 0; i < count; i++) {
        scales[i] =
            ulna_float_from_bits((uint32_t)ulna_read_unsigned(given_scales.data + 4 * i, 4));
        if (given_zeros.count)
            zero_points[i] = saturate_zero_point(
                ulna_read_signed(given_zeros.data + (given_zeros.count > 1 ? 8 * i : 0), 8));
        is_quantized |= scales[i] != 0;
    }
    /* Old converters gave a depthwise convolution's bias the axis of its weights. */
    if (count > 1 && desc->shape.rank != 1)
        desc->quant.axis = (int32_t)ulna_fb_signed(table, QUANTIZATION_AXIS, 4);
    if (!is_quantized)
        desc->quant = (ulna_quant){0};
    return ULNA_OK;
}

static ulna_status read_tensor(ulna_tflite_scope *scope, size_t index, record *tensor) {
    ULNA_TRY(read_record(scope, index, tensor));
    return read_quantization(scope, tensor);
}

ulna_status ulna_tflite_describe(ulna_tflite_scope *scope, size_t index, ulna_tensor_desc *desc) {
    record tensor;
    ULNA_TRY(read_tensor(scope, index, &tensor));
    *desc = tensor.desc;
    desc->shape = ulna_tflite_claimed_shape(scope, index);
    return ULNA_OK;
}

/* Data */

static void widen(const record *tensor, ulna_value wide) {
    size_t bits = tensor->type->stored_bits;
    wide.quant = (ulna_quant){0};
    for (int64_t i = 0, count = ulna_shape_count(&wide.shape); i < count; i++) {
        size_t position = (size_t)i * bits;
        unsigned stored = tensor->bytes.data[position / 8] >> position % 8 & ((1U << bits) - 1);
        ulna_value_set(&wide, i, tensor->type->decode(stored));
    }
}

static ulna_fb_vector read_indices(ulna_fb_table level, size_t type_slot) {
    static const size_t widths[] = {4, 4, 2, 1};
    uint64_t type = ulna_fb_unsigned(level, type_slot, 1);
    return ulna_fb_scalars(ulna_fb_child(level, type_slot + 1), 0,
                           widths[type % ULNA_COUNT_OF(widths)]);
}

static ulna_status add_sparse(ulna_tflite_scope *scope, const record *tensor, ulna_tensor **made) {
    ulna_fb_table table = ulna_fb_child(tensor->table, TENSOR_SPARSITY);
    ulna_fb_vector levels = ulna_fb_children(table, SPARSITY_LEVELS);
    ulna_sparsity sparsity = {ulna_fb_scalars(table, SPARSITY_ORDER, 4),
                              ulna_fb_scalars(table, SPARSITY_BLOCK_MAP, 4),
                              .level_count = levels.count};
    for (size_t i = 0; i < levels.count && i < ULNA_COUNT_OF(sparsity.levels); i++) {
        ulna_fb_table level = ulna_fb_child_at(levels, i);
        ulna_fb_vector segments = read_indices(level, LEVEL_SEGMENTS_TYPE);
        ulna_fb_vector indices = read_indices(level, LEVEL_INDICES_TYPE);
        ULNA_TRY(ulna_expansion_spend(&scope->file->budget, segments.count * segments.width,
                                      scope->file->error));
        ULNA_TRY(ulna_expansion_spend(&scope->file->budget, indices.count * indices.width,
                                      scope->file->error));
        sparsity.levels[i] =
            (ulna_sparse_level){ulna_fb_unsigned(level, LEVEL_FORMAT, 1),
                                ulna_fb_signed(level, LEVEL_DENSE_SIZE, 4), segments, indices};
    }
    ULNA_TRY(ulna_expansion_spend(&scope->file->budget, tensor->bytes.count, scope->file->error));
    return ulna_add_sparse_constant(scope->graph, &tensor->desc, &sparsity, tensor->bytes.data,
                                    tensor->bytes.count, made, scope->file->error);
}

/* Adds a constant that must be decoded first: a sparse one, or one of a type that Ulna widens. */
static ulna_status add_decoded(ulna_tflite_scope *scope, const record *tensor, ulna_tensor **made) {
    enum {
        /* Zeroed memory is cheap, and a very sparse model is large for its file. */
        SPARSE_BYTES_PER_UNIT = 4
    };
    ulna_tflite_file *file = scope->file;
    size_t size;
    void *data;
    ULNA_TRY(ulna_checked_size(file->main->module->runtime, tensor->desc.type, &tensor->desc.shape,
                               &size, file->error));
    ULNA_TRY(ulna_expansion_spend(&file->budget, size / SPARSE_BYTES_PER_UNIT, file->error));
    if (!tensor->type->decode)
        return add_sparse(scope, tensor, made);
    ULNA_TRY(ulna_graph_add_blank_constant(scope->graph, &tensor->desc, made, &data, file->error));
    widen(tensor, ulna_tensor_value(*made));
    return ULNA_OK;
}

static ulna_status add_variable(ulna_tflite_scope *scope, size_t index, record *tensor) {
    ulna_tflite_file *file = scope->file;
    const char *key =
        ulna_arena_format(&file->arena, "tensor %zu of subgraph %zu", index, scope->index);
    if (!key)
        return ulna_out_of_memory(file->error);
    ulna_tflite_state *state = scope->slots[index].state = ulna_tflite_find_state(file, key);
    if (!state)
        return file->error->status;
    if (state->variable != ULNA_NO_VARIABLE)
        return ULNA_OK;
    if (tensor->bytes.count) {
        ULNA_TRY(check_data(file, tensor));
        ULNA_TRY(ulna_expansion_spend(&file->budget, tensor->bytes.count, file->error));
        tensor->desc.data = tensor->bytes.data;
    }
    return ulna_graph_add_variable(scope->graph, &tensor->desc, &state->variable, file->error);
}

ulna_status ulna_tflite_load(ulna_tflite_scope *scope, size_t index) {
    ulna_tflite_file *file = scope->file;
    ulna_tensor **made = &scope->slots[index].tensor;
    record tensor;
    ULNA_TRY(read_tensor(scope, index, &tensor));
    bool is_variable = ulna_fb_unsigned(tensor.table, TENSOR_IS_VARIABLE, 1);
    bool is_sparse = ulna_fb_child(tensor.table, TENSOR_SPARSITY).start;
    if ((is_variable || is_sparse) && (tensor.type->decode || !tensor.desc.type))
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED, "%s tensor '%s' cannot have type %s",
                         is_variable ? "variable" : "sparse", tensor.desc.name, tensor.type->name);
    if (is_variable && is_sparse)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "variable tensor '%s' cannot be sparse", tensor.desc.name);
    if (is_variable)
        return add_variable(scope, index, &tensor);
    if (is_sparse)
        return add_decoded(scope, &tensor, made);
    if (tensor.bytes.count == 0 && ulna_shape_count(&tensor.desc.shape) != 0)
        return ulna_tflite_corrupt(
            file, "tensor '%s' is read, but has no data and nothing writes it", tensor.desc.name);
    ULNA_TRY(check_data(file, &tensor));
    if (tensor.type->decode)
        return add_decoded(scope, &tensor, made);
    tensor.desc.data = tensor.bytes.data;
    ULNA_TRY(ulna_graph_add_stored_constant(scope->graph, &tensor.desc, file->storage, made,
                                            file->error));
    /* Misaligned data has been copied. */
    return (*made)->data == tensor.desc.data
               ? ULNA_OK
               : ulna_expansion_spend(&file->budget, (*made)->storage->size, file->error);
}

ulna_status ulna_tflite_add_input(ulna_tflite_scope *scope, size_t index, bool file_marks_ranks) {
    ulna_tflite_file *file = scope->file;
    record tensor;
    ULNA_TRY(read_tensor(scope, index, &tensor));
    if (!tensor.desc.type)
        return ulna_fail(file->error, ULNA_ERROR_UNSUPPORTED,
                         "input '%s' is a resource, which a user cannot give", tensor.desc.name);
    ulna_shape hint = tensor.desc.shape;
    ulna_shape claim = ulna_tflite_claimed_shape(scope, index);
    if (claim.rank != ULNA_UNKNOWN || file_marks_ranks)
        tensor.desc.shape = claim;
    ULNA_TRY(
        ulna_graph_add_input(scope->graph, &tensor.desc, &scope->slots[index].tensor, file->error));
    if (ulna_shape_is_known(&tensor.desc.shape) || !ulna_shape_is_known(&hint) ||
        !ulna_shape_compatible(&hint, &claim))
        return ULNA_OK;
    return ulna_graph_set_input_hint(scope->graph, scope->graph->input_count - 1, &hint,
                                     file->error);
}
