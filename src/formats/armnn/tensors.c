/* TensorInfo and ConstTensor. */
#include <string.h>

#include "formats/armnn/layer.h"

enum {
    INFO_DIMENSIONS,
    INFO_TYPE,
    INFO_SCALE,
    INFO_OFFSET,
    INFO_SCALES,
    INFO_AXIS,
    INFO_DIMENSIONALITY,
};

enum {
    CONSTANT_INFO,
    CONSTANT_WIDTH, /* the union's type */
    CONSTANT_DATA,
};

enum {
    RANK_NOT_SPECIFIED,
    RANK_SPECIFIED,
    RANK_OF_SCALAR,
};

static ulna_type read_type(ulna_builder *b, ulna_fb_table info) {
    static const ulna_type types[] = {ULNA_FLOAT16, ULNA_FLOAT32, ULNA_UINT8, ULNA_INT32,
                                      ULNA_BOOL,    ULNA_INT16,   ULNA_UINT8, ULNA_INT16,
                                      ULNA_INT8,    ULNA_INT8,    ULNA_INT64};
    uint64_t number = ulna_fb_unsigned(info, INFO_TYPE, 1);
    if (number < ULNA_COUNT_OF(types))
        return types[number];
    ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "data type %d is not supported", (int)number);
    return ULNA_FLOAT32;
}

/* Arm NN has no empty tensors, and writes 0 for a dimension that is not specified. */
static ulna_shape read_shape(ulna_builder *b, ulna_fb_table info) {
    const uint8_t *field = ulna_fb_field(info, INFO_DIMENSIONALITY, sizeof(uint32_t));
    uint64_t dimensionality = field ? ulna_read_unsigned(field, sizeof(uint32_t)) : RANK_SPECIFIED;
    ulna_fb_vector dims = ulna_fb_scalars(info, INFO_DIMENSIONS, sizeof(uint32_t));
    if (dimensionality == RANK_OF_SCALAR)
        return (ulna_shape){0};
    if (dims.count > ULNA_MAX_RANK)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "a tensor's rank is above %d", ULNA_MAX_RANK);
    if (dimensionality == RANK_NOT_SPECIFIED || dims.count == 0 || dims.count > ULNA_MAX_RANK)
        return (ulna_shape){.rank = ULNA_UNKNOWN};
    ulna_shape shape = {.rank = (int32_t)dims.count};
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t size = (int64_t)ulna_fb_unsigned_at(dims, (size_t)axis);
        shape.dims[axis] = size > 0 ? size : ULNA_UNKNOWN;
    }
    return shape;
}

/* A scale of 0 marks plain integers. */
static ulna_quant read_quant(const ulna_source_op *op, ulna_fb_table info) {
    ulna_fb_vector stored = ulna_fb_scalars(info, INFO_SCALES, sizeof(float));
    const void *scale = ulna_fb_field(info, INFO_SCALE, sizeof(float));
    size_t count = stored.count > 0 ? stored.count : 1;
    if (!ulna_armnn_spend(op, count * (sizeof(float) + sizeof(int32_t))))
        return (ulna_quant){0};
    float *scales = ULNA_LOWERING_NEW(op, float, count);
    int32_t *zero_points = ULNA_LOWERING_NEW(op, int32_t, count);
    if (!scales || !zero_points)
        return (ulna_quant){0};
    scales[0] = 1;
    if (stored.count > 0 || scale)
        memcpy(scales, stored.count > 0 ? stored.data : scale, count * sizeof *scales);
    if (count > 1)
        return (ulna_quant){(int64_t)count, (int32_t)ulna_fb_signed(info, INFO_AXIS, 4), 0, scales,
                            zero_points};
    zero_points[0] = (int32_t)ulna_fb_signed(info, INFO_OFFSET, sizeof(int32_t));
    return (ulna_quant){.count = scales[0] != 0, .scales = scales, .zero_points = zero_points};
}

ulna_tensor_desc ulna_armnn_read_info(const ulna_source_op *op, ulna_fb_table info, bool is_bias) {
    ulna_tensor_desc desc = {sizeof desc, op->b->name, read_type(op->b, info),
                             .shape = read_shape(op->b, info)};
    if (ulna_type_is_integer(desc.type) && (ulna_type_bits(desc.type) < 32 || is_bias))
        desc.quant = read_quant(op, info);
    return desc;
}

ulna_tensor_desc ulna_armnn_describe_constant(const ulna_source_op *op, ulna_fb_table constant) {
    return ulna_armnn_read_info(op, ulna_fb_child(constant, CONSTANT_INFO), true);
}

ulna_tensor *ulna_armnn_add_constant(const ulna_source_op *op, ulna_fb_table constant,
                                     ulna_tensor_desc desc) {
    ulna_builder *b = op->b;
    size_t size = 0;
    if (b->status == ULNA_OK)
        b->status =
            ulna_checked_size(b->graph->module->runtime, desc.type, &desc.shape, &size, b->error);
    /* Arm NN 20.08 writes QAsymmS8 as bytes, but leaves the union's type 0. */
    static const uint8_t widths[] = {1, 1, 2, 4, 8};
    uint64_t kind = ulna_fb_unsigned(constant, CONSTANT_WIDTH, 1);
    size_t width = kind < ULNA_COUNT_OF(widths) ? widths[kind] : 0;
    ulna_fb_vector data = ulna_fb_scalars(ulna_fb_child(constant, CONSTANT_DATA), 0, width);
    if (data.count * width != size)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "a constant of %s%s has %zu bytes",
                        ulna_type_name(desc.type), ulna_shape_text(&desc.shape).text,
                        data.count * width);
    desc.data = data.data;
    ulna_tensor *tensor = NULL;
    if (ulna_armnn_spend(op, size))
        b->status = ulna_graph_add_stored_constant(b->graph, &desc, ulna_armnn_layer_of(op)->file,
                                                   &tensor, b->error);
    return b->status == ULNA_OK ? tensor : NULL;
}

ulna_tensor *ulna_armnn_constant(const ulna_source_op *op, ulna_fb_table table, size_t slot) {
    ulna_fb_table constant = ulna_fb_child(table, slot);
    return constant.start
               ? ulna_armnn_add_constant(op, constant, ulna_armnn_describe_constant(op, constant))
               : NULL;
}
