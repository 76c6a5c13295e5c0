#include "ops/families.h"

const ulna_op_def *const ulna_signal_ops[] = {NULL};
