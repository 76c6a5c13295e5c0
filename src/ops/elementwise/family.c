#include "ops/families.h"

extern const ulna_op_def ulna_unary_op;
extern const ulna_op_def ulna_binary_op;
extern const ulna_op_def ulna_select_op;
extern const ulna_op_def ulna_convert_op;
extern const ulna_op_def ulna_cast_op;
extern const ulna_op_def ulna_bitcast_op;
extern const ulna_op_def ulna_rescale_op;

const ulna_op_def *const ulna_elementwise_ops[] = {
    &ulna_unary_op, &ulna_binary_op,  &ulna_select_op,  &ulna_convert_op,
    &ulna_cast_op,  &ulna_bitcast_op, &ulna_rescale_op, NULL,
};
