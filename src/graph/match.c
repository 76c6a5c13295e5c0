#include "graph/match.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/float16.h"
#include "base/numbers.h"

/* Enough elements to spread the cost of a call, and few enough for the stack. */
#define READ_AT_ONCE 256

ulna_node *ulna_single_use_producer(const ulna_tensor *tensor) {
    if (!tensor || !tensor->producer || tensor->producer->output_count != 1)
        return NULL;
    return ulna_tensor_sole_user(tensor) ? tensor->producer : NULL;
}

ulna_node *ulna_single_use_made_by(const ulna_tensor *tensor, ulna_op op) {
    return ulna_made_by(tensor, op) ? ulna_single_use_producer(tensor) : NULL;
}

ulna_dynamic_range ulna_dynamic_range_of(const ulna_node *conv_or_matmul) {
    if (conv_or_matmul->op == ULNA_OP_MATMUL)
        return ((const ulna_matmul_attrs *)conv_or_matmul->attrs)->dynamic_range;
    return ((const ulna_conv_attrs *)conv_or_matmul->attrs)->dynamic_range;
}

bool ulna_is_data_movement(const ulna_node *node) {
    switch (node ? node->op : 0) {
    case ULNA_OP_RESHAPE:
    case ULNA_OP_SQUEEZE:
    case ULNA_OP_UNSQUEEZE:
    case ULNA_OP_TRANSPOSE:
    case ULNA_OP_SPLIT:
    case ULNA_OP_SLICE:
    case ULNA_OP_GATHER:
    case ULNA_OP_SPACE_TO_DEPTH:
    case ULNA_OP_DEPTH_TO_SPACE:
    case ULNA_OP_CHANNEL_SHUFFLE:
        return ulna_same_encoding(node->inputs[0], node->outputs[0]);
    default:
        return false;
    }
}

bool ulna_is_transpose_to_channels_last(const ulna_node *node) {
    ulna_constant_list order;
    if (!node || node->op != ULNA_OP_TRANSPOSE ||
        !ulna_read_constant_list(node->inputs[1], &order) || order.count < 3 ||
        order.count != node->outputs[0]->shape.rank)
        return false;
    const int last = order.count - 1;
    for (int axis = 1; axis < last; axis++)
        if (order.at[axis] != axis + 1)
            return false;
    return order.at[0] == 0 && order.at[last] == 1;
}

bool ulna_same_encoding(const ulna_tensor *a, const ulna_tensor *b) {
    return a->type == b->type && ulna_quant_equal(&a->quant, &b->quant);
}

bool ulna_broadcasts_into(const ulna_tensor *operand, const ulna_tensor *x) {
    const ulna_shape *shape = &operand->shape;
    if (shape->rank == 0)
        return true;
    if (shape->rank == ULNA_UNKNOWN || shape->rank > x->shape.rank)
        return false;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->dims[axis];
        int64_t room = x->shape.dims[axis + x->shape.rank - shape->rank];
        if (size != 1 && (size == ULNA_UNKNOWN || size != room))
            return false;
    }
    return true;
}

bool ulna_read_constant_list(const ulna_tensor *tensor, ulna_constant_list *list) {
    if (!tensor || !tensor->is_constant)
        return false;
    int64_t count = ulna_shape_count(&tensor->shape);
    if (count > (int64_t)ULNA_COUNT_OF(list->at))
        return false;
    ulna_value value = ulna_tensor_value(tensor);
    *list = (ulna_constant_list){.count = (int)count};
    for (int i = 0; i < list->count; i++)
        list->at[i] = ulna_value_get_integer(&value, i);
    return true;
}

bool ulna_read_axes(const ulna_tensor *tensor, int rank, uint32_t *axes) {
    ulna_constant_list list;
    if (rank == ULNA_UNKNOWN || !ulna_read_constant_list(tensor, &list))
        return false;
    *axes = 0;
    for (int i = 0; i < list.count; i++) {
        if (list.at[i] < -rank || list.at[i] >= rank)
            return false;
        *axes |= 1U << ulna_axis_index(list.at[i], rank);
    }
    return true;
}

bool ulna_reduced_axes(const ulna_node *node, uint32_t *axes) {
    int rank = node->inputs[0]->shape.rank;
    if (node->inputs[1] || rank == ULNA_UNKNOWN)
        return ulna_read_axes(node->inputs[1], rank, axes);
    *axes = (1U << rank) - 1;
    return true;
}

bool ulna_is_filled_with(const ulna_tensor *tensor, double value) {
    if (!tensor->is_constant || tensor->type == ULNA_COMPLEX64)
        return false;
    ulna_value elements = ulna_tensor_value(tensor);
    int64_t count = ulna_shape_count(&tensor->shape);
    for (int64_t i = 0; i < count; i++)
        if (ulna_value_get(&elements, i) != value)
            return false;
    return true;
}

/* Only an exponent of all ones carries into the sign bit. Without a branch this is vectorized. */
static bool are_finite_floats(const char *data, int64_t count) {
    const uint32_t exponent = ulna_float_to_bits(INFINITY), one = ulna_float_to_bits(FLT_MIN);
    uint32_t carries = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, data + i * (int64_t)sizeof bits, sizeof bits);
        carries |= (bits & exponent) + one;
    }
    return carries <= INT32_MAX;
}

bool ulna_is_finite_constant(const ulna_tensor *tensor) {
    if (!tensor->is_constant)
        return false;
    const ulna_value value = ulna_tensor_value(tensor);
    const int64_t count = ulna_type_is_float(tensor->type) ? ulna_shape_count(&value.shape) : 0;
    if (tensor->type == ULNA_FLOAT32)
        return are_finite_floats(value.data, count);
    for (int64_t first = 0; first < count; first += READ_AT_ONCE) {
        double reals[READ_AT_ONCE];
        const int64_t length = ulna_min(count - first, READ_AT_ONCE);
        ulna_value_get_many(&value, first, 1, length, reals);
        for (int64_t i = 0; i < length; i++)
            if (!isfinite(reals[i]))
                return false;
    }
    return true;
}

static bool has_scalar_at(const ulna_node *node, size_t slot, double *scalar) {
    return node && node->op == ULNA_OP_BINARY && ulna_tensor_scalar(node->inputs[slot], scalar) &&
           ulna_broadcasts_into(node->inputs[slot], node->inputs[1 - slot]);
}

ulna_tensor *ulna_match_scalar_operand(const ulna_node *node, size_t slot, double *scalar) {
    return has_scalar_at(node, slot, scalar) ? node->inputs[1 - slot] : NULL;
}

/* Adding +0 would turn a -0 into +0. */
#define NO_SHIFT (-0.0)

static ulna_affine affine_of_binary(const ulna_node *node) {
    double c = 0;
    bool comes_first = has_scalar_at(node, 1, &c);
    if (!comes_first && !has_scalar_at(node, 0, &c))
        return (ulna_affine){0};
    ulna_tensor *x = node->inputs[comes_first ? 0 : 1];
    if (ulna_is_binary(node, ULNA_BINARY_ADD))
        return (ulna_affine){x, 1, c};
    if (ulna_is_binary(node, ULNA_BINARY_SUB))
        return comes_first ? (ulna_affine){x, 1, -c} : (ulna_affine){x, -1, c};
    if (ulna_is_binary(node, ULNA_BINARY_MUL))
        return (ulna_affine){x, c, NO_SHIFT};
    if (ulna_is_binary(node, ULNA_BINARY_DIV) && comes_first && c != 0)
        return (ulna_affine){x, 1 / c, NO_SHIFT};
    return (ulna_affine){0};
}

bool ulna_match_affine(const ulna_node *node, ulna_affine *affine) {
    if (ulna_is_unary(node, ULNA_UNARY_LINEAR)) {
        const ulna_unary_attrs *attrs = node->attrs;
        *affine = (ulna_affine){node->inputs[0], attrs->alpha, attrs->beta};
    } else if (ulna_is_unary(node, ULNA_UNARY_NEG)) {
        *affine = (ulna_affine){node->inputs[0], -1, NO_SHIFT};
    } else {
        *affine = affine_of_binary(node);
    }
    return affine->x && ulna_is_float(affine->x) &&
           ulna_same_encoding(affine->x, node->outputs[0]) && isfinite(affine->scale) &&
           isfinite(affine->shift);
}

bool ulna_is_close(double value, double wanted) {
    /* Seven decimal digits, or a few constants multiplied together, are this far off. */
    const double rounding = 5 * FLT_EPSILON;
    return fabs(value - wanted) <= rounding * fabs(wanted);
}
