#include "ops/families.h"

const ulna_op_def *const ulna_matrix_ops[] = {NULL};
