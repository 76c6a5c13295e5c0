#include "ops/families.h"

extern const ulna_op_def ulna_conv_op;
extern const ulna_op_def ulna_conv_transpose_op;
extern const ulna_op_def ulna_pool_op;
extern const ulna_op_def ulna_resize_op;

const ulna_op_def *const ulna_window_ops[] = {
    &ulna_conv_op, &ulna_conv_transpose_op, &ulna_pool_op, &ulna_resize_op, NULL,
};
