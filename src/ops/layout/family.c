#include "ops/families.h"

extern const ulna_op_def ulna_reshape_op;
extern const ulna_op_def ulna_squeeze_op;
extern const ulna_op_def ulna_unsqueeze_op;
extern const ulna_op_def ulna_transpose_op;
extern const ulna_op_def ulna_concat_op;
extern const ulna_op_def ulna_split_op;
extern const ulna_op_def ulna_slice_op;
extern const ulna_op_def ulna_pad_op;
extern const ulna_op_def ulna_tile_op;
extern const ulna_op_def ulna_broadcast_op;
extern const ulna_op_def ulna_shape_op;
extern const ulna_op_def ulna_range_op;
extern const ulna_op_def ulna_space_to_batch_op;
extern const ulna_op_def ulna_batch_to_space_op;
extern const ulna_op_def ulna_space_to_depth_op;
extern const ulna_op_def ulna_depth_to_space_op;
extern const ulna_op_def ulna_channel_shuffle_op;

const ulna_op_def *const ulna_layout_ops[] = {
    &ulna_reshape_op,
    &ulna_squeeze_op,
    &ulna_unsqueeze_op,
    &ulna_transpose_op,
    &ulna_concat_op,
    &ulna_split_op,
    &ulna_slice_op,
    &ulna_pad_op,
    &ulna_tile_op,
    &ulna_broadcast_op,
    &ulna_shape_op,
    &ulna_range_op,
    &ulna_space_to_batch_op,
    &ulna_batch_to_space_op,
    &ulna_space_to_depth_op,
    &ulna_depth_to_space_op,
    &ulna_channel_shuffle_op,
    NULL,
};
