/* Each family lists its operators in the order of their ULNA_OP_ constants, then NULL. */
#ifndef ULNA_OPS_FAMILIES_H
#define ULNA_OPS_FAMILIES_H

#include "graph/op.h"

extern const ulna_op_def *const ulna_elementwise_ops[];
extern const ulna_op_def *const ulna_matrix_ops[];
extern const ulna_op_def *const ulna_window_ops[];
extern const ulna_op_def *const ulna_reduce_ops[];
extern const ulna_op_def *const ulna_layout_ops[];
extern const ulna_op_def *const ulna_index_ops[];
extern const ulna_op_def *const ulna_recurrent_ops[];
extern const ulna_op_def *const ulna_detection_ops[];
extern const ulna_op_def *const ulna_signal_ops[];
extern const ulna_op_def *const ulna_sampling_ops[];
extern const ulna_op_def *const ulna_control_ops[];

#endif
