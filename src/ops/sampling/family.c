#include "ops/families.h"

const ulna_op_def *const ulna_sampling_ops[] = {NULL};
