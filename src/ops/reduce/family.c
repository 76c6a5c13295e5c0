#include "ops/families.h"

const ulna_op_def *const ulna_reduce_ops[] = {NULL};
