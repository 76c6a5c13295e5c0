/* Concatenating the tensors that a model keeps for each of an LSTM's gates. */
#include <string.h>

#include "formats/lowerings/lowering.h"

enum {
    MAX_GATES = 4
};

static bool can_join_as_stored(ulna_tensor *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *part = parts[i];
        bool is_per_row = part->shape.rank == 2 && part->quant.axis == 0 && !part->quant.block_size;
        if (!(part->is_constant || ulna_type_is_integer(part->type)) ||
            part->type != parts[0]->type || ulna_type_bits(part->type) < 8 ||
            part->shape.rank < 1 || ulna_shape_count(&part->shape) <= 0 ||
            !ulna_shape_equal(&part->shape, &parts[0]->shape) ||
            (part->quant.count == 0) != (parts[0]->quant.count == 0) ||
            (part->quant.count > 1 && !is_per_row))
            return false;
    }
    return true;
}

/* Gives each of a part's `rows` rows the quantization that it had in that part. */
static ulna_quant join_quants(const ulna_source_op *op, ulna_tensor *const *parts, size_t count,
                              size_t rows) {
    size_t total = count * rows;
    float *scales = ULNA_LOWERING_NEW(op, float, total);
    int32_t *zero_points = ULNA_LOWERING_NEW(op, int32_t, total);
    if (!scales || !zero_points)
        return (ulna_quant){0};
    for (size_t row = 0; row < total; row++) {
        const ulna_quant *quant = &parts[row / rows]->quant;
        size_t pair = quant->count > 1 ? row % rows : 0;
        scales[row] = quant->scales[pair];
        zero_points[row] = quant->zero_points[pair];
    }
    return (ulna_quant){(int64_t)total, .scales = scales, .zero_points = zero_points};
}

static ulna_tensor *concat_stored(const ulna_source_op *op, ulna_tensor *const *parts, size_t count,
                                  const ulna_shape *shape) {
    ulna_builder *b = op->b;
    ulna_tensor *stored[MAX_GATES];
    for (size_t i = 0; i < count; i++)
        stored[i] = ulna_lowering_stored(op, parts[i]);
    ulna_tensor *joined = concat_list(b, 0, stored, count);
    return reshape(b, joined, ulna_build_integers(b, shape->dims, (size_t)shape->rank));
}

static ulna_tensor *join_as_stored(const ulna_source_op *op, ulna_tensor *const *parts,
                                   size_t count, ulna_shape shape) {
    ulna_builder *b = op->b;
    ulna_quant quant = {0};
    if (parts[0]->quant.count > 0)
        quant = join_quants(op, parts, count, (size_t)shape.dims[0] / count);
    bool are_constant = true;
    for (size_t i = 0; i < count; i++)
        are_constant &= parts[i]->is_constant;
    if (!are_constant)
        return ulna_lowering_relabel(op, concat_stored(op, parts, count, &shape), parts[0]->type,
                                     &quant);
    ulna_tensor *joined = ulna_build_declare(b, parts[0]->type, &quant);
    if (!joined)
        return NULL;
    void *bytes;
    joined->shape = shape;
    b->status = ulna_tensor_make_constant(joined, &bytes, b->error);
    size_t size = ulna_tensor_value(parts[0]).size;
    for (size_t i = 0; i < count && b->status == ULNA_OK; i++)
        memcpy((uint8_t *)bytes + i * size, parts[i]->data, size);
    return joined;
}

ulna_tensor *ulna_lowering_join_gates(const ulna_source_op *op, ulna_tensor **parts, size_t count,
                                      bool as_rows) {
    ulna_builder *b = op->b;
    if (can_join_as_stored(parts, count) && (!as_rows || parts[0]->shape.rank == 1)) {
        ulna_shape shape =
            as_rows ? (ulna_shape){2, {1, parts[0]->shape.dims[0]}} : parts[0]->shape;
        shape.dims[0] *= (int64_t)count;
        return join_as_stored(op, parts, count, shape);
    }
    for (size_t i = 0; i < count; i++)
        parts[i] = convert_to_f32(b, as_rows ? unsqueeze(b, parts[i], 0) : parts[i]);
    return concat_list(b, 0, parts, count);
}
