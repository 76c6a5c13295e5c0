#include "ops/families.h"

const ulna_op_def *const ulna_window_ops[] = {NULL};
