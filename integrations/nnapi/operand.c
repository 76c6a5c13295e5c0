#include "nnapi/operand.h"

#include <math.h>

typedef enum form {
    SCALAR,
    PLAIN,
    BIAS, /* may have a scale, which follows from the input and weights */
    SYMMETRIC,
    ASYMMETRIC,
} form;

static const struct {
    ulna_type element;
    form form;
} codes[] = {
    [ANEURALNETWORKS_FLOAT32] = {ULNA_FLOAT32, SCALAR},
    [ANEURALNETWORKS_FLOAT16] = {ULNA_FLOAT16, SCALAR},
    [ANEURALNETWORKS_INT32] = {ULNA_INT32, SCALAR},
    [ANEURALNETWORKS_UINT32] = {ULNA_UINT32, SCALAR},
    [ANEURALNETWORKS_BOOL] = {ULNA_BOOL, SCALAR},
    [ANEURALNETWORKS_MODEL] = {ULNA_TYPE_UNKNOWN, SCALAR},
    [ANEURALNETWORKS_TENSOR_FLOAT32] = {ULNA_FLOAT32, PLAIN},
    [ANEURALNETWORKS_TENSOR_FLOAT16] = {ULNA_FLOAT16, PLAIN},
    [ANEURALNETWORKS_TENSOR_BOOL8] = {ULNA_BOOL, PLAIN},
    [ANEURALNETWORKS_TENSOR_INT32] = {ULNA_INT32, BIAS},
    [ANEURALNETWORKS_TENSOR_QUANT8_ASYMM] = {ULNA_UINT8, ASYMMETRIC},
    [ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED] = {ULNA_INT8, ASYMMETRIC},
    [ANEURALNETWORKS_TENSOR_QUANT8_SYMM] = {ULNA_INT8, SYMMETRIC},
    [ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL] = {ULNA_INT8, PLAIN},
    [ANEURALNETWORKS_TENSOR_QUANT16_ASYMM] = {ULNA_UINT16, ASYMMETRIC},
    [ANEURALNETWORKS_TENSOR_QUANT16_SYMM] = {ULNA_INT16, SYMMETRIC},
};

bool nn_is_tensor(OperandCode code) {
    return codes[code].form != SCALAR;
}

int nn_read_shape(uint32_t rank, const uint32_t *dimensions, ulna_shape *shape) {
    if (rank > ULNA_MAX_RANK)
        return nn_fail(BAD_DATA, "an operand has %u axes, and Ulna allows %d", rank, ULNA_MAX_RANK);
    if (rank > 0 && !dimensions)
        return nn_fail(BAD_DATA, "an operand has %u axes, but no dimensions", rank);
    *shape = (ulna_shape){.rank = rank ? (int32_t)rank : ULNA_UNKNOWN};
    for (uint32_t axis = 0; axis < rank; axis++)
        shape->dims[axis] = dimensions[axis] ? (int64_t)dimensions[axis] : ULNA_UNKNOWN;
    ulna_error error;
    return ulna_shape_check(shape, &error) == ULNA_OK ? NN_OK
                                                      : nn_fail(BAD_DATA, "%s", error.message);
}

static bool is_quantization_sound(const nn_type *type) {
    form kind = codes[type->code].form;
    ulna_type element = codes[type->code].element;
    bool zero_fits = kind == ASYMMETRIC ? type->zero_point >= ulna_type_min(element) &&
                                              type->zero_point <= ulna_type_max(element)
                                        : type->zero_point == 0;
    bool scale_fits = type->scale == 0 ? kind <= BIAS : kind >= BIAS && type->scale > 0;
    return zero_fits && scale_fits && isfinite(type->scale);
}

int nn_read_type(const ANeuralNetworksOperandType *given, nn_type *type) {
    if ((size_t)given->type >= ULNA_COUNT_OF(codes))
        return nn_fail(BAD_DATA, "there is no operand type %d", given->type);
    *type =
        (nn_type){(OperandCode)given->type, .scale = given->scale, .zero_point = given->zeroPoint};
    if (!is_quantization_sound(type))
        return nn_fail(BAD_DATA, "operand type %d cannot have the scale %g and the zero point %d",
                       given->type, (double)given->scale, given->zeroPoint);
    if (!nn_is_tensor(type->code))
        return given->dimensionCount ? nn_fail(BAD_DATA, "a scalar cannot have dimensions") : NN_OK;
    NN_TRY(nn_read_shape(given->dimensionCount, given->dimensions, &type->shape));
    if (ulna_shape_is_known(&type->shape) && nn_size_of(type->code, &type->shape) >= UINT32_MAX)
        return nn_fail(BAD_DATA, "an operand of %s passes NNAPI's 4 GiB",
                       ulna_shape_text(&type->shape).text);
    return NN_OK;
}

bool nn_merge_shapes(ulna_shape *shape, const ulna_shape *other) {
    if (!ulna_shape_compatible(shape, other))
        return false;
    if (shape->rank == ULNA_UNKNOWN)
        *shape = *other;
    for (int axis = 0; axis < other->rank; axis++)
        shape->dims[axis] = ulna_max(shape->dims[axis], other->dims[axis]);
    return true;
}

bool nn_same_elements(const nn_type *a, const nn_type *b) {
    return a->code == b->code && a->scale == b->scale && a->zero_point == b->zero_point &&
           ulna_quant_equal(&a->channels, &b->channels);
}

size_t nn_size_of(OperandCode code, const ulna_shape *shape) {
    int64_t count = ulna_shape_count(shape);
    size_t size;
    return count != ULNA_UNKNOWN &&
                   ulna_checked_multiply(count, ulna_type_bits(codes[code].element) / 8, &size)
               ? size
               : SIZE_MAX;
}

ulna_tensor_desc nn_describe(const nn_type *type, const char *name) {
    ulna_tensor_desc desc = {sizeof desc, name, codes[type->code].element, type->shape,
                             .quant = type->channels};
    if (codes[type->code].form >= SYMMETRIC)
        desc.quant = (ulna_quant){1, .scales = &type->scale, .zero_points = &type->zero_point};
    return desc;
}
