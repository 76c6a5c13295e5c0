#include "tflite/tensors.h"

#include "formats/lowerings/sparse.h"

static ulna_type type_of(const tfl_tensor_view *view) {
    /* By TfLiteType. The gaps are strings, complex128, resources, variants and int2. */
    static const ulna_type types[] = {
        [1] = ULNA_FLOAT32,  [2] = ULNA_INT32,    [3] = ULNA_UINT8,     [4] = ULNA_INT64,
        [6] = ULNA_BOOL,     [7] = ULNA_INT16,    [8] = ULNA_COMPLEX64, [9] = ULNA_INT8,
        [10] = ULNA_FLOAT16, [11] = ULNA_FLOAT64, [13] = ULNA_UINT64,   [16] = ULNA_UINT32,
        [17] = ULNA_UINT16,  [18] = ULNA_INT4,    [19] = ULNA_BFLOAT16, [21] = ULNA_UINT4,
    };
    return (size_t)view->type < ULNA_COUNT_OF(types) ? types[view->type] : ULNA_TYPE_UNKNOWN;
}

static ulna_status read_affine(const tfl_affine *affine, ulna_arena *arena, ulna_tensor_desc *desc,
                               ulna_error *error) {
    size_t count = affine && affine->scale ? (size_t)affine->scale->size : 0;
    bool is_quantized = false;
    for (size_t i = 0; i < count; i++)
        is_quantized |= affine->scale->data[i] != 0;
    if (!is_quantized)
        return ULNA_OK;
    tfl_list given = tfl_list_of(affine->zero_point);
    if (given.count > 1 && given.count != count)
        return ulna_fail(error, ULNA_ERROR_INVALID, "tensor '%s' lacks a zero point for each scale",
                         desc->name);
    int32_t *zero_points = ULNA_NEW(arena, int32_t, count);
    if (!zero_points)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < count && given.count > 0; i++)
        zero_points[i] = given.items[i % given.count];
    desc->quant = (ulna_quant){
        .count = (int64_t)count,
        .axis = count > 1 && desc->shape.rank != 1 ? affine->quantized_dimension : 0,
        .scales = affine->scale->data,
        .zero_points = zero_points,
    };
    return ULNA_OK;
}

ulna_status tfl_describe(const tfl_tensor_view *view, ulna_arena *arena, ulna_tensor_desc *desc,
                         ulna_error *error) {
    const char *name = view->name ? view->name : "";
    *desc = (ulna_tensor_desc){sizeof *desc, name, type_of(view), .shape = view->shape};
    if (desc->type == ULNA_TYPE_UNKNOWN)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "tensor '%s' has TfLiteType %d, which Ulna lacks", name, view->type);
    if (view->shape.rank > ULNA_MAX_RANK)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "tensor '%s' has %d axes, and Ulna allows %d", name, view->shape.rank,
                         ULNA_MAX_RANK);
    if (view->quantization.type == TFL_NOT_QUANTIZED || !ulna_type_is_integer(desc->type))
        return ULNA_OK;
    if (view->quantization.type != TFL_AFFINE)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                         "tensor '%s' is quantized neither per tensor nor per axis", name);
    return read_affine(view->quantization.params, arena, desc, error);
}

bool tfl_is_constant(const tfl_tensor_view *view) {
    size_t bits = ulna_type_bits(type_of(view));
    if (view->allocation != TFL_READ_ONLY || bits == 0 || view->shape.rank > ULNA_MAX_RANK)
        return false;
    return view->sparsity || (uint64_t)ulna_shape_count(&view->shape) <= view->bytes * 8ULL / bits;
}

static ulna_fb_vector vector_of(const tfl_ints *ints) {
    tfl_list list = tfl_list_of(ints);
    return (ulna_fb_vector){NULL, (const uint8_t *)list.items, list.count, sizeof *list.items};
}

ulna_status tfl_add_constant(ulna_graph *graph, const tfl_tensor_view *view, ulna_tensor_desc desc,
                             ulna_tensor **tensor, ulna_error *error) {
    const tfl_sparsity *given = view->sparsity;
    if (!given) {
        desc.data = view->data;
        desc.borrow_data = true;
        return ulna_graph_add_constant(graph, &desc, tensor, error);
    }
    ulna_sparsity sparsity = {vector_of(given->traversal_order), vector_of(given->block_map),
                              .level_count = (size_t)given->dim_metadata_size};
    for (size_t i = 0; i < sparsity.level_count && i < ULNA_COUNT_OF(sparsity.levels); i++) {
        const tfl_level *level = &given->dim_metadata[i];
        sparsity.levels[i] =
            (ulna_sparse_level){(uint64_t)level->format, level->dense_size,
                                vector_of(level->array_segments), vector_of(level->array_indices)};
    }
    return ulna_add_sparse_constant(graph, &desc, &sparsity, view->data, view->bytes, tensor,
                                    error);
}
