/* The fields of the builtin operators' option tables, so that lowerings can ask by name. */
#include "formats/lowerings/fields.h"

#include "formats/tflite/reader.h"

/* clang-format off */
/* By their numbers in the union BuiltinOptions. Tables that have no fields are left out. */
static const ulna_option_field *const first_union[] = {
    [1] = TABLE(Conv2D, INT8(padding), INT(stride_w), INT(stride_h),
        INT8(fused_activation_function), INT(dilation_w_factor), INT(dilation_h_factor),
        INT8(quantized_bias_type)),
    [2] = TABLE(DepthwiseConv2D, INT8(padding), INT(stride_w), INT(stride_h), INT(depth_multiplier),
        INT8(fused_activation_function), INT(dilation_w_factor), INT(dilation_h_factor)),
    [4] = TABLE(LSHProjection, INT8(type)),
    [5] = TABLE(Pool2D, INT8(padding), INT(stride_w), INT(stride_h), INT(filter_width),
        INT(filter_height), INT8(fused_activation_function)),
    [6] = TABLE(SVDF, INT(rank), INT8(fused_activation_function), BOOL(asymmetric_quantize_inputs)),
    [7] = TABLE(RNN, INT8(fused_activation_function), BOOL(asymmetric_quantize_inputs)),
    [8] = TABLE(FullyConnected, INT8(fused_activation_function), INT8(weights_format),
        BOOL(keep_num_dims), BOOL(asymmetric_quantize_inputs), INT8(quantized_bias_type),
        UINT8S(quant_spec)),
    [9] = TABLE(Softmax, FLOAT(beta)),
    [10] = TABLE(Concatenation, INT(axis), INT8(fused_activation_function)),
    [11] = TABLE(Add, INT8(fused_activation_function), BOOL(pot_scale_int16)),
    [12] = TABLE(L2Norm, INT8(fused_activation_function)),
    [13] = TABLE(LocalResponseNormalization, INT(radius), FLOAT(bias), FLOAT(alpha), FLOAT(beta)),
    [14] = TABLE(LSTM, INT8(fused_activation_function), FLOAT(cell_clip), FLOAT(proj_clip),
        INT8(kernel_type), BOOL(asymmetric_quantize_inputs)),
    [15] = TABLE(ResizeBilinear, INT(new_height), INT(new_width), BOOL(align_corners),
        BOOL(half_pixel_centers)),
    [17] = TABLE(Reshape, INTS(new_shape)),
    [19] = TABLE(SpaceToDepth, INT(block_size)),
    [20] = TABLE(EmbeddingLookupSparse, INT8(combiner)),
    [21] = TABLE(Mul, INT8(fused_activation_function)),
    [23] = TABLE(Gather, INT(axis), INT(batch_dims)),
    [27] = TABLE(Reducer, BOOL(keep_dims)),
    [28] = TABLE(Sub, INT8(fused_activation_function), BOOL(pot_scale_int16)),
    [29] = TABLE(Div, INT8(fused_activation_function)),
    [30] = TABLE(Squeeze, INTS(squeeze_dims)),
    [31] = TABLE(SequenceRNN, BOOL(time_major), INT8(fused_activation_function),
        BOOL(asymmetric_quantize_inputs)),
    [32] = TABLE(StridedSlice, INT(begin_mask), INT(end_mask), INT(ellipsis_mask),
        INT(new_axis_mask), INT(shrink_axis_mask), BOOL(offset)),
    [35] = TABLE(Split, INT(num_splits)),
    [37] = TABLE(Cast, INT8(in_data_type), INT8(out_data_type)),
    [40] = TABLE(ArgMax, INT8(output_type)),
    [49] = TABLE(TransposeConv, INT8(padding), INT(stride_w), INT(stride_h),
        INT8(fused_activation_function), INT8(quantized_bias_type)),
    [50] = TABLE(SparseToDense, BOOL(validate_indices)),
    [55] = TABLE(Shape, INT8(out_type)),
    [57] = TABLE(ArgMin, INT8(output_type)),
    [58] = TABLE(FakeQuant, FLOAT(min), FLOAT(max), INT(num_bits), BOOL(narrow_range)),
    [59] = TABLE(Pack, INT(values_count), INT(axis)),
    [61] = TABLE(OneHot, INT(axis)),
    [64] = TABLE(Unpack, INT(num), INT(axis)),
    [69] = TABLE(BidirectionalSequenceLSTM, INT8(fused_activation_function), FLOAT(cell_clip),
        FLOAT(proj_clip), BOOL(merge_outputs), BOOL(time_major), BOOL(asymmetric_quantize_inputs)),
    [70] = TABLE(BidirectionalSequenceRNN, BOOL(time_major), INT8(fused_activation_function),
        BOOL(merge_outputs), BOOL(asymmetric_quantize_inputs)),
    [71] = TABLE(UnidirectionalSequenceLSTM, INT8(fused_activation_function), FLOAT(cell_clip),
        FLOAT(proj_clip), BOOL(time_major), BOOL(asymmetric_quantize_inputs),
        BOOL(diagonal_recurrent_tensors)),
    [74] = TABLE(ResizeNearestNeighbor, BOOL(align_corners), BOOL(half_pixel_centers)),
    [75] = TABLE(LeakyRelu, FLOAT(alpha)),
    [77] = TABLE(MirrorPad, INT8(mode)),
    [79] = TABLE(SplitV, INT(num_splits)),
    [80] = TABLE(Unique, INT8(idx_out_type)),
    [87] = TABLE(ReverseSequence, INT(seq_dim), INT(batch_dim)),
    [92] = TABLE(If, INT(then_subgraph_index), INT(else_subgraph_index)),
    [93] = TABLE(While, INT(cond_subgraph_index), INT(body_subgraph_index)),
    [94] = TABLE(DepthToSpace, INT(block_size)),
    [101] = TABLE(BatchMatMul, BOOL(adj_x), BOOL(adj_y), BOOL(asymmetric_quantize_inputs)),
    [102] = TABLE(Cumsum, BOOL(exclusive), BOOL(reverse)),
    [103] = TABLE(CallOnce, INT(init_subgraph_index)),
    [106] = TABLE(Conv3D, INT8(padding), INT(stride_d), INT(stride_w), INT(stride_h),
        INT8(fused_activation_function), INT(dilation_d_factor), INT(dilation_w_factor),
        INT(dilation_h_factor)),
    [107] = TABLE(Hashtable, INT(table_id), INT8(key_dtype), INT8(value_dtype)),
    [111] = TABLE(VarHandle, UINT8S(container), UINT8S(shared_name)),
    [114] = TABLE(Random, INT64(seed), INT64(seed2)),
    [115] = TABLE(Bucketize, FLOATS(boundaries)),
    [116] = TABLE(Gelu, BOOL(approximate)),
};

/* And in BuiltinOptions2. */
static const ulna_option_field *const second_union[] = {
    [1] = TABLE(StablehloConcatenate, INT64(dimension)),
    [2] = TABLE(StablehloBroadcastInDim, INT64S(broadcast_dimensions)),
    [3] = TABLE(StablehloSlice, INT64S(start_indices), INT64S(limit_indices), INT64S(strides)),
    [4] = TABLE(StablehloConvolution, INT64S(window_strides), INT64S(padding), INT64S(lhs_dilation),
        INT64S(rhs_dilation), UINT8S(window_reversal), INT64(input_batch_dimension),
        INT64(input_feature_dimension), INT64S(input_spatial_dimensions),
        INT64(kernel_input_feature_dimension), INT64(kernel_output_feature_dimension),
        INT64S(kernel_spatial_dimensions), INT64(output_batch_dimension),
        INT64(output_feature_dimension), INT64S(output_spatial_dimensions),
        INT64(feature_group_count),
        INT64(batch_group_count), INTS(precision_config)),
    [6] = TABLE(StablehloReduce, INT64S(dimensions), INT(body_subgraph_index)),
    [7] = TABLE(StablehloScatter, BOOL(indices_are_sorted), INT64S(update_window_dims),
        INT64S(inserted_window_dims), INT64S(scatter_dims_to_operand_dims), INT64(index_vector_dim),
        BOOL(unique_indices), INT(update_computation_subgraph_index)),
    [8] = TABLE(StablehloCompare, INT(comparison_direction), INT(compare_type)),
    [9] = TABLE(StablehloDynamicSlice, INT64S(slice_sizes)),
    [10] = TABLE(StablehloPad, INT64S(edge_padding_low), INT64S(edge_padding_high),
        INT64S(interior_padding)),
    [11] = TABLE(StablehloIota, INT64(iota_dimension)),
    [12] = TABLE(StablehloDotGeneral, INT64S(lhs_batching_dimensions),
        INT64S(rhs_batching_dimensions), INT64S(lhs_contracting_dimensions),
        INT64S(rhs_contracting_dimensions), INTS(precision_config)),
    [13] = TABLE(StablehloReduceWindow, INT64S(window_dimensions), INT64S(window_strides),
        INT64S(base_dilations), INT64S(window_dilations), INT64S(padding),
        INT(body_subgraph_index)),
    [14] = TABLE(StablehloSort, INT64(dimension), BOOL(is_stable), INT(comparator_subgraph_index)),
    [15] = TABLE(StablehloWhile, INT(cond_subgraph_index), INT(body_subgraph_index)),
    [16] = TABLE(StablehloGather, INT64S(offset_dims), INT64S(collapsed_slice_dims),
        INT64S(start_index_map), INT64(index_vector_dim), INT64S(slice_sizes),
        BOOL(indices_are_sorted)),
    [17] = TABLE(StablehloTranspose, INT64S(permutation)),
    [19] = TABLE(StablehloRngBitGenerator, INT8(algorithm)),
    [20] = TABLE(ReduceWindow, INT(reduce_function)),
    [21] = TABLE(StableHLOComposite, UINT8S(name), INT(decomposition_subgraph_index),
        UINT8S(composite_attributes), INT8(composite_attributes_format), INT(version)),
    [23] = TABLE(StablehloCase, INTS(branch_subgraph_indices)),
};
/* clang-format on */

typedef struct options_table {
    ulna_fb_table table;
    const ulna_option_field *fields; /* NULL if it has none that Ulna knows */
} options_table;

enum {
    UNION_COUNT = 2
};

/* A union takes two slots: the number of the table that it holds, and then that table. */
static options_table open_union(const ulna_source_op *op, int which) {
    ulna_fb_table node = ((const ulna_tflite_operator *)op)->table;
    size_t slot = which == 0 ? OPERATOR_OPTIONS_TYPE : OPERATOR_OPTIONS_2_TYPE;
    size_t count = which == 0 ? ULNA_COUNT_OF(first_union) : ULNA_COUNT_OF(second_union);
    uint64_t type = ulna_fb_unsigned(node, slot, 1);
    if (type == 0)
        return (options_table){.table.buffer = node.buffer};
    return (options_table){ulna_fb_child(node, slot + 1),
                           type < count ? (which == 0 ? first_union : second_union)[type] : NULL};
}

ulna_source_option ulna_tflite_read_option(const ulna_source_op *op, const char *name) {
    ulna_source_option option = {0};
    for (int which = 0; which < UNION_COUNT && !option.type; which++) {
        options_table options = open_union(op, which);
        option = ulna_search_fields(options.table, options.fields, name);
    }
    return option;
}

void ulna_tflite_refuse_unread_options(const ulna_source_op *op) {
    ulna_tflite_file *file = ((const ulna_tflite_operator *)op)->scope->file;
    for (int which = 0; which < UNION_COUNT && op->b->status == ULNA_OK; which++) {
        options_table options = open_union(op, which);
        op->b->status = ulna_expansion_spend(&file->budget, options.table.slot_count, file->error);
        ulna_refuse_unread_fields(op, options.table, options.fields);
    }
}
