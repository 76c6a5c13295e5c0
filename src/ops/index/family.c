#include "ops/families.h"

const ulna_op_def *const ulna_index_ops[] = {NULL};
