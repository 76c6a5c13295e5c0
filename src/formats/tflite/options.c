/* The fields of the builtin operators' option tables, so that lowerings can ask by name. */
#include "formats/lowerings/fields.h"

#include "formats/tflite/reader.h"

/* clang-format off */
/* By their numbers in the union BuiltinOptions. Tables that have no fields are left out. */
static const ulna_option_field *const first_union[] = {
    [1] = TABLE(Conv2D, BYTE(padding), INT(stride_w), INT(stride_h),
        BYTE(fused_activation_function), INT(dilation_w_factor), INT(dilation_h_factor),
        BYTE(quantized_bias_type)),
    [2] = TABLE(DepthwiseConv2D, BYTE(padding), INT(stride_w), INT(stride_h), INT(depth_multiplier),
        BYTE(fused_activation_function), INT(dilation_w_factor), INT(dilation_h_factor)),
    [4] = TABLE(LSHProjection, BYTE(type)),
    [5] = TABLE(Pool2D, BYTE(padding), INT(stride_w), INT(stride_h), INT(filter_width),
        INT(filter_height), BYTE(fused_activation_function)),
    [6] = TABLE(SVDF, INT(rank), BYTE(fused_activation_function), FLAG(asymmetric_quantize_inputs)),
    [7] = TABLE(RNN, BYTE(fused_activation_function), FLAG(asymmetric_quantize_inputs)),
    [8] = TABLE(FullyConnected, BYTE(fused_activation_function), BYTE(weights_format),
        FLAG(keep_num_dims), FLAG(asymmetric_quantize_inputs), BYTE(quantized_bias_type),
        BYTES(quant_spec)),
    [9] = TABLE(Softmax, REAL(beta)),
    [10] = TABLE(Concatenation, INT(axis), BYTE(fused_activation_function)),
    [11] = TABLE(Add, BYTE(fused_activation_function), FLAG(pot_scale_int16)),
    [12] = TABLE(L2Norm, BYTE(fused_activation_function)),
    [13] = TABLE(LocalResponseNormalization, INT(radius), REAL(bias), REAL(alpha), REAL(beta)),
    [14] = TABLE(LSTM, BYTE(fused_activation_function), REAL(cell_clip), REAL(proj_clip),
        BYTE(kernel_type), FLAG(asymmetric_quantize_inputs)),
    [15] = TABLE(ResizeBilinear, INT(new_height), INT(new_width), FLAG(align_corners),
        FLAG(half_pixel_centers)),
    [17] = TABLE(Reshape, INTS(new_shape)),
    [19] = TABLE(SpaceToDepth, INT(block_size)),
    [20] = TABLE(EmbeddingLookupSparse, BYTE(combiner)),
    [21] = TABLE(Mul, BYTE(fused_activation_function)),
    [23] = TABLE(Gather, INT(axis), INT(batch_dims)),
    [27] = TABLE(Reducer, FLAG(keep_dims)),
    [28] = TABLE(Sub, BYTE(fused_activation_function), FLAG(pot_scale_int16)),
    [29] = TABLE(Div, BYTE(fused_activation_function)),
    [30] = TABLE(Squeeze, INTS(squeeze_dims)),
    [31] = TABLE(SequenceRNN, FLAG(time_major), BYTE(fused_activation_function),
        FLAG(asymmetric_quantize_inputs)),
    [32] = TABLE(StridedSlice, INT(begin_mask), INT(end_mask), INT(ellipsis_mask),
        INT(new_axis_mask), INT(shrink_axis_mask), FLAG(offset)),
    [35] = TABLE(Split, INT(num_splits)),
    [37] = TABLE(Cast, BYTE(in_data_type), BYTE(out_data_type)),
    [40] = TABLE(ArgMax, BYTE(output_type)),
    [49] = TABLE(TransposeConv, BYTE(padding), INT(stride_w), INT(stride_h),
        BYTE(fused_activation_function), BYTE(quantized_bias_type)),
    [50] = TABLE(SparseToDense, FLAG(validate_indices)),
    [55] = TABLE(Shape, BYTE(out_type)),
    [57] = TABLE(ArgMin, BYTE(output_type)),
    [58] = TABLE(FakeQuant, REAL(min), REAL(max), INT(num_bits), FLAG(narrow_range)),
    [59] = TABLE(Pack, INT(values_count), INT(axis)),
    [61] = TABLE(OneHot, INT(axis)),
    [64] = TABLE(Unpack, INT(num), INT(axis)),
    [69] = TABLE(BidirectionalSequenceLSTM, BYTE(fused_activation_function), REAL(cell_clip),
        REAL(proj_clip), FLAG(merge_outputs), FLAG(time_major), FLAG(asymmetric_quantize_inputs)),
    [70] = TABLE(BidirectionalSequenceRNN, FLAG(time_major), BYTE(fused_activation_function),
        FLAG(merge_outputs), FLAG(asymmetric_quantize_inputs)),
    [71] = TABLE(UnidirectionalSequenceLSTM, BYTE(fused_activation_function), REAL(cell_clip),
        REAL(proj_clip), FLAG(time_major), FLAG(asymmetric_quantize_inputs),
        FLAG(diagonal_recurrent_tensors)),
    [74] = TABLE(ResizeNearestNeighbor, FLAG(align_corners), FLAG(half_pixel_centers)),
    [75] = TABLE(LeakyRelu, REAL(alpha)),
    [77] = TABLE(MirrorPad, BYTE(mode)),
    [79] = TABLE(SplitV, INT(num_splits)),
    [80] = TABLE(Unique, BYTE(idx_out_type)),
    [87] = TABLE(ReverseSequence, INT(seq_dim), INT(batch_dim)),
    [92] = TABLE(If, INT(then_subgraph_index), INT(else_subgraph_index)),
    [93] = TABLE(While, INT(cond_subgraph_index), INT(body_subgraph_index)),
    [94] = TABLE(DepthToSpace, INT(block_size)),
    [101] = TABLE(BatchMatMul, FLAG(adj_x), FLAG(adj_y), FLAG(asymmetric_quantize_inputs)),
    [102] = TABLE(Cumsum, FLAG(exclusive), FLAG(reverse)),
    [103] = TABLE(CallOnce, INT(init_subgraph_index)),
    [106] = TABLE(Conv3D, BYTE(padding), INT(stride_d), INT(stride_w), INT(stride_h),
        BYTE(fused_activation_function), INT(dilation_d_factor), INT(dilation_w_factor),
        INT(dilation_h_factor)),
    [107] = TABLE(Hashtable, INT(table_id), BYTE(key_dtype), BYTE(value_dtype)),
    [111] = TABLE(VarHandle, BYTES(container), BYTES(shared_name)),
    [114] = TABLE(Random, LONG(seed), LONG(seed2)),
    [115] = TABLE(Bucketize, REALS(boundaries)),
    [116] = TABLE(Gelu, FLAG(approximate)),
};

/* And in BuiltinOptions2. */
static const ulna_option_field *const second_union[] = {
    [1] = TABLE(StablehloConcatenate, LONG(dimension)),
    [2] = TABLE(StablehloBroadcastInDim, LONGS(broadcast_dimensions)),
    [3] = TABLE(StablehloSlice, LONGS(start_indices), LONGS(limit_indices), LONGS(strides)),
    [4] = TABLE(StablehloConvolution, LONGS(window_strides), LONGS(padding), LONGS(lhs_dilation),
        LONGS(rhs_dilation), BYTES(window_reversal), LONG(input_batch_dimension),
        LONG(input_feature_dimension), LONGS(input_spatial_dimensions),
        LONG(kernel_input_feature_dimension), LONG(kernel_output_feature_dimension),
        LONGS(kernel_spatial_dimensions), LONG(output_batch_dimension),
        LONG(output_feature_dimension), LONGS(output_spatial_dimensions), LONG(feature_group_count),
        LONG(batch_group_count), INTS(precision_config)),
    [6] = TABLE(StablehloReduce, LONGS(dimensions), INT(body_subgraph_index)),
    [7] = TABLE(StablehloScatter, FLAG(indices_are_sorted), LONGS(update_window_dims),
        LONGS(inserted_window_dims), LONGS(scatter_dims_to_operand_dims), LONG(index_vector_dim),
        FLAG(unique_indices), INT(update_computation_subgraph_index)),
    [8] = TABLE(StablehloCompare, INT(comparison_direction), INT(compare_type)),
    [9] = TABLE(StablehloDynamicSlice, LONGS(slice_sizes)),
    [10] = TABLE(StablehloPad, LONGS(edge_padding_low), LONGS(edge_padding_high),
        LONGS(interior_padding)),
    [11] = TABLE(StablehloIota, LONG(iota_dimension)),
    [12] = TABLE(StablehloDotGeneral, LONGS(lhs_batching_dimensions),
        LONGS(rhs_batching_dimensions), LONGS(lhs_contracting_dimensions),
        LONGS(rhs_contracting_dimensions), INTS(precision_config)),
    [13] = TABLE(StablehloReduceWindow, LONGS(window_dimensions), LONGS(window_strides),
        LONGS(base_dilations), LONGS(window_dilations), LONGS(padding), INT(body_subgraph_index)),
    [14] = TABLE(StablehloSort, LONG(dimension), FLAG(is_stable), INT(comparator_subgraph_index)),
    [15] = TABLE(StablehloWhile, INT(cond_subgraph_index), INT(body_subgraph_index)),
    [16] = TABLE(StablehloGather, LONGS(offset_dims), LONGS(collapsed_slice_dims),
        LONGS(start_index_map), LONG(index_vector_dim), LONGS(slice_sizes),
        FLAG(indices_are_sorted)),
    [17] = TABLE(StablehloTranspose, LONGS(permutation)),
    [19] = TABLE(StablehloRngBitGenerator, BYTE(algorithm)),
    [20] = TABLE(ReduceWindow, INT(reduce_function)),
    [21] = TABLE(StableHLOComposite, BYTES(name), INT(decomposition_subgraph_index),
        BYTES(composite_attributes), BYTE(composite_attributes_format), INT(version)),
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
