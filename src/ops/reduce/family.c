#include "ops/families.h"

extern const ulna_op_def ulna_reduce_op;
extern const ulna_op_def ulna_arg_reduce_op;
extern const ulna_op_def ulna_cumulate_op;
extern const ulna_op_def ulna_top_k_op;
extern const ulna_op_def ulna_softmax_op;
extern const ulna_op_def ulna_normalize_op;
extern const ulna_op_def ulna_batch_norm_op;
extern const ulna_op_def ulna_local_response_norm_op;

const ulna_op_def *const ulna_reduce_ops[] = {
    &ulna_reduce_op,
    &ulna_arg_reduce_op,
    &ulna_cumulate_op,
    &ulna_top_k_op,
    &ulna_softmax_op,
    &ulna_normalize_op,
    &ulna_batch_norm_op,
    &ulna_local_response_norm_op,
    NULL,
};
