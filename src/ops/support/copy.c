#include "ops/support/copy.h"

#include <string.h>

#include "ops/support/number.h"
#include "ops/support/operands.h"

/* Elements that lie `stride` apart. */
typedef struct run {
    const ulna_value *value;
    int64_t first, stride;
} run;

static bool have_same_encoding(const ulna_value *a, const ulna_value *b) {
    if (a->type != b->type || a->quant.count != b->quant.count)
        return false;
    return a->quant.count == 0 || (a->quant.count == 1 && ulna_quant_equal(&a->quant, &b->quant));
}

/* Inlined with a constant size, each memcpy() is one move. */
static inline void move_sized(run to, run from, int64_t count, int64_t size) {
    uint8_t *target = (uint8_t *)to.value->data + to.first * size;
    const uint8_t *source = (const uint8_t *)from.value->data + from.first * size;
    if (to.stride == 1 && from.stride == 1 && count > 1) {
        memmove(target, source, (size_t)(count * size));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        memmove(target + i * to.stride * size, source + i * from.stride * size, (size_t)size);
}

static void move_run(run to, run from, int64_t count) {
    switch (ulna_type_bits(to.value->type)) {
    case 8:
        move_sized(to, from, count, 1);
        break;
    case 16:
        move_sized(to, from, count, 2);
        break;
    case 32:
        move_sized(to, from, count, 4);
        break;
    case 64:
        move_sized(to, from, count, 8);
        break;
    default: /* 4-bit types */
        for (int64_t i = 0; i < count; i++)
            ulna_value_set_integer(
                to.value, to.first + i * to.stride,
                ulna_value_get_integer(from.value, from.first + i * from.stride));
    }
}

static void convert_run(run to, run from, int64_t count) {
    ulna_type type = to.value->type;
    bool is_exact = ulna_type_is_integer(type) &&
                    ulna_domain_with(ulna_domain_of(from.value), to.value) != ULNA_DOMAIN_REAL;
    for (int64_t i = 0; i < count; i++) {
        int64_t target = to.first + i * to.stride;
        int64_t source = from.first + i * from.stride;
        if (is_exact)
            ulna_value_set_integer(to.value, target,
                                   ulna_clamp(ulna_integer_at(from.value, source),
                                              ulna_type_min(type), ulna_type_max(type)));
        else
            ulna_value_set(to.value, target, ulna_value_get(from.value, source));
    }
}

static void copy_run(run to, run from, int64_t count) {
    if (count == 0)
        return;
    if (have_same_encoding(to.value, from.value))
        move_run(to, from, count);
    else
        convert_run(to, from, count);
}

void ulna_copy_elements(const ulna_value *to, int64_t to_first, const ulna_value *from,
                        int64_t from_first, int64_t count) {
    copy_run((run){to, to_first, 1}, (run){from, from_first, 1}, count);
}

void ulna_fill_elements(const ulna_value *to, int64_t first, int64_t count,
                        const ulna_value *filler) {
    uint64_t no_bits = 0;
    const ulna_value zero = {.type = to->type, .data = &no_bits, .size = sizeof no_bits};
    /* Where all elements have one encoding, one is converted and the rest double from it. */
    int64_t filled = to->quant.count > 1 ? count : ulna_min(count, 1);
    copy_run((run){to, first, 1}, (run){filler ? filler : &zero, 0, 0}, filled);
    for (; filled < count; filled *= 2)
        ulna_copy_elements(to, first + filled, to, first, ulna_min(filled, count - filled));
}

uint64_t ulna_fill_pattern(const ulna_value *to, const ulna_value *filler) {
    uint64_t pattern = 0;
    if (filler || to->quant.count > 0) {
        int64_t count = (int64_t)(sizeof pattern / ulna_type_bytes(to->type, 1));
        ulna_value elements = {
            .type = to->type, .shape = {1, {count}}, .quant = to->quant, .data = &pattern};
        ulna_fill_elements(&elements, 0, count, filler);
    }
    return pattern;
}

void ulna_copy_walk(const ulna_value *to, const ulna_value *from, ulna_walk walk) {
    if (ulna_shape_count(&walk.shape) == 0)
        return;
    /* The last axes merge into one run, for as long as both sides are evenly strided through
     * them. */
    int64_t length = 1;
    int64_t to_stride = 1;
    int64_t from_stride = 1;
    for (; walk.shape.rank > 0; walk.shape.rank--) {
        int axis = walk.shape.rank - 1;
        if (walk.shape.dims[axis] == 1)
            continue;
        if (length == 1) {
            to_stride = walk.strides[0].of[axis];
            from_stride = walk.strides[1].of[axis];
        } else if (walk.strides[0].of[axis] != length * to_stride ||
                   walk.strides[1].of[axis] != length * from_stride) {
            break;
        }
        length *= walk.shape.dims[axis];
    }
    ULNA_FOR_EACH_POSITION (i, &walk)
        copy_run((run){to, walk.offsets[0], to_stride}, (run){from, walk.offsets[1], from_stride},
                 length);
}

void ulna_copy_transposed(const ulna_value *to, const ulna_value *from, const ulna_shape *shape,
                          const int *order) {
    ulna_strides strides = ulna_dense_strides(shape);
    ulna_walk walk = {.shape.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++) {
        walk.shape.dims[axis] = shape->dims[order[axis]];
        walk.strides[1].of[axis] = strides.of[order[axis]];
    }
    walk.strides[0] = ulna_dense_strides(&walk.shape);
    ulna_copy_walk(to, from, walk);
}

ulna_status ulna_run_view(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    if (y->data != x->data)
        memmove(y->data, x->data, ulna_type_bytes(y->type, ulna_shape_count(&y->shape)));
    return ULNA_OK;
}
