#include "ops/families.h"

extern const ulna_op_def ulna_gather_op;
extern const ulna_op_def ulna_gather_nd_op;
extern const ulna_op_def ulna_gather_elements_op;
extern const ulna_op_def ulna_scatter_nd_op;
extern const ulna_op_def ulna_scatter_elements_op;
extern const ulna_op_def ulna_one_hot_op;
extern const ulna_op_def ulna_nonzero_op;
extern const ulna_op_def ulna_unique_op;
extern const ulna_op_def ulna_reverse_sequence_op;
extern const ulna_op_def ulna_forest_op;

const ulna_op_def *const ulna_index_ops[] = {
    &ulna_gather_op,
    &ulna_gather_nd_op,
    &ulna_gather_elements_op,
    &ulna_scatter_nd_op,
    &ulna_scatter_elements_op,
    &ulna_one_hot_op,
    &ulna_nonzero_op,
    &ulna_unique_op,
    &ulna_reverse_sequence_op,
    &ulna_forest_op,
    NULL,
};
