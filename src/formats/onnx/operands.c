/* What lowerings need to know of their operands. */
#include "formats/onnx/lowering.h"

int ulna_onnx_rank(const ulna_onnx_node *n, const ulna_tensor *x) {
    if (ulna_onnx_failed(n))
        return 0;
    if (x->shape.rank != ULNA_UNKNOWN)
        return x->shape.rank;
    ulna_onnx_unsupported(n, "the rank of '%s' must be known before the model runs", x->name);
    return 0;
}

int ulna_onnx_axis(const ulna_onnx_node *n, const ulna_tensor *x, int64_t axis) {
    int rank = ulna_onnx_rank(n, x);
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    ulna_onnx_invalid(n, "axis %" PRId64 " is out of range for rank %d", axis, rank);
    return 0;
}

const ulna_onnx_node *ulna_onnx_made_by(const ulna_onnx_value *value, const char *name,
                                        size_t index) {
    const ulna_onnx_node *producer = value ? value->producer : NULL;
    bool matches = producer && producer->row && strcmp(producer->row->name, name) == 0;
    return matches && value->index == index ? producer : NULL;
}

ulna_tensor *ulna_onnx_unless_empty(ulna_tensor *x) {
    return count_of(x) == 0 ? NULL : x;
}

ulna_tensor *ulna_onnx_view_constant(ulna_builder *b, const ulna_tensor *constant, ulna_type type,
                                     ulna_shape shape, const ulna_quant *quant) {
    if (b->status != ULNA_OK)
        return NULL;
    ulna_tensor_desc desc = {sizeof desc, constant->name, type, .shape = shape};
    if (quant)
        desc.quant = *quant;
    return ulna_build_view(b, constant, desc);
}

ulna_tensor *ulna_onnx_fold_now(ulna_builder *b, ulna_tensor *x) {
    ulna_build_fold(b, x);
    return b->status == ULNA_OK ? x : NULL;
}
