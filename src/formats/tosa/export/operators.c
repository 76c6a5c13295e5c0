#include "formats/tosa/export/operators.h"

#include <math.h>
#include <string.h>

#include "ops/support/broadcast.h"

enum {
    MAX_CONCAT_PARTS = 64, /* at TOSA's level 8K */
};

/* Movement */

/* The elements of a constant that a walk visits. */
static tosa_value rearrange(tosa_program *p, tosa_value x, ulna_walk walk) {
    ulna_value view;
    tosa_value y = ulna_tosa_constant(p, x.type, walk.shape, &view);
    int64_t size = (int64_t)ulna_type_bytes(view.type, 1);
    walk.shape = view.shape;
    ULNA_FOR_EACH_POSITION (i, &walk)
        memcpy((char *)view.data + i * size, (const char *)x.data + walk.offsets[0] * size,
               (size_t)size);
    return y;
}

tosa_value ulna_tosa_reshape(tosa_program *p, tosa_value x, ulna_shape shape) {
    if (x.data || ulna_shape_equal(&x.shape, &shape)) {
        x.shape = shape;
        return x;
    }
    return TOSA_EMIT(p, TOSA_RESHAPE, NULL, x.type, shape, x,
                     ulna_tosa_shape(p, shape.dims, shape.rank));
}

tosa_value ulna_tosa_transpose(tosa_program *p, tosa_value x, const int32_t *order) {
    ulna_strides strides = ulna_dense_strides(&x.shape);
    ulna_walk walk = {.shape.rank = x.shape.rank};
    bool moves = false;
    for (int axis = 0, last = -1; axis < x.shape.rank; axis++) {
        walk.shape.dims[axis] = x.shape.dims[order[axis]];
        walk.strides[0].of[axis] = strides.of[order[axis]];
        if (walk.shape.dims[axis] > 1) {
            moves |= order[axis] < last;
            last = order[axis];
        }
    }
    if (!moves)
        return ulna_tosa_reshape(p, x, walk.shape);
    if (x.data)
        return rearrange(p, x, walk);
    tosa_attrs attrs = {{TOSA_INTS(order, x.shape.rank)}};
    return TOSA_EMIT(p, TOSA_TRANSPOSE, &attrs, x.type, walk.shape, x);
}

tosa_value ulna_tosa_flip(tosa_program *p, tosa_value x) {
    int32_t order[ULNA_MAX_RANK] = {0}, rank = x.shape.rank;
    for (int32_t axis = 0; axis < rank; axis++)
        order[axis] = rank < 2 || axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return ulna_tosa_transpose(p, x, order);
}

tosa_value ulna_tosa_slice(tosa_program *p, tosa_value x, const int64_t *starts, ulna_shape shape) {
    if (ulna_shape_equal(&x.shape, &shape))
        return x;
    if (!x.data)
        return TOSA_EMIT(p, TOSA_SLICE, NULL, x.type, shape, x,
                         ulna_tosa_shape(p, starts, shape.rank),
                         ulna_tosa_shape(p, shape.dims, shape.rank));
    ulna_walk walk = {.shape = shape, .strides = {ulna_dense_strides(&x.shape)}};
    for (int axis = 0; axis < shape.rank; axis++)
        walk.offsets[0] += starts[axis] * walk.strides[0].of[axis];
    return rearrange(p, x, walk);
}

tosa_value ulna_tosa_slice_axis(tosa_program *p, tosa_value x, int axis, int64_t start,
                                int64_t count) {
    int64_t starts[ULNA_MAX_RANK] = {0};
    ulna_shape shape = x.shape;
    starts[axis] = start;
    shape.dims[axis] = count;
    return ulna_tosa_slice(p, x, starts, shape);
}

tosa_value ulna_tosa_pad(tosa_program *p, tosa_value x, const int64_t *amounts,
                         tosa_value filling) {
    ulna_shape shape = x.shape;
    for (int i = 0; i < 2 * shape.rank; i++)
        shape.dims[i / 2] += amounts[i];
    if (ulna_shape_equal(&x.shape, &shape))
        return x;
    if (!filling.data)
        ulna_tosa_refuse(p, "TOSA pads only with a constant");
    return TOSA_EMIT(p, TOSA_PAD, NULL, x.type, shape, x,
                     ulna_tosa_shape(p, amounts, 2 * shape.rank),
                     ulna_tosa_reshape(p, filling, TOSA_DIMS(1)));
}

static tosa_value with_rank(tosa_program *p, tosa_value x, int rank) {
    ulna_shape shape = {.rank = rank};
    for (int axis = 0, missing = rank - x.shape.rank; axis < rank; axis++)
        shape.dims[axis] = axis < missing ? 1 : x.shape.dims[axis - missing];
    return ulna_tosa_reshape(p, x, shape);
}

tosa_value ulna_tosa_tile(tosa_program *p, tosa_value x, ulna_shape shape) {
    x = with_rank(p, x, shape.rank);
    if (ulna_shape_equal(&x.shape, &shape))
        return x;
    int64_t multiples[ULNA_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        multiples[axis] = shape.dims[axis] / ulna_max(x.shape.dims[axis], 1);
    return TOSA_EMIT(p, TOSA_TILE, NULL, x.type, shape, x,
                     ulna_tosa_shape(p, multiples, shape.rank));
}

tosa_value ulna_tosa_concat(tosa_program *p, tosa_value *parts, size_t count, int axis) {
    tosa_attrs attrs = {{{.scalar = axis}}};
    while (count > 1) {
        size_t taken = count < MAX_CONCAT_PARTS ? count : MAX_CONCAT_PARTS;
        ulna_shape shape = parts[0].shape;
        for (size_t i = 1; i < taken; i++)
            shape.dims[axis] += parts[i].shape.dims[axis];
        parts[taken - 1] =
            ulna_tosa_emit(p, TOSA_CONCAT, &attrs, parts[0].type, shape, parts, taken);
        parts += taken - 1;
        count -= taken - 1;
    }
    return parts[0];
}

tosa_value ulna_tosa_take(tosa_program *p, tosa_value x, int axis, tosa_value indices) {
    if (x.type == TOSA_BOOL)
        return ulna_tosa_cast(p, ulna_tosa_take(p, ulna_tosa_cast(p, x, TOSA_INT8), axis, indices),
                              TOSA_BOOL);
    ulna_shape shape = x.shape;
    int64_t outer = ulna_shape_span(&shape, 0, axis), count = ulna_shape_count(&indices.shape);
    int64_t inner = ulna_shape_span(&shape, axis + 1, shape.rank);
    x = ulna_tosa_reshape(p, x, TOSA_DIMS(outer, shape.dims[axis], inner));
    indices = ulna_tosa_tile(p, ulna_tosa_reshape(p, indices, TOSA_DIMS(1, count)),
                             TOSA_DIMS(outer, count));
    shape.dims[axis] = count;
    return ulna_tosa_reshape(
        p, TOSA_EMIT(p, TOSA_GATHER, NULL, x.type, TOSA_DIMS(outer, count, inner), x, indices),
        shape);
}

/* Arithmetic */

/* Gives the operands one rank. */
static ulna_shape broadcast(tosa_program *p, tosa_value *operands, size_t count) {
    ulna_shape shape = {0};
    for (size_t i = 0; i < count; i++)
        ulna_broadcast_shapes(&shape, &operands[i].shape, &shape, NULL);
    for (size_t i = 0; i < count; i++)
        operands[i] = with_rank(p, operands[i], shape.rank);
    return shape;
}

tosa_value ulna_tosa_unary(tosa_program *p, ulna_tosa_op op, tosa_value x) {
    if (op != TOSA_NEGATE)
        return TOSA_EMIT(p, op, NULL, x.type, x.shape, x);
    tosa_value zero = ulna_tosa_number(p, x.type, 0);
    return TOSA_EMIT(p, op, NULL, x.type, x.shape, x, zero, zero);
}

tosa_value ulna_tosa_binary(tosa_program *p, ulna_tosa_op op, tosa_value a, tosa_value b) {
    tosa_value operands[] = {a, b, ulna_tosa_number(p, TOSA_INT8, 0)}; /* MUL's shift */
    ulna_shape shape = broadcast(p, operands, 2);
    bool has_nan_mode = op == TOSA_MAXIMUM || op == TOSA_MINIMUM;
    tosa_attrs attrs = {{{.scalar = has_nan_mode ? TOSA_PROPAGATE_NAN : 0}}};
    bool compares = op == TOSA_EQUAL || op == TOSA_GREATER || op == TOSA_GREATER_EQUAL;
    return ulna_tosa_emit(p, op, &attrs, compares ? TOSA_BOOL : a.type, shape, operands,
                          op == TOSA_MUL ? 3 : 2);
}

static tosa_value scalar_like(tosa_program *p, tosa_value x, double number) {
    return ulna_tosa_reshape(p, ulna_tosa_number(p, x.type, number), (ulna_shape){0});
}

tosa_value ulna_tosa_with(tosa_program *p, ulna_tosa_op op, tosa_value x, double number) {
    if ((op == TOSA_MUL && number == 1) || (op == TOSA_ADD && number == 0))
        return x;
    return ulna_tosa_binary(p, op, x, scalar_like(p, x, number));
}

tosa_value ulna_tosa_shift_right(tosa_program *p, tosa_value x, int bits) {
    tosa_attrs attrs = {{{.scalar = true}}};
    return TOSA_EMIT(p, TOSA_ARITHMETIC_RIGHT_SHIFT, &attrs, x.type, x.shape, x,
                     with_rank(p, scalar_like(p, x, bits), x.shape.rank));
}

tosa_value ulna_tosa_select(tosa_program *p, tosa_value condition, tosa_value a, tosa_value b) {
    tosa_value operands[] = {condition, a, b};
    ulna_shape shape = broadcast(p, operands, 3);
    return ulna_tosa_emit(p, TOSA_SELECT, NULL, a.type, shape, operands, 3);
}

tosa_value ulna_tosa_clamp(tosa_program *p, tosa_value x, double low, double high) {
    if (x.type == TOSA_INT32 || low > high)
        return ulna_tosa_with(p, TOSA_MINIMUM, ulna_tosa_with(p, TOSA_MAXIMUM, x, low), high);
    /* A bound is the bytes of an element, padded to 8. */
    _Alignas(8) uint8_t bounds[2][8] = {{0}};
    for (int i = 0; i < 2; i++)
        ulna_value_set(&(ulna_value){.type = ulna_type_from_tosa(x.type), .data = bounds[i]}, 0,
                       i ? high : low);
    tosa_attrs attrs = {
        {{0, bounds[0], 8, 1}, {0, bounds[1], 8, 1}, {.scalar = TOSA_PROPAGATE_NAN}}};
    return TOSA_EMIT(p, TOSA_CLAMP, &attrs, x.type, x.shape, x);
}

static bool is_float(ulna_tosa_type type) {
    return ulna_type_is_float(ulna_type_from_tosa(type));
}

tosa_value ulna_tosa_cast(tosa_program *p, tosa_value x, ulna_tosa_type type) {
    if (x.type == type)
        return x;
    if (is_float(x.type) && type == TOSA_BOOL)
        return ulna_tosa_unary(p, TOSA_LOGICAL_NOT, ulna_tosa_with(p, TOSA_EQUAL, x, 0));
    if (x.type == TOSA_BOOL && is_float(type))
        x = ulna_tosa_cast(p, x, TOSA_INT8);
    return TOSA_EMIT(p, TOSA_CAST, NULL, type, x.shape, x);
}

tosa_value ulna_tosa_round(tosa_program *p, tosa_value x) {
    return ulna_tosa_cast(p, ulna_tosa_cast(p, x, TOSA_INT32), x.type);
}

tosa_value ulna_tosa_reduce(tosa_program *p, ulna_tosa_op op, tosa_value x, uint32_t mask) {
    bool has_nan_mode = op == TOSA_REDUCE_MAX || op == TOSA_REDUCE_MIN;
    for (int axis = 0; axis < x.shape.rank; axis++) {
        if (!(mask >> axis & 1U) || x.shape.dims[axis] == 1)
            continue;
        tosa_attrs attrs = {{{.scalar = axis}, {.scalar = has_nan_mode ? TOSA_PROPAGATE_NAN : 0}}};
        ulna_shape shape = x.shape;
        shape.dims[axis] = 1;
        x = TOSA_EMIT(p, op, &attrs, x.type, shape, x);
    }
    return x;
}

tosa_value ulna_tosa_matmul(tosa_program *p, tosa_value a, tosa_value b, int32_t a_zero,
                            int32_t b_zero) {
    if (p->status != ULNA_OK)
        return a;
    tosa_value operands[] = {a, b, ulna_tosa_number(p, a.type, a_zero),
                             ulna_tosa_number(p, b.type, b_zero)};
    ulna_shape shape = {0};
    for (int i = 0; i < 2; i++) {
        ulna_shape stack = operands[i].shape;
        stack.rank -= 2;
        ulna_broadcast_shapes(&shape, &stack, &shape, NULL);
    }
    int64_t count = ulna_shape_count(&shape);
    int rank = shape.rank += 2;
    for (int i = 0; i < 2; i++) {
        const ulna_shape *own = &operands[i].shape;
        int64_t rows = shape.dims[rank - 2] = own->dims[own->rank - 2];
        int64_t columns = shape.dims[rank - 1] = own->dims[own->rank - 1];
        operands[i] = ulna_tosa_reshape(p, ulna_tosa_tile(p, operands[i], shape),
                                        TOSA_DIMS(count, rows, columns));
    }
    shape.dims[rank - 2] = operands[0].shape.dims[1];
    tosa_value sums =
        ulna_tosa_emit(p, TOSA_MATMUL, NULL, a.type == TOSA_INT8 ? TOSA_INT32 : a.type,
                       TOSA_DIMS(count, shape.dims[rank - 2], shape.dims[rank - 1]), operands, 4);
    return ulna_tosa_reshape(p, sums, shape);
}
